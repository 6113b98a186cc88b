"""Finds an object that make still links although its source has been deleted or renamed."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from ...base.paths import COMPILED_SUFFIXES, file_stem, is_object, source_names
from ...base.walk import project_files
from ...changes.safety_copy import built_targets
from ...project.systems.build import Build
from ...recorder.jobs.ninja_log import FILE_CLOCK_LAG
from ...runs.folder import Run
from ..file_times import modified_time


def orphan(run: Run, build: Build, files: list[str]) -> str | None:
    """An object that an earlier run compiled and the build still links, but whose source is gone.
    `files` are the build folder's."""
    if not (build.in_source and (alone := _without_namesake(filter(is_object, files), files))):
        return None
    path_of = build.path_of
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
    stem = re.escape(os.fsencode(file_stem(path)))
    return re.search(rb"[\0/]%s\.(?:c|cc|cpp|cxx|cu)\0" % stem, Path(path).read_bytes()) is not None
