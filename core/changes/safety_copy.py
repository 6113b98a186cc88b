"""Keeps the earlier version of any file of the user's that is written over or deleted by our doing.

Which files a build or a configure step will write cannot be foreseen. So the user's files are
copied into one archive beforehand. Afterwards those that have changed are set aside and named, and
the archive is deleted. It may hold secrets, so it lies in the project and not in the state folder.
"""

import fcntl
import math
import os
import re
import time
import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path

import msgspec
from msgspec.structs import replace

from ..base import jsonfile
from ..base.files import file_stamp, make_private_folder, modified, open_private, write_atomically
from ..base.units import first_few
from ..base.walk import walk_project
from ..project.overwritten import has_edited_status
from ..recorder.jobs.ninja_log import FILE_CLOCK_LAG
from ..runs.folder import Run
from ..runs.store import all_runs
from .backup import Backup, keep_copies, new_backup
from .locations import safety_record, undo_mark
from .products import is_bookkeeping, is_environment, is_regenerated, untracked

# These limits hold for the project, and again for a separate build folder.
_MOST_ENTRIES, _MOST_FILES, _MOST_BYTES, _LARGEST = 100_000, 5000, 32 << 20, 8 << 20
_RUNS_BACK, _MOST_REMEMBERED, _MOST_NAMED = 200, 5000, 8
_CURRENT_SECONDS = 2  # a copy that is older may lack an edit
_WRITTEN_LAST = ("config.log", "build.ninja", "CMakeFiles/Makefile.cmake")
_SETTINGS = r"(?i)/(Makefile|[^/]*config[^/]*\.(h|hpp|mk))$"
_Stamps = dict[str, tuple[int, ...]]
_File = tuple[bytes, tuple[int, ...], bytes | None]
"""A file's path, its stamp, and its content if that was within the limits."""


class _Pending(msgspec.Struct, frozen=True):
    """A copy that has not been deleted yet."""

    archive: Backup
    folders: tuple[str, ...]
    time: float
    is_fresh: bool = True
    """No run has ended since, so nobody but us is likely to have changed a file."""


class _Overwritten(msgspec.Struct, frozen=True):
    time: float
    run: str
    copies: Backup
    uncopied: tuple[str, ...]


class _Record(msgspec.Struct):
    pending: _Pending | None = None
    overwritten: list[_Overwritten] = []
    configured: dict[str, int] = {}
    """The files that our own configuring wrote, with their modification times."""


def take(project_root: str, build_folder: str) -> None:
    """Call it before a build that follows a fix, or that configures a folder again by our choice.
    `settle` follows each build."""
    with _record_of(project_root) as record:
        newest = next((run.started for run in all_runs()), 0)
        if not record.pending or record.pending.time < max(newest, time.time() - _CURRENT_SECONDS):
            folders = _distinct(project_root, build_folder)
            _take(record, folders, _scan(folders), project_root)


def take_generated(project_root: str, build_folder: str, paths: Iterable[str]) -> None:
    """The same for a build that is to make only these files again, by our choice."""
    with _record_of(project_root) as record:
        if not (is_whole := bool(record.pending)):
            stamps = {path: stamp for path in paths if (stamp := file_stamp(path))}
            _take(record, _distinct(project_root, build_folder), stamps, project_root, True)
    if is_whole:  # a fix's copy still serves, and must not be replaced by a smaller one
        take(project_root, build_folder)


def settle(run: Run) -> tuple[str, ...]:
    """Sets aside what the ended run has written over, and says what that was. A failed build may
    not have got to a file yet, so the copy then serves the next build too."""
    with _record_of(run.request.project_root) as record:
        if record.pending and record.pending.time <= run.started:
            _settle(record, run.id, run.started, goes_on=run.status() != "passed")
        return _sentences(each for each in record.overwritten if each.run == run.id)


def finish(project_root: str) -> None:
    """Deletes the copy. Call it before changing a file on purpose."""
    with _record_of(project_root) as record:
        _settle(record)


def overwritten_since(project_root: str, since: float, forget: bool = False) -> tuple[str, ...]:
    """Sentences that name what has been written over, and where the earlier versions are."""
    with _record_of(project_root) as record:
        found = [each for each in record.overwritten if each.time >= since]
        record.overwritten = [x for x in record.overwritten if not forget or x.time < since]
        return _sentences(found)


def replaced(project_root: str, moved: Backup) -> tuple[str, ...]:
    """The same for the user's files among those that a fix has moved out of the build's way."""
    stamps = {name: file_stamp(str(moved.place_of(name))) for name in moved.paths}
    times = {
        f"{moved.home}/{n}": x[2] for n, x in stamps.items() if x and not is_bookkeeping(f"/{n}")
    }
    own = times.keys() - _built(times, project_root, 0)
    names = tuple(name for name in moved.paths if f"{moved.home}/{name}" in own)
    return _sentences([_Overwritten(0, "", replace(moved, paths=names), ())])


@contextmanager
def undoing(project_root: str) -> Iterator[None]:
    """Surrounds an undo. A file that it restores needs no copy. One that the user has copied back
    keeps it, since the next build may write over that file again."""
    with _record_of(project_root) as record:
        _settle(record)
        differing = [(each.copies, _differing(each.copies)) for each in record.overwritten]
    yield
    make_private_folder(undo_mark(project_root).parent)
    undo_mark(project_root).touch()
    for copies, names in differing:
        for name in set(names).difference(_differing(copies)):
            copies.place_of(name).unlink(missing_ok=True)
        copies.prune()


def keep(project_root: str, folder: str, contents: Mapping[str, bytes]) -> tuple[str, ...]:
    """Sets aside what files in `folder` held before we wrote over them, and says so."""
    if not contents:
        return ()
    with _record_of(project_root) as record:
        record.overwritten.append(_set_aside(folder, contents, ""))
        return _sentences(record.overwritten[-1:])


@contextmanager
def guarding(
    project_root: str, build_folder: str, say: Callable[[str], None], spared: Collection[str] = ()
) -> Iterator[None]:
    """Surrounds a configure step. The caller looks after the `spared` files."""
    folders, start = _distinct(build_folder, project_root), time.time()
    before = {path: stamp for path, stamp in _scan(folders).items() if path not in spared}
    with _record_of(project_root) as record:
        _take(record, folders, before, project_root)
    try:
        yield
    finally:
        with _record_of(project_root) as record:
            after = _scan(folders).items()
            written = {p: now[2] for p, now in after if now != before.get(p) and p not in spared}
            record.configured = dict([*(record.configured | written).items()][-_MOST_REMEMBERED:])
            _settle(record)
        for sentence in overwritten_since(project_root, start):
            say(sentence)


@contextmanager
def _record_of(project_root: str) -> Iterator[_Record]:
    """A run's recorder, its views and a repair may all come at once."""
    path = safety_record(project_root)
    make_private_folder(path.parent)
    with open(open_private(path.with_suffix(".lock")), "wb") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        record = jsonfile.load(path, _Record) or _Record()
        try:
            yield record
        finally:
            if record.pending or record.overwritten or record.configured:
                jsonfile.save(path, record)
            else:
                path.unlink(missing_ok=True)


def _distinct(*folders: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(os.path.realpath, filter(os.path.isdir, folders))))


def _scan(folders: tuple[str, ...]) -> _Stamps:
    stamps: _Stamps = {}
    for top in folders:
        for folder, inner, files in walk_project(top, _MOST_ENTRIES):
            if folder != top and (folder in folders or is_environment(inner, files)):
                inner.clear()
                continue
            paths = (os.path.join(folder, name) for name in files)
            stamps |= {p: file_stamp(p) for p in paths if not is_bookkeeping(p[len(top) :])}
            if "config.status" in files and has_edited_status(folder):
                status = os.path.join(folder, "config.status")
                stamps[status] = file_stamp(status)
    return {path: stamp for path, stamp in stamps.items() if stamp}


def _take(
    record: _Record, folders: tuple[str, ...], stamps: _Stamps, root: str, are_targets: bool = False
) -> None:
    _settle(record)
    for home in folders:
        with suppress(OSError):  # it may be read-only, or full
            archive = new_backup(home, (), prefix="copy-")
            times = {
                p: x[2] for p, x in stamps.items() if x[1] and record.configured.get(p) != x[2]
            }
            built = _built(times, root, archive.made / 1e9 - time.time(), are_targets)
            own = [*times.keys() - built | _settings_since_configuring(times, folders)]
            inner = f"{max(folders, key=len)}/"
            groups = ([p for p in own if p.startswith(inner) == x] for x in (True, False))
            files = [file for group in groups for file in _copied(group, stamps)]
            record.pending = _Pending(archive, folders, time.time())
            archive.make()
            _write(archive, files)
            return
        _settle(record)


def built_targets(paths: Iterable[str], root: str) -> set[str]:
    """Those of a build's targets that one of the project's recorded builds wrote last."""
    return _built({path: modified(path) for path in paths}, root, 0, are_targets=True)


def _built(
    times: Mapping[str, int], root: str, offset: float, are_targets: bool = False
) -> set[str]:
    """The files that were written while the project's builds ran, by a clock that is ahead by
    `offset`. One that git tracks is more likely an edit, and so is any under `watch`,
    unless they are known to be the build's targets."""
    runs = (run for run in islice(all_runs(), _RUNS_BACK) if run.request.project_root == root)
    offset = offset if abs(offset) > 10 * FILE_CLOCK_LAG else 0
    paths, found = sorted(times, key=times.__getitem__), set[str]()
    seconds = [times[path] / 1e9 - offset for path in paths]
    for run in (run for run in runs if are_targets or not run.request.triggers):
        first = bisect_left(seconds, run.started - FILE_CLOCK_LAG)
        found.update(paths[first : bisect_right(seconds, run.started + run.duration())])
    return untracked(found)


def _settings_since_configuring(times: Mapping[str, int], folders: tuple[str, ...]) -> set[str]:
    """Configuring had ended when these were written, so they are edits even if a build ran."""
    stamps = (file_stamp(f"{folder}/{name}") for folder in folders for name in _WRITTEN_LAST)
    ended = max((stamp[2] for stamp in stamps if stamp), default=math.inf)
    return {path for path in times if times[path] > ended and re.search(_SETTINGS, path)}


def _copied(paths: list[str], stamps: _Stamps) -> Iterator[_File]:
    """If not all fit, those come first that git does not track, and those edited last."""
    is_too_much = len(paths) > _MOST_FILES or sum(stamps[p][1] for p in paths) > _MOST_BYTES
    first = untracked(paths) if is_too_much else set()
    room, count = _MOST_BYTES, 0
    for path in sorted(paths, key=lambda path: (path not in first, -stamps[path][2], path)):
        size, content = stamps[path][1], None
        fits = count < _MOST_FILES and size <= min(room, _LARGEST)
        if (fits or size > _LARGEST) and is_regenerated(Path(path)):
            continue
        if fits and (content := _read(path)) is not None:
            room, count = room - size, count + 1
        yield os.fsencode(path), stamps[path], content


def _settle(
    record: _Record, run: str = "", since: float | None = None, goes_on: bool = False
) -> None:
    if not (pending := record.pending):
        return
    unchanged: list[_File] = []
    lost: dict[str, bytes | None] = {}
    for name, stamp, old in _files_in(pending.archive):
        now = file_stamp(path := os.fsdecode(name))
        if now[:3] == stamp[:3] or (old is not None and _is_left(old, path)):
            unchanged.append((name, stamp, old))
            continue
        is_by_us = pending.is_fresh or (now and since and now[3] / 1e9 >= since - FILE_CLOCK_LAG)
        if is_by_us and (old is not None or not is_regenerated(Path(path))):
            lost[path] = old
    for home in pending.folders:
        here = {path: lost.pop(path) for path in [*lost] if path.startswith(f"{home}/")}
        if here:
            record.overwritten = [*record.overwritten[-100:], _set_aside(home, here, run)]
    if goes_on and unchanged and pending.archive.folder.is_dir():
        _write(pending.archive, unchanged)
        record.pending = replace(pending, is_fresh=False)
    else:
        pending.archive.delete()
        record.pending = None


def _is_left(old: bytes, path: str) -> bool:
    """A file that was only added to, as a log is, has lost nothing."""
    return _read(path, len(old)) == old


def _set_aside(home: str, contents: Mapping[str, bytes | None], run: str) -> _Overwritten:
    copied = {path: old for path, old in contents.items() if old is not None}
    uncopied = tuple(os.path.relpath(path, home) for path in contents if path not in copied)
    copies = keep_copies(home, copied) if copied else new_backup(home, ())
    return _Overwritten(time.time(), run, copies, uncopied[:_MOST_REMEMBERED])


def _sentences(overwritten: Iterable[_Overwritten]) -> tuple[str, ...]:
    sentences = []
    for each in overwritten:
        copies = each.copies
        if names := _differing(copies):
            sentences.append(
                f"The build changed or deleted {first_few(names, _MOST_NAMED)}. "
                f"What was there before is in {copies.folder}"
            )
        if each.uncopied:
            sentences.append(
                f"The build changed or deleted {first_few(each.uncopied, _MOST_NAMED)} in "
                f"{copies.home}. There was too much to keep a copy."
            )
    return tuple(sentences)


def _differing(copies: Backup) -> list[str]:
    """The files that have not been restored since."""
    old = ((name, _read(copies.place_of(name))) for name in copies.paths)
    return [name for name, text in old if text not in (None, _read(Path(copies.home, name)))]


def _read(path: str | Path, limit: int = _LARGEST + 1) -> bytes | None:
    with suppress(OSError):
        if os.path.isfile(path):
            with open(path, "rb") as file:
                return file.read(limit)
    return None


def _write(archive: Backup, files: list[_File]) -> None:
    """It is compressed, so that no search through the project finds each line twice."""
    write_atomically(archive.place_of("files"), zlib.compress(msgspec.msgpack.encode(files), 1))


def _files_in(archive: Backup) -> list[_File]:
    try:
        packed = zlib.decompress(archive.place_of("files").read_bytes())
        return msgspec.msgpack.decode(packed, type=list[_File])
    except (OSError, zlib.error, msgspec.DecodeError):
        return []
