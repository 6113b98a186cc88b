"""`buildmedic attach [RUN]`."""

import os
from argparse import Namespace

from ...core.runs.folder import Run
from ...core.runs.store import find_run
from ...core.session.replay import Replay
from ...core.session.runs import RunSession
from ..following import finish, follow_live, follow_plain, stop_on_signals, wants_live_view
from ..relay import Interrupts, own_terminal


def run(options: Namespace) -> int:
    return attach(find_run(options.run, os.getcwd()), options)


def attach(run: Run, options: Namespace) -> int:
    session = open_run(run, is_return=True)
    if wants_live_view(options):
        return follow_live(session)
    interrupts = stop_on_signals() if run.is_local else Interrupts()
    snapshot = follow_plain(run, lambda: session, interrupts, options.json, owns_build=False)
    return finish(snapshot, options.json)


def open_run(run: Run, is_return: bool = False) -> RunSession:
    return RunSession(Replay.of(run), own_terminal(shares_stdin=not os.isatty(0)), is_return)
