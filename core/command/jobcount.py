"""Reads and sets how many jobs a command runs at once."""

import re
from collections.abc import Mapping

from ..base.limits import cpus
from ..runs.request import Step
from .amend import amend
from .calls import Call, calls, rewrite
from .folder import builds
from .programs import JOB_OPTIONS

# What builds that we cannot see into listen to: CMake, PyTorch and its extensions, NumPy.
_VARIABLES = ("MAX_JOBS", "CMAKE_BUILD_PARALLEL_LEVEL", "NPY_NUM_BUILD_JOBS")


def count(call: Call, environment: Mapping[str, str], runner: str) -> int | None:
    """How many jobs the call runs at once: 0 for no limit, None if unknown. `runner` is the tool
    that schedules the jobs."""
    asked = call.value(*JOB_OPTIONS) if builds(call) else None
    if asked is None and call.tool == "cmake":
        asked = environment.get("CMAKE_BUILD_PARALLEL_LEVEL")
    if asked is None and call.tool == "python":
        asked = next(filter(None, map(environment.get, _VARIABLES)), None)
    if asked is None and runner == "make":
        asked = _makeflags(environment).value(*JOB_OPTIONS)
        return 1 if asked is None else _number(asked or "0")
    if not asked and runner == "ninja":
        return ninja_default()
    return _number(asked or "0") if asked or (asked == "" and runner == "make") else None


def ninja_default() -> int:
    """ninja's own job count, as GuessParallelism in ninja.cc has it. Only newer versions heed every
    kind of CPU quota; for the others this is too low, which errs towards fewer jobs."""
    cores = cpus()
    return cores + (1 if cores <= 2 else 2)


def limited(step: Step, jobs: int, environment: Mapping[str, str]) -> Step:
    """An explicit -j beats every variable, so it is rewritten; the variables reach sub-builds."""

    def edit(call: Call) -> Call:
        if call.tool == "meson" and call.values("")[:1] != ["compile"]:
            return call
        if call.tool in ("python", "ctest"):
            return _with_number_replaced(call, jobs)
        if builds(call) and not call.values("--workflow"):
            rest = call.without(*JOB_OPTIONS)
            # A CMake before 3.12 takes -j only after `--`.
            ends = call.arguments.index("--") if "--" in call.arguments else len(call.arguments)
            if call.tool == "cmake" and any(
                o.name in JOB_OPTIONS and o.start > ends for o in call.options
            ):
                return rest._replace(arguments=(*rest.arguments, f"-j{jobs}"))
            return rest.adding(f"-j{jobs}")
        return call

    command = rewrite(step.command, step.cwd, edit)
    opaque = not any(builds(c) and c.tool != "python" for c in calls(step.command, step.cwd))
    workflow = "--workflow" in " ".join(command)
    variables = {name: str(jobs) for name in _VARIABLES if opaque or name in environment}
    if workflow or jobs == 1:  # an ExternalProject's ninja would run in parallel regardless
        variables["CMAKE_BUILD_PARALLEL_LEVEL"] = str(jobs)
    if opaque or _makeflags(environment).values(*JOB_OPTIONS):
        others = re.sub(r"(?<!\S)(-j|--jobs)[= ]?\d*(?!\S)", "", environment.get("MAKEFLAGS", ""))
        flags, separator, assignments = f" {others}".partition(" -- ")
        variables["MAKEFLAGS"] = f"{flags.strip()} -j{jobs}{separator}{assignments}".strip()
    return amend(step._replace(command=command), tuple(variables.items()))


def _with_number_replaced(call: Call, jobs: int) -> Call:
    """Sets the count of a command that is serial unless told, or takes -j only in one place."""
    arguments = list(call.arguments)
    for option in reversed(call.options):
        if option.name in JOB_OPTIONS:
            arguments[option.start : option.end] = [option.name, str(jobs)]
    return call._replace(arguments=tuple(arguments))


def inherited_flags(environment: Mapping[str, str]) -> list[str]:
    """The arguments that make takes from its environment. The first may lack its dash."""
    arguments: list[str] = []
    for name in ("GNUMAKEFLAGS", "MAKEFLAGS"):
        words = re.findall(r"(?:\\.|\S)+", environment.get(name, ""))
        if words and words[0].isalpha():
            words[0] = f"-{words[0]}"
        arguments += (re.sub(r"\\(.)", r"\1", word) for word in words if word != "--")
    return arguments


def _makeflags(environment: Mapping[str, str]) -> Call:
    return Call("make", tuple(inherited_flags(environment)), "")


def _number(text: str) -> int | None:
    return int(text) if text.isdecimal() else None
