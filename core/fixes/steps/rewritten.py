"""Puts back the files that configuring wrote over, such as a config.h that names the compiler.

No build system lists them, so they are not set aside with the rest of a folder's state.
"""

import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from ...runs.secrets import holds_any, secrets_of
from ..change import Bench
from ..products import walk

_LARGEST = 256 << 10
_MOST_FILES = 2000


class _Rewritten(msgspec.Struct, frozen=True):
    path: str
    content: bytes
    modified: int  # in nanoseconds
    new_checksum: int


@contextmanager
def noting_rewritten(folder: str, bench: Bench) -> Iterator[None]:
    before = {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in _small_files(folder)}
    yield
    secrets = secrets_of(bench.environment)
    rewritten = [
        _Rewritten(str(path), content, modified, zlib.crc32(path.read_bytes()))
        for path, (content, modified) in before.items()
        if path.is_file()
        and path.stat().st_mtime_ns != modified
        and not holds_any(os.fsdecode(content), secrets)
    ]
    bench.note("rewritten", rewritten)


def restore_rewritten(bench: Bench) -> None:
    """Only those that are still as configuring left them."""
    for each in bench.recall("rewritten", list[_Rewritten]) or ():
        path = Path(each.path)
        if path.is_file() and zlib.crc32(path.read_bytes()) == each.new_checksum:
            path.write_bytes(each.content)
            os.utime(path, ns=(each.modified, each.modified))


def _small_files(folder: str) -> Iterator[Path]:
    count = 0
    for parent, folders, files in walk(Path(folder)):
        folders[:] = [name for name in folders if not name.endswith("-src")]  # downloads
        for path in (parent / name for name in files):
            if path.is_file() and os.access(path, os.R_OK) and path.stat().st_size <= _LARGEST:
                yield path
                count += 1
            if count == _MOST_FILES:
                return
