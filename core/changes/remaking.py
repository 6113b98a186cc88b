"""Has a build make products again that it takes for up to date, without losing a hand edit."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ..base.files import modified
from ..base.paths import COMPILED_SUFFIXES, HEADER_SUFFIXES, inside, is_object
from ..base.walk import QUICK_ENTRIES, project_files
from ..project.build_folder import BuildFolder
from ..project.systems.build import Build
from ..project.systems.cmake.build import CMakeBuild
from ..project.systems.locate import locate
from .outdating import outdate_for_good, set_back
from .products import is_binary


def behind_script(build: Build) -> Build:
    """The build of the makefile that a script runs, or else the same build."""
    return locate(step, build.environment) if (step := build.make_in_script) else build


def have_remade(products: Iterable[str], build: Build, root: str) -> list[str]:
    """A generator that is compiled again also runs again, over what the user may have edited.
    Returns the files whose times it changed."""
    if not (present := list(filter(os.path.exists, products))):
        return []
    names = (name for name, inputs in build.graph.items() if inputs and not is_object(name))
    paths = (os.path.realpath(os.path.join(build.build_folder, name)) for name in names)
    if generated := [x for x in paths if os.path.isfile(x) and not is_binary(Path(x))]:
        from . import safety_copy

        with suppress(OSError):  # a full disk stops no build
            safety_copy.take_generated(root, build.build_folder, generated)
    return outdate_for_good(present, root)


def outdate_external_projects(build: Build, root: str) -> None:
    """CMake builds an ExternalProject only once, even if its sources are the project's own."""
    for project in build.external_projects if isinstance(build, CMakeBuild) else ():
        source, stamp = BuildFolder(project.build_folder).source, f"{project.name}-build"
        is_own = source and inside(source, root) and not inside(source, build.build_folder)
        if not (source and is_own and (built := modified(project.stamp_folder, stamp))):
            continue
        files = project_files(source, QUICK_ENTRIES)
        code = (
            x for x in files if x.endswith((*COMPILED_SUFFIXES, *HEADER_SUFFIXES, "CMakeLists.txt"))
        )
        if any(modified(x) > built for x in code if not inside(x, build.build_folder)):
            set_back([os.path.join(project.stamp_folder, stamp)])
