"""Starts a repair in a process that outlives its caller, and the connection."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence

import msgspec

from ...analysis.findings import Failure
from ...base.errors import UserError
from ...base.units import parse_size
from ...command.calls import calls
from ...command.folder import runs_no_recipe
from ...project.overlay import overlay
from ...recorder.launch import RecorderClient, Terminal
from ...recorder.logind import escape_from_logout
from ...runs.folder import Run, this_host
from ...runs.request import Request, Step, building_step
from ...runs.secrets import secrets_of
from ..repair_state import RepairFolder, RepairState
from ..running.earlier_edits import take_in_edits
from ..running.starting import BuildOptions, start

DEFAULT_DOWNLOAD_LIMIT = "2G"
_CANNOT_RUN = (126, 127)


class Consent(msgspec.Struct, frozen=True):
    asks: bool
    """Whether to ask before the first download and before the first source edit."""
    download_limit: int = parse_size(DEFAULT_DOWNLOAD_LIMIT)


class RepairOrder(msgspec.Struct, frozen=True):
    """What the process is told. It holds secrets, so it goes through a pipe and is never stored."""

    project_root: str
    environment: dict[str, str]
    secrets: dict[str, str]
    terminal: Terminal
    consent: Consent
    options: BuildOptions | None


def download_limit(size: str | None) -> int:
    return 0 if size == "0" else parse_size(DEFAULT_DOWNLOAD_LIMIT if size is None else size)


def start_repair(
    request: Request,
    environment: Mapping[str, str],
    terminal: Terminal,
    consent: Consent,
    options: BuildOptions | None = None,
    first_build: Callable[[], Run] | None = None,
) -> RepairFolder:
    """`first_build` starts or returns the build to begin with; by default, one of `request`."""
    _require_a_build(building_step(request.steps))
    repair, terminal = RepairFolder(request.project_root), terminal._replace(shared=())
    lock = repair.claim()
    try:
        take_in_edits(request, environment)
        run = first_build() if first_build else start_recorded(request, environment, terminal)
        repair.save(RepairState(this_host(), time.time(), (run.id,)))
        if not repair.state():
            raise UserError(f"cannot record a repair in {repair.folder}", exit_code=1)
        secrets = secrets_of(environment, request.steps)
        _spawn(
            RepairOrder(
                request.project_root, dict(environment), secrets, terminal, consent, options
            ),
            lock,
        )
    finally:
        os.close(lock)
    return repair


def _require_a_build(step: Step) -> None:
    if (found := calls(step.command, step.cwd)) and all(map(runs_no_recipe, found)):
        raise UserError(f"with these options, {found[0].tool} builds nothing to repair")


def start_recorded(
    request: Request,
    environment: Mapping[str, str],
    terminal: Terminal,
    recorder: RecorderClient | None = None,
    steps: tuple[Step, ...] | None = None,
    failures: Mapping[str, Sequence[Failure]] | None = None,
) -> Run:
    """Starts a run even if its program is missing, since that is an obstacle like any other."""
    from ..running.unfinished import outdate_unfinished_in

    outdate_unfinished_in(request.build_folder, failures or {})
    try:
        return start(request, environment, terminal, recorder, steps)
    except UserError as error:
        if error.exit_code not in _CANNOT_RUN:
            raise
    # The recorder refuses only a first step that cannot run. A later one fails in the log.
    steps = (Step("start", ("/bin/sh", "-c", ":"), "/"), *(steps or overlay(request, environment)))
    return start(request, environment, terminal, recorder, steps)


def _spawn(order: RepairOrder, lock: int) -> None:
    # Started from the root, so that no file of the user's project can shadow a module.
    subprocess.run(
        [*escape_from_logout()[0], sys.executable, "-m", str(__package__)],
        input=json.dumps(msgspec.to_builtins(order)).encode(),
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        pass_fds=[lock],
        cwd="/",
        start_new_session=True,
    )
