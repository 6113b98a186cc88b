"""Reads build files, which may be missing or half written while a build runs."""

import os
from collections.abc import Iterable
from functools import cache

from ..files import read_text

_SYSTEM_FOLDERS = ("/usr/", "/lib", "/opt/", "/nix/store/", "/Library/", "/Applications/")


def editable_files(names: Iterable[str], source: str, build: str) -> tuple[str, ...]:
    """Those of a build's inputs that someone may edit: not the system's, not generated ones."""
    # CMake records paths as the shell spelt them, through symbolic links.
    real = cache(os.path.realpath)
    source, build = os.path.join(real(source), ""), os.path.join(real(build), "")
    generated = os.path.join(build, "CMakeFiles/") if source.startswith(build) else build
    places = (os.path.split(os.path.join(build, name)) for name in names)
    paths = {os.path.join(real(folder), name) for folder, name in places}
    return tuple(
        path
        for path in sorted(paths)
        if not path.startswith(generated)
        and (path.startswith(source) or not _installed(path))
        and os.path.isfile(path)
    )


def _installed(path: str) -> bool:
    return path.startswith(_SYSTEM_FOLDERS) or "/site-packages/" in path or "/share/cmake-" in path


def depfile_inputs(folder: str, depfiles: Iterable[str]) -> set[str] | None:
    """What the compiler's `-MD` files list; None if one of them is missing."""
    words: set[str] = set()
    for name in depfiles:
        if not (text := read_text(folder, name)):
            return None
        words.update(text.replace("\\ ", "\0").split())
    names = (word for word in words if word != "\\" and not word.endswith(":"))
    return {name.replace("\0", " ").replace("$$", "$").replace("\\#", "#") for name in names}
