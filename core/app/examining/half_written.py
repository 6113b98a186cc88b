"""Finds the targets that a failed or killed recipe may have left half written."""

import os
import signal
from collections.abc import Iterable, Iterator
from pathlib import Path

from ...analysis.findings import Failure
from ...changes.products import is_binary
from ...project.systems.build import Build
from ...recorder.jobs.activity import read_activity
from ...recorder.jobs.ninja_log import FILE_CLOCK_LAG
from ...runs.folder import Run
from ...runs.store import earlier_runs
from ..file_times import modified_time
from .commands import RunCommands
from .reading import findings_of_run

_MOST_JOBS = 256
# The supervisor gives a sign of life each second.
_UNSEEN_SECONDS = 3.0
_KILLED = 128 + signal.SIGKILL


def left_by_failures(run: Run, failures: Iterable[Failure]) -> list[str]:
    if not run.is_local or run.status() != "failed":
        return []
    top, end = run.request.build_folder, run.started + run.duration()
    paths = {
        os.path.normpath(os.path.join(top, x.directory or "", x.job)) for x in failures if x.job
    }
    return sorted(path for path in paths if _was_written(path, run.started, end))


def passed_over(run: Run) -> list[str]:
    """Those that the same command has just left, and that this run did not make again."""
    failed = next(earlier_runs(run), None)
    if not failed or failed.status() != "failed" or failed.request.steps != run.request.steps:
        return []
    left = left_by_failures(failed, findings_of_run(failed).failures)
    return [path for path in left if os.path.getctime(path) < run.started - FILE_CLOCK_LAG]


def left_by_a_kill(run: Run) -> Iterator[tuple[list[str], Build]]:
    """Nothing names the jobs of a run that was killed. A compiler or linker writes as it ends, so
    its file is among the newest. Any other recipe may have begun its file long before."""
    ending = run.ending()
    if not run.is_local or (ending.exit_code != _KILLED if ending else run.status() != "lost"):
        return
    last_sign = max(run.last_written(), read_activity(run).sampled_at)
    end = ending.time if ending else last_sign + _UNSEEN_SECONDS
    start = next((x.time for x in run.marks() if x.step == run.current_step()), run.started)
    for _, build in RunCommands(run).builds:
        paths = {name: os.path.join(build.build_folder, name) for name in build.graph}
        written = [name for name, path in paths.items() if _was_written(path, start, end)]
        used = {each for name in written for each in build.graph[name]}
        last = sorted((paths[x] for x in written if x not in used), key=modified_time)
        newest = last[-(build.jobs() or _MOST_JOBS) :]
        yield [x for x in last if x in newest or not is_binary(Path(x))], build


def _was_written(path: str, start: float, end: float) -> bool:
    """A fix may since have given the file a time that lies within the run."""
    times = (modified_time(path), os.path.getctime(path)) if os.path.isfile(path) else (0,)
    return all(start - FILE_CLOCK_LAG <= each <= end + FILE_CLOCK_LAG for each in times)
