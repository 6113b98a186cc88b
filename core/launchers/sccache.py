"""Counts sccache's hits during a run. It keeps no figures for one build, only for its server."""

import json
from contextlib import suppress

from ..files import write_atomically
from ..runs.folder import Run

COUNTS = "sccache.json"


class ServerCounters:
    """Nothing is asked of sccache unless the build is seen to use it."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._has_begun = False
        self._first: tuple[int, int] | None = None

    def begin(self) -> None:
        if not self._has_begun:
            self._has_begun, self._first = True, self._hits_and_misses()

    def finish(self) -> None:
        if self._first and (last := self._hits_and_misses()):
            counts = [now - before for before, now in zip(self._first, last, strict=True)]
            # Less than before means that the server has restarted.
            if min(counts) >= 0:
                with suppress(OSError):
                    write_atomically(self._run.folder / COUNTS, json.dumps(counts).encode())

    def _hits_and_misses(self) -> tuple[int, int] | None:
        import subprocess

        environment = {**self._run.environment, **dict(self._run.steps[-1].variables)}
        command = ("sccache", "--show-stats", "--stats-format=json")
        try:
            answer = subprocess.run(command, capture_output=True, timeout=0.4, env=environment)
            stats = json.loads(answer.stdout)["stats"]
            hits, misses = (
                stats[name]["counts"].values() for name in ("cache_hits", "cache_misses")
            )
            return sum(hits), sum(misses)
        except (OSError, subprocess.TimeoutExpired, ValueError, LookupError, TypeError):
            return None
