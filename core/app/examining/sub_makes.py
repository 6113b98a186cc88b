"""Finds a library that make takes for finished although a source of it has been edited.

A rule such as `lib/libf.a: ; $(MAKE) -C lib` runs only while its target is absent.
"""

import os

from ...base.files import modified
from ...base.paths import COMPILED_SUFFIXES, file_stem, is_object, source_names
from ...changes.products import proven_targets
from ...project.systems.build import Build
from ...project.systems.reading import prerequisites_first


def skipped_by_make(build: Build, files: list[str], started: float) -> dict[str, str]:
    """Each such target, with an object of it that was out of date before the time `started`.
    `files` are the build folder's."""
    if not _has_outdated_object(files):
        return {}
    path_of = build.path_of
    graph: dict[str, list[str]] = {}
    for name, inputs in build.graph.items():
        graph.setdefault(path_of(name), []).extend(map(path_of, inputs))
    delegated = {
        path_of(name): name
        for name in build.graph
        if not is_object(name) and os.path.isfile(path_of(name)) and build.calls_make(name)
    }
    for path, name in delegated.items():
        graph[path] = graph[path] or build.objects_of_sub_make(name)
    return {
        target: path
        for target in sorted(proven_targets(delegated))
        for path in prerequisites_first([target], lambda name: graph.get(name, ()))
        if is_object(path) and (made := modified(path))
        if any(made < modified(x) < started * 1e9 for x in graph.get(path, ()))
    }


def _has_outdated_object(files: list[str]) -> bool:
    """By their names alone, so that most builds are spared the reading of their makefiles."""
    sources: dict[str, int] = {}
    for path in (x for x in files if x.endswith(COMPILED_SUFFIXES)):
        edited = modified(path)
        for name in os.path.basename(path), file_stem(path):
            sources[name] = max(sources.get(name, 0), edited)
    return any(
        modified(path) < sources.get(name, 0) for path in files for name in source_names(path)
    )
