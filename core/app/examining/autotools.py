"""Notices an edit of configure.ac or a Makefile.am that the build has not taken in."""

import os
import re
from itertools import islice

from ...base.files import read_start
from ...project.autotools_edits import edited_inputs
from ...project.build_folder import BuildFolder
from ...project.systems.build import Build
from ...runs.folder import Run
from ...runs.store import earlier_runs
from ..file_times import SLACK_SECONDS, modified_time, written_by
from .commands import builds_all

_RUNS_BACK = 5


def ignored_by_the_autotools(run: Run, build: Build) -> str | None:
    """An edited input of theirs. AM_MAINTAINER_MODE turns their rules off, and an old `missing`
    script only touches the outputs of a tool that is not there."""
    source = build.source_folder
    if not (build.has_own_makefiles and BuildFolder(build.build_folder).has("config.status")):
        return None
    if not builds_all(build):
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
