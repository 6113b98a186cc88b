"""What being wrapped costs a build: the delay before it starts, and the time it takes in all."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import pexpect
from harness import BUILDMEDIC, Row, have, medians, run_once, scratch
from logs import write_mixed
from projects import cmake_project

from buildmedic.core.base.units import counted

ENVIRONMENT = {"TERM": "xterm-256color"}


def measure() -> Iterator[Row]:
    with scratch() as folder:
        os.environ.update(ENVIRONMENT)
        yield from start_up(folder)
        yield from floods(folder)
        for files in 1, 10, 100:
            yield from real_build(folder / f"project{files}", files)
        for files in 30, 3000:
            yield from idle_make(folder / f"idle{files}", files)


def live(command: list[str], cwd: Path, until: str) -> float:
    """Seconds until the live view, in an 120x40 pty that is read at once, shows some text."""
    start = time.perf_counter()
    view = pexpect.spawn(BUILDMEDIC, command, cwd=str(cwd), dimensions=(40, 120), timeout=900)
    view.expect_exact(until)
    seconds = time.perf_counter() - start
    while view.expect([pexpect.EOF, pexpect.TIMEOUT], timeout=0.3):
        view.send("q")  # the first may only close a dialog
    return seconds


def in_pty(command: list[str]) -> float:
    start = time.perf_counter()
    child = pexpect.spawn(command[0], command[1:], dimensions=(40, 120), timeout=900)
    child.expect(pexpect.EOF)
    return time.perf_counter() - start


def start_up(folder: Path) -> Iterator[Row]:
    """The command itself notes the time at which it is running."""
    stamp = ["sh", "-c", "date +%s.%N > began"]

    def delay(run) -> float:
        before = time.time()
        run()
        time.sleep(0.2)  # the recorder tidies up after the run
        return 1000 * (float((folder / "began").read_text()) - before)

    def wrapped(*options: str) -> float:
        return delay(lambda: run_once([BUILDMEDIC, *options, *stamp], cwd=folder))

    times = medians(
        {
            "python": lambda: 1000 * run_once([sys.executable, "-c", "pass"]).seconds,
            "plain": lambda: wrapped("--plain"),
            "JSON": lambda: wrapped("--json"),
            "live view": lambda: delay(lambda: live(stamp, folder, "PASSED")),
        },
        rounds=11,
    )
    python = times.pop("python")
    for view, ours in times.items():
        yield Row(f"until the command runs, {view}", ours, "ms", "python -c pass", python, 5)


def floods(folder: Path) -> Iterator[Row]:
    if not have("script"):
        return
    for megabytes in 2, 20, 200:
        write_mixed(folder / "flood.log", megabytes * 1_000_000)
        commands = {
            "script": ["script", "-qec", "cat flood.log", "typescript"],
            "plain": [BUILDMEDIC, "--plain", "cat", "flood.log"],
            "JSON": [BUILDMEDIC, "--json", "cat", "flood.log"],
        }
        timed = {n: lambda c=c: run_once(c, cwd=folder).seconds for n, c in commands.items()}
        times = medians(timed, rounds=3)
        peer = times.pop("script")
        for view, ours in times.items():
            limit = 1.3 if megabytes == 200 else None
            yield Row(f"a {megabytes} MB flood, {view}", ours, "s", "script", peer, limit)


def real_build(folder: Path, files: int) -> Iterator[Row]:
    command = ["ninja", "-C", str(cmake_project(folder, files, "Ninja"))]

    def from_clean(run) -> float:
        subprocess.run([*command, "-t", "clean"], check=True, capture_output=True)
        return run()

    times = medians(
        {
            "bare": lambda: from_clean(lambda: in_pty(command)),
            "plain": lambda: from_clean(lambda: in_pty([BUILDMEDIC, "--plain", *command])),
            "live view": lambda: from_clean(lambda: live(command, folder, "PASSED")),
        },
        rounds=5 if files > 10 else 9,
    )
    bare = times.pop("bare")
    for view, ours in times.items():
        limit = 1.01 + 0.2 / bare
        yield Row(
            f"a build of {counted(files, 'file')}, {view}", ours, "s", "unwrapped", bare, limit
        )


def idle_make(folder: Path, files: int) -> Iterator[Row]:
    """A plain makefile with nothing to do, after which the tree is searched for stale products."""
    folder.mkdir()
    (folder / "main.c").write_text("int main(void) { return 0; }\n")
    (folder / "Makefile").write_text("main: $(patsubst %.c,%.o,$(wildcard *.c))\n")
    (folder / "part0.c").touch()
    subprocess.run(["make", "part0.o"], cwd=folder, check=True, capture_output=True)
    for number in range(1, files):
        (folder / f"part{number}.c").touch()
        shutil.copyfile(folder / "part0.o", folder / f"part{number}.o")
    run_once([BUILDMEDIC, "make"], cwd=folder)
    times = medians(
        {
            "bare": lambda: run_once(["make"], cwd=folder).seconds,
            "plain": lambda: run_once([BUILDMEDIC, "--plain", "make"], cwd=folder).seconds,
            "JSON": lambda: run_once([BUILDMEDIC, "--json", "make"], cwd=folder).seconds,
            "live view": lambda: live(["make"], folder, "PASSED"),
        }
    )
    bare = times.pop("bare")
    for view, ours in times.items():
        what = f"an idle make of {files:,} files, {view}"
        yield Row(what, ours, "s", "unwrapped", bare, 1.01 + 0.2 / bare)
