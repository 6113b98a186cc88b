"""Shows a run until it ends, in the view that the options ask for. Returns its exit code."""

from __future__ import annotations

import math
import os
import signal
import sys
import threading
from argparse import Namespace
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import closing
from typing import TYPE_CHECKING, Literal

from ..core.app.running.recording import escape_from_logout, inherited
from ..core.base.background import Task
from ..core.runs.folder import Run
from .relay import Interrupts, Relay, own_terminal
from .requests import trial_wait
from .terminal import announce_end
from .text.output import (
    OWN_NAME,
    Line,
    Piece,
    is_interactive,
    learn_secrets,
    say,
    write_json,
    write_lines,
)

if TYPE_CHECKING:
    from ..core.app.sessions.run_session import RunSession
    from ..core.app.snapshot import Snapshot

Style = Literal["plain", "brief", "json"]

_SLOW_TRIAL_SECONDS, _TRIAL_REMINDER_SECONDS = 2, 30
_NEWS_SECONDS = 0.1
# A build this short was watched to its end, and needs no bell.
_WORTH_ANNOUNCING_SECONDS = 10.0


def wants_live_view(options: Namespace) -> bool:
    can_draw = is_interactive() and os.isatty(2) and os.environ.get("TERM", "dumb") != "dumb"
    return can_draw and not (options.plain or options.style != "plain")


def output_for(style: Style) -> int | None:
    """The descriptor that gets the build's output. With JSON a prompt must still be seen."""
    return {"plain": 1, "json": 2 if os.isatty(2) else None}.get(style)


def announce(run_id: str, as_json: bool) -> None:
    """Prints the id of a run that `--detach` has started."""
    if notice := escape_from_logout()[1]:
        say(notice)
    if as_json:
        from .text.json_view import started_json

        write_json(started_json(run_id))
    else:
        print(run_id, flush=True)


def open_run(run: Run, is_return: bool = False, secrets: Mapping[str, str] = {}) -> RunSession:
    from ..core.app.sessions.run_session import RunSession

    learn_secrets(run)
    return RunSession.of_stored_run(run, own_terminal(inherited()), is_return, secrets)


def explain_run(run: Run) -> Snapshot:
    with closing(open_run(run)) as session:
        return conclusion(session)


def follow_live(run: Run, open_session: Callable[[], RunSession]) -> int:
    from .live.opening import show

    try:
        with closing(open_session()) as session:
            try:
                session.builds.attend_repair()
                show(session)
            finally:
                session.note_seen()
                run = session.run
        with closing(session):
            is_repairing = session.snapshot().is_repairing
        if is_repairing:
            say("detached from the repair, which goes on; `buildmedic attach` returns to it")
            return 0
        if (run := session.run).status() == "running":
            say(f"detached from run {run.id}; `buildmedic attach` returns to it")
            return 0
        with closing(session):
            snapshot = session.wait_until(lambda now: now.run_id == run.id and now.is_read)
        learn_secrets(run)
    except Exception as error:
        # Whatever goes wrong in our own work, the build is still shown, and gives its exit code.
        _say_failure("the live view failed", error)
        snapshot = follow_plain(run, lambda: open_run(run), stop_on_signals(), style="plain")
    return finish(snapshot, style="plain")


def follow_plain(
    run: Run,
    open_session: Callable[[], RunSession],
    interrupts: Interrupts,
    style: Style,
    owns_build: bool = True,
) -> Snapshot:
    """The session is opened and fed in a thread, so that neither delays the output."""
    news: deque[Line] = deque()

    def tell_news() -> None:
        if news:
            write_lines([news.popleft() for _ in range(len(news))], sys.stderr)

    interrupts.aim_at(run)
    relay = Relay(run, output_for(style), owns_build)
    reporter, is_hurried = _News(news.append, "Ctrl-C skips trials"), threading.Event()
    analysis = Task(lambda: _analyse(open_session(), run, reporter, relay, is_hurried))
    relay.pass_through(tell_news)
    interrupts.restore()
    learn_secrets(run)
    # By a handler: a KeyboardInterrupt within Thread.join can mark a live thread as finished.
    hurry = Interrupts(signal.SIGINT)
    while not analysis.wait(_NEWS_SECONDS):
        if hurry.received:
            interrupts.received = hurry.received
            is_hurried.set()
            hurry.restore()  # a second Ctrl-C ends us at once
        if news and relay.is_mid_line:
            print(file=sys.stderr, flush=True)
            relay.is_mid_line = False
        tell_news()
    hurry.restore()
    try:
        snapshot = analysis.result()
    except Exception as error:
        from ..core.app.snapshot import bare_snapshot

        _say_failure("the log could not be analysed", error)
        snapshot = bare_snapshot(run)
    if relay.is_mid_line and (os.isatty(1) or (snapshot.diagnosis and style == "plain")):
        print(file=sys.stdout if style == "plain" else sys.stderr, flush=True)
    tell_news()
    if os.isatty(2) and (snapshot.elapsed or 0) > _WORTH_ANNOUNCING_SECONDS:
        print(announce_end(snapshot.title, snapshot.status), end="", file=sys.stderr, flush=True)
    return snapshot


def follow_own(session: RunSession, style: Style) -> Snapshot:
    """Follows the run that an open session has just started."""
    return follow_plain(session.run, lambda: session, stop_on_signals(), style)


def stop_on_signals() -> Interrupts:
    """CI cancels a job with either. A hang-up ends only us."""
    return Interrupts(signal.SIGINT, signal.SIGTERM)


def conclusion(session: RunSession, patience: float | None = None, hint: str = "") -> Snapshot:
    """`hint` says how to skip a trial that takes long."""
    news = _News(lambda line: write_lines([line], sys.stderr), hint)
    patience = patience or _patience(session)
    return session.conclusion(patience, news.gather, stay_with=session.builds.shown.run.id)


def _patience(session: RunSession) -> float:
    """How long to wait for the fixes. Turns the trials off if the user wants none."""
    if not (seconds := trial_wait()):
        session.builds.set_trial_depth("none")
    return seconds or math.inf


def finish(snapshot: Snapshot, style: Style, **more: object) -> int:
    try:
        if style == "json":
            from .text.json_view import snapshot_json

            write_json(snapshot_json(snapshot) | more)
        else:
            print_summary(snapshot, style)
    except Exception as error:
        # The exit code is all that is left to give.
        if not isinstance(error, OSError):
            _say_failure("the summary could not be printed", error)
    return snapshot.own_exit_code


def print_summary(snapshot: Snapshot, style: Style) -> None:
    from .text.summary import summary

    if style == "brief":
        from .text.brief import brief

        write_lines(brief(snapshot))
    else:
        # An error belongs in the log with the output; a good command's output stays its own.
        write_lines(summary(snapshot), sys.stdout if snapshot.diagnosis else sys.stderr)
    if snapshot.repair and not snapshot.is_repairing:
        from .text.repair import receipt

        write_lines([(), *receipt(snapshot.repair)])
    if os.environ.get("GITHUB_ACTIONS") == "true" and snapshot.status == "failed":
        from .text.annotations import github

        write_lines(github(snapshot))


def _say_failure(what: str, error: Exception) -> None:
    from ..core.app.examining.environment import failure_notice

    say(failure_notice(what, error))


class _News:
    """Picks from snapshots what plain output should say, and says each thing once."""

    def __init__(self, tell: Callable[[Line], None], hint: str) -> None:
        self._tell, self._hint = tell, hint and f"; {hint}"
        self._told: set[object] = set()

    def gather(self, now: Snapshot) -> None:
        from .text.phrases import trial_progress

        for notice in now.notices:
            self._tell((OWN_NAME, notice))
        for check in now.checks if now.status == "running" else ():
            self._once(check.title, (f"{check.title}: ", "yellow"), check.detail)
        if now.trial and now.trial.seconds >= _SLOW_TRIAL_SECONDS:
            moment = now.trial.plan_id, now.trial.seconds // _TRIAL_REMINDER_SECONDS
            self._once(moment, f"{trial_progress(now.trial)}{self._hint}")

    def _once(self, subject: object, *pieces: Piece) -> None:
        if subject not in self._told:
            self._told.add(subject)
            self._tell((OWN_NAME, *pieces))


def _analyse(
    session: RunSession, run: Run, news: _News, relay: Relay, is_hurried: threading.Event
) -> Snapshot:
    def gather(now: Snapshot) -> None:
        news.gather(now)
        if is_hurried.is_set():
            session.builds.skip_trial()

    def has_ended(now: Snapshot) -> bool:
        news.gather(now)
        if now.activity and now.activity.waiting_for_input:
            relay.build_waits_for_input()
        return now.run_id == run.id and now.status != "running"

    ended = session.wait_until(has_ended, stay_with=run.id)
    is_quick = ended.status == "passed" and not ended.watch
    snapshot = session.conclusion(0 if is_quick else _patience(session), gather, stay_with=run.id)
    session.note_seen()
    if not snapshot.watch:
        session.close()
    return snapshot
