"""The process beside the recorder that samples a run, so that sampling never delays its output."""

import json
import os
import select
import time
from functools import partial

from ..runs.folder import Run
from .processes import build_processes
from .sampler import Sampler
from .signals import end_all


def supervise(run: Run, orders: int) -> None:
    """Obeys the recorder's JSON lines until it says "end", or dies."""
    sampler = Sampler(run)
    try:
        has_recorder = _obey(sampler, orders)
    finally:
        sampler.release()
    if not has_recorder and sampler.census:
        # Nobody reads the build's output any more, and nobody could stop it.
        end_all(partial(build_processes, sampler.census.session))
    sampler.finish()


def _obey(sampler: Sampler, orders: int) -> bool:
    poller = select.poll()
    poller.register(orders, select.POLLIN)
    unfinished = b""
    while True:
        wait = max(0.0, sampler.due - time.monotonic()) * 1000 if sampler.census else None
        if not poller.poll(wait):
            sampler.sample()
            continue
        if not (received := os.read(orders, 1 << 16)):
            return False
        *lines, unfinished = (unfinished + received).split(b"\n")
        for line in lines:
            match json.loads(line):
                case {"session": session}:
                    sampler.begin_step(session)
                case {"jobs": change}:
                    sampler.adjust_jobs(change)
                case {"release": _}:
                    sampler.release()
                case {"end": _}:
                    return True
