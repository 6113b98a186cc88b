"""Has a profile's build take in changed options, which its tools would miss or drop."""

import os
import re
from collections.abc import Iterable, Mapping

from ...project.build_folder import BuildFolder
from ...project.cached_options import take_in_compilers
from ...runs.request import Request, Step, building_step
from ...runs.secrets import secrets_of, withhold
from ...runs.store import runs_in

_NOT_RECORDED = ("-q", "--quiet", "--silent")


def take_in_options(
    request: Request, steps: tuple[Step, ...], environment: Mapping[str, str]
) -> None:
    """`steps` are the request's own, with stored fixes laid over them."""
    folder = BuildFolder(request.build_folder)
    for step in steps if folder.is_cmake else ():
        search_path = dict(step.variables).get("PATH", environment.get("PATH", os.defpath))
        take_in_compilers(folder.path, step.command, search_path)
    if folder.is_cmake or folder.has("meson-private"):
        return
    name = "configure" if any(step.name == "configure" for step in steps) else "build"
    if name == "configure" and folder.has("config.status"):
        from ...project.systems.autotools import recorded_arguments

        command = next(step for step in steps if step.name == name).command
        given = (word for word in command[1:] if word not in _NOT_RECORDED)
        differ = _options(given) != _options(recorded_arguments(folder.path))
    else:
        asked = withhold(request.steps, secrets_of(environment, request.steps))
        runs = (run for run in runs_in(folder.path) if run.request.profile == request.profile)
        earlier = (step for run in runs for step in run.request.steps)
        differ = _settings(asked, name) != _settings(earlier, name)
    if differ:
        from .earlier_edits import remake_all

        remake_all(building_step(steps), request.project_root, environment)


def _settings(steps: Iterable[Step], name: str) -> dict[str, str]:
    """Those of the first step of that name. A Python build has each -D in CMAKE_ARGS."""
    if not (step := next((step for step in steps if step.name == name), None)):
        return {}
    words = [word for word in step.command[1:] if name == "configure" or re.match(r"\w+=", word)]
    return _options((*words, *dict(step.variables).get("CMAKE_ARGS", "").split()))


def _options(words: Iterable[str]) -> dict[str, str]:
    """The last word on each setting."""
    return {re.sub(r"(?s)^--(enable|disable|with|without)-|=.*", "", word): word for word in words}
