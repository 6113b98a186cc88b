"""Finds objects that gcc compiled with an old v.h.gch, which it prefers to an edited v.h.

A recipe such as `$(CC) -c $^` leaves that file behind, and renews it only after the object.
"""

import os
from itertools import islice

from ...base.files import modified
from ...base.paths import is_object
from ...changes.includers import Includers
from ...project.systems.build import Build
from ...runs.folder import Run
from ...runs.store import earlier_runs

_RUNS_BACK = 5


def behind_precompiled(run: Run, build: Build, files: list[str]) -> list[str]:
    """A precompiled header that has no rule, and then the objects that it has kept from an edit.
    `files` are the build folder's."""
    if not (strays := [path for path in files if path.endswith(".gch")]):
        return []
    graph = {build.path_of(name): {*map(build.path_of, x)} for name, x in build.graph.items()}
    starts = [each.started * 1e9 for each in (run, *islice(earlier_runs(run), _RUNS_BACK))]
    for stray in (path for path in strays if path not in graph):
        header = stray.removesuffix(".gch")
        edited, renewed = modified(header), modified(stray)
        unlisted = Includers(build, run.request.project_root).of([header])
        users = {*unlisted, *(target for target, inputs in graph.items() if header in inputs)}
        made = {path: modified(path) for path in users if modified(path)}
        if renewed >= edited:
            # Only the first build after the edit can have met the old one.
            later = [start for start in starts if start > edited]
            met_it = len(later) < len(starts) and sum(start < renewed for start in later) == 1
            made = {x: made[x] for x in made if met_it and is_object(x) and made[x] <= renewed}
        if edited and (stale := sorted(filter(os.path.isfile, made))):
            return [stray, *stale]
    return []
