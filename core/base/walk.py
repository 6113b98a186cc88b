"""Walks a tree, nearest folders first, so that a limit cuts off what matters least."""

import os
from collections import deque
from collections.abc import Container, Iterator
from contextlib import suppress
from pathlib import Path

Listing = tuple[str, list[str], list[str]]
"""A folder, the names of its folders and the names of its files, both sorted."""

# A look through a project stops after this many names: the second while the screen waits.
MOST_ENTRIES, QUICK_ENTRIES = 200_000, 20_000
_NOT_THE_PROJECTS = ("CMakeFiles", "site-packages", "node_modules")


def walk(
    top: str | Path, most_entries: int | None = None, skipped: Container[str] = (".git",)
) -> Iterator[Listing]:
    """Lists each folder under `top`. As with os.walk, it enters neither a link nor a name that
    the caller takes out of the folders. Folders with a `skipped` name are not even listed."""
    waiting, seen = deque([os.fspath(top)]), 0
    while waiting and (most_entries is None or seen <= most_entries):
        for folder, folders, files in os.walk(waiting.popleft()):
            inner = sorted(name for name in folders if name not in skipped)
            seen += len(inner) + len(files)
            yield folder, inner, sorted(files)
            below = (os.path.join(folder, name) for name in inner)
            waiting += (path for path in below if not os.path.islink(path))
            break


def project_files(top: str | Path, most_entries: int = MOST_ENTRIES) -> Iterator[str]:
    """The paths of the files that `walk_project` finds."""
    for folder, _, files in walk_project(top, most_entries):
        prefix = os.path.join(folder, "")
        yield from (prefix + name for name in files)


def linked_folders(top: str) -> Iterator[str]:
    """The links to folders that `walk_project` meets, and does not enter."""
    for folder, folders, _ in walk_project(top, QUICK_ENTRIES):
        yield from filter(os.path.islink, (os.path.join(folder, name) for name in folders))


def walk_project(top: str | Path, most_entries: int = MOST_ENTRIES) -> Iterator[Listing]:
    """Does not enter hidden folders, installed packages or CMake's own folders."""
    for folder, folders, files in walk(top, most_entries):
        yield folder, folders, files
        folders[:] = (name for name in folders if name[0] != "." and name not in _NOT_THE_PROJECTS)


def listing(folder: str) -> list[str]:
    """The sorted names in one folder; none if it cannot be read."""
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


def remove_empty_folders(top: str) -> None:
    """Removes every folder under `top` that holds no file, and `top` itself if it holds none."""
    for folder, _, _ in () if os.path.islink(top) else reversed(list(walk(top, skipped=()))):
        with suppress(OSError):
            os.rmdir(folder)
