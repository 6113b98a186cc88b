"""Finds the library that a link lacks, and adds it after the objects that need it."""

import os
import re
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

from msgspec.structs import replace

from ...base.paths import inside
from ...changes.action import Action
from ...changes.actions.move import MoveAside
from ...changes.actions.provide import provide, stand_in
from ...changes.products import is_binary
from ...command.compiler import CompileCommand
from ...packages.prefix import Prefix
from ...project.systems.prefixes import link_flags
from ..adjustments import AddLibraries
from ..context import FixContext
from ..plan import Plan
from ..planning.c_functions import is_another_function
from ..planning.deferred import after_the_project, supports_deferred_include
from ..planning.flags import by_wrapper, flags_take_effect
from ..planning.settings import plan_for
from ..planning.symbols import defining, is_defined_in_sources, linker_folders

# What stays itself in a makefile, a CMake list, a -Wl option and a shell.
_PLAIN = r"[\w./+@-]+"
_MOST_OFFERED = 3


def link_library(context: FixContext) -> Iterator[Plan]:
    link = context.failed_job
    symbol = context.detail("symbol") or ""
    for path in _libraries(context, link):
        if plan := _plan(context, link, path):
            name, is_own = os.path.basename(path), inside(path, context.build.build_folder)
            if not is_own and is_another_function(symbol, name, context):
                caution = f"The project declares {symbol} otherwise than {name} does."
                plan = plan.with_doubt(caution)
            yield plan


def _libraries(context: FixContext, link: CompileCommand | None) -> list[str]:
    failure = context.failure
    for line in (failure.text, *failure.context, *failure.job_output) if failure else ():
        if found := re.match(r"(?:\S*ld[\w.]*: )?(.+): error adding symbols: DSO missing", line):
            path = os.path.abspath(os.path.join(context.failed_folder, found[1])).replace("//", "/")
            return [path] if is_binary(Path(path)) else []
    # Only GNU ld names the library, and only one that another library needs.
    symbol = context.detail("symbol")
    if link is None or symbol is None:
        return []
    toolkit = context.toolkit
    more = [f"{toolkit.root}/lib64", f"{toolkit.root}/lib"] if toolkit else []
    paths = list(islice(defining(symbol, link, context.build.environment, more), _MOST_OFFERED))
    own = [path for path in paths if inside(path, context.build.build_folder)]
    return own if paths == own or is_defined_in_sources(symbol, context.project_root) else paths


def _plan(context: FixContext, link: CompileCommand | None, path: str) -> Plan | None:
    build, name = context.owner, os.path.basename(path)
    first: list[Action] = []
    words = _words(path, linker_folders(link, build.environment))
    if not all(re.fullmatch(_PLAIN, word.removeprefix("-Wl,-rpath,")) for word in words):
        # Build files hand their flags to a shell, so the library gets a harmless second name.
        plain = name if re.fullmatch(_PLAIN, name) else f"libneeded{Path(path).suffix}"
        alias = provide(build.build_folder, f"a plain name for {path}", links={plain: path})
        first, words = [alias], _words(alias.path(plain), [])
    plan = partial(
        plan_for,
        context,
        "link-library",
        f"Link with {name}",
        AddLibraries(words),
        within=build,
        rebuilds="only links",
    )
    does, script = f"adds {' '.join(words)} when linking", partial(stand_in, after=words)
    job = context.job_name
    if not inside(path, context.build.build_folder):
        usual = plan(first=first, words=words[:1])
        if usual and flags_take_effect(context, usual, words):
            return usual
        return by_wrapper(context, plan, does, partial(script, links=""), first)
    # The build makes this library, so only the one target may depend on it.
    target = re.search(rf"CMakeFiles/({_PLAIN}?)\.dir/", " ".join(link.words) if link else "")
    if target and supports_deferred_include(build):
        listed = " ".join(words)
        commands = [
            f'if(target STREQUAL "{target[1]}")',
            f'  set_property(TARGET "${{target}}" APPEND PROPERTY LINK_LIBRARIES {listed})',
            "endif()",
        ]
        include, setting = after_the_project(build, f"links {target[1]} with it", commands)
        return plan(means=lambda each: setting if each is build else None, first=[*first, include])
    usual = plan(means=lambda each: each.add_libraries_to(job, words), first=first)
    return usual or by_wrapper(context, plan, does, partial(script, links=job), first)


def _words(path: str, searched: list[str]) -> tuple[str, ...]:
    """`-lname` if that leads to this very library; else its path, and an rpath if it needs one."""
    folder, name = os.path.split(path)
    if os.path.realpath(folder) not in searched:
        return (path,) if name.endswith(".a") else (path, f"-Wl,-rpath,{folder}")
    short = name.removeprefix("lib").partition(".so")[0]
    found = next(filter(os.path.exists, (Path(each, f"lib{short}.so") for each in searched)), None)
    same = found and (found.samefile(path) or not is_binary(found))  # libm.so is a script
    return (f"-l{short}",) if same else (path,)


def run_path(context: FixContext) -> Iterator[Plan]:
    """The linker ignores LD_RUN_PATH where a recipe passes an -rpath, and may get no LDFLAGS."""
    build, programs = context.build, (context.detail("programs") or "").splitlines()
    folders = build.environment.get("LD_RUN_PATH", "").split(os.pathsep)
    flags = link_flags(Prefix("", library=tuple(filter(None, folders))))
    plan = partial(plan_for, context, "run-path", "Link with a run path to the libraries")
    relinking = MoveAside(build.build_folder, tuple(programs), "what does not start", products=True)
    script = partial(stand_in, after=flags, links="")
    found = by_wrapper(context, plan, "adds the run path", script, [relinking], ("c", "cxx"))
    yield from [replace(found, trial_kind=None)] if found else ()
