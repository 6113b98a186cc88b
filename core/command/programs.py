"""How the build tools spell their command lines."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from .compiler import COMPILER_NAME


class Syntax(NamedTuple):
    names: str  # a pattern for the program's file name
    valued: str = ""  # options that take a value
    numbered: str = ""  # options that take a number, or nothing
    bundles: bool = False  # `-kj8` means `-k -j8`


class Option(NamedTuple):
    name: str  # "" for an operand
    value: str
    start: int  # it takes up arguments[start:end]
    end: int


JOB_OPTIONS = ("-j", "--jobs", "--parallel")
TOOLS = {
    "make": Syntax(
        r"(g|gnu|re)?make(-?[\d.]+)?",
        "-C -f -I -o -W -E --directory --file --makefile --include-dir --old-file --assume-old "
        "--what-if --new-file --assume-new --eval",
        "-j -l -O --jobs --load-average",
        bundles=True,
    ),
    "ninja": Syntax(r"ninja(-build)?", "-C -f -j -k -l -d -t -w", bundles=True),
    "cmake": Syntax(
        r"cmake\d*",
        "-S -B -C -D -U -G -T -A -P -E -H --build --install --preset --toolchain --install-prefix "
        "--config --prefix --component --log-level",
        "-j --parallel",
    ),
    "ctest": Syntax(r"ctest\d*", "--test-dir --preset -R -E -L -C", "-j --parallel"),
    "meson": Syntax(
        r"meson(\.py)?",
        "-C -D -j -l --jobs --load-average --prefix --libdir --buildtype --backend --wrap-mode "
        "--default-library --native-file --cross-file --optimization --ninja-args --suite "
        "--pkg-config-path --cmake-prefix-path --destdir",
    ),
    "configure": Syntax(r"configure", "--prefix --host --build --target --srcdir --cache-file"),
    "python": Syntax(
        r"(python|pypy|pip)[\d.]*t?|uv|pyproject-build|setup\.py",
        "-m -c -C -r -w -i -f -t -o -p -j --parallel --config-settings --config-setting "
        "--requirement --wheel-dir --index-url --find-links --target --outdir --out-dir --python "
        "--prefix --no-binary --only-binary --cache-dir --log --src --root",
    ),
    # CompileCommand reads the rest of its options.
    "compiler": Syntax(COMPILER_NAME, "-o -ccbin --compiler-bindir"),
}


def tool_of(program: str) -> str:
    """The key in TOOLS, or "" for a program that is none of them."""
    name = os.path.basename(program)
    return next((tool for tool, syntax in TOOLS.items() if re.fullmatch(syntax.names, name)), "")


def parse(tool: str, arguments: Sequence[str]) -> list[Option]:
    syntax = TOOLS.get(tool, Syntax(""))
    valued, numbered = syntax.valued.split(), syntax.numbered.split()
    options, index = [], 0
    while index < len(arguments):
        *flags, (name, value) = _split(arguments[index], valued + numbered, syntax.bundles)
        following = arguments[index + 1] if index + 1 < len(arguments) else ""
        # In a script the number may be computed: -j $(nproc)
        counted = name in numbered and re.fullmatch(r'[\d.]+|"?[$`].*', following)
        end = index + 1
        if not value and following and (name in valued or counted):
            value, end = following, index + 2
        options += [Option(flag, "", index, index + 1) for flag, _ in flags]
        options.append(Option(name, value, index, end))
        index = end
    return options


def _split(word: str, valued: list[str], bundles: bool) -> list[tuple[str, str]]:
    if not word.startswith("-") or word == "-":
        return [("", word)]
    name, _, value = word.partition("=")
    if word.startswith("--") or name in valued:
        return [(name, value)]
    flags: list[tuple[str, str]] = []
    for position, letter in enumerate(word[1:] if bundles else word[1], start=2):
        if f"-{letter}" in valued:
            return [*flags, (f"-{letter}", word[position:])]
        flags.append((f"-{letter}", ""))
    return flags if bundles else [(word, "")]
