"""Remembers the command behind each product of a plain makefile, as ninja does and make does not.

A command can change through a variable, an included file or a wildcard, while every time stays.
"""

import os
import re
import time
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path

from msgspec import Struct

from ...base import jsonfile
from ...base.files import modified, read_text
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
_OF_BUILT_IN_RULES = r"CC|CXX|FC|AS|AR|\w*FLAGS|\w*LIBE?S"


class _Noted(Struct, frozen=True):
    products: dict[str, tuple[int, int]] = {}  # by path: its time, and its command's checksum
    makefiles: tuple[str, ...] = ()
    settled: int | None = None  # the `_circumstances` under which no command had changed


def note_commands(run: Run) -> None:
    is_fresh = run.is_local and time.time() < run.started + run.duration() + _FRESH_SECONDS
    if not (is_fresh and (build := _plain_make(run.request, run.environment))):
        return
    products = {x: each for x, each in _noted(build).products.items() if modified(x) == each[0]}
    for name in build.graph:
        written = modified(path := build.path_of(name))
        is_new = was_during(written / 1e9, run) and path not in products and is_binary(Path(path))
        if is_new and (checksum := _checksum(build, name)):
            products[path] = written, checksum
    if products:
        jsonfile.save(_file(build), _Noted(products))


def with_changed_commands(
    request: Request, environment: Mapping[str, str], folders: Iterable[str] | None = None
) -> list[str]:
    """The products that the request would now make with another command. Given the project's
    `folders`, it spares a build that merely repeats the last the reading of its makefiles."""
    secrets = secrets_of(environment, request.steps)
    as_stored = {name: value for name, value in environment.items() if name not in secrets}
    build = _plain_make(request._replace(steps=withhold(request.steps, secrets)), as_stored)
    if not (build and (noted := _noted(build)).products):
        return []
    has_same_files = folders and max(map(modified, folders)) <= modified(str(_file(build)))
    if has_same_files and noted.settled == _circumstances(build, noted.makefiles):
        return []
    changed = [
        path
        for name in build.graph
        if (old := noted.products.get(path := build.path_of(name))) and old[0] == modified(path)
        if _checksum(build, name) not in (None, old[1])
    ]
    makefiles = tuple(build.scripts_read())
    settled = None if changed else _circumstances(build, makefiles)
    jsonfile.save(_file(build), _Noted(noted.products, makefiles, settled))
    return changed


def _circumstances(build: Build, makefiles: Iterable[str]) -> int:
    """A checksum of the command, the makefiles and the variables that they may use."""
    text = "".join(map(read_text, makefiles))
    used = (x for x in build.environment if x in text or re.fullmatch(_OF_BUILT_IN_RULES, x))
    variables = [(name, build.environment[name]) for name in sorted(used) if name != "_"]
    return zlib.crc32(os.fsencode(f"{build.step.command}{variables}{text}"))


def _plain_make(request: Request, environment: Mapping[str, str]) -> Build | None:
    """Without the stored fixes, since a fix has what it affects compiled again."""
    build = behind_script(locate(building_step(request.steps), environment))
    return build if build.system == "make" else None


def _checksum(build: Build, target: str) -> int | None:
    text = "\n".join(step.command[-1] for step in build.recipe(target))
    words = " ".join(re.sub(_MESSAGE, "", text).split())
    return zlib.crc32(os.fsencode(words)) if words and UNKNOWN not in text else None


def _noted(build: Build) -> _Noted:
    return jsonfile.load(_file(build), _Noted) or _Noted()


def _file(build: Build) -> Path:
    return cache_folder() / "commands" / folder_key(build.build_folder)
