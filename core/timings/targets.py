"""Counts the targets that a run made, from the most exact source there is."""

import os
import re
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from ..jobs.journal import Journal, Sampled
from ..jobs.ninja_log import FILE_CLOCK_LAG
from ..runs.folder import Run

if TYPE_CHECKING:
    from ..buildsystems.build import Build

# CMake's makefiles announce every rule: "[ 12%] Building CXX object src/a.cc.o"
_ANNOUNCEMENT = rb"%\] (?:\x1b\[[\d;]*m)*(Built target |Building |Linking |(?=[A-Z]))"
_UP_TO_DATE = rb"ninja: no work to do|: Nothing to be done for |' is up to date\."
_CHUNK = 1 << 20
_MAKES = ("make", "autotools")


class Count(NamedTuple):
    targets: int
    sampled: bool


def count_targets(run: Run, journal: Journal) -> Count | None:
    by_ninja = len(journal.logged)
    others = [job for job in journal.sampled if not (job.under_ninja and by_ninja)]
    real = [job for job in others if not left_no_trace(job, run)]
    # pip deletes the sources of real compiles too.
    if len(real) < len(others) and build_of(run).system in _MAKES:
        others = real
    if by_ninja and not others:
        return Count(by_ninja, False)
    announced, is_up_to_date = _read_log(run, whole=bool(others))
    if announced is not None:
        return Count(by_ninja + announced, False)
    seen = {job.output for job in others if job.output}
    made = set() if by_ninja or (is_up_to_date and not others) else _made_by_makefile(run)
    if made and seen <= made:
        return Count(len(made), False)
    if count := by_ninja + len(made | seen):
        return Count(count, bool(seen))
    if others:
        return Count(len(others), True)
    return Count(0, False) if is_up_to_date else None


def left_no_trace(job: Sampled, run: Run) -> bool:
    """True of a compile with which a makefile tries something out, and then tidies up."""
    folders = (run.request.project_root, run.request.build_folder)
    paths = (os.path.join(folder, name) for name in (job.file, job.output) for folder in folders)
    return run.is_local and bool(job.output) and not any(map(os.path.exists, paths))


def _read_log(run: Run, whole: bool) -> tuple[int | None, bool]:
    """The rules that CMake announced (None if it was not there), and whether all was up to date."""
    kinds: set[bytes] = set()
    rules, is_up_to_date = 0, False
    with suppress(OSError), run.log_path.open("rb") as log:
        while chunk := log.read(_CHUNK) + log.readline(_CHUNK):
            found = re.findall(_ANNOUNCEMENT, chunk)
            kinds.update(found)
            rules += len(found) - found.count(b"Built target ")
            # A run with nothing to do says little.
            is_up_to_date = log.tell() <= _CHUNK and re.search(_UP_TO_DATE, chunk) is not None
            if not (whole or any(kinds)):
                break
    return rules if any(kinds) else None, is_up_to_date


def _made_by_makefile(run: Run) -> set[str]:
    ending = run.ending()
    build = build_of(run)
    if not (ending and run.is_local and build.system in _MAKES):
        return set()
    folder = run.request.build_folder
    paths = (os.path.join(build.build_folder, target) for target in build.serial_order())
    start = run.started - FILE_CLOCK_LAG
    made = (path for path in paths if modified_between(path, start, ending.time))
    return {os.path.relpath(path, folder) for path in made}


def build_of(run: Run) -> "Build":
    from ..buildsystems.locate import locate

    step = next((step for step in run.steps if step.name == "build"), run.steps[0])
    return locate(step, run.environment)


def modified_between(path: str, earliest: float, latest: float) -> bool:
    try:
        return os.path.isfile(path) and earliest < os.path.getmtime(path) <= latest
    except OSError:
        return False
