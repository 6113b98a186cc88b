"""How many targets a run made, and why."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from msgspec import Struct

from ...analysis.formats.builders import UP_TO_DATE
from ...base import jsonfile
from ...base.paths import C_FAMILY_SUFFIXES, existing_files
from ...base.units import counted
from ...recorder.jobs.job_log import JobLog, Sampled, read_job_log
from ...recorder.jobs.names import as_utf8
from ...recorder.jobs.ninja_log import FILE_CLOCK_LAG
from ...runs.folder import Run
from ...runs.store import earlier_runs
from ..file_times import likely_inputs, modified_between
from ..locating import recorded_build

# CMake's makefiles announce every rule: "[ 12%] Building CXX object src/a.cc.o". An object that is
# compiled ahead of the rest may have no percentage. Each pattern begins with a literal, which
# makes the search five times as fast as one pattern for both.
_ANNOUNCEMENTS = (
    rb"%\] (?:\x1b\[[\d;]*m)*(Built target |Building |Linking |(?=[A-Z]))",
    rb"\n(?:\x1b\[[\d;]*m)*(Building )\w+ object ",
)
_CHUNK = 1 << 20


class Count(NamedTuple):
    targets: int
    sampled: bool


def count_targets(run: Run, job_log: JobLog) -> Count | None:
    by_ninja = len(job_log.logged)
    # A job that is sampled just as its ninja ends is known only by its output.
    logged = {output for job in job_log.logged for output in job.outputs}
    unlogged = (job for job in job_log.sampled if job.output not in logged)
    others = [job for job in unlogged if not (job.under_ninja and by_ninja)]
    real = [job for job in others if not left_no_trace(job, run)]
    # pip deletes the sources of real compiles too.
    if len(real) < len(others) and recorded_build(run).has_own_makefiles:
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
    """Whether it is a compile with which a makefile tries something out, and then tidies up."""
    folders = (run.request.project_root, run.request.build_folder)
    paths = (os.path.join(folder, name) for name in (job.file, job.output) for folder in folders)
    return run.is_local and bool(job.output) and not any(map(os.path.exists, paths))


def _read_log(run: Run, whole: bool) -> tuple[int | None, bool]:
    """The rules that CMake announced (None if it was not there), and whether all was up to date."""
    kinds: set[bytes] = set()
    rules, is_up_to_date = 0, False
    with suppress(OSError), run.log_path.open("rb") as log:
        while chunk := log.read(_CHUNK) + log.readline(_CHUNK):
            found = [kind for form in _ANNOUNCEMENTS for kind in re.findall(form, b"\n" + chunk)]
            kinds.update(found)
            rules += len(found) - found.count(b"Built target ")
            # A run with nothing to do says little.
            is_up_to_date = log.tell() <= _CHUNK and re.search(UP_TO_DATE, chunk) is not None
            if not (whole or any(kinds)):
                break
    return rules if any(kinds) else None, is_up_to_date


def _made_by_makefile(run: Run) -> set[str]:
    ending = run.ending()
    build = recorded_build(run)
    if not (ending and run.is_local and build.has_own_makefiles):
        return set()
    folder = os.path.realpath(run.request.build_folder)
    paths = existing_files(build.build_folder, build.targets())
    start = run.started - FILE_CLOCK_LAG
    made = (path for path in paths if modified_between(path, start, ending.time))
    return {os.path.relpath(path, folder) for path in made}


class Rebuilt(Struct, frozen=True):
    targets: int
    reason: str | None = None  # "enforce.h changed", "flags changed from -O2 to -O3"
    sampled: bool = False  # counted by sampling, which misses the shortest jobs

    def describe(self) -> str:
        count = f"{'about ' * self.sampled}{counted(self.targets, 'target')}"
        count = count if self.targets else "nothing to rebuild"
        return f"{self.reason}: {count}" if self.reason else count


def rebuilt(run: Run) -> Rebuilt | None:
    """What the run made, if known. The first answer is kept, since file times change later."""
    path = run.folder / "rebuilt.json"
    if kept := jsonfile.load(path, Rebuilt):
        return kept
    job_log = read_job_log(run)
    if not (count := count_targets(run, job_log)):
        return None
    found = Rebuilt(count.targets, _reason(run, job_log, count.targets), count.sampled)
    if run.ending():
        jsonfile.save(path, found)
    return found


def _reason(run: Run, job_log: JobLog, targets: int) -> str | None:
    files = list(run.request.triggers) or (_changed_inputs(run) if targets else [])
    reasons = [_listed(files)] if files else []
    new_commands = sum(job.command_changed for job in job_log.logged)
    # Of several compiles to one output, the history remembers the last.
    compiles = {job.output: job for job in job_log.sampled}.values()
    changed = (job for job in compiles if job.change and not left_no_trace(job, run))
    changes = Counter(job.change for job in changed)
    # Sampling misses short jobs, so a job's flags may have changed many builds ago.
    if changes and not _only_code_changed(run, files):
        reasons.append(changes.most_common(1)[0][0])
    # A new source file changes the link command too, which is not worth a mention.
    elif new_commands > (targets / 2 if files else 0):
        reasons.append("the command line changed")
    return " and ".join(reasons) or None


def _only_code_changed(run: Run, files: list[str]) -> bool:
    if not (files and all(file.endswith(C_FAMILY_SUFFIXES) for file in files)):
        return False
    previous = next(earlier_runs(run), None)
    return bool(previous and (previous.steps, previous.environment) == (run.steps, run.environment))


def _changed_inputs(run: Run) -> list[str]:
    previous = next(earlier_runs(run), None)
    if not previous or not run.is_local:
        return []
    build, since = recorded_build(run), previous.started
    inputs: Iterable[str] | None = build.inputs()
    if inputs is None:
        if [step.command for step in previous.steps] != [step.command for step in run.steps]:
            return []  # it may have had other inputs altogether
        # What the previous run generated cannot be told from sources, except by its time.
        inputs, since = likely_inputs(build.source_folder), since + previous.duration()
    return sorted(path for path in inputs if modified_between(path, since, run.started))


def _listed(files: list[str]) -> str:
    names = [as_utf8(os.path.basename(file)) for file in files[:2]]
    if len(files) > 2:
        names[1] = counted(len(files) - 1, "other file")
    elif len(set(names)) < len(names):
        names = [as_utf8("/".join(file.split("/")[-2:])) for file in files]
    return f"{' and '.join(names)} changed"
