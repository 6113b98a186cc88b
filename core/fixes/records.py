"""Reads and writes the journal's files. `json` does the text, as only it takes any file name."""

import json
from pathlib import Path
from typing import TypeVar

import msgspec

from ..errors import UserError
from ..files import write_atomically

T = TypeVar("T")


class UnreadableRecordError(UserError):
    def __init__(self, path: Path, problem: object) -> None:
        super().__init__(f"the journal is damaged at {path} ({problem}); delete that to go on")


def write_record(path: Path, value: object) -> None:
    write_atomically(path, json.dumps(msgspec.to_builtins(value)).encode())


def read_record(path: Path, shape: type[T], entry_folder: Path) -> T | None:
    """None if it was never written."""
    try:
        return msgspec.convert(json.loads(path.read_bytes()), shape)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, ValueError, msgspec.ValidationError) as error:
        raise UnreadableRecordError(entry_folder, f"{path.name}: {error}") from None
