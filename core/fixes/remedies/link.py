"""Adds a library to a link, after the objects that need it."""

import os
import re
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

from msgspec.structs import replace

from ...buildsystems.answers import Setting
from ...buildsystems.build import Build
from ..adjust import plan_for
from ..case import Case
from ..change import Change
from ..culprit import Invocation, failed_folder, failed_invocation, inside, owner
from ..flagging import by_wrapper, has_its_way
from ..libraries import defining, is_defined_in_sources, linker_folders
from ..plan import Plan
from ..products import is_binary
from ..settings import after_the_project, has_the_last_word
from ..steps.provide import provide

# What stays itself in a makefile, a CMake list, a -Wl option and a shell.
_PLAIN = r"[\w./+@-]+"
_MOST_OFFERED = 3


def link_library(case: Case) -> Iterator[Plan]:
    link = failed_invocation(case)
    yield from filter(None, (_plan(case, link, path) for path in _libraries(case, link)))


def _libraries(case: Case, link: Invocation | None) -> list[str]:
    failure = case.failure
    for line in (failure.text, *failure.context, *failure.job_output) if failure else ():
        if found := re.match(r"(?:\S*ld[\w.]*: )?(.+): error adding symbols: DSO missing", line):
            path = os.path.abspath(os.path.join(failed_folder(case), found[1])).replace("//", "/")
            return [path] if is_binary(Path(path)) else []
    # Only GNU ld names the library, and only one that another library needs.
    symbol = case.detail("symbol")
    if link is None or symbol is None:
        return []
    used = case.facts.used.toolkit
    toolkits = [used] if used else case.facts.toolkits[:1]
    more = [f"{each.root}/{name}" for each in toolkits for name in ("lib64", "lib")]
    paths = list(islice(defining(symbol, link, case.build.environment, more), _MOST_OFFERED))
    own = [path for path in paths if inside(path, case.build.build_folder)]
    return own if paths == own or is_defined_in_sources(symbol, case.project_root) else paths


def _plan(case: Case, link: Invocation | None, path: str) -> Plan | None:
    build, name = owner(case), os.path.basename(path)
    first: list[Change] = []
    tried = words = _words(path, linker_folders(link, build.environment))
    if not all(re.fullmatch(_PLAIN, word.removeprefix("-Wl,-rpath,")) for word in words):
        # Build files hand their flags to a shell, so the library gets a harmless second name.
        plain = name if re.fullmatch(_PLAIN, name) else f"libneeded{Path(path).suffix}"
        alias = provide(build.build_folder, f"a plain name for {path}", links={plain: path})
        first, words, tried = [alias], _words(alias.path(plain), []), (path,)
    plan = partial(
        plan_for,
        case,
        "link-library",
        f"Link with {name}",
        within=build,
        tweak=lambda failed: failed.adding(*tried),
        rebuilds="only links",
    )
    job = (case.failure and case.failure.job) or ""
    if not inside(path, case.build.build_folder):
        usual = plan(lambda each: each.add_libraries(words), first=first, words=words[:1])
        if usual and has_its_way(case, usual, words):
            return usual
        return by_wrapper(case, plan, words, first, links="")
    # The build makes this library, so only the one target may depend on it.
    target = re.search(rf"CMakeFiles/({_PLAIN}?)\.dir/", " ".join(link.words) if link else "")
    if target and has_the_last_word(build):
        listed = " ".join(words)
        commands = [
            f'if(target STREQUAL "{target[1]}")',
            f'  set_property(TARGET "${{target}}" APPEND PROPERTY LINK_LIBRARIES {listed})',
            "endif()",
        ]
        include, setting = after_the_project(build, f"links {target[1]} with it", commands)
        return plan(lambda each: setting if each is build else None, first=[*first, include])
    usual = plan(partial(_for_one_target, job=job, words=words), first=first)
    return usual or by_wrapper(case, plan, words, first, links=job)


def _for_one_target(build: Build, job: str, words: tuple[str, ...]) -> Setting | None:
    setting = build.add_libraries(words)
    if setting is None or not re.fullmatch(_PLAIN, job):
        return setting
    arguments = (word.replace("--eval=%:", f"--eval={job}:") for word in setting.arguments)
    return replace(setting, arguments=tuple(arguments))


def _words(path: str, searched: list[str]) -> tuple[str, ...]:
    """`-lname` if that leads to this very library; else its path, and an rpath if it needs one."""
    folder, name = os.path.split(path)
    if os.path.realpath(folder) not in searched:
        return (path,) if name.endswith(".a") else (path, f"-Wl,-rpath,{folder}")
    short = name.removeprefix("lib").partition(".so")[0]
    found = next(filter(Path.exists, (Path(each, f"lib{short}.so") for each in searched)), None)
    same = found and (found.samefile(path) or not is_binary(found))  # libm.so is a script
    return (f"-l{short}",) if same else (path,)
