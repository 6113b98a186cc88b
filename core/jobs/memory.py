"""The memory budget of a run, and the kernel's count of the processes that it killed meanwhile."""

from ..machine import limits

_READ_EVERY_SECONDS = 1.0
# Left free for the page cache and for everyone else.
_SPARE_SHARE, _MOST_SPARE = 0.1, 2 << 30


class Budget:
    def __init__(self, fixed: int | None) -> None:
        self._is_fixed = fixed is not None
        self._bytes = fixed or 0
        self._due = 0.0

    def current(self, now: float, used: int) -> int:
        """Unless the user set one, what the build has now and what is still free."""
        if not self._is_fixed and now >= self._due:
            reach = used + limits.memory().available
            self._bytes = reach - int(min(reach * _SPARE_SHARE, _MOST_SPARE))
            self._due = now + _READ_EVERY_SECONDS
        return self._bytes


class OomCounter:
    def __init__(self) -> None:
        self._first = limits.oom_kills()
        self.kills: int | None = None if self._first == (None, None) else 0
        self.source = (
            "" if self.kills is None else "host" if self._first.cgroup is None else "cgroup"
        )

    def new_kills(self) -> int:
        """How many there were since the last call."""
        if self.kills is None:
            return 0
        before = self.kills
        now = getattr(limits.oom_kills(), self.source)
        self.kills = before if now is None else now - getattr(self._first, self.source)
        return max(0, self.kills - before)
