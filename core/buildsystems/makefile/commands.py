"""Gives the output of the few $(shell) commands that need no running to be known."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

_NAME = r"""-name +(?:'([^']*)'|"([^"]*)"|\\?(\S+))"""
_FIND = rf"find((?: +[^\s'\"$*\\(-]\S*)+)(?: +-type f)?((?: +(?:-or? +)?{_NAME})+)(?: +-type f)?"


def shell_output(command: str, folder: str) -> str | None:
    command, system = command.strip(), os.uname()
    if found := re.fullmatch(_FIND, command):
        patterns = ["".join(groups) for groups in re.findall(_NAME, found[2])]
        files = (path for start in found[1].split() for path in _files(start, folder))
        return " ".join(
            f for f in files if any(fnmatchcase(os.path.basename(f), p) for p in patterns)
        )
    known = {"pwd": folder, "uname": system.sysname, "uname -s": system.sysname}
    return (known | {"uname -m": system.machine}).get(command)


def _files(start: str, folder: str) -> Iterator[str]:
    """In the order of the directory entries, as find prints them."""
    try:
        entries = list(os.scandir(os.path.join(folder, start)))
    except OSError:
        return
    for entry in entries:
        path = os.path.join(start, entry.name)
        yield from _files(path, folder) if entry.is_dir(follow_symlinks=False) else [path]
