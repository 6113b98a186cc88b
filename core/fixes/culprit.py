"""Which build, and which compiler command in it, a failure belongs to."""

import os
import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..buildsystems.answers import Setting
from ..buildsystems.build import Build, Language
from ..buildsystems.calls import calls
from ..buildsystems.flags import compiler_index
from ..buildsystems.folder import builds
from ..files import read_text
from ..launchers.names import LAUNCHERS
from .case import Case

# Options that make a compiler run other programs. A line of output is not trusted with them.
_RUNS_PROGRAMS = r"--?(wrapper|fplugin|fpass-plugin|specs|B|Xclang|run|Wl,--?plugin)"


class Invocation(NamedTuple):
    """One call of a compiler driver, without launcher, and with response files written out."""

    words: tuple[str, ...]
    cwd: str
    variables: tuple[tuple[str, str], ...] = ()

    @property
    def is_nvcc(self) -> bool:
        return "nvcc" in os.path.basename(self.words[0])

    @property
    def links(self) -> bool:
        return not {"-c", "-dc", "-E", "-S", "-ptx", "-cubin"}.intersection(self.words)

    @property
    def language(self) -> Language:
        if self.is_nvcc:
            return "cuda"
        sources = (word.endswith((".cc", ".cpp", ".cxx", ".C")) for word in self.words[1:])
        return "cxx" if "++" in os.path.basename(self.words[0]) or any(sources) else "c"

    def adding(self, *words: str) -> "Invocation":
        return self._replace(words=(*self.words, *words))

    def run_by(self, program: str) -> "Invocation":
        return self._replace(words=(program, *self.words[1:]))


def inside(path: str, folder: str) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))


def configurable(build: Build) -> bool:
    return build.configure_step(Setting()) is not None


def generated(build: Build) -> bool:
    """Whether configuring has ever got to its end."""
    return any(Path(build.build_folder, name).exists() for name in ("Makefile", "build.ninja"))


def inner_builds(case: Case) -> list[Build]:
    """The builds that the command drives, at any depth, outer ones first."""
    found = list(case.build.sub_builds())
    directory = case.failure.directory if case.failure else None
    if directory and os.path.isabs(directory) and not configurable(case.build):
        # A program that compiles when it runs may build anywhere, such as under the home folder.
        folders = (Path(directory), *Path(directory).parents)
        outermost = [str(each) for each in folders if (each / "CMakeCache.txt").exists()][-1:]
        known = {build.build_folder for build in found}
        found += (case.build.cmake_build_in(each) for each in outermost if each not in known)
    for build in found:
        known = {each.build_folder for each in found}
        found += (sub for sub in build.sub_builds() if sub.build_folder not in known)
    return found


def build_holding(case: Case, path: str) -> Build:
    holders = [build for build in inner_builds(case) if inside(path, build.build_folder)]
    return holders[-1] if holders else case.build


def owner(case: Case) -> Build:
    """The innermost build in which the failure happened."""
    inner = inner_builds(case)
    if not inner or case.failure is None:
        return case.build
    job = _own_invocation(case)
    unfinished = [build for build in inner if not generated(build)]
    if unfinished and job is None and (generated(case.build) or not configurable(case.build)):
        return unfinished[-1]
    return build_holding(case, job.cwd if job else case.failure.directory or os.sep)


def failed_configuring(case: Case) -> bool:
    build, failure = owner(case), case.failure
    if failure is None or not configurable(build):
        return False
    return (
        not generated(build)
        or not builds(build.call)
        or failure.tool in ("cmake", "meson")
        or "cmTC_" in (failure.job or "")
    )


def failed_invocation(case: Case) -> Invocation | None:
    """From the build system's own files; failing that, as the run printed it."""
    if case.failure is None or failed_configuring(case):
        return None
    if found := _own_invocation(case):
        return found
    if not case.failure.command:
        return None
    cwd = case.failure.directory or case.build.build_folder
    printed = _invocation(("sh", "-c", case.failure.command), cwd)
    if printed and not any(re.match(_RUNS_PROGRAMS, word) for word in printed.words):
        return printed
    return None


def failed_folder(case: Case) -> str:
    """What the relative paths in the failure's text start from."""
    if job := failed_invocation(case):
        return job.cwd
    return (case.failure and case.failure.directory) or case.build.build_folder


def failed_language(case: Case) -> Language:
    if job := failed_invocation(case):
        return job.language
    failure = case.failure
    names = (failure.job or "", failure.file or "") if failure else ()
    if any(re.search(r"\.cuh?(\.o)?$", name) for name in names):
        return "cuda"
    return "c" if any(re.search(r"\.c(\.o)?$", name) for name in names) else "cxx"


def invocation_of(build: Build, job: str, directory: str | None = None) -> Invocation | None:
    found = build.job_command(job, directory)
    return _invocation(found.command, found.cwd) if found else None


def _own_invocation(case: Case) -> Invocation | None:
    failure = case.failure
    if failure is None:
        return None
    candidates = (case.build, *inner_builds(case))
    found = (invocation_of(each, failure.job or "", failure.directory) for each in candidates)
    return next(filter(None, found), None)


def _invocation(command: Sequence[str], cwd: str) -> Invocation | None:
    """The one compiler call in `command`. Nothing else in it is ever run."""
    if command[0] == "sh" and re.search(r"`|\$[({\w]", command[-1].replace("$ORIGIN", "")):
        return None  # only a shell could tell what the words are
    found = []
    for call in calls(command, cwd):
        words = (call.program, *call.arguments)
        index = compiler_index(words)
        if index is not None and all(os.path.basename(w) in LAUNCHERS for w in words[:index]):
            found.append(
                Invocation(_written_out(words[index:], call.cwd), call.cwd, call.variables)
            )
    return found[0] if len(found) == 1 else None


def _written_out(words: Sequence[str], cwd: str) -> tuple[str, ...]:
    result: list[str] = []
    for word in words:
        if result[-1:] == ["--options-file"]:
            result[-1:] = _response_file(word, cwd) or [result[-1], word]
        else:
            result += (word.startswith("@") and _response_file(word[1:], cwd)) or [word]
    return tuple(result)


def _response_file(name: str, cwd: str) -> list[str]:
    try:
        return shlex.split(read_text(cwd, name))
    except ValueError:
        return []
