"""Keeps what the user has changed by hand in files that configuring writes again."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event

from ..base.background import Task
from ..base.files import file_stamp, read_text
from ..base.units import first_few
from .action import ActionContext
from .backup import Backup, keep_copies
from .patch import patch_between
from .products import walk_without_aside
from .safety_copy import guarding, keep

_LARGEST = 256 << 10
_MOST_FILES = 2000
_NOTE = "before-configuring"
_POLL_SECONDS, _LONGEST_READ_SECONDS = 0.05, 60


@contextmanager
def keeping_edits(folder: str, context: ActionContext) -> Iterator[None]:
    """Surrounds a configure script, and makes the user's edits again in its new Makefile, config.h
    and the like. config.status tells what they held before the edits."""
    options = _written_by_status(folder)
    own = {path: Path(path).read_bytes() for path in options}
    guard = guarding(context.project_root or folder, folder, context.say, spared=own)
    if not own:  # CMake and meson cannot tell, so the old text is only kept
        with guard:
            yield
        return
    first, status = dict(own), Path(os.path.realpath(folder), "config.status")
    backup = keep_copies(folder, {str(status): status.read_bytes()} | own)
    context.note(_NOTE, backup)
    result = context.run(("sh", "./config.status", "--quiet", *options.values()), folder)
    # If it has failed, any file may hold an edit.
    written = {x: Path(x).read_bytes() for x in own if result.passed and os.path.isfile(x)}
    for path in (path for path in own if own[path] != written.get(path)):
        Path(path).write_bytes(own[path])
    try:
        with guard, _following_saves(own, str(status)):
            yield
    finally:
        edited = (path for path in own if own[path] != written.get(path))
        lost = {x: own[x] for x in edited if not _edit_again(Path(x), written.get(x), own[x])}
        _keep(folder, lost, context)
        # The script itself may have made what looked like a save.
        edits = (x for x in own if first[x] != written.get(x) and not own[x].startswith(first[x]))
        _keep(folder, {path: first[path] for path in edits}, context)
        context.forget(_NOTE)
        backup.delete()


def restore_if_cut_off(context: ActionContext) -> None:
    """Puts config.status and its files back as they were before a `keeping_edits` was killed."""
    if not (backup := context.recall(_NOTE, Backup)):
        return
    held = (name for name in backup.paths if backup.place_of(name).exists())
    old = {Path(backup.home, name): backup.place_of(name).read_bytes() for name in held}
    now = {path: path.read_bytes() for path in old if os.path.isfile(path)}
    # The user may have saved one since.
    other = {str(path): text for path, text in now.items() if text != old[path]}
    other.pop(os.path.join(backup.home, "config.status"), None)
    if other:
        later = keep_copies(backup.home, other)
        names = first_few(later.paths, 3)
        context.say(f"Put back your {names}; what configuring had left is in {later.folder}")
    for path in (path for path in old if now.get(path) != old[path]):
        path.write_bytes(old[path])
    context.forget(_NOTE)
    backup.delete()


def _edit_again(path: Path, written: bytes | None, own: bytes) -> bool:
    """Whether every edit has found its place."""
    if written is None or not os.path.isfile(path):
        return os.path.isfile(path) and path.read_bytes() == own
    if (new := path.read_bytes()) == own:
        return True
    patch = patch_between(written, own)
    path.write_bytes(patch.applied_where_it_fits(new))
    return patch.applied_to(new) is not None


def _keep(folder: str, contents: dict[str, bytes], context: ActionContext) -> None:
    for sentence in keep(context.project_root or folder, folder, contents):
        context.say(sentence)


@contextmanager
def _following_saves(contents: dict[str, bytes], status: str) -> Iterator[None]:
    """Updates `contents` with what the user saves meanwhile. A configure script writes those files
    only after it has written config.status."""
    stamps, has_ended = {path: file_stamp(path) for path in (status, *contents)}, Event()

    def follow() -> None:
        while not has_ended.wait(_POLL_SECONDS):
            now = {path: file_stamp(path) for path in contents}
            with suppress(OSError):
                saved = {x: Path(x).read_bytes() for x in now if now[x] and now[x] != stamps[x]}
                if file_stamp(status) != stamps[status]:
                    return
                stamps.update(now)
                contents.update(saved)

    task = Task(follow)
    try:
        yield
    finally:
        has_ended.set()
        task.wait(_LONGEST_READ_SECONDS)


def _written_by_status(folder: str) -> dict[str, str]:
    """Each file, with the option that has it written. config.status refuses the mere name of one
    that configure.ac spells with a variable."""
    lists = re.findall(r'(?m)^config_(file|header)s="(.*)"', read_text(folder, "config.status"))
    options = {
        os.path.join(os.path.realpath(folder), word.partition(":")[0]): f"--{kind}={word}"
        for kind, words in lists
        for word in words.split()
        if not word.startswith(("/", ".."))
    }
    return {path: option for path, option in options.items() if os.path.isfile(path)}


def small_files(folder: str) -> Iterator[Path]:
    count = 0
    for parent, folders, files in walk_without_aside(Path(folder)):
        folders[:] = [name for name in folders if not name.endswith("-src")]  # downloads
        for path in (parent / name for name in files):
            # libtool is a large script that names the compiler.
            largest = _LARGEST * (8 if path.name == "libtool" else 1)
            if os.path.isfile(path) and os.access(path, os.R_OK) and path.stat().st_size <= largest:
                yield path
                count += 1
            if count == _MOST_FILES:
                return
