"""Build state that fixes have set aside for `undo`: how much room it takes, and freeing it."""

import os
from collections.abc import Iterator

import msgspec

from .change import Bench
from .entries import Entry, entries_of, project_lock
from .steps.shelf import Shelf, shelf_of


class SetAside(msgspec.Struct, frozen=True):
    path: str
    size: int
    title: str


def set_aside(project_root: str | None = None) -> tuple[SetAside, ...]:
    """Of one project, or of all."""
    return tuple(_measured(entry, shelf) for entry, shelf in _shelves(project_root))


def clean(project_root: str | None = None) -> tuple[SetAside, ...]:
    """Deletes it, and returns what went. Undoing those fixes then takes a full rebuild."""
    gone = []
    for entry, shelf in _shelves(project_root):
        with project_lock(entry.project_root):
            gone.append(_measured(entry, shelf))
            shelf.discard()
    return tuple(gone)


def _shelves(project_root: str | None) -> Iterator[tuple[Entry, Shelf]]:
    for entry in entries_of(project_root):
        for _, folder in entry.begun():
            shelf = shelf_of(Bench(folder, {}, print))
            if shelf and shelf.disposable and shelf.folder.is_dir():
                yield entry, shelf


def _measured(entry: Entry, shelf: Shelf) -> SetAside:
    size = sum(
        os.lstat(os.path.join(parent, name)).st_size
        for parent, _, files in os.walk(shelf.folder)
        for name in files
    )
    return SetAside(str(shelf.folder), size, entry.title)
