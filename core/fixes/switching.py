"""The plan for building with one particular compiler: C, C++ and nvcc's host together."""

import os
import re
from collections.abc import Sequence

from msgspec.structs import replace

from ..buildsystems.answers import Setting, combined
from ..buildsystems.build import Build
from ..files import read_text
from ..machine.compatibility import standard_spelling
from ..machine.facts import Compiler
from . import conda
from .adjust import plan_for
from .case import Case
from .change import Advice, Change
from .culprit import Invocation, configurable, failed_configuring, failed_invocation, inside, owner
from .plan import Plan, Rehearsal
from .scripts import edits, mentions, replaced, without_comments
from .settings import first_on_path
from .standards import Standard, needed_standard, scripts_decide
from .steps.edit import EditFile
from .steps.provide import provide, stand_in
from .trials.job import JobTrial
from .trials.sample import SampleTrial

_SET_COMPILER = (
    r'((?i:set)\s*\(\s*CMAKE_(C|CXX|CUDA_HOST)_COMPILER\s+)("[^"$]+"|[^\s"$()]+)(?=[\s)])'
)
_BARE_CALL = r"(?m)^\s+@?(\S*ccache\s+)?(g\+\+|gcc|c\+\+|cc)\s"


def switch_plan(
    case: Case, id: str, compiler: Compiler, first: Sequence[Change] = ()
) -> Plan | None:
    if advice := _left_to_toolchain_file(case, compiler):
        return Plan(id, f"Build with {compiler.label}", (advice,))
    steps = [*first]
    cc, cxx = compiler.cc or "", compiler.cxx or ""
    if scripts := conda.wrappers(case, compiler):
        steps.append(scripts)
        cc, cxx = scripts.path("gcc"), scripts.path("g++")
    steps += _hard_coded(case, cc, cxx)
    standard = _standard_to_raise(case, compiler)
    by_edit = (
        standard.edits(case) if standard and scripts_decide(owner(case), standard.language) else ()
    )
    steps += by_edit
    top, stand_ins = case.build, None
    if _calls_by_name(case, cc, cxx):
        names = {"gcc": cc, "cc": cc, "g++": cxx, "c++": cxx}
        if (job := failed_invocation(case)) and not job.is_nvcc and os.sep not in job.words[0]:
            names[job.words[0]] = cxx if "++" in job.words[0] else cc
        files = {name: stand_in(program) for name, program in names.items()}
        stand_ins = provide(top.build_folder, f"stand-ins that run {compiler.label}", files)
        steps.append(stand_ins)

    def turn(build: Build) -> Setting | None:
        setting = build.set_compilers(cc, cxx)
        if standard and not by_edit:
            setting = combined(setting, standard.setting(build))
        if build is not top or stand_ins is None:
            return setting
        usual = Setting(variables=(("CC", cc), ("CXX", cxx), ("CUDAHOSTCXX", cxx)))
        return combined(usual, setting, first_on_path(build, stand_ins.folder))

    title = f"Build with {compiler.label}" + (f", as {standard.label}" if standard else "")
    plan = plan_for(case, id, title, turn, first=steps, recompile=True, rebuilds="everything")
    if plan is None:
        return None
    caution = "Its programs load libstdc++ from its conda folder: keep that." if scripts else ""
    rehearsal = plan.rehearsal if failed_configuring(case) else _trial(case, compiler, standard)
    return replace(plan, rehearsal=rehearsal, caution=caution)


def with_host(job: Invocation, host: str) -> Invocation:
    """The last -ccbin wins, and NVCC_APPEND_FLAGS comes last of all."""
    words, named = [], ("-ccbin", "--compiler-bindir")
    for before, word in zip(("", *job.words), job.words, strict=False):
        if before not in named and word.partition("=")[0] not in named:
            words.append(word)
    return job._replace(words=(*words, "-ccbin", host), variables=(("NVCC_APPEND_FLAGS", ""),))


def _standard_to_raise(case: Case, compiler: Compiler) -> Standard | None:
    """Code that needs a newer compiler may need a newer -std with it."""
    if case.cause_id != "compiler-too-old" or not failed_invocation(case):
        return None
    standard = needed_standard(case, compiler)
    return standard if standard and standard.is_beyond(compiler) else None


def _left_to_toolchain_file(case: Case, compiler: Compiler) -> Advice | None:
    """One that names the compiler beats whatever CMake is told. It is not ours to edit if other
    projects may share it; and if it cross-compiles, this compiler builds for the wrong machine."""
    build = owner(case)
    name = build.entries().get("CMAKE_TOOLCHAIN_FILE", "")
    places = (os.path.join(folder, name) for folder in (build.build_folder, build.source_folder))
    path = next(filter(os.path.isfile, places), "")
    text = without_comments(read_text(path)) if path else ""
    if not re.search(r"(?i:set)\s*\(\s*CMAKE_(C|CXX)_COMPILER\s", text):
        return None
    if re.search(r"(?i:set)\s*\(\s*CMAKE_SYSTEM_NAME\b", text):
        return Advice(f"{path} cross-compiles: name a compiler for its target there")
    if inside(path, case.project_root) and re.search(_SET_COMPILER, text):
        return None
    return Advice(f"Name {compiler.path} in {path}, and configure in an empty build folder")


def _hard_coded(case: Case, cc: str, cxx: str) -> tuple[EditFile, ...]:
    """A project's own `set(CMAKE_CXX_COMPILER …)` beats whatever CMake is told."""
    build, used = owner(case), case.facts.used
    in_use = {case.detail("compiler"), *(program for _, program in used.missing)}
    in_use |= {
        path for each in (used.cc, used.cxx, used.cuda_host) if each for path in (each.cc, each.cxx)
    }

    def rewrite(text: str) -> str:
        named = (
            found[3].strip('"') for found in re.finditer(_SET_COMPILER, without_comments(text))
        )
        if not any(name in in_use or build.which(name) in in_use for name in named):
            return text
        return replaced(text, _SET_COMPILER, lambda m: f'{m[1]}"{cc if m[2] == "C" else cxx}"')

    return edits(build, "name the new compiler", rewrite) if build.system == "cmake" else ()


def _calls_by_name(case: Case, cc: str, cxx: str) -> bool:
    """Whether the build may call `g++` itself, which no variable changes."""
    build = case.build
    if configurable(build) or build.system in ("python", "compiler"):
        return False
    return build.set_compilers(cc, cxx) is None or mentions(build, _BARE_CALL)


def _trial(case: Case, compiler: Compiler, raised: Standard | None) -> Rehearsal:
    cc, cxx = compiler.cc or "", compiler.cxx or ""
    flags = conda.system_flags(case, compiler)

    def tweak(job: Invocation) -> Invocation:
        job = raised.tweak(job) if raised else job
        if job.is_nvcc:
            return with_host(job, cxx)
        return job.run_by(cxx if job.language == "cxx" else cc).adding(*flags)

    job = failed_invocation(case)
    # Linking the old compiler's objects says nothing about the new one.
    if job and not any(word.endswith(".o") and job.links for word in job.words):
        return JobTrial(tweak)
    used = case.facts.used
    standard = (
        standard_spelling(compiler, used.standard) or f"c++{used.standard}"
        if used.standard
        else None
    )
    return SampleTrial(
        (cxx, *flags, *([f"-std={standard}"] if standard else [])),
        (used.toolkit.nvcc, "-ccbin", cxx) if used.toolkit else (),
    )
