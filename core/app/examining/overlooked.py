"""Notices, by the files' times, a change after which a build has compiled nothing."""

import os
import re
from itertools import islice
from pathlib import Path

from ...base.paths import COMPILED_SUFFIXES, HEADER_SUFFIXES, MAKEFILES, is_object
from ...base.walk import QUICK_ENTRIES, linked_folders, project_files
from ...changes.products import is_binary
from ...project.build_folder import BuildFolder
from ...project.systems.build import Build
from ...recorder.jobs.job_log import read_job_log
from ...runs.folder import Run
from ...runs.request import building_step
from ...runs.store import earlier_runs
from ..file_times import SLACK_SECONDS, both_times, was_during
from .changed_commands import with_changed_commands
from .commands import builds_all
from .outputs import is_optional

_RUNS_BACK = 5
_FLAGS = r"CC|CXX|FC|NVCC|(?:C|CXX|CPP|LD|F|NVCC|CUDA)FLAGS|(?:LD)?LIBS"


def overlooked_changes(run: Run, build: Build) -> list[str]:
    """The names of the files and flags that have changed since anything was compiled or linked.
    Rules can miss an input in more ways than we can read from them, but these may be no inputs."""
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
    inputs = (path for path in files if path.endswith(endings) and files[path][0])
    changed = {x: files[x][0] if is_copy else max(*files[x], os.lstat(x).st_mtime) for x in inputs}
    links = linked_folders(build.source_folder) if build.system == "make" else ()
    changed |= {link: os.lstat(link).st_mtime for link in links if not is_copy}
    edits = [path for path, time in changed.items() if made < time < run.started]
    earlier = list(islice(earlier_runs(run), _RUNS_BACK))
    edits = [x for x in edits if not any(was_during(changed[x], each) for each in earlier)]
    triggers = (os.path.join(run.request.project_root, name) for name in run.request.triggers)
    edits += (x for x in triggers if x.endswith(endings) and not os.path.lexists(x))
    names = [os.path.basename(path) for path in sorted(edits) if _may_be_input(path, build)]
    maker = next((each for each in earlier if was_during(made, each)), None)
    if maker and build.system == "make":
        old, new = _flags(maker), _flags(run)
        names += sorted(name for name in old | new if old.get(name) != new.get(name))
    if names:
        return names
    products = with_changed_commands(run.request, run.environment, {*map(os.path.dirname, files)})
    return [f"the command for {os.path.basename(path)}" for path in products]


def _may_be_input(path: str, build: Build) -> bool:
    name = os.path.relpath(path, build.build_folder)
    folders = Path(os.path.relpath(path, build.source_folder)).parent.parts
    return not (build.graph.get(name) or build.graph.get(path) or any(map(is_optional, folders)))


def _flags(run: Run) -> dict[str, str]:
    """As the user gave them, since a fix has what it affects compiled again."""
    step = building_step(run.request.steps)
    typed = dict(x.partition("=")[::2] for x in step.command if re.match(r"\w+=", x))
    given = {**run.environment, **dict(step.variables), **typed}
    flags = {x: given[x] for x in given if re.fullmatch(_FLAGS, x) and x not in run.withheld}
    return flags | typed if run.request.profile else flags  # each -D asks for a new build


def _endings(run: Run, build: Build) -> tuple[str, ...]:
    """Those of the files whose edits this command should have taken in, but may have missed."""
    if not ((build.has_own_makefiles or build.system == "ninja") and builds_all(build)):
        return ()
    if BuildFolder(build.source_folder).has("Makefile.am"):
        return ("/Makefile.am",)  # automake follows every input but its own flags
    # ninja follows its commands, `watch` compares a makefile's, and configure rewrites its own.
    has_flags = build.system == "make" and not run.request.triggers
    makefiles = (*(f"/{name}" for name in MAKEFILES), ".mk") if has_flags else ()
    return (*COMPILED_SUFFIXES, *HEADER_SUFFIXES, *makefiles)


def _is_product(path: str) -> bool:
    may_be = is_object(path) or path.endswith((".a", ".so")) or os.access(path, os.X_OK)
    return may_be and is_binary(Path(path))
