"""`buildmedic [COMMAND...]`. The build starts first, and the rest is imported while it runs."""

from __future__ import annotations

import os
import signal
from argparse import Namespace
from collections.abc import Callable
from itertools import takewhile
from typing import TYPE_CHECKING

from ...core.errors import UserError
from ...core.recorder.descriptors import inherited, redirected_input
from ...core.recorder.launch import DiskFullError, FolderBusyError
from ...core.recorder.logind import escape_from_logout
from ...core.runs.request import Request, Step
from ...core.session import starting
from ..following import finish, follow_live, follow_plain, stop_on_signals, wants_live_view
from ..relay import Interrupts, own_terminal
from ..text.output import agrees, is_interactive, say, write_json

if TYPE_CHECKING:
    from ...core.session.runs import RunSession


def run(options: Namespace) -> int:
    request, environment = prepare(options)
    is_live = wants_live_view(options) and not options.detach
    terminal = own_terminal(redirected_input() if options.detach else inherited())
    interrupts = Interrupts(signal.SIGINT) if is_live else stop_on_signals()
    try:
        started = starting.start(request, environment, terminal)
    except FolderBusyError as busy:
        interrupts.restore()
        return _join(busy, options)
    except DiskFullError as error:
        if options.detach or options.json:
            raise
        say(f"{error}; building without a record")
        interrupts.restore()
        return starting.run_unrecorded(request, environment, terminal)

    def open_session() -> RunSession:
        from ...core.session.runs import RunSession

        session = RunSession.of_new_run(started, request, environment, terminal)
        session.replan = replanner(options, environment)
        return session

    if options.detach:
        if notice := escape_from_logout()[1]:
            say(notice)
        if options.json:
            from ..text.json_view import started_json

            write_json(started_json(started.id))
        else:
            print(started.id, flush=True)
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
    if options.launcher is not None:
        from ...core.session.launcher import set_up_launcher

        set_up_launcher(options.launcher, request, environment, say)
    return request, environment


def replanner(options: Namespace, environment: dict[str, str]) -> Callable[[], Request] | None:
    return None if options.command else lambda: _from_profile(options, environment)


def configure_options(options: Namespace) -> tuple[str, ...]:
    from ...core.projects.configuring import split_words

    others = (word for text in options.configure or () for word in split_words(text, "--configure"))
    return (*(f"-D{entry}" for entry in options.define or ()), *others)


def _is_assignment(word: str) -> bool:
    return "=" in word and word.partition("=")[0].isidentifier()


def _wrapping(command: list[str], options: Namespace) -> Request:
    if options.step or options.define or options.configure:
        raise UserError("--step, -D and --configure go with a profile's steps, not with a COMMAND")
    request = starting.command_request(command, os.getcwd())
    if options.profile is not None:
        from ...core.projects.recognise import recognise

        recognise(request.project_root, options.profile)  # refuses a wrong name before the build
    later = (Step("then", ("sh", "-c", script), request.cwd) for script in options.then or ())
    budget = starting.memory_budget(options.max_memory, request.project_root)
    return request._replace(
        steps=(*request.steps, *later), profile=options.profile, max_memory=budget
    )


def _from_profile(options: Namespace, environment: dict[str, str]) -> Request:
    from ...core.projects.pipeline import pipeline
    from ...core.projects.recognise import recognise
    from ...core.projects.root import project_root

    root = project_root(os.getcwd())
    return pipeline(
        recognise(root, options.profile, os.getcwd()),
        root,
        os.getcwd(),
        environment,
        steps=tuple(options.step or ()),
        then=tuple(options.then or ()),
        configure=configure_options(options),
        max_memory=starting.memory_budget(options.max_memory, root),
    )


def _join(busy: FolderBusyError, options: Namespace) -> int:
    from .attach import attach

    is_bare = not (options.command or options.step or options.define or options.configure)
    question = f"A build is already running here (run {busy.run.id}). Attach to it?"
    can_ask = is_interactive() and not options.json
    if options.detach or not (is_bare or (can_ask and agrees(question))):
        raise busy
    return attach(busy.run, options)
