"""Has make compile objects again without taking them away.

A file that looks like an object may be prebuilt, or a copy that the user saved. Made older than
every source, it is compiled again if the build has a rule for it, and is otherwise left alone.
"""

import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from ..base.files import modified
from ..base.paths import is_object
from ..base.walk import project_files
from .action import ActionContext
from .products import sources

LONG_AGO = 86_400 * 10**9  # older than any input
_MARGIN = 2_000_000_000  # in nanoseconds; some file systems count in steps of two seconds

_Times = dict[str, tuple[int, int]]  # each file's time before, and the time that it was given


def outdate(paths: Iterable[str], folders: Iterable[str], context: ActionContext) -> None:
    """Makes the paths older than the sources in `folders`, and notes their times for undo."""
    times = {path: os.stat(path).st_mtime_ns for path in paths}
    if times:
        past = _before_sources(folders)
        context.note("outdated", {path: (time, past) for path, time in times.items()})
        for path in times:
            set_time(path, past)


def undo_outdating(compiled: Iterable[str], folders: Iterable[str], context: ActionContext) -> None:
    """Outdates what was `compiled` under the fix. What the build left alone gets its time back."""
    if compiled := list(compiled):
        past = _before_sources(folders) - _MARGIN  # so that it is not taken for one left alone
        for path in compiled:
            set_time(path, max(past, 0))
    for path, (time, given) in (context.recall("outdated", _Times) or {}).items():
        if os.path.exists(path) and os.stat(path).st_mtime_ns == given and path not in compiled:
            set_time(path, time)


def set_back(paths: Iterable[str], time: int = LONG_AGO) -> None:
    """A file that has gone, or is not ours to change, is passed over."""
    for path in paths:
        with suppress(OSError):
            set_time(path, time)


def outdate_for_good(products: Collection[str], root: str) -> list[str]:
    """Makes them older than every file under `root`. Returns all the files that it has dated.

    Reproducible archives date their files 1970-01-01, and make accepts no earlier date for a
    product. So these files get a later one, all alike."""
    files = project_files(root) if products else ()
    early = (path for path in files if modified(path) < LONG_AGO)
    undated = [path for path in early if not (os.path.islink(path) or is_object(path))]
    set_back(undated, 2 * LONG_AGO)
    for path in (path for path in products if path.endswith(".a")):
        _undate_members(path)
    set_back(products)
    return [*products, *undated]


def _undate_members(archive: str) -> None:
    """For `lib.a(f.o)`, make goes by the date in the archive. Most `ar`s write 0 there anyway."""
    with suppress(OSError, ValueError), open(archive, "r+b") as file:
        is_whole = file.read(8) == b"!<arch>\n"
        # A member's header has its name, date, owner, group, mode and size, in columns.
        while is_whole and (header := file.read(60)).endswith(b"`\n"):
            start, size = file.tell(), int(header[48:58])
            if header[16:28].strip(b" 0"):
                os.pwrite(file.fileno(), b"0".ljust(12), start - 44)
            file.seek(start + max(size + size % 2, 0))


def set_time(path: str, time: int) -> None:
    os.utime(path, ns=(os.stat(path).st_atime_ns, time))


def _before_sources(folders: Iterable[str]) -> int:
    """A time before every source, but no older than it has to be: some servers purge old files."""
    oldest = min((path.stat().st_mtime_ns for path in sources(map(Path, folders))), default=0)
    return max(oldest // _MARGIN - 1, 0) * _MARGIN
