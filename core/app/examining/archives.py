"""Finds objects that a static library still holds after the makefile has stopped listing them.

`ar r` replaces members and removes none. The linker takes the first member that defines a symbol,
so the object of a renamed source wins over the new one.
"""

import os
import re

from ...base.process import run_command
from ...changes.products import proven_targets
from ...project.systems.build import Build

_SECONDS = 5


def former_members(build: Build, files: list[str]) -> dict[str, list[str]]:
    """Each library that has such members, with their names. `files` are the build folder's."""
    # A build without a static library is spared the reading of its makefiles.
    if not any(x.endswith(".a") for x in files):
        return {}
    if not (archives := build.updated_archives()):
        return {}
    listed = {os.path.basename(name) for inputs in build.graph.values() for name in inputs}
    # A member that was not compiled here came with the library.
    unlisted = set(map(os.path.basename, files)) - listed
    found = {}
    for path in sorted(proven_targets(archives)):
        said = run_command(("ar", "t", path), os.sep, build.environment, seconds=_SECONDS)
        members = map(os.path.basename, re.findall(r"(?m)^\S+\.o$", said.output))
        if former := [name for name in members if name in unlisted]:
            found[path] = former
    return found
