"""What the supervisor costs, alone and among thousands of other processes."""

import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil
from harness import BUILDMEDIC, Row, scratch

from buildmedic.core.runs.store import all_runs

SECONDS = 8
# Sleeping jobs leave the cores free, and cost as much to sample as compilers do.
MAKEFILE = "JOBS := $(shell seq 2000)\nall: $(JOBS)\n$(JOBS):\n\t@sh -c 'sleep 1.$@; true'; true\n"


def measure() -> Iterator[Row]:
    with scratch() as folder:
        (folder / "Makefile").write_text(MAKEFILE)
        yield Row("sampling 8 jobs", cost(folder, "-j8"), "% of a core", limit=2)
        yield Row("sampling 64 jobs", cost(folder, "-j64"), "% of a core", limit=2)
        governing = cost(folder, "-j64", "--max-memory", "100M")
        yield Row("governing 64 jobs at the budget", governing, "% of a core", limit=2)
        with bystanders(3000):
            yield Row("8 jobs among 3,000 processes", cost(folder, "-j8"), "% of a core", limit=2)


def cost(folder: Path, jobs: str, *options: str) -> float:
    quiet = {"cwd": folder, "stdin": subprocess.DEVNULL, "capture_output": True}
    subprocess.run([BUILDMEDIC, "--detach", *options, "make", jobs], check=True, **quiet)
    try:
        time.sleep(1.5)
        run = next(all_runs())
        children = psutil.Process(run.recorder_pid).children()
        (supervisor,) = (child for child in children if child.pid != run.marks()[0].session)
        before = cpu_seconds(supervisor.pid)
        time.sleep(SECONDS)
        return (cpu_seconds(supervisor.pid) - before) / SECONDS * 100
    finally:
        subprocess.run([BUILDMEDIC, "stop"], **quiet)


def cpu_seconds(pid: int) -> float:
    """To the nanosecond; psutil's figure moves in steps of 10 ms."""
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e9


@contextmanager
def bystanders(count: int) -> Iterator[None]:
    sleepers = [subprocess.Popen(["sleep", "120"]) for _ in range(count)]
    try:
        yield
    finally:
        for sleeper in sleepers:
            sleeper.kill()
            sleeper.wait()
