"""Which processes belong to a build, and how each is doing."""

import os
import sys
from collections.abc import Iterable
from typing import NamedTuple

HAS_PROC = sys.platform == "linux"
SHELLS = frozenset({"sh", "bash", "dash", "ash", "zsh", "ksh", "mksh", "fish", "csh", "tcsh"})
_TICKS_PER_SECOND = os.sysconf("SC_CLK_TCK")
_PAGE = os.sysconf("SC_PAGE_SIZE")


class Process(NamedTuple):
    pid: int
    born: float  # seconds since boot; with the pid, it tells a process from its pid's next owner
    name: str
    state: str  # as `ps` shows it: R running, S sleeping, D in the kernel, T stopped
    parent: int
    group: int
    session: int
    terminal: int  # a device number, or 0
    cpu: float  # seconds, with those of the children that it has waited for
    memory: int  # resident bytes

    @property
    def identity(self) -> tuple[int, float]:
        return self.pid, self.born


def build_processes(session_leader: int) -> list[int]:
    found = filter(None, map(read_process, all_pids()))
    return list(members(found, session_leader))


def members(processes: Iterable[Process], session: int) -> dict[int, Process]:
    """Those in the session, and their descendants, parents first.

    A daemon, such as sccache's server, has left both the session and its parent.
    """
    children: dict[int, list[Process]] = {}
    by_pid = {process.pid: process for process in processes}
    queue = []
    for process in by_pid.values():
        parent = by_pid.get(process.parent)
        if process.session == session and not (parent and parent.session == session):
            queue.append(process)
        else:
            children.setdefault(process.parent, []).append(process)
    for process in queue:
        queue += children.pop(process.pid, ())
    return {process.pid: process for process in queue}


def all_pids() -> list[int]:
    if HAS_PROC:
        return [int(name) for name in os.listdir("/proc") if name.isdigit()]
    import psutil

    return psutil.pids()


def read_process(pid: int) -> Process | None:
    """None for a process that has ended, and for a thread."""
    if not HAS_PROC:
        return read_portably(pid)
    # One read of one file: psutil takes ten times as long for the same figures.
    head, _, tail = read_proc(f"/proc/{pid}/stat").rpartition(b") ")
    fields = tail.split(None, 36)
    # Only a thread has no exit signal.
    if len(fields) < 37 or fields[0] in b"ZX" or fields[35] == b"-1":
        return None
    ticks = int(fields[11]) + int(fields[12]) + int(fields[13]) + int(fields[14])
    return Process(
        pid,
        int(fields[19]) / _TICKS_PER_SECOND,
        head.partition(b"(")[2].decode(errors="replace"),
        fields[0].decode(),
        int(fields[1]),
        int(fields[2]),
        int(fields[3]),
        int(fields[4]),
        ticks / _TICKS_PER_SECOND,
        int(fields[21]) * _PAGE,
    )


def read_portably(pid: int) -> Process | None:
    import psutil

    states = {psutil.STATUS_RUNNING: "R", psutil.STATUS_STOPPED: "T", psutil.STATUS_DISK_SLEEP: "D"}
    try:
        process = psutil.Process(pid)
        with process.oneshot():
            if process.status() == psutil.STATUS_ZOMBIE:
                return None
            return Process(
                pid,
                process.create_time() - psutil.boot_time(),
                process.name(),
                states.get(process.status(), "S"),
                process.ppid(),
                os.getpgid(pid),
                os.getsid(pid),
                0,
                sum(process.cpu_times()[:4]),
                process.memory_info().rss,
            )
    except (psutil.Error, OSError):
        return None


def read_command(pid: int) -> tuple[list[str], str]:
    """A process's arguments and working folder; empty if it has ended or is not ours to read."""
    if HAS_PROC:
        try:
            with open(f"/proc/{pid}/cmdline", "rb", buffering=0) as file:
                words = os.fsdecode(file.readall()).rstrip("\0").split("\0")
            return words, os.readlink(f"/proc/{pid}/cwd")
        except OSError:
            return [], ""
    import psutil

    try:
        process = psutil.Process(pid)
        return process.cmdline(), process.cwd()
    except psutil.Error:
        return [], ""


def read_proc(path: str) -> bytes:
    try:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            return os.read(descriptor, 4096)
        finally:
            os.close(descriptor)
    except OSError:
        return b""
