"""Reads and links files that may be missing. Writes our own privately, and never half of one."""

import os
from contextlib import suppress
from pathlib import Path


def read_text(*path: str | Path, limit: int = -1) -> str:
    """The file's text, or nothing if it is unreadable or is a pipe that would block. Any bytes are
    kept."""
    name = os.path.join(*path)
    try:
        if not os.path.isfile(name):
            return ""
        with open(name, encoding="utf-8-sig", errors="surrogateescape") as file:
            return file.read(limit)
    except OSError:
        return ""


def read_start(path: str) -> str:
    """The first megabyte of a file of which only the first lines matter."""
    return read_text(path, limit=1 << 20)


def read_end(path: str | Path, size: int) -> bytes:
    """The file's last bytes; none if it is unreadable."""
    with suppress(OSError), open(path, "rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - size))
        return file.read()
    return b""


def make_private_folder(folder: Path) -> None:
    if not folder.parent.is_dir():
        make_private_folder(folder.parent)
    folder.mkdir(mode=0o700, exist_ok=True)


def open_private(path: Path, flags: int = os.O_WRONLY | os.O_APPEND) -> int:
    return os.open(path, flags | os.O_CREAT, 0o600)


def write_atomically(path: Path, content: bytes) -> None:
    make_private_folder(path.parent)
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    try:
        with open(open_private(draft), "wb") as file:
            file.write(content)
        draft.replace(path)
    except OSError:
        draft.unlink(missing_ok=True)
        raise


def link_or_copy(source: str | Path, destination: str | Path) -> None:
    """Makes a hard link, or a copy where the file system allows none. A symbolic link stays one."""
    try:
        os.link(source, destination, follow_symlinks=False)
    except OSError:
        import shutil  # not needed on the way to starting a build

        shutil.copy2(source, destination, follow_symlinks=False)


def file_stamp(path: str) -> tuple[int, ...]:
    """The file's inode, size, time of writing and time of any change; empty if it is not there."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return ()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def modified(*path: str) -> int:
    """The file's time in nanoseconds; 0 if it is not there."""
    try:
        return os.stat(os.path.join(*path)).st_mtime_ns
    except (OSError, ValueError):
        return 0
