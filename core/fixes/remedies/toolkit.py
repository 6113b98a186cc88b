"""Builds with another CUDA toolkit that is installed."""

import os
from collections.abc import Iterator

from msgspec.structs import replace

from ...buildsystems.answers import Setting, combined
from ...buildsystems.build import Build
from ...machine import architectures
from ...machine.compatibility import accepts_host, driver_verdict, framework_verdict, numbers
from ...machine.facts import Compiler, Toolkit
from ..adjust import plan_for
from ..case import Case
from ..culprit import Invocation, failed_invocation, owner
from ..gencodes import in_words, stand_ins, with_stand_ins
from ..plan import Plan
from ..switching import with_host

_MOST_OFFERED = 4


def switch_toolkit(case: Case) -> Iterator[Plan]:
    current = case.facts.used.toolkit
    here = _ordinal(current) if current else 10_000
    fitting = [each for each in case.facts.toolkits if _may_help(case, each)]
    nearest = sorted(fitting, key=lambda each: abs(_ordinal(each) - here))
    yield from filter(None, (_plan(case, each) for each in nearest[:_MOST_OFFERED]))


def _ordinal(toolkit: Toolkit) -> int:
    major, minor, *_ = (*numbers(toolkit.version), 0, 0)
    return major * 100 + minor


def _may_help(case: Case, toolkit: Toolkit) -> bool:
    used, driver = case.facts.used, case.facts.gpus.driver_cuda
    unfound = case.cause_id == "cuda-toolkit-missing"
    if used.toolkit and not unfound and os.path.samefile(used.toolkit.nvcc, toolkit.nvcc):
        return False
    if (wanted := case.detail("architecture")) and wanted not in toolkit.architectures:
        return False
    is_about_host = case.cause_id == "cuda-host-compiler"
    if is_about_host and used.cuda_host and accepts_host(toolkit, used.cuda_host) is False:
        return False
    framework = used.framework.cuda if used.framework else None
    if framework and framework_verdict(toolkit.version, framework) == "major":
        return False
    return not driver or driver_verdict(toolkit.version, driver) != "too-old"


def _plan(case: Case, toolkit: Toolkit) -> Plan | None:
    used, host = case.facts.used, None
    if used.cuda_host and accepts_host(toolkit, used.cuda_host) is False:
        host = next((each for each in case.facts.compilers if _can_host(toolkit, each)), None)
        if host is None:
            return None
    # The old toolkit's default architecture is cached, and may be one that this one has dropped.
    configured = owner(case).configuration().architectures or used.architectures
    asked = [each.name for each in architectures.parse(configured)]
    swaps = stand_ins(toolkit, case.facts.gpus.capabilities, asked)

    def turn(build: Build) -> Setting | None:
        setting = build.set_cuda_compiler(toolkit.nvcc)
        if setting and host:
            setting = combined(setting, build.set_compilers(host.cc or "", host.cxx or ""))
        if setting and swaps:
            names = dict.fromkeys(swaps.get(name, name) for name in asked)
            setting = combined(setting, build.set_architectures(list(names)))
        return setting

    def tweak(job: Invocation) -> Invocation:
        old = f"{used.toolkit.root}/" if used.toolkit else "\0"
        words = (with_stand_ins(word, swaps).replace(old, f"{toolkit.root}/") for word in job.words)
        job = job._replace(words=tuple(words)).run_by(toolkit.nvcc)
        return with_host(job, host.path) if host else job

    job = failed_invocation(case)
    title = f"Build with {toolkit.label}" + (f" and {host.label}" if host else "")
    plan = plan_for(
        case,
        "switch-toolkit",
        title,
        turn,
        tweak=tweak if job and job.is_nvcc else None,
        recompile=True,
        rebuilds="everything",
    )
    changes = in_words(swaps)
    return plan and replace(plan, caution=changes and f"It builds for architecture {changes}.")


def _can_host(toolkit: Toolkit, compiler: Compiler) -> bool:
    usable = compiler.cc and compiler.cxx and compiler.origin != "conda"
    return bool(usable and accepts_host(toolkit, compiler))
