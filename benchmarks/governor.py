"""Eight heavy compiles at -j8 with half the memory that they take unaided.

Memory is measured from outside: the resident size of everything that works in the build's folder.
"""

import os
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil
from harness import BUILDMEDIC, Row, scratch

HEAVY = """
#include <bits/stdc++.h>
template <int N> struct Key {
  int value;
  bool operator<(const Key& other) const { return value < other.value; }
};
template <int N> size_t fill() {
  std::map<Key<N>, std::vector<std::shared_ptr<Key<N>>>> table;
  table[{N}].push_back(std::make_shared<Key<N>>());
  if constexpr (N > 0) return table.size() + fill<N - 1>();
  return table.size();
}
size_t NAME(const std::string& text) {
  return fill<DEPTH>() + std::regex_match(text, std::regex("a+"));
}
"""
OBJECTS = [f"heavy{number}.o" for number in range(8)]
MAKEFILE = f"CXXFLAGS = -std=c++17\nall: {' '.join(OBJECTS)}\n"
MANIFEST = "rule cxx\n  command = g++ -std=c++17 -c $in -o $out\n" + "".join(
    f"build {name}: cxx {name[:-2]}.cc\n" for name in OBJECTS
)


def measure() -> Iterator[Row]:
    for tool in "make", "ninja":
        with scratch() as folder:
            project = lay_out(folder / "project")
            seconds, peak = build([tool, "-j8"], project)
            budget = round(peak / 2)
            governed = [BUILDMEDIC, "--max-memory", f"{budget}M", tool, "-j8"]
            for run in "first run", "with history":
                our_seconds, our_peak = build(governed, project)
                yield Row(f"{tool}, {run}: peak", our_peak, "MB", "the budget", budget, 1.15)
                yield Row(f"{tool}, {run}: time", our_seconds, "s", "unaided", seconds, 1.3)


def lay_out(project: Path) -> Path:
    project.mkdir()
    for number, name in enumerate(OBJECTS):
        source = HEAVY.replace("NAME", name[:-2]).replace("DEPTH", str(16 + number))
        (project / name).with_suffix(".cc").write_text(source)
    (project / "Makefile").write_text(MAKEFILE)
    (project / "build.ninja").write_text(MANIFEST)
    return project.resolve()


def build(command: list[str], project: Path) -> tuple[float, float]:
    """Seconds, and the peak in MB."""
    for name in OBJECTS:
        (project / name).unlink(missing_ok=True)
    start, peak = time.perf_counter(), 0
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    process = subprocess.Popen([shutil.which(command[0]), *command[1:]], cwd=project, **quiet)
    viewer = process.pid if command[0] == BUILDMEDIC else None
    while process.poll() is None:
        peak = max(peak, sum(resident(pid, project) for pid in psutil.pids() if pid != viewer))
        time.sleep(0.03)
    assert process.returncode == 0, f"{command} failed"
    return time.perf_counter() - start, peak / 2**20


def resident(pid: int, project: Path) -> int:
    with suppress(OSError, psutil.Error):
        if os.readlink(f"/proc/{pid}/cwd") == str(project):
            return psutil.Process(pid).memory_info().rss
    return 0
