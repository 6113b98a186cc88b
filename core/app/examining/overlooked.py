"""Notices edits after which a build with hand-written rules has compiled nothing.

Such rules can miss an input in more ways than we can read from them. So this asks only the files'
times, and cannot tell whether the build uses the edited file.
"""

import os
from itertools import islice
from pathlib import Path

from ...base.paths import COMPILED_SUFFIXES, HEADER_SUFFIXES, MAKEFILES, is_object
from ...base.walk import QUICK_ENTRIES, project_files
from ...changes.products import is_binary
from ...project.build_folder import BuildFolder
from ...project.systems.build import Build
from ...recorder.jobs.job_log import read_job_log
from ...recorder.jobs.ninja_log import FILE_CLOCK_LAG
from ...runs.folder import Run
from ...runs.store import earlier_runs
from ..file_times import SLACK_SECONDS, both_times
from .commands import DRY_RUN
from .outputs import is_optional

_RUNS_BACK = 5


def overlooked_edits(run: Run, build: Build) -> list[str]:
    """The files that have changed since anything was last compiled or linked."""
    endings = _endings(run, build)
    if not endings or any(job.output for job in read_job_log(run).sampled):
        return []
    folders = dict.fromkeys((build.build_folder, build.source_folder))
    files = {
        path: both_times(path) for top in folders for path in project_files(top, QUICK_ENTRIES)
    }
    latest_first = sorted(files, key=files.__getitem__, reverse=True)
    if not (product := next(filter(_is_product, latest_first), None)):
        return []
    made, placed = files[product]
    # In a copy of a built tree, only the modification times still say what came first.
    is_copy = placed > made + SLACK_SECONDS
    changed = {x: files[x][0] if is_copy else max(files[x]) for x in files if x.endswith(endings)}
    edits = [path for path, time in changed.items() if made < time < run.started]
    if not edits:
        return []
    runs = [(x.started, x.started + x.duration()) for x in islice(earlier_runs(run), _RUNS_BACK)]
    targets = {os.path.join(build.build_folder, name) for name, x in build.graph.items() if x}
    return sorted(
        path
        for path in edits
        if path not in targets
        if not any(map(is_optional, Path(os.path.relpath(path, build.source_folder)).parent.parts))
        if not any(start - FILE_CLOCK_LAG <= changed[path] <= end for start, end in runs)
    )


def _endings(run: Run, build: Build) -> tuple[str, ...]:
    """Those of the files whose edits this command should have taken in, but may have missed."""
    is_by_hand = build.has_own_makefiles and not BuildFolder(build.source_folder).has("Makefile.am")
    goals = {word for word in build.call.values("") if "=" not in word}
    if (
        goals - {"all"}
        or build.call.values(*DRY_RUN)
        or not (is_by_hand or build.system == "ninja")
    ):
        return ()
    # ninja follows its commands, `watch` compares a makefile's, and configure rewrites its own.
    has_flags = build.system == "make" and not run.request.triggers
    makefiles = (*(f"/{name}" for name in MAKEFILES), ".mk") if has_flags else ()
    return (*COMPILED_SUFFIXES, *HEADER_SUFFIXES, *makefiles)


def _is_product(path: str) -> bool:
    may_be = is_object(path) or path.endswith((".a", ".so")) or os.access(path, os.X_OK)
    return may_be and is_binary(Path(path))
