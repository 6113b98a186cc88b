"""`buildmedic [COMMAND...]`. The build starts first, and the rest is imported while it runs."""

from __future__ import annotations

import os
import shlex
import signal
from argparse import Namespace
from itertools import takewhile
from typing import TYPE_CHECKING

from ...core.errors import UserError
from ...core.recorder.launch import FolderBusy, Standby, Terminal
from ...core.runs.request import Request, Step
from ...core.session import starting
from ..following import finish, follow_live, follow_plain, stop_on_signals, wants_live_view
from ..relay import Interrupts, own_terminal
from ..text.output import agrees, is_interactive, say, write_json

if TYPE_CHECKING:
    from ...core.runs.folder import Run
    from ...core.session.runs import RunSession


def run(options: Namespace) -> int:
    request, environment = prepare(options)
    is_live = wants_live_view(options) and not options.detach
    terminal = own_terminal(shares_stdin=not (options.detach or os.isatty(0)))
    interrupts = Interrupts(signal.SIGINT) if is_live else stop_on_signals()
    try:
        started, notice = start(request, environment, terminal)
    except FolderBusy as busy:
        interrupts.restore()
        return _join(busy, options)

    def open_session() -> RunSession:
        from ...core.session.runs import RunSession

        session = RunSession.of_new_run(started, request, environment, terminal)
        if notice and is_live:
            session.tell(notice)
        return session

    if options.detach:
        if options.json:
            from ..text.json_view import started_json

            write_json(started_json(started.id))
        else:
            print(started.id)
        return 0
    if is_live:
        interrupts.aim_at(started)
        return follow_live(open_session())
    return finish(follow_plain(started, open_session, interrupts, options.json), options.json)


def prepare(options: Namespace) -> tuple[Request, dict[str, str]]:
    environment = starting.own_environment()
    # As in a shell, NAME=value before the command sets a variable.
    assignments = list(takewhile(_is_assignment, options.command[:-1]))
    environment |= dict(word.split("=", 1) for word in assignments)
    command = options.command[len(assignments) :]
    request = _wrapping(command, options) if command else _from_profile(options, environment)
    if options.max_memory is not None:
        from ...core.units import parse_size

        request = request._replace(max_memory=parse_size(options.max_memory))
    request = starting.with_settings(request)
    if options.launcher is not None:
        from ...core.session.launcher import set_up_launcher

        set_up_launcher(options.launcher, request, environment, say)
    return request, environment


def start(
    request: Request, environment: dict[str, str], terminal: Terminal
) -> tuple[Run, str | None]:
    standby = Standby(terminal.shares_stdin)
    started = starting.start(request, environment, terminal, standby)
    if standby.notice:
        say(standby.notice)
    return started, standby.notice


def _is_assignment(word: str) -> bool:
    return "=" in word and word.partition("=")[0].isidentifier()


def _wrapping(command: list[str], options: Namespace) -> Request:
    if options.step or options.define or options.configure:
        raise UserError("--step, -D and --configure go with a profile's steps, not with a COMMAND")
    request = starting.command_request(command, os.getcwd())
    if options.profile is not None:
        from ...core.projects.recognise import recognise

        recognise(request.project_root, options.profile)  # refuses a wrong name before the build
    later = [_words(text) for text in options.then or ()]
    steps = (Step(os.path.basename(words[0]), words, request.cwd) for words in later)
    return request._replace(steps=(*request.steps, *steps), profile=options.profile)


def _from_profile(options: Namespace, environment: dict[str, str]) -> Request:
    from ...core.projects.pipeline import pipeline
    from ...core.projects.recognise import recognise
    from ...core.projects.root import project_root

    root = project_root(os.getcwd())
    configure = [f"-D{entry}" for entry in options.define or ()]
    configure += (word for text in options.configure or () for word in _words(text))
    return pipeline(
        recognise(root, options.profile),
        root,
        os.getcwd(),
        environment,
        steps=tuple(options.step or ()),
        then=tuple(options.then or ()),
        configure=tuple(configure),
    )


def _words(text: str) -> tuple[str, ...]:
    try:
        words = tuple(shlex.split(text))
    except ValueError as error:
        raise UserError(f"cannot split {text!r} into words: {str(error).lower()}") from None
    if not words:
        raise UserError("--then and --configure need some text")
    return words


def _join(busy: FolderBusy, options: Namespace) -> int:
    from .attach import attach

    is_bare = not (options.command or options.step or options.define or options.configure)
    question = f"A build is already running here (run {busy.run.id}). Attach to it?"
    can_ask = is_interactive() and not options.json
    if options.detach or not (is_bare or (can_ask and agrees(question))):
        raise busy
    return attach(busy.run, options)
