"""Notices, by the files' times, the edits that a build has not taken in."""

import os
import re
from itertools import islice
from pathlib import Path

from ...base.files import read_start
from ...base.paths import COMPILED_SUFFIXES, HEADER_SUFFIXES, MAKEFILES, is_object
from ...base.walk import QUICK_ENTRIES, project_files
from ...changes.products import is_binary
from ...project.autotools_edits import edited_inputs
from ...project.build_folder import BuildFolder
from ...project.systems.build import Build
from ...recorder.jobs.job_log import read_job_log
from ...recorder.jobs.ninja_log import FILE_CLOCK_LAG
from ...runs.folder import Run
from ...runs.store import earlier_runs
from ..file_times import SLACK_SECONDS, both_times, modified_time, written_by
from .commands import DRY_RUN
from .outputs import is_optional

_RUNS_BACK = 5


def overlooked_edits(run: Run, build: Build) -> list[str]:
    """The files that have changed since anything was last compiled or linked. Hand-written rules
    can miss an input in more ways than we can read from them, but the build may not use these."""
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


def ignored_by_the_autotools(run: Run, build: Build) -> str | None:
    """An edited input of theirs. AM_MAINTAINER_MODE turns their rules off, and an old `missing`
    script only touches the outputs of a tool that is not there."""
    source = build.source_folder
    if not (build.has_own_makefiles and BuildFolder(build.build_folder).has("config.status")):
        return None
    if not _builds_all(build):
        return None
    for path, made in edited_inputs(source):
        if modified_time(made) + SLACK_SECONDS < modified_time(path) < run.started or (
            path.endswith(".am") and _was_only_touched(made, run)
        ):
            return os.path.relpath(path, source)
    return None


def _was_only_touched(path: str, run: Run) -> bool:
    """automake writes its version into the first line."""
    runs = (x for x in (run, *islice(earlier_runs(run), _RUNS_BACK)) if written_by(x, path))
    logs = "\n".join(read_start(str(each.log_path)) for each in runs)
    versions = re.findall(r"\Wautomake-([\d.]+)\W+ is missing on your system", logs)
    return any(re.match(rf".* automake {version}\b", read_start(path)) for version in versions)


def _builds_all(build: Build) -> bool:
    goals = {word for word in build.call.values("") if "=" not in word}
    return goals <= {"all"} and not build.call.values(*DRY_RUN)


def _endings(run: Run, build: Build) -> tuple[str, ...]:
    """Those of the files whose edits this command should have taken in, but may have missed."""
    is_by_hand = build.has_own_makefiles and not BuildFolder(build.source_folder).has("Makefile.am")
    if not ((is_by_hand or build.system == "ninja") and _builds_all(build)):
        return ()
    # ninja follows its commands, `watch` compares a makefile's, and configure rewrites its own.
    has_flags = build.system == "make" and not run.request.triggers
    makefiles = (*(f"/{name}" for name in MAKEFILES), ".mk") if has_flags else ()
    return (*COMPILED_SUFFIXES, *HEADER_SUFFIXES, *makefiles)


def _is_product(path: str) -> bool:
    may_be = is_object(path) or path.endswith((".a", ".so")) or os.access(path, os.X_OK)
    return may_be and is_binary(Path(path))
