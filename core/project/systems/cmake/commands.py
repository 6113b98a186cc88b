"""Spells cmake and ctest commands for an old CMake, and for generators with several build types."""

import re
from collections.abc import Mapping

from ....base.process import run_command
from ....base.versions import version_numbers
from ....command.calls import Call
from ....command.folder import configures
from ....machine.probes import Probes
from ....machine.tools import identify

Version = tuple[int, ...]


def cmake_version(environment: Mapping[str, str]) -> Version | None:
    """The version of the CMake on PATH. The answer is remembered, since a build's start waits for
    it."""
    probes = Probes(environment, seconds=10)
    cmake = identify("cmake", "cmake", probes)
    probes.save()
    return version_numbers(cmake.version)[:2] if cmake else None


def listed_presets(source: str, environment: Mapping[str, str]) -> list[str]:
    """The configure presets that the CMake on PATH can use. CMake runs no script to list them."""
    if (cmake_version(environment) or ()) < (3, 19):
        return []
    # Run in the project, a relative entry of PATH would find a cmake that the project brings.
    listing = run_command(("cmake", "-S", source, "--list-presets"), "/", environment, seconds=10)
    return re.findall(r'(?m)^  "(.*?)"(?: +- .*)?$', listing.output) if listing.passed else []


def for_version(call: Call, version: Version | None) -> Call:
    """`--build -j` came with CMake 3.12, `-S` and `-B` with 3.13, and `--install` with 3.15."""
    if call.tool != "cmake" or version is None:
        return call
    if version < (3, 13) and configures(call):
        folders = [f"{old}{call.value(new)}" for old, new in _FOLDER_OPTIONS if call.value(new)]
        return call._replace(arguments=(*folders, *call.without("-S", "-B").arguments))
    if version < (3, 15) and (folder := call.value("--install")):
        rest = call.without("--install").arguments
        return call._replace(arguments=("--build", folder, "--target", "install", *rest))
    if version < (3, 12) and (jobs := call.value("-j", "--parallel")):
        rest = call.without("-j", "--parallel").arguments
        return call._replace(arguments=(*rest, *(() if "--" in rest else ("--",)), f"-j{jobs}"))
    return call


_FOLDER_OPTIONS = (("-H", "-S"), ("-B", "-B"))


def has_several_build_types(generator: str) -> bool:
    return "Multi-Config" in generator or generator == "Xcode"


def with_build_type(call: Call, build_type: str) -> Call:
    """Untold, such a folder builds Debug, installs Release and runs no test."""
    if call.tool == "ctest" and not call.values("-C", "--build-config", "--preset"):
        return call.adding("-C", build_type)
    if call.tool == "cmake" and call.values("--build", "--install"):
        return call if call.values("--config", "--preset") else call.adding("--config", build_type)
    return call
