"""Finds the ExternalProjects of a CMake build, from the scripts that CMake generates for them."""

import os
import re

from msgspec import Struct

from ...files import read_text


class ExternalProject(Struct, frozen=True):
    name: str
    build_folder: str
    stamp_folder: str  # removing NAME-configure from it makes the outer build configure it again


def external_projects(folder: str) -> tuple[ExternalProject, ...]:
    """Each has a step that reads `cd BINARY_DIR && cmake -E touch STAMP_DIR/NAME-configure`."""
    projects = {}
    for text in _build_files(folder):
        for found in re.finditer(r'-E touch ("[^"\n]*-configure"|\S*-configure)(?!\S)', text):
            line = text[text.rfind("\n", 0, found.start()) : found.start()]
            if entered := re.search(r'\bcd ("[^"]*"|\S+) &&', line):
                stamp, binary = (os.path.join(folder, p.strip('"')) for p in (found[1], entered[1]))
                stamps, name = os.path.split(stamp.removesuffix("-configure"))
                projects[name] = ExternalProject(name, binary, stamps)
    return tuple(projects.values())


def _build_files(folder: str) -> list[str]:
    if ninja := read_text(folder, "build.ninja"):
        return [ninja]
    targets = read_text(folder, "CMakeFiles/TargetDirectories.txt").splitlines()
    # ExternalProject gives its targets a label, which few others have.
    labelled = (t for t in targets if os.path.exists(os.path.join(t, "Labels.txt")))
    return [read_text(target, "build.make") for target in labelled]
