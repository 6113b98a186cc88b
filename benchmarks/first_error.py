"""After a failed parallel build: the time to the real error, beside running `make -j1`."""

import json
import subprocess
from collections.abc import Iterator
from pathlib import Path

from harness import BUILDMEDIC, Row, medians, run_once, scratch
from projects import cmake_project

# The earlier file fails late and the later one at once, so the log shows them in the wrong order.
SLOW_FAULT = '#include <regex>\nstd::regex pattern("a");\nstatic_assert(sizeof pattern == 0);\n'
FAST_FAULT = '#include "absent.h"\n'


def measure() -> Iterator[Row]:
    for files in 4, 40:
        with scratch() as folder:
            yield from after_failure(folder / "project", files)


def after_failure(project: Path, files: int) -> Iterator[Row]:
    build = cmake_project(project, files, "Unix Makefiles")
    first, second = sorted(project.glob("*.cc"))[files // 2 :][:2]
    first.write_text(SLOW_FAULT)
    second.write_text(FAST_FAULT)
    done = subprocess.run([BUILDMEDIC, "--json", "make", "-j4"], cwd=build, capture_output=True)
    result = json.loads(done.stdout)
    assert result["first_error"]["file"] == str(first), "the pinned error is not that of make -j1"
    commands = {
        "make -j1": ["make", "-j1"],
        "explain": [BUILDMEDIC, "explain", result["run"]],
        "recheck": [BUILDMEDIC, "recheck"],
    }
    times = medians({n: lambda c=c: run_once(c, cwd=build).seconds for n, c in commands.items()})
    peer = times.pop("make -j1")
    yield Row(f"{files} files, `explain` on the run", times["explain"], "s", "make -j1", peer, 0.5)
    yield Row(f"{files} files, `recheck`, which runs it", times["recheck"], "s", "make -j1", peer)
