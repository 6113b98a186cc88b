"""Finds the top folder of the project to which a source or build folder belongs. LIGHT."""

import json
import os
import re
from pathlib import Path

PROJECT_FILE = "buildmedic.toml"
BUILD_FILES = (
    "CMakeLists.txt",
    "meson.build",
    "configure",
    "configure.ac",
    "GNUmakefile",
    "makefile",
    "Makefile",
    "build.ninja",
    "pyproject.toml",
    "setup.py",
)


def project_root(folder: str) -> str:
    """The nearest folder with buildmedic.toml or a checkout; without either, the top of the
    unbroken line of folders with build files. `folder` need not exist yet."""
    start = Path(folder)
    for candidate in (start, *start.parents):
        if source := recorded_source(str(candidate)):
            start = Path(source)
            break
        if _is_top(candidate):
            break
    top = None
    for candidate in (start, *start.parents):
        # A home folder kept in git is not the project of everything in it.
        if candidate != start and candidate in (Path.home(), Path(candidate.anchor)):
            break
        if _is_top(candidate):
            return str(candidate)
        if (top is None or top.parent == candidate) and has_build_files(candidate):
            top = candidate
    return str(top or start)


def has_build_files(folder: Path) -> bool:
    return any(_read(folder / name, 1) for name in BUILD_FILES)


def recorded_source(folder: str) -> str | None:
    """The source folder that a configured build folder names, if it is still there."""
    path = Path(folder)
    source = None
    if cache := _read(path / "CMakeCache.txt"):
        found = re.search(r"(?m)^CMAKE_HOME_DIRECTORY:INTERNAL=(.*)", cache)
        made_in = re.search(r"(?m)^CMAKE_CACHEFILE_DIR:INTERNAL=(.*)", cache)
        if found and made_in:
            source = _follow_move(Path(found[1]), Path(made_in[1]), path)
    elif info := _read(path / "meson-info/meson-info.json"):
        found = re.search(r'"source": *("(?:[^"\\]|\\.)*")', info)
        source = Path(json.loads(found[1])) if found else None
    elif found := re.search(r"(?m)^srcdir='(.*)'$", _read(path / "config.status")):
        source = (path / found[1]).resolve()
    return str(source) if source and source.is_dir() else None


def _follow_move(source: Path, made_in: Path, folder: Path) -> Path:
    """A build folder that was copied or moved with its sources still names the old ones."""
    if made_in != folder and made_in.is_relative_to(source):
        depth = len(made_in.relative_to(source).parts)
        moved = (folder, *folder.parents)[min(depth, len(folder.parents))]
        if _read(moved / "CMakeLists.txt", 1):
            return moved
    return source


def _is_top(folder: Path) -> bool:
    return any(os.path.exists(folder / name) for name in (PROJECT_FILE, ".git"))


def _read(path: Path, size: int = -1) -> str:
    try:
        with path.open(errors="surrogateescape") as file:
            return file.read(size)
    except OSError:
        return ""
