"""`buildmedic [COMMAND...]` and `watch`. A build starts first; the rest is imported as it runs."""

from __future__ import annotations

import os
import signal
from argparse import Namespace
from contextlib import closing
from typing import TYPE_CHECKING

from ...core.app.running.recording import (
    DiskFullError,
    FolderBusyError,
    Terminal,
    inherited,
    open_recorder,
    redirected_input,
)
from ..text.output import agrees, is_interactive, say

if TYPE_CHECKING:
    from ...core.app.sessions.run_session import RunSession
    from ..following import Style


def run(options: Namespace) -> int:
    shared = redirected_input() if options.detach else inherited()
    # Forked before these imports, so that it does its own on another core meanwhile.
    recorder = open_recorder(shared)
    from ...core.app.running import starting
    from ..following import (
        announce,
        finish,
        follow_live,
        follow_plain,
        stop_on_signals,
        wants_live_view,
    )
    from ..relay import Interrupts, own_terminal
    from ..requests import prepare

    build, environment = prepare(options)
    request = build.request(environment)
    is_live = wants_live_view(options) and not options.detach
    terminal = own_terminal(shared, merged=options.style != "plain")
    if options.detach:
        terminal = Terminal(terminal.rows, terminal.columns, shared)
    interrupts = Interrupts(signal.SIGINT) if is_live else stop_on_signals()
    try:
        with closing(recorder):
            started = starting.start(request, environment, terminal, recorder)
    except FolderBusyError as busy:
        interrupts.restore()
        return _join(busy, options)
    except DiskFullError as error:
        if options.detach or options.json:
            raise
        say(f"{error}; building without a record")
        interrupts.restore()
        return starting.run_unrecorded(request, environment, terminal)

    for notice in starting.skipped_fixes(request, environment):
        say(notice)

    def open_session() -> RunSession:
        from ...core.app.sessions.run_session import RunSession

        return RunSession.of_new_run(started, request, environment, terminal, build)

    if options.detach:
        announce(started.id, options.json)
        return 0
    if is_live:
        interrupts.aim_at(started)
        return follow_live(started, open_session)
    return finish(follow_plain(started, open_session, interrupts, options.style), options.style)


def watch(options: Namespace) -> int:
    from ...core.app.sessions.run_session import RunSession
    from ..following import follow_live, wants_live_view
    from ..relay import own_terminal
    from ..requests import prepare

    session = RunSession.watching(*prepare(options), own_terminal(), options.restart)
    if wants_live_view(options):
        return follow_live(session.builds.shown.run, lambda: session)
    with closing(session):
        return _watch_plainly(session, options.style)


def _watch_plainly(session: RunSession, style: Style) -> int:
    from ..following import follow_plain, print_summary, stop_on_signals
    from ..text import phrases

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    run = session.builds.shown.run
    while True:
        interrupts = stop_on_signals()
        print_summary(follow_plain(run, lambda: session, interrupts, style), style)
        if interrupts.received:
            return 128 + interrupts.received
        say(f"watching {os.path.realpath(run.request.project_root)}; Ctrl-C ends it")
        run = session.wait_for_run_after(run, say)
        say(f"{phrases.triggers(run.request.triggers, whole=True)} changed")


def _join(busy: FolderBusyError, options: Namespace) -> int:
    from .runs import attach_to

    asked = options.command, options.step, options.then, options.define, options.configure
    question = f"A build is already running here (run {busy.run.id}). Attach to it?"
    can_ask = is_interactive() and not options.json
    if options.detach or (any(asked) and not (can_ask and agrees(question))):
        raise busy
    return attach_to(busy.run, options)
