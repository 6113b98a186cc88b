"""Starts a command as a build. All that is imported here delays the build's start."""

import os
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from ...base.errors import UserError
from ...base.locations import config_folder
from ...base.paths import MAKEFILES
from ...base.units import parse_size
from ...changes.locations import undo_mark
from ...command.folder import build_folder
from ...project.build_folder import MARKERS, BuildFolder, has_hand_written_script
from ...project.cached_options import follow_conditions
from ...project.overlay import notices, overlay
from ...project.root import PROJECT_FILE, project_root
from ...recorder.launch import RecorderClient, Terminal
from ...runs.folder import Run
from ...runs.request import Prelude, Request, Step
from .recording import open_recorder


def own_environment() -> dict[str, str]:
    """The variables that the shell gave. Under LANG=C Python adds LC_CTYPE, which gcc heeds."""
    environment = dict(os.environ)
    if environment.get("LC_CTYPE") == "C.UTF-8":
        with suppress(OSError):
            given = os.fsdecode(Path("/proc/self/environ").read_bytes()).split("\0")
            del environment["LC_CTYPE"]
            for name, _, value in (pair.partition("=") for pair in given):
                if name == "LC_CTYPE":
                    environment[name] = value
    return environment


class BuildOptions(NamedTuple):
    """What the user asked to have built."""

    cwd: str
    command: tuple[str, ...] = ()  # without one, the project's profile gives the steps
    profile: str | None = None
    steps: tuple[str, ...] = ()  # optional steps of the profile, as NAME or NAME=ARGUMENTS
    then: tuple[str, ...] = ()  # shell commands to run after a good build
    defines: tuple[str, ...] = ()  # NAME=VALUE, for configuring
    configure: tuple[str, ...] = ()  # other configure options; each is a string of words
    max_memory: str | None = None

    def request(self, environment: Mapping[str, str]) -> Request:
        """A profile's steps depend on how things stand, so a later call may give others."""
        return self._wrapping() if self.command else self._from_profile(environment)

    def configure_words(self) -> tuple[str, ...]:
        from ...project.configuring import split_words

        if any(entry[:1] in ("", "=") for entry in self.defines):
            raise UserError("-D needs a name, as in -DNAME=VALUE")
        others = (word for text in self.configure for word in split_words(text, "--configure"))
        return (*(f"-D{entry}" for entry in self.defines), *others)

    def _wrapping(self) -> Request:
        if self.steps or self.defines or self.configure:
            raise UserError(
                "--step, -D and --configure go with a profile's steps, not with a COMMAND"
            )
        request = command_request(self.command, self.cwd)
        if self.profile is not None:
            from ...project.recognise import recognise

            recognise(request.project_root, self.profile)  # refuses a wrong name before the build
        later = (Step("then", ("sh", "-c", script), request.cwd) for script in self.then)
        budget = memory_budget(self.max_memory, request.project_root)
        return request._replace(
            steps=(*request.steps, *later), profile=self.profile, max_memory=budget
        )

    def _from_profile(self, environment: Mapping[str, str]) -> Request:
        from ...project.pipeline import pipeline
        from ...project.recognise import recognise

        root = project_root(self.cwd)
        return pipeline(
            recognise(root, self.profile, self.cwd),
            root,
            self.cwd,
            environment,
            steps=self.steps,
            then=self.then,
            configure=self.configure_words(),
            max_memory=memory_budget(self.max_memory, root),
        )


def command_request(command: Sequence[str], cwd: str) -> Request:
    folder = build_folder(command, cwd)
    return Request((Step("build", tuple(command), cwd),), cwd, folder, project_root(folder))


def memory_budget(asked: str | None, root: str) -> int | None:
    """The option's budget, or else the settings'. A bad settings file is refused here."""
    if any(map(os.path.exists, (config_folder() / "config.toml", Path(root, PROJECT_FILE)))):
        from ...base.settings import load_settings

        configured = load_settings(root).max_memory
        asked = configured if asked is None else asked
    return None if asked is None else parse_size(asked)


def start(
    request: Request,
    environment: Mapping[str, str],
    terminal: Terminal,
    recorder: RecorderClient | None = None,
    steps: tuple[Step, ...] | None = None,
    prelude: Prelude | None = None,
) -> Run:
    """`steps` are run in place of the request's own, with stored fixes laid over them."""
    follow_conditions(request.build_folder)
    folder = BuildFolder(request.build_folder)
    is_configuring = any(step.name == "configure" for step in request.steps)
    undone = undo_mark(request.project_root)
    if undone.exists() or (is_configuring and _may_overwrite(folder, request.project_root)):
        from ...changes import safety_copy

        with suppress(OSError):  # a full disk stops no build
            safety_copy.take(request.project_root, request.build_folder)
            undone.unlink(missing_ok=True)
    if request.profile and folder.has("setup.py"):
        from .earlier_edits import take_in_edits

        take_in_edits(request, environment)
    steps = steps or overlay(request, environment)
    if request.profile:
        from .new_options import take_in_options

        take_in_options(request, steps, environment)
    if recorder:
        return recorder.start(request, steps, environment, terminal, prelude)
    with closing(open_recorder(terminal.shared)) as recorder:
        return recorder.start(request, steps, environment, terminal, prelude)


def _may_overwrite(folder: BuildFolder, root: str) -> bool:
    """A first configure step may do so too, in a project that has been built in another way."""
    is_used = folder.has(*MARKERS) or has_hand_written_script(folder.path)
    return is_used or BuildFolder(root).has(*MAKEFILES, "config.h")


def skipped_fixes(request: Request, environment: Mapping[str, str]) -> list[str]:
    """What to tell the user about stored fixes that `start` leaves out."""
    return list(notices(request, environment))


def run_unrecorded(request: Request, environment: Mapping[str, str], terminal: Terminal) -> int:
    """The steps one after the other on our own streams. Returns the exit code."""
    import subprocess

    for step in overlay(request, environment):
        variables = {**environment, **dict(step.variables)}
        command = ["/usr/bin/env", "--", *step.command]
        if code := subprocess.call(command, cwd=step.cwd, env=variables, pass_fds=terminal.shared):
            return code if code > 0 else 128 - code
    return 0
