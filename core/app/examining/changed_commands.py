"""Remembers the command behind each product of a plain makefile, as ninja does and make does not.

A command can change through a variable, an included file or a wildcard, while every time stays.
"""

import os
import re
import time
import zlib
from collections.abc import Mapping
from pathlib import Path

from ...base import jsonfile
from ...base.files import modified
from ...base.locations import cache_folder, folder_key
from ...changes.products import is_binary
from ...changes.remaking import behind_script
from ...project.systems.build import Build
from ...project.systems.locate import locate
from ...project.systems.make.variables import UNKNOWN
from ...runs.folder import Run
from ...runs.request import Request, building_step
from ...runs.secrets import secrets_of, withhold
from ..file_times import was_during

# After that, the makefile may no longer be the one that the run has read.
_FRESH_SECONDS = 10
_MESSAGE = r"(?m)(?<![^\s;&(])(?:echo|printf) [^;&|>\n]*(?:;|&&|$)"  # V=1 turns these off

_Noted = dict[str, tuple[int, int]]  # by the product's path: its time, and its command's checksum


def note_commands(run: Run) -> None:
    is_fresh = run.is_local and time.time() < run.started + run.duration() + _FRESH_SECONDS
    if not (is_fresh and (build := _plain_make(run.request, run.environment))):
        return
    made = {}
    for name in build.graph:
        path = build.path_of(name)
        written = modified(path)
        is_product = was_during(written / 1e9, run) and is_binary(Path(path))
        if is_product and (checksum := _checksum(build, name)):
            made[path] = written, checksum
    if made:
        earlier = {path: each for path, each in _noted(build).items() if modified(path) == each[0]}
        jsonfile.save(_file(build), made | earlier)


def with_changed_commands(request: Request, environment: Mapping[str, str]) -> list[str]:
    """The products that the request would now make with another command."""
    secrets = secrets_of(environment, request.steps)
    as_stored = {name: value for name, value in environment.items() if name not in secrets}
    build = _plain_make(request._replace(steps=withhold(request.steps, secrets)), as_stored)
    if not (build and (noted := _noted(build))):
        return []
    return [
        path
        for name in build.graph
        if (path := build.path_of(name)) in noted and noted[path][0] == modified(path)
        if _checksum(build, name) not in (None, noted[path][1])
    ]


def _plain_make(request: Request, environment: Mapping[str, str]) -> Build | None:
    """Without the stored fixes, since a fix has what it affects compiled again."""
    build = behind_script(locate(building_step(request.steps), environment))
    return build if build.system == "make" else None


def _checksum(build: Build, target: str) -> int | None:
    text = "\n".join(step.command[-1] for step in build.recipe(target))
    words = " ".join(re.sub(_MESSAGE, "", text).split())
    return zlib.crc32(os.fsencode(words)) if words and UNKNOWN not in text else None


def _noted(build: Build) -> _Noted:
    return jsonfile.load(_file(build), _Noted) or {}


def _file(build: Build) -> Path:
    return cache_folder() / "commands" / folder_key(build.build_folder)
