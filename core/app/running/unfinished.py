"""Has make run a failed or killed recipe again, although it has left its target behind.

After `tool > $@` has failed, the empty or half-written file looks up to date to make.
"""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import islice

from ...analysis.findings import Failure
from ...changes.backup import new_backup
from ...changes.outdating import outdate_for_good
from ...project.systems.build import Build
from ...runs.folder import Run
from ...runs.store import runs_in
from ..examining.half_written import left_by_a_kill, left_by_failures
from ..examining.reading import findings_of_run
from ..locating import recorded_build

_RUNS_BACK = 5


def outdate_unfinished_in(folder: str, known: Mapping[str, Sequence[Failure]]) -> None:
    """A build since the failed one may have passed for this very reason. `known` holds the
    failures of runs that have been analysed, by their ids."""
    recent = list(islice(runs_in(folder), _RUNS_BACK))
    if run := next((run for run in recent if run.status() == "failed"), None):
        outdate_unfinished(run, known.get(run.id) or findings_of_run(run).failures)
    for run in recent:
        outdate_cut_off(run)


def outdate_unfinished(run: Run, failures: Iterable[Failure]) -> None:
    if paths := left_by_failures(run, failures):
        _outdate(paths, recorded_build(run))


def outdate_cut_off(run: Run) -> None:
    for paths, build in left_by_a_kill(run):
        _outdate(paths, build)


def _outdate(paths: list[str], build: Build) -> None:
    with_inputs = []
    for path in paths:
        inputs = build.graph.get(path, build.graph.get(os.path.relpath(path, build.build_folder)))
        with suppress(OSError):
            # With no prerequisite, a target is made only if it is absent.
            if not inputs and not os.path.getsize(path):
                os.unlink(path)
            elif inputs == ():
                folder = os.path.realpath(os.path.dirname(path))
                new_backup(folder, [f"{folder}/{os.path.basename(path)}"], prefix="kept-").fill()
            else:
                with_inputs.append(path)
    outdate_for_good(with_inputs, build.source_folder)
