"""Finds the sources that FetchContent and ExternalProject have downloaded for a CMake folder."""

import os
import re
from itertools import chain
from pathlib import Path

from ...files import read_text
from .cache import Cache

# The scripts that delete a folder of sources before they fill it, and how they name it.
_SCRIPT = re.compile(r".*-(git|hg)clone\.cmake|extract-.*\.cmake|.*-(url|svn|cvs)info\.txt")
_DELETED = (
    r'(?m)-E (?:rm -rf|remove_directory) "(.*)"|^get_filename_component\(directory "(.*)" |'
    r"^source_dir=(.*)"
)


def fetched_sources(folder: str, source: str) -> tuple[str, ...]:
    """Those of sub-builds too, where they lie now, even if the project has been moved."""
    cached = Cache(folder).values
    homes = (("CMAKE_CACHEFILE_DIR", folder), ("CMAKE_HOME_DIRECTORY", source))
    moves = [(cached[name], new) for name, new in homes if name in cached]
    found: set[str] = set()
    base = _moved(cached.get("FETCHCONTENT_BASE_DIR", ""), moves)  # it may lie elsewhere
    for parent, folders, files in chain(os.walk(folder), os.walk(base)):
        if parent == base or os.path.basename(parent) == "_deps":
            found.update(os.path.join(parent, name) for name in folders if name.endswith("-src"))
        folders[:] = [n for n in folders if not re.fullmatch(r"\..*|.*(\.dir|-src)", n)]
        for name in filter(_SCRIPT.fullmatch, files):
            named = map("".join, re.findall(_DELETED, read_text(parent, name)))
            found.update(_moved(path, moves) for path in named if os.path.isabs(path))
    real = {os.path.realpath(path) for path in found if os.path.isdir(path)}
    own = Path(os.path.realpath(folder))
    return tuple(sorted(path for path in real if not own.is_relative_to(path)))


def _moved(path: str, moves: list[tuple[str, str]]) -> str:
    for old, new in moves:
        if Path(path).is_relative_to(old):
            return os.path.join(new, os.path.relpath(path, old))
    return path
