"""Deletes old runs. The fix journal lives elsewhere, so undo never depends on a run."""

import os
import shutil
import time
from contextlib import suppress

from .folder import Run, UnreadableRunError
from .store import stored_runs

_DAY = 24 * 3600


def prune(keep_days: float, keep_bytes: int, spare: Run) -> None:
    """Keeps the newest runs that fit in `keep_bytes`, and `spare` whatever its size."""
    oldest = time.time() - keep_days * _DAY
    total = 0
    for run in stored_runs():
        # Another recorder may be pruning too.
        with suppress(OSError):
            files = [entry.stat() for entry in os.scandir(run.folder)]
            total += sum(file.st_size for file in files)
            # An empty folder may be a run that is just being made.
            expired = max(file.st_mtime for file in files or [run.folder.stat()]) < oldest
            if (expired or total > keep_bytes) and run.id != spare.id and _may_go(run, expired):
                shutil.rmtree(run.folder)


def _may_go(run: Run, expired: bool) -> bool:
    if run.recorder_is_alive():
        return False
    try:
        # A run that we cannot judge, on another host or of a newer format, may still be going.
        run.check()
        return expired or run.status() != "unknown"
    except UnreadableRunError:
        return expired
