"""Writes large build logs that look like real ones, the same on every run.

Each ends in one failed job, so a tool has to read all of it. The writers return the number of the
line with the first real error.
"""

import random
from collections.abc import Callable, Iterator
from pathlib import Path

MEGABYTE = 1_000_000

_FOLDERS = ["core", "kernels/gpu", "kernels/cpu", "io", "runtime/memory", "third_party/fmt", "api"]
_WORDS = ["tensor", "reduce", "graph", "error", "stream", "pool", "layout", "failure", "cast", "op"]
_FLAGS = (
    "-DNDEBUG -DWITH_CUDA -DEIGEN_NO_DEBUG -I/src/engine -I/src/engine/build -isystem"
    " /usr/local/cuda/include -O3 -fPIC -std=gnu++17 -Wall -Wextra -Werror=return-type"
    " -Wno-error=deprecated-declarations -fvisibility=hidden"
)
_FAILURE = """\
[ 99%] Building CXX object core/CMakeFiles/core.dir/last.cc.o
/src/engine/core/last.cc: In function 'int last()':
/src/engine/core/last.cc:12:10: error: 'answer' was not declared in this scope
   12 |   return answer;
      |          ^~~~~~
make[2]: *** [core/CMakeFiles/core.dir/build.make:76: core/CMakeFiles/core.dir/last.cc.o] Error 1
make[1]: *** [CMakeFiles/Makefile2:83: core/CMakeFiles/core.dir/all] Error 2
make: *** [Makefile:91: all] Error 2
"""


def write_mixed(path: Path, size: int) -> int:
    """A verbose CMake build: commands, progress, configure checks, a warning in one job of 20."""
    return _write(path, size, lambda rng: _job(rng, "warning", int(rng.random() < 0.05)))


def write_warnings(path: Path, size: int) -> int:
    """Every job prints several coloured warnings, with include chains, source and notes."""
    return _write(path, size, lambda rng: _job(rng, "warning", rng.randint(3, 9)))


def write_errors(path: Path, size: int) -> int:
    """Nothing but errors, as after a broken header. The first is at the start."""
    _write(path, size, lambda rng: _diagnostic(rng, _source(rng), "error"))
    return 3


def _write(path: Path, size: int, piece: Callable[[random.Random], Iterator[str]]) -> int:
    rng = random.Random(1)
    pieces = ["".join(piece(rng)).encode() for _ in range(3000)]
    lines = 0
    with path.open("wb") as log:
        while log.tell() < size:
            chosen = rng.choice(pieces)
            lines += chosen.count(b"\n")
            log.write(chosen)
        log.write(_FAILURE.encode())
    return lines + 3


def _source(rng: random.Random) -> str:
    return f"{rng.choice(_FOLDERS)}/{'_'.join(rng.sample(_WORDS, 3))}.cc"


def _job(rng: random.Random, severity: str, diagnostics: int) -> Iterator[str]:
    source = _source(rng)
    target = f"CMakeFiles/engine.dir/{source}.o"
    yield f"[{rng.randint(1, 98):3}%] Building CXX object {target}\n"
    yield f"cd /src/engine/build && /usr/bin/c++ {_FLAGS} -o {target} -c /src/engine/{source}\n"
    for _ in range(diagnostics):
        yield from _diagnostic(rng, source, severity)
    if rng.random() < 0.05:
        yield "make[2]: Leaving directory '/src/engine/build'\n"
        yield f"[{rng.randint(1, 98):3}%] Built target {rng.choice(_WORDS)}\n"
        yield "make[2]: Entering directory '/src/engine/build'\n"
    if rng.random() < 0.02:
        yield f"-- Performing Test HAVE_{rng.choice(_WORDS).upper()} - Failed\n"
        yield f"-- Looking for {rng.choice(_WORDS)}.h - not found\n"


def _diagnostic(rng: random.Random, source: str, severity: str) -> Iterator[str]:
    header = f"/src/engine/{_source(rng)[:-2]}h"
    name, line = rng.choice(_WORDS), rng.randint(9, 999)
    bold, colour, plain = "\x1b[01m\x1b[K", "\x1b[01;35m\x1b[K", "\x1b[m\x1b[K"
    yield f"In file included from {bold}/src/engine/{source}:{rng.randint(1, 40)}{plain}:\n"
    yield f"{bold}{header}:{plain} In function 'void run(const std::vector<Tensor>&, int)':\n"
    yield (
        f"{bold}{header}:{line}:21:{plain} {colour}{severity}: {plain}comparison of integer"
        f" expressions of different signedness: 'int' and 'ulong' [{colour}-Wsign-compare{plain}]\n"
    )
    yield f"{line:5} |   for (int i = 0; {colour}i < {name}.size(){plain}; ++i) {{\n"
    yield f"      |                   {colour}~~^~~~~~~~~~~~~~{plain}\n"
    yield f"{bold}{header}:{line - 3}:8:{plain} note: '{name}' declared here\n"
