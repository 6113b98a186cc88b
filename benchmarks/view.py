"""The live view in a real pty: floods, latency, bandwidth, idling, and opening a huge log."""

import os
import select
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import pexpect
import psutil
from harness import BUILDMEDIC, Row, have, medians, run_once, scratch

SIZE = 200_000_000
USUAL, LARGE = (40, 120), (50, 200)
ENDING = b"src/last.cc:7:3: error: the_needle is missing\nmake: *** [Makefile:9: last.o] Error 1\n"
EMPTY_APP = """
from textual.app import App
from textual.widgets import Static
type("Empty", (App,), {"compose": lambda self: [Static("drawn")]})().run()
"""


def measure() -> Iterator[Row]:
    with scratch() as folder:
        log = write_log(folder / "build.log")
        yield from flood(log)
        yield from key_to_paint(log)
        yield from bandwidth(log)
        yield from idling(folder)
        yield from opening(log)
        yield from attaching(log)
        yield from one_huge_line(folder)


def write_log(path: Path) -> Path:
    """Coloured progress and long compile commands, with a warning for every tenth file."""
    lines = []
    for n in range(2000):
        includes = " ".join(f"-I/src/third_party/lib{(n + k) % 23}/include" for k in range(8))
        lines.append(f"[{n // 20:3}%] \x1b[32mBuilding CXX object src/op_{n}.cc.o\x1b[0m")
        lines.append(f"/usr/bin/c++ {includes} -O2 -Wall -o src/op_{n}.cc.o -c /src/op_{n}.cc")
        if n % 10 == 0:
            lines.append(
                f"\x1b[01m\x1b[K/src/op_{n}.cc:{n}:9:\x1b[m\x1b[K \x1b[01;35m\x1b[Kwarning: "
                f"\x1b[m\x1b[Kunused variable 'x' [-Wunused-variable]\n"
                f" {n:4} |   int x;\n      |       ^"
            )
    block = "\n".join([*lines, ""]).encode()
    with path.open("wb") as file:
        file.writelines([block] * (SIZE // len(block)))
        file.write(ENDING)
    return path


@contextmanager
def terminal(folder: Path, *command: object, size=USUAL, **variables) -> Iterator[pexpect.spawn]:
    environment = {"TERM": "xterm-256color", "COLORTERM": "truecolor", "LC_ALL": "C.UTF-8"}
    child = pexpect.spawn(
        str(command[0]),
        list(map(str, command[1:])),
        cwd=folder,
        env={**os.environ, **environment, **variables},
        dimensions=size,
        timeout=120,
        maxread=1 << 16,
    )
    child.delaybeforesend = child.delayafterread = None
    try:
        yield child
    finally:
        child.close(force=True)
        subprocess.run([BUILDMEDIC, "stop"], cwd=folder, capture_output=True, check=False)


def drain(child: pexpect.spawn, seconds: float, until=lambda: False) -> int:
    """Reads as a fast terminal would, and returns the number of bytes."""
    count, deadline = 0, time.monotonic() + seconds
    with suppress(OSError):
        while (left := deadline - time.monotonic()) > 0 and not until():
            if select.select([child.child_fd], [], [], min(left, 0.02))[0]:
                count += len(os.read(child.child_fd, 1 << 16))
    return count


def peak_megabytes(child: pexpect.spawn) -> float:
    status = Path(f"/proc/{child.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def flood(log: Path) -> Iterator[Row]:
    """From starting the wrapper until `cat` has got rid of its last byte."""
    folder, done, peaks = log.parent, log.with_name("done"), []
    producer = f"cat {log.name}; touch done"

    def under(*command: object) -> float:
        done.unlink(missing_ok=True)
        start = time.time()
        with terminal(folder, *command) as child:
            drain(child, 120, done.exists)
            if command[0] == BUILDMEDIC:
                child.expect_exact("PASSED")
                peaks.append(peak_megabytes(child))
                recorded = max(Path(os.environ["XDG_STATE_HOME"]).rglob("output.log"))
                assert recorded.read_bytes().replace(b"\r\n", b"\n") == log.read_bytes()
                shutil.rmtree(recorded.parent)
        return done.stat().st_mtime - start

    peers = {
        "script": (1.3, ("script", "-q", "-c", producer, "typescript")),
        "tmux": (0.7, ("tmux", "-S", "socket", "-f", "/dev/null", "new", producer)),
    }
    peers = {name: peer for name, peer in peers.items() if have(name)}
    contenders = {name: partial(under, *command) for name, (_, command) in peers.items()}
    times = medians({"ours": partial(under, BUILDMEDIC, "sh", "-c", producer), **contenders}, 3)
    for name, (limit, _) in peers.items():
        yield Row("200 MB flood, view open", times["ours"], "s", name, times[name], limit)
    yield Row("view's memory in that flood", max(peaks), "MB", limit=80)


def key_to_paint(log: Path) -> Iterator[Row]:
    """Goes to the top of the log and back to its end, timing the first of the two."""
    script = f"echo the_first_line; for n in 1 2 3 4 5 6; do cat {log.name}; done"
    delays = []
    with terminal(log.parent, BUILDMEDIC, "sh", "-c", script) as child:
        child.expect_exact("following")
        for _ in range(25):
            drain(child, 0.2)
            start = time.perf_counter()
            child.send("g")
            child.expect_exact("the_first_line")
            delays.append(time.perf_counter() - start)
            child.send("G")
            child.expect_exact("following")
    yield Row("key to paint in a flood, median", 1000 * statistics.median(delays), "ms", limit=30)


def bandwidth(log: Path) -> Iterator[Row]:
    script = f"while head -n 47; do sleep 0.02; done < {log.name}"
    for size in (24, 80), LARGE:
        command = BUILDMEDIC, "sh", "-c", script
        with terminal(log.parent, *command, size=size, SSH_CONNECTION="a 1 b 22") as child:
            drain(child, 3)
            rate = drain(child, 10) / 10_000
        yield Row(f"following over SSH at {size[1]}x{size[0]}", rate, "kB/s", limit=20)


def idling(folder: Path) -> Iterator[Row]:
    for what, command in ("a silent build", ["sleep", "60"]), ("a finished build", ["true"]):
        with terminal(folder, BUILDMEDIC, *command, size=LARGE) as child:
            drain(child, 5)
            view = psutil.Process(child.pid)
            view.cpu_percent()
            drain(child, 15)
            yield Row(f"view's CPU on {what}", view.cpu_percent(), "%", limit=1)


def opening(log: Path) -> Iterator[Row]:
    """Until the error is on the screen; then from Enter until a search has gone through it all."""
    peaks, searches = [], []

    def ours() -> float:
        start = time.perf_counter()
        with terminal(log.parent, BUILDMEDIC, "explain", "--view", log) as child:
            child.expect_exact("First error")
            seconds = time.perf_counter() - start
            drain(child, 0.3)
            child.send("g/the_needle")
            drain(child, 0.3)
            start = time.perf_counter()
            child.send("\r")
            child.expect_exact("Makefile:9")
            searches.append(time.perf_counter() - start)
            peaks.append(peak_megabytes(child))
        return seconds

    def peer(*command: str) -> float:
        start = time.perf_counter()
        with terminal(log.parent, *command, log, HOME=str(log.parent)) as child:
            child.expect_exact("the_needle")
            return time.perf_counter() - start

    def floor() -> float:
        start = time.perf_counter()
        with terminal(log.parent, sys.executable, "-c", EMPTY_APP) as child:
            child.expect_exact("drawn")
            return time.perf_counter() - start

    peers = {name: partial(peer, name) for name in ("lnav", "tl") if have(name)}
    times = medians({"ours": ours, "floor": floor, **peers}, 9)
    for name in peers:
        label = "toolong" if name == "tl" else name
        yield Row("explain --view, 200 MB", times["ours"], "s", label, times[name], 0.5)
    yield Row("explain --view, 200 MB", times["ours"], "s", "an empty Textual app", times["floor"])
    yield Row("view's memory on that log", max(peaks), "MB", limit=80)
    grep = run_once(["grep", "-ci", "the_needle", log], stdout=subprocess.PIPE).seconds
    yield Row("search through 200 MB", statistics.median(searches), "s", "grep -ci", grep)


def attaching(log: Path) -> Iterator[Row]:
    """To a build that is still running, until its error is pinned."""
    for megabytes in 2, 20, 200:
        script = f"tail -c {megabytes}000000 {log.name}; touch written; sleep 600"

        def attach(script: str = script) -> float:
            (written := log.with_name("written")).unlink(missing_ok=True)
            run_once([BUILDMEDIC, "--detach", "sh", "-c", script], cwd=log.parent)
            while not written.exists():
                time.sleep(0.2)
            start = time.perf_counter()
            with terminal(log.parent, BUILDMEDIC, "attach") as child:
                child.expect_exact("First error")
                return time.perf_counter() - start

        yield Row(f"attach to a run of {megabytes} MB", medians({"ours": attach}, 3)["ours"], "s")


def one_huge_line(folder: Path) -> Iterator[Row]:
    (folder / "line.log").write_bytes(b"x" * 50_000_000 + b"\n" + ENDING)
    start = time.perf_counter()
    with terminal(folder, BUILDMEDIC, "explain", "--view", "line.log") as child:
        child.expect_exact("First error")
        yield Row("explain --view, one 50 MB line", time.perf_counter() - start, "s")
        yield Row("view's memory on that line", peak_megabytes(child), "MB", limit=80)
