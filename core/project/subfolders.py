"""Finds the folders below a project's root from which the whole project may be built."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from ..base.paths import VENDOR_FOLDER
from ..base.walk import listing
from .build_folder import is_build_folder

_DEEPEST, _MOST_FOLDERS = 3, 40
_FOR_A_PLATFORM = (
    r"builds?|projects?|proj|prj|compile|(build[-_.]?)?"
    r"(cmake|meson|autotools|auto(conf|make)|g?make(files?)?|gcc|gnu|unix|linux|posix|generic)"
)
_LEAST_LIKELY = "lib|library|contrib"
_USUAL = rf"(?i)src|sources?|code|trunk|c|cpp|c\+\+|{_FOR_A_PLATFORM}|{_LEAST_LIKELY}"
_NOT_THE_PROJECT = (
    rf"{VENDOR_FOLDER}|(?i:\..*|.*(doc|test|example|sample|demo|bench|win|msvc|mac|android).*"
    r"|man|po|data|debian|rpm|packaging|scripts?|tools|bindings|python|perl|java)"
)
_SIGN_OF_A_PROJECT = r"(?i)(readme|licen[cs]e|copying|install|changelog|changes)\b.*|\.git"


def likely_sources(root: str) -> list[str]:
    """The likeliest first. A folder of many projects, such as a home folder, has none."""
    if Path(root) == Path.home():
        return []
    found = list(_usual(root, _stem(os.path.basename(root)), _DEEPEST))
    others = [path for path in _folders(root) if path not in found]
    if any(re.fullmatch(_SIGN_OF_A_PROJECT, name) for name in listing(root)):
        others = [p for p in others if not re.fullmatch(_NOT_THE_PROJECT, os.path.basename(p))]
        found += others if len(others) == 1 else ()

    def unlikeliness(path: str) -> tuple[bool, int]:
        names = os.path.relpath(path, root).lower().split(os.sep)
        return bool(re.fullmatch(_LEAST_LIKELY, names[0])), len(names)

    return sorted(found, key=unlikeliness)


def is_for_a_platform(folder: str) -> bool:
    """Whether its name is that of a way to build, such as unix, and not that of a part."""
    return re.fullmatch(_FOR_A_PLATFORM, os.path.basename(folder), re.I) is not None


def _usual(folder: str, project: str, depth: int) -> Iterator[str]:
    """The folders below it whose every name is a usual one, or the project's own."""
    for path in _folders(folder) if depth else ():
        name = os.path.basename(path)
        if re.fullmatch(_USUAL, name) or _is_named_for(name, project):
            yield path
            yield from _usual(path, project, depth - 1)


def _folders(parent: str) -> list[str]:
    paths = (os.path.join(parent, name) for name in sorted(listing(parent)))
    folders = [path for path in paths if os.path.isdir(path)][:_MOST_FOLDERS]
    return [path for path in folders if not is_build_folder(listing(path))]


def _is_named_for(name: str, project: str) -> bool:
    """A release may be called more than its folder is, as in foo-suite-2.1/foo."""
    stem = _stem(name)
    return bool(project) and (stem == project or (len(stem) > 3 and project.startswith(stem)))


def project_name(folder_name: str) -> str:
    """The name without a version or a branch, in lower case."""
    return re.sub(r"[-_.]v?\d.*|[-_](master|main|develop|dev|trunk|src)$", "", folder_name.lower())


def _stem(name: str) -> str:
    return project_name(name).removeprefix("lib")
