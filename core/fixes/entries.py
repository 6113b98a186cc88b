"""The journal on disk: a folder a fix, written before the fix touches anything."""

import contextlib
import fcntl
import os
import shutil
import time
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

import msgspec

from ..errors import UserError
from ..files import make_private_folder, open_private, write_atomically
from ..locations import state_folder
from .change import Change
from .plan import Plan

_FORMAT = 1


class StoredChange(msgspec.Struct, frozen=True):
    kind: str
    """`module:Class`, the module being relative to this package."""
    fields: dict[str, Any]


class Entry(msgspec.Struct, frozen=True):
    """A fix that was applied."""

    name: str
    id: str
    title: str
    project_root: str
    build_folder: str
    applied: float
    descriptions: tuple[str, ...]
    stored: tuple[StoredChange, ...]
    format: int = _FORMAT

    @property
    def folder(self) -> Path:
        return journal_folder() / self.name

    def belongs_to(self, project_root: str) -> bool:
        """A build folder outside the sources stands for its project, even once it is empty."""
        return os.path.realpath(project_root) in map(
            os.path.realpath, (self.project_root, self.build_folder)
        )

    def step_folder(self, index: int) -> Path:
        """Exists from the moment that the step begins until it has been undone."""
        return self.folder / str(index)

    def begun(self) -> list[tuple[Change, Path]]:
        """The steps that have something to undo, last first."""
        folders = map(self.step_folder, range(len(self.stored)))
        pairs = zip(self.stored, folders, strict=True)
        return [(_revive(stored), folder) for stored, folder in pairs if folder.is_dir()][::-1]

    def save(self) -> None:
        write_atomically(self.folder / "entry.json", msgspec.json.encode(self))

    def delete(self) -> None:
        (self.folder / "entry.json").unlink(missing_ok=True)
        shutil.rmtree(self.folder, ignore_errors=True)


def journal_folder() -> Path:
    return state_folder() / "fixes"


def new_entry(plan: Plan, project_root: str, build_folder: str) -> Entry:
    return Entry(
        name=f"{time.time_ns()}-{os.getpid()}",
        id=plan.id,
        title=plan.title,
        project_root=project_root,
        build_folder=build_folder,
        applied=time.time(),
        descriptions=plan.descriptions(),
        stored=tuple(map(_store, plan.steps)),
    )


def read_entry(name: str) -> Entry | None:
    path = journal_folder() / name / "entry.json"
    try:
        entry = msgspec.json.decode(path.read_bytes(), type=Entry)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except msgspec.DecodeError as error:
        raise UserError(f"{path} is damaged ({error}); delete its folder to go on") from None
    if entry.format != _FORMAT:
        raise UserError(f"{path} was written by another version of buildmedic")
    return entry


def all_entries() -> list[Entry]:
    """Newest first."""
    names = os.listdir(journal_folder()) if journal_folder().is_dir() else []
    return [entry for name in sorted(names, reverse=True) if (entry := read_entry(name))]


class BusyError(UserError):
    """Another process is changing the project."""


@contextlib.contextmanager
def project_lock(project_root: str) -> Iterator[None]:
    """Held throughout a fix, so an unfinished entry whose lock is free has lost its process."""
    import hashlib

    folder = state_folder() / "fixes-locks"
    make_private_folder(folder)
    lock = open_private(folder / hashlib.sha256(os.fsencode(project_root)).hexdigest()[:16])
    try:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise BusyError(f"another fix or undo is under way in {project_root}") from None
        yield
    finally:
        os.close(lock)


def _store(change: Change) -> StoredChange:
    module = type(change).__module__.removeprefix(f"{__package__}")
    return StoredChange(f"{module}:{type(change).__name__}", msgspec.to_builtins(change))


def _revive(stored: StoredChange) -> Change:
    module, _, name = stored.kind.partition(":")
    kind: type[Change] = getattr(import_module(module, __package__), name)
    return msgspec.convert(stored.fields, kind)
