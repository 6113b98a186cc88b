"""Has a build take in the edits, made while nobody watched, that its own tool would overlook."""

import os
import time
from collections.abc import Mapping
from pathlib import Path

from ...base.paths import MAKEFILES, is_object
from ...changes.includers import Includers
from ...changes.products import extensions, is_binary
from ...changes.remaking import behind_script, have_remade, outdate_external_projects
from ...project.systems.build import Build
from ...project.systems.locate import locate
from ...runs.request import Request, Step, building_step
from ...runs.store import runs_in
from ..examining.changed_commands import with_changed_commands
from ..file_times import modified_time


def take_in_edits(request: Request, environment: Mapping[str, str], flags: bool = False) -> None:
    """With `flags`, any edit of a makefile since the last run counts as one of its flags."""
    build = behind_script(locate(building_step(request.steps), environment))
    folder, root = build.build_folder, request.project_root
    stale = [*Includers(build, root).left_behind(time.time(), looks_outside=True)]
    if build.keeps_stale_objects:
        stale += with_changed_commands(request, environment)
        stale += _older_than(os.path.join(folder, "setup.py"), extensions(folder))
    if flags and build.system == "make" and (last := next(runs_in(request.build_folder), None)):
        for makefile in (os.path.join(folder, name) for name in MAKEFILES):
            if modified_time(makefile) > last.started + last.duration():
                stale += _older_than(makefile, _compiled(build))
    have_remade(stale, build, root)
    outdate_external_projects(build, root)


def remake_all(step: Step, project_root: str, environment: Mapping[str, str]) -> None:
    build = behind_script(locate(step, environment))
    if build.keeps_stale_objects:
        have_remade([*_compiled(build), *extensions(build.build_folder)], build, project_root)


def _compiled(build: Build) -> list[str]:
    made = (os.path.join(build.build_folder, x) for x, inputs in build.graph.items() if inputs)
    binaries = [path for path in made if is_object(path) or is_binary(Path(path))]
    return binaries + build.archives_by_member()


def _older_than(script: str, products: list[str]) -> list[str]:
    return [x for x in products if modified_time(x) < modified_time(script) <= time.time()]
