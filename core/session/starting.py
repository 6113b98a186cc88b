"""From a command to a running build. All that is imported here delays the build's start."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from ..buildsystems.folder import build_folder
from ..fixes.overrides import overlay
from ..locations import config_folder
from ..projects.root import PROJECT_FILE, project_root
from ..recorder.launch import Standby, Terminal
from ..runs.folder import Run
from ..runs.request import Request, Step


def own_environment() -> dict[str, str]:
    """Ours as the shell gave it. Under LANG=C Python sets LC_CTYPE, which changes gcc's output."""
    environment = dict(os.environ)
    if environment.get("LC_CTYPE") == "C.UTF-8":
        with suppress(OSError):
            given = os.fsdecode(Path("/proc/self/environ").read_bytes()).split("\0")
            del environment["LC_CTYPE"]
            environment |= {"LC_CTYPE": pair[9:] for pair in given if pair.startswith("LC_CTYPE=")}
    return environment


def command_request(command: Sequence[str], cwd: str) -> Request:
    folder = build_folder(command, cwd)
    return Request((Step("build", tuple(command), cwd),), cwd, folder, project_root(folder))


def with_settings(request: Request) -> Request:
    """Also refuses a bad settings file before anything runs."""
    files = (config_folder() / "config.toml", Path(request.project_root, PROJECT_FILE))
    if not any(map(os.path.exists, files)):
        return request
    from ..settings import load_settings
    from ..units import parse_size

    size = load_settings(request.project_root).max_memory
    return request._replace(max_memory=request.max_memory or (parse_size(size) if size else None))


def start(
    request: Request,
    environment: Mapping[str, str],
    terminal: Terminal,
    standby: Standby | None = None,
    steps: tuple[Step, ...] | None = None,
) -> Run:
    """`steps` are run in place of the request's own, with stored fixes laid over them."""
    steps = steps or overlay(request, environment)
    return (standby or Standby(terminal.shares_stdin)).start(request, steps, environment, terminal)
