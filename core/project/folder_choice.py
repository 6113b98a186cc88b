"""Finds a project's existing build folders, and chooses the one that a pipeline builds in."""

import os
from glob import escape, glob
from pathlib import Path

from ..base.paths import CMAKE_CACHE
from .build_folder import MARKERS, BuildFolder
from .profile import Profile

# From the source folder: in it, below it, where presets and IDEs put them, and beside it.
_PLACES = (".", "*", "*build*/*", "out/build/*", "../*build*", "../*build*/*")


def enclosing_build_folder(cwd: str, root: str) -> str | None:
    """The outermost one around `cwd`, since the inner ones belong to sub-builds."""
    found = None
    for folder in (Path(cwd), *Path(cwd).parents):
        if folder != Path(root) and Path(root).is_relative_to(folder):
            break
        if BuildFolder(folder).has(*MARKERS):
            source = BuildFolder(folder).source
            if source is None or Path(source).is_relative_to(root):
                found = found if found and folder == Path(root) else str(folder)
    return found


def existing_build_folders(profile: Profile, source: str) -> list[str]:
    """The build folders configured from `source`, the most recently used first."""
    if not profile.build_marker:
        return []
    patterns = (os.path.join(escape(source), place, profile.build_marker) for place in _PLACES)
    found = {os.path.normpath(os.path.dirname(path)) for p in patterns for path in glob(p)}
    own = (folder for folder in sorted(found) if _same(BuildFolder(folder).source, source))
    return sorted(own, key=_last_used, reverse=True)


def choose_build_folder(profile: Profile, source: str, cwd: str, suggested: str | None) -> str:
    """`suggested` is where a preset wants it."""
    inside = enclosing_build_folder(cwd, source)
    marker = profile.build_marker
    if marker and inside and inside != source and Path(inside, marker).exists():
        return inside
    if profile.build:
        return os.path.normpath(os.path.join(source, os.path.expanduser(profile.build)))
    if not marker:
        return source
    if _is_empty(cwd) and "build" in os.path.basename(cwd).lower():
        return cwd  # mkdir build && cd build
    existing = existing_build_folders(profile, source)
    if existing or suggested:
        return suggested if suggested and not existing else existing[0]
    if marker == "config.log":
        return source  # not every configure script works from another folder
    # `build` may hold sources, as in zstd, or belong to another build system.
    folder = os.path.join(source, "build")
    failed_early = Path(folder, marker).exists() and not BuildFolder(folder).source
    lost_its_cache = marker == CMAKE_CACHE and _is_cmakes_without_cache(folder)
    free = not os.path.lexists(folder) or _is_empty(folder) or failed_early or lost_its_cache
    return folder if free else f"{folder}-{profile.name}"


def _is_cmakes_without_cache(folder: str) -> bool:
    """Deleting the cache is the usual way to configure from scratch."""
    return BuildFolder(folder).has("CMakeFiles") and not BuildFolder(folder).is_cmake


def _is_empty(folder: str) -> bool:
    """Whether it is a folder that holds only hidden files, such as .gitkeep."""
    return os.path.isdir(folder) and not glob(os.path.join(escape(folder), "*"))


def _same(recorded: str | None, source: str) -> bool:
    return recorded is not None and os.path.realpath(recorded) == os.path.realpath(source)


def _last_used(folder: str) -> float:
    touched = (Path(folder, name) for name in (".", ".ninja_log", "CMakeFiles"))
    return max(path.stat().st_mtime for path in touched if path.exists())
