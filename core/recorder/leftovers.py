"""Processes that outlived their recorder."""

import signal
import time
from contextlib import suppress

import psutil

from ..jobs.processes import build_processes
from ..runs.folder import Run
from .stopping import signal_all

_GRACE_SECONDS = 3.0


def leftovers(run: Run) -> tuple[int, ...]:
    """A session id may since have gone to another process, so each must bear the run's id too."""
    found = []
    for session in {mark.session for mark in run.marks()} if run.is_local else ():
        for pid in build_processes(session):
            with suppress(psutil.Error):
                if psutil.Process(pid).environ().get("BUILDMEDIC_RUN") == run.id:
                    found.append(pid)
    return tuple(found)


def end_leftovers(run: Run) -> None:
    for number in signal.SIGTERM, signal.SIGKILL:
        pids = leftovers(run)
        signal_all(pids, number)
        signal_all(pids, signal.SIGCONT)
        deadline = time.monotonic() + _GRACE_SECONDS
        while leftovers(run) and time.monotonic() < deadline:
            time.sleep(0.05)
