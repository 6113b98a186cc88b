"""From a save to the build's first recipe, and the cost of waiting, beside other watchers."""

import os
import random
import signal
import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

import pexpect
import psutil
from harness import BUILDMEDIC, Row, have, run_once, scratch

SAVES = 15
FILES_A_FOLDER = 10
IDLE_SECONDS = 10


def measure() -> Iterator[Row]:
    for files in 100, 10_000, 100_000:
        with scratch() as folder:
            yield from in_tree(folder, files)


def in_tree(folder: Path, files: int) -> Iterator[Row]:
    tree, stamp = folder / "tree", folder / "began"
    for number in range(files):
        group = number // FILES_A_FOLDER
        path = tree / f"{group // 100}/{group % 100}/{number}.h"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    (tree / "Makefile").write_text(f"all:\n\t@date +%s.%N > {stamp}.new; mv {stamp}.new {stamp}\n")
    subprocess.run(["git", "init", "-q"], cwd=tree, check=True)
    watchers = {
        "plain": [BUILDMEDIC, "watch", "--plain", "make"],
        "live view": [BUILDMEDIC, "watch", "make"],
        "watchfiles": ["watchfiles", "make"],
        **({"watchexec": ["watchexec", "make"]} if have("watchexec") else {}),
    }
    bare = statistics.median(
        delay(stamp, lambda: run_once(["make"], cwd=tree)) for _ in range(SAVES)
    )
    results = {name: watched(command, tree, stamp) for name, command in watchers.items()}
    is_largest = files == 100_000
    for view in "plain", "live view":
        ours, idle = results.pop(view)
        what = f"{files:,} files, {view}"
        yield Row(f"save to first recipe, {what}", ours, "ms", limit=100)
        for peer in sorted(results.keys() - {"live view"}):
            yield Row(f"delay added, {what}", ours - bare, "ms", peer, results[peer][0] - bare, 0.5)
        if is_largest:
            yield Row(f"idle, {what}", idle, "% of a core", limit=1)


def watched(command: list[str], tree: Path, stamp: Path) -> tuple[float, float]:
    """The median delay after a save, and the share of a core used while nothing happens."""
    stamp.unlink()
    environment = {**os.environ, "TERM": "xterm-256color"}
    watcher = pexpect.spawn(
        command[0], command[1:], cwd=str(tree), env=environment, dimensions=(40, 120)
    )

    def idle_for(seconds: float) -> None:
        watcher.expect(pexpect.TIMEOUT, timeout=seconds, searchwindowsize=1)

    while not stamp.exists():
        idle_for(0.1)
    idle_for(5)
    chance, delays = random.Random(0), []
    for number in range(SAVES):
        delays.append(delay(stamp, lambda n=number: (tree / "0/0/0.h").write_text(f"// {n}\n")))
        idle_for(0.5 + 0.1 * chance.random())
    idle_for(2)
    process = psutil.Process(watcher.pid)
    process.cpu_percent()
    idle_for(IDLE_SECONDS)
    idle = process.cpu_percent()
    watcher.kill(signal.SIGKILL)
    watcher.close()
    return statistics.median(delays), idle


def delay(stamp: Path, act) -> float:
    stamp.unlink(missing_ok=True)
    before = time.time()
    act()
    while not stamp.exists():
        time.sleep(0.02)
    return 1000 * (float(stamp.read_text()) - before)
