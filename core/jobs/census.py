"""Keeps track of a build's processes without reading everyone else's at every sample."""

import os
import time
from collections.abc import Iterable

from .processes import Process, all_pids, members, read_proc, read_process

# Past this many new pids, listing /proc is cheaper than asking about each.
_LONGEST_PROBE = 4000
_SWEEP_SECONDS = 5.0


class Census:
    """Linux hands out pids in order and says which was last, so only the new ones need a look."""

    def __init__(self, session: int) -> None:
        self.session = session
        self._members: dict[int, Process] = {}
        self._listed: set[int] = set()
        self._sweep_due = 0.0
        # A pid is taken a moment before it shows, so each is asked about in two samples.
        self._cursors = (_last_pid(),) * 2
        # Sandboxes make the figure up. The real one is just past the step's own pid.
        self._can_probe = 0 <= self._cursors[0] - session < _LONGEST_PROBE

    def take(self) -> dict[int, Process]:
        """The build's processes, parents first."""
        found = {p.pid: p for p in map(read_process, self._members) if p}
        sessions = {self.session, *(process.session for process in self._members.values())}
        for pid in self._new_pids():
            try:
                session = os.getsid(pid)
            except OSError:
                continue
            # The leader of a new session may be a child of the build.
            is_candidate = pid not in found and (session in sessions or session == pid)
            process = read_process(pid) if is_candidate else None
            if process and (session in sessions or process.parent in found):
                found[pid] = process
                sessions.add(session)
        self._members = members(found.values(), self.session)
        return self._members

    def _new_pids(self) -> Iterable[int]:
        if self._can_probe:
            first, last = self._cursors[0], _last_pid()
            self._cursors = (self._cursors[1], last)
            if 0 <= last - first < _LONGEST_PROBE and time.monotonic() < self._sweep_due:
                return range(first + 1, last + 1)
            # Pids may have come round since the last listing.
            self._listed -= {*range(first + 1, min(last, first + _LONGEST_PROBE) + 1)}
            if not 0 <= last - first < _LONGEST_PROBE:
                self._listed = set()
        self._sweep_due = time.monotonic() + _SWEEP_SECONDS
        before, self._listed = self._listed, set(all_pids())
        return sorted(self._listed - before)


def _last_pid() -> int:
    words = read_proc("/proc/loadavg").split()
    return int(words[-1]) if words else -1
