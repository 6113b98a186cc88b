"""Lays variables, arguments and configure options over a step, wherever they belong."""

import os
from collections.abc import Sequence

from ..runs.request import Step
from .calls import Call, rewrite
from .folder import builds, configures, main_call


def amend(
    step: Step,
    variables: Sequence[tuple[str, str]] = (),
    arguments: Sequence[str] = (),
    entries: Sequence[tuple[str, str]] = (),
    program: str | None = None,
) -> Step:
    """Takes the fields of a Setting. Each beats what the command itself says: `env CXX=old make`
    gets the new CXX, and `cmake -DX=old` the new X. Steps with no call that fits keep their
    command."""
    main = main_call(step.command, step.cwd)
    tool = main.tool

    def edit(call: Call) -> Call:
        if configures(call):
            return with_entries(call, entries)
        if call.tool == tool == "compiler":
            return call._replace(program=program or call.program).adding(*arguments)
        is_meant = call.tool == tool and builds(call) if tool else call.program == main.program
        is_meant = is_meant or (tool == "python" and call.arguments == main.arguments)
        return call.adding(*arguments) if is_meant else call

    command = rewrite(step.command, step.cwd, edit, variables)
    return step._replace(
        command=command, variables=tuple(dict([*step.variables, *variables]).items())
    )


def with_entries(call: Call, entries: Sequence[tuple[str, str]]) -> Call:
    """The old values are taken out: CMake wipes its cache on seeing two compilers."""
    prefix = "" if call.tool == "configure" else "-D"
    names = {name.partition(":")[0] for name, _ in entries}
    arguments = list(call.arguments)
    for option in reversed(call.options):
        if option.name == prefix and option.value.partition("=")[0].partition(":")[0] in names:
            del arguments[option.start : option.end]
    added = (f"{prefix}{name}={value}" for name, value in entries)
    call = call._replace(arguments=(*arguments, *added))
    return without_config_cache(call) if entries and call.tool == "configure" else call


def without_config_cache(call: Call) -> Call:
    """A configure script refuses any CC or CFLAGS but those in its cache, and repeats no check
    that is cached. The last option counts, and the user's file stays as it is."""
    if call.value("-C", "--config-cache", "--cache-file") in (None, os.devnull):
        return call
    return call.adding(f"--cache-file={os.devnull}")
