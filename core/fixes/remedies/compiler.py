"""Chooses the compilers worth switching to, and one to install if need be."""

import os
import sys
from collections.abc import Iterator

from msgspec.structs import replace

from ...buildsystems.flags import foreign_target
from ...machine.compatibility import accepts_host, major, numbers, standard_number, takes_standard
from ...machine.facts import Compiler
from ..case import Case
from ..change import Advice
from ..culprit import failed_invocation, failed_language
from ..plan import Plan
from ..scripts import mentions
from ..steps.install import Install, conda_command, toolchain_prefix
from ..switching import switch_plan

_MOST_OFFERED = 4
_OLDEST_ON_CONDA_FORGE = 8


def switch_compiler(case: Case) -> Iterator[Plan]:
    fitting = [each for each in _others(case) if _may_help(case, each)]
    plans = (switch_plan(case, "switch-compiler", each) for each in fitting[:_MOST_OFFERED])
    yield from filter(None, plans)
    version = _version_to_install(case)
    present = {
        major(each.version) for each in case.facts.compilers if each.family == "gcc" and each.cxx
    }
    if (
        version
        and version not in present
        and not _target(case)
        and (plan := _install(case, version))
    ):
        yield plan


def every_other_compiler(case: Case) -> Iterator[Plan]:
    """For the picker, which leaves the judging to the user."""
    toolkit = case.facts.used.toolkit
    for compiler in _others(case):
        plan = switch_plan(case, "switch-compiler", compiler)
        if plan and toolkit and accepts_host(toolkit, compiler) is False:
            yield replace(plan, trial="failed", trial_note=f"{toolkit.label} rejects it")
        elif plan:
            yield plan


def _in_use(case: Case) -> Compiler | None:
    """The one that the failed job ran."""
    used = case.facts.used
    on_host = failed_language(case) == "cuda" or case.cause_id == "cuda-host-compiler"
    return (used.cuda_host if on_host else None) or used.cxx or used.cc or _of_failed_job(case)


def _of_failed_job(case: Case) -> Compiler | None:
    """For builds that do not say beforehand, such as setuptools."""
    job = failed_invocation(case)
    name = job.words[0] if job else _makes_own(case)
    program = os.path.realpath(case.build.which(name) or "") if name else ""
    for compiler in case.facts.compilers:
        if program in (os.path.realpath(path) for path in (compiler.cc, compiler.cxx) if path):
            return compiler
    return None


def _makes_own(case: Case) -> str | None:
    """For makefiles too involved to follow, unless they choose a compiler themselves."""
    build = case.build
    if build.system != "make" or mentions(build, r"(?m)^(export +)?(CC|CXX)\s*:*=\s*[\w/]"):
        return None
    asked = case.variables | dict(word.partition("=")[::2] for word in build.call.values(""))
    return asked.get("CXX") or asked.get("CC") or "cc"


def _target(case: Case) -> str:
    """A compiler for another machine would pass its trial, and build the wrong thing."""
    job, current = failed_invocation(case), _in_use(case)
    names = (
        case.detail("compiler"),
        job.words[0] if job else None,
        *(program for _, program in case.facts.used.missing),
        current.path if current else None,
    )
    return foreign_target(next(filter(None, names), ""))


def _others(case: Case) -> list[Compiler]:
    """The system's before conda's, then the same family, then the newest."""
    used, current = case.facts.used, _in_use(case)
    roles = [each for each in (used.cxx or used.cc or current, used.cuda_host) if each]
    missing = case.cause_id == "compiler-missing"

    def is_new(compiler: Compiler) -> bool:
        return missing or not roles or not all(_is_same(each, compiler) for each in roles)

    target = _target(case)
    suited = (each for each in case.facts.compilers if foreign_target(each.path) == target)
    whole = (each for each in suited if each.cc and each.cxx and is_new(each))
    family = current.family if current else "gcc"
    newest = sorted(whole, key=lambda each: numbers(each.version), reverse=True)
    ordered = sorted(newest, key=lambda each: (each.origin == "conda", each.family != family))
    if case.cause_id == "compiler-too-old" and not failed_invocation(case):
        # No trial will tell, and only within a family is it known which is the newer.
        ordered.sort(key=lambda each: each.family != family)
    return ordered


def _is_same(used: Compiler, other: Compiler) -> bool:
    """A build without C++ knows only the C driver."""
    return os.path.realpath(used.path) in (os.path.realpath(p) for p in (other.cc, other.cxx) if p)


def _may_help(case: Case, compiler: Compiler) -> bool:
    toolkit, current = case.facts.used.toolkit, _in_use(case)
    if toolkit and accepts_host(toolkit, compiler) is False:
        return False
    if compiler.family == "gcc" and major(compiler.version) > int(case.detail("max_version") or 99):
        return False
    standard = case.detail("standard") or ""
    if "++" in standard and takes_standard(compiler, standard_number(standard) or 0) is False:
        return False
    if current is None or current.family != compiler.family:
        return True
    if case.cause_id in ("compiler-too-old", "language-standard"):
        return numbers(compiler.version) > numbers(current.version)
    if case.cause_id == "compiler-too-new":
        return numbers(compiler.version) < numbers(current.version)
    return True


def _version_to_install(case: Case) -> int | None:
    current, toolkit = _in_use(case), case.facts.used.toolkit
    have = major(current.version) if current and current.family == "gcc" else 0
    limit = int(case.detail("max_version") or (toolkit and toolkit.newest_gcc) or 99)
    # 12 is the last that builds old code unchanged; 9 the last with -fcommon as its default.
    wanted = {
        "compiler-too-old": max(
            12 if have < 12 else 14, have + 1, major(case.detail("version") or "")
        ),
        "compiler-too-new": 12 if have > 12 else min(9, have - 1),
        "compiler-missing": 12,
        "cuda-host-compiler": 12,
    }.get(case.cause_id, 0)
    version = min(wanted, limit)
    return version if version >= _OLDEST_ON_CONDA_FORGE and sys.platform == "linux" else None


def _install(case: Case, version: int) -> Plan | None:
    processor = os.uname().machine
    prefix = toolchain_prefix(f"gcc-{version}")
    spec = f"gxx_linux-{'64' if processor == 'x86_64' else processor}={version}"
    title = f"Install gcc {version} from conda-forge, without root, and build with it"
    command = conda_command(prefix, spec, case.variables)
    if command is None:
        advice = Advice("Put micromamba, mamba or conda on PATH, then ask for the fixes again")
        return Plan("install-compiler", title, (advice,), downloads=True)
    programs = f"{prefix}/bin/{processor}-conda-linux-gnu"
    compiler = Compiler("gcc", str(version), f"{programs}-g++", f"{programs}-gcc", "conda")
    install = Install(f"gcc {version} (about 150 MB; 1 GB on disk)", prefix, command, compiler.path)
    plan = switch_plan(case, "install-compiler", compiler, first=[install])
    return plan and replace(plan, title=title, downloads=True, rehearsal=None)
