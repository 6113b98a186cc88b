"""`buildmedic stop [RUN]`."""

import os
from argparse import Namespace

from ...core.runs.store import find_run
from ...core.session.stopping import stop
from ..text.output import say


def run(options: Namespace) -> int:
    chosen = find_run(options.run, os.getcwd())
    if chosen.ending():
        say(f"run {chosen.id} had already ended: {chosen.status()}")
    else:
        stop(chosen)
        say(f"run {chosen.id} is {chosen.status()}, and none of its jobs is left")
    return 0
