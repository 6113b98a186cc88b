"""Has a build take in an edit of its flags, which neither make nor setuptools would notice."""

import os
import re
import time
from collections.abc import Collection
from pathlib import Path

from ...changes.products import extensions, is_binary
from ...changes.remaking import behind_script
from ...project.systems.build import MAKEFILE_PATTERN, Build
from ..file_times import modified_time

_SETUP_FILES = ("setup.py", "setup.cfg")


def may_set_flags(path: str) -> bool:
    name = os.path.basename(path)
    return name in _SETUP_FILES or re.fullmatch(MAKEFILE_PATTERN, name) is not None


class Recipes:
    """The makefiles as they were when the present objects were made."""

    def __init__(self) -> None:
        self._before: Build | None = None
        self._read_at = 0.0

    def remember_first(self, build: Build) -> None:
        if not self._read_at:
            self._remember(build)

    def affected_by(self, edits: Collection[str], build: Build) -> list[str]:
        """The products whose command has changed, or may have.
        `build` must not have read its files before the edits."""
        before, read_at = self._before, self._read_at
        scripts = list(filter(may_set_flags, edits))
        if not all(os.path.exists(x) and modified_time(x) > read_at for x in scripts):
            before = None  # it may have been read with the edit in it
        self._remember(build)
        products = []
        if build.keeps_stale_objects and any(os.path.basename(x) in _SETUP_FILES for x in scripts):
            products += extensions(build.build_folder)
        # A configure script writes its makefile anew, which is no reason to build everything.
        if (now := self._before) and (before or build.system == "make"):
            made = (name for name, inputs in now.graph.items() if inputs)
            changed = (x for x in made if not before or before.recipe(x) != now.recipe(x))
            paths = (os.path.realpath(os.path.join(now.build_folder, name)) for name in changed)
            products += (path for path in paths if is_binary(Path(path)))
            products += now.archives_by_member()
        return products

    def _remember(self, build: Build) -> None:
        build = behind_script(build)
        self._before = build if build.has_own_makefiles and build.graph else None
        self._read_at = time.time()
