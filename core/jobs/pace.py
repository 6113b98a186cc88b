"""When to take the next sample, so that sampling stays within its share of one core."""

import time

_SHARE, _SHARE_NEAR_BUDGET = 0.004, 0.014
# CPU time that may be spent ahead of its earning, so that a short build is seen at all.
_ADVANCE = 0.012
_SHORTEST, _USUAL = 0.008, 0.1
_FASTEST_GROWTH = 1 << 30  # bytes a second, for one job


class Pace:
    def __init__(self) -> None:
        self._credit = _ADVANCE
        self._cpu, self._time = time.process_time(), time.monotonic()
        self._step_started = self._time

    def begin_step(self) -> None:
        self._step_started = time.monotonic()

    def next_sample(self, headroom: float, running: int) -> float:
        """On the monotonic clock. `headroom` is the memory left before jobs might be held."""
        cpu, now = time.process_time(), time.monotonic()
        safe = headroom / (max(1, running) * _FASTEST_GROWTH)
        share = _SHARE_NEAR_BUDGET if safe < _USUAL else _SHARE
        self._credit = min(_ADVANCE, self._credit + (now - self._time) * share) - (cpu - self._cpu)
        # Debt is forgiven, or one costly sample would blind the governor for seconds.
        self._credit = max(self._credit, -1.0 * share)
        self._cpu, self._time = cpu, now
        wanted = min(_USUAL, safe, (now - self._step_started) / 10)
        return now + max(_SHORTEST, wanted, -self._credit / share)
