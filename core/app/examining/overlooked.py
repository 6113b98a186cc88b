"""Notices, by the files' times, the edits that a build has not taken in."""

import os
import re
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from ...base.files import read_start
from ...base.paths import COMPILED_SUFFIXES, HEADER_SUFFIXES, MAKEFILES, is_object, source_names
from ...base.walk import QUICK_ENTRIES, project_files
from ...changes.products import is_binary
from ...changes.safety_copy import built_targets
from ...project.autotools_edits import edited_inputs
from ...project.build_folder import BuildFolder
from ...project.systems.build import Build
from ...recorder.jobs.job_log import read_job_log
from ...recorder.jobs.ninja_log import FILE_CLOCK_LAG
from ...runs.folder import Run
from ...runs.request import building_step
from ...runs.store import earlier_runs
from ..file_times import SLACK_SECONDS, both_times, modified_time, written_by
from .commands import DRY_RUN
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
    changed = {x: files[x][0] if is_copy else max(files[x]) for x in files if x.endswith(endings)}
    edits = [path for path, time in changed.items() if made < time < run.started]
    earlier = list(islice(earlier_runs(run), _RUNS_BACK))
    edits = [x for x in edits if not any(_was_during(changed[x], each) for each in earlier)]
    triggers = (os.path.join(run.request.project_root, name) for name in run.request.triggers)
    edits += (x for x in triggers if x.endswith(endings) and not os.path.lexists(x))
    names = [os.path.basename(path) for path in sorted(edits) if _may_be_input(path, build)]
    if build.system == "make" and (
        maker := next((x for x in earlier if _was_during(made, x)), None)
    ):
        old, new = _flags(maker), _flags(run)
        names += sorted(name for name in old | new if old.get(name) != new.get(name))
    return names


def _was_during(time: float, run: Run) -> bool:
    return run.started - FILE_CLOCK_LAG <= time <= run.started + run.duration()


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


def orphan(run: Run, build: Build, files: list[str]) -> str | None:
    """An object that an earlier run compiled and the build still links, but whose source is gone.
    `files` are the build folder's."""
    if not (build.in_source and (alone := _without_namesake(filter(is_object, files), files))):
        return None

    def path_of(name: str) -> str:
        return os.path.normpath(os.path.join(build.build_folder, name))

    needed = {path_of(name) for inputs in build.graph.values() for name in inputs}
    unmade = needed.intersection(alone).difference(map(path_of, build.graph))
    old = (path for path in unmade if modified_time(path) < run.started - FILE_CLOCK_LAG)
    root = run.request.project_root
    compiled = _without_namesake(built_targets(old, root), project_files(root))
    return next(filter(_names_its_source, sorted(compiled)), None)


def _without_namesake(objects: Iterable[str], files: Iterable[str]) -> list[str]:
    if not (objects := list(objects)):
        return []
    sources = (x for x in files if x.endswith((*COMPILED_SUFFIXES, ".y", ".l")))
    names = {name for x in map(os.path.basename, sources) for name in (x, x.rpartition(".")[0])}
    return [path for path in objects if names.isdisjoint(source_names(path))]


def _names_its_source(path: str) -> bool:
    """A recipe may also unpack or copy an object, or compile it from a source of another name."""
    stem = re.escape(os.fsencode(Path(path).stem))
    return re.search(rb"[\0/]%s\.(?:c|cc|cpp|cxx|cu)\0" % stem, Path(path).read_bytes()) is not None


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
    if not ((build.has_own_makefiles or build.system == "ninja") and _builds_all(build)):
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
