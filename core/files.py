"""Writing our own files so that only the user can read them and nobody sees half of one."""

import os
from pathlib import Path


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
