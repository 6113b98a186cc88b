"""Tells by their times which files a run wrote, and which were edited between two runs."""

import os
from collections.abc import Iterator

from ..base.paths import CMAKE_CACHE, COMPILED_SUFFIXES, HEADER_SUFFIXES, is_object
from ..base.walk import MOST_ENTRIES, walk, walk_project
from ..recorder.jobs.ninja_log import FILE_CLOCK_LAG
from ..runs.folder import Run

# A file is written and then closed or renamed, so its two times differ by a little.
SLACK_SECONDS = 1.0
_INPUT_ENDINGS = (
    *(*COMPILED_SUFFIXES, *HEADER_SUFFIXES),
    *(".proto", ".pyx", ".mk", "Makefile", "makefile", "CMakeLists.txt", ".cmake", "meson.build"),
)
_BUILD_FOLDER_SIGNS = frozenset({CMAKE_CACHE, "build.ninja", "config.status"})


def modified_time(path: str) -> float:
    """The time is 0 if there is no such file."""
    try:
        return os.path.getmtime(path)
    except (OSError, ValueError):
        return 0


def both_times(path: str) -> tuple[float, float]:
    """When the file claims to have been written, and when it last changed in any way."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return 0, 0
    return status.st_mtime, status.st_ctime


def modified_between(path: str, earliest: float, latest: float) -> bool:
    return earliest < modified_time(path) <= latest and os.path.isfile(path)


def object_times(build_folder: str) -> dict[str, float]:
    """The time of each object file in the folder, by its path."""
    paths = (
        os.path.join(folder, name)
        for folder, _, names in walk(build_folder, MOST_ENTRIES)
        for name in names
        if is_object(name)
    )
    return {path: time for path in paths if (time := modified_time(path))}


def likely_inputs(source_folder: str) -> Iterator[str]:
    """The sources and build scripts, for a build that does not say what it reads."""
    for folder, inner, names in walk_project(source_folder):
        if folder != source_folder and not _BUILD_FOLDER_SIGNS.isdisjoint(names):
            inner.clear()
            continue
        yield from (os.path.join(folder, name) for name in names if name.endswith(_INPUT_ENDINGS))


def was_during(time: float, run: Run) -> bool:
    return run.started - FILE_CLOCK_LAG <= time <= run.started + run.duration()


def written_by(run: Run, path: str) -> bool:
    """Whether a file that the run's output names dates from that run."""
    # File times lag the clock by a tick.
    return run.is_local and modified_between(
        path, run.started - 1, run.started + run.duration() + 1
    )
