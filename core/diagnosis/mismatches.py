"""What does not fit together in a build, in words. Both `doctor` and the panels show these."""

from collections.abc import Callable

from ..base.versions import major, version_numbers
from ..command import architectures
from ..command.architectures import dotted
from ..command.compiler import foreign_target
from ..command.standards import standard_number
from ..machine.compatibility import (
    accepts_host,
    driver_verdict,
    framework_verdict,
    newest_host,
    oldest_compiler,
    releases_knowing,
    standard_spelling,
    takes_standard,
)
from ..machine.compilers import alternatives
from ..machine.facts import Compiler, Facts, GpuReport, Toolchain
from .finding import Finding, Status

_HOST_KNOBS = {"cmake": "CUDAHOSTCXX, in a fresh build folder", "python": "CC and CUDAHOSTCXX"}
_RELATIONS = {"too-new": "newer than", "too-old": "older than", "unknown-name": "not one that"}
_DRIVER_EFFECTS = {
    "no-ptx": "only its machine code will run, not its PTX",
    "too-old": "its programs will not run here",
}


def host_compiler(facts: Facts) -> Finding | None:
    used = facts.used
    toolkit, host = used.toolkit, used.cuda_host
    if not (toolkit and host) or accepts_host(toolkit, host) is not False:
        return None
    newest = newest_host(toolkit, host.family)
    problem = f"{toolkit.label} takes {host.family} up to {newest}, but nvcc will run {host.label}"
    fitting = _best(facts, host, lambda each: accepts_host(toolkit, each))
    advice = f"CXX does not choose nvcc's compiler; use {_HOST_KNOBS.get(used.system, '-ccbin')}. "
    advice += f"{fitting.path} would do." if fitting else "None that fits is installed."
    status: Status = "warn" if used.host_check_waived else "fail"
    return Finding("cuda-host-compiler", problem, advice, status)


def standard(facts: Facts, minimum: int | None = None) -> Finding | None:
    """`minimum` is a standard that the project is known to need."""
    used = facts.used
    toolkit = used.toolkit
    for compiler, wanted, role in (
        (used.cxx, minimum, ""),
        (used.cxx, None if used.standard_is_optional else used.standard, ""),
        (used.cuda_host, used.cuda_standard, ", nvcc's host compiler,"),
    ):
        if compiler and wanted and takes_standard(compiler, wanted) is False:
            problem = f"the project needs C++{wanted}, which {compiler.label}{role} does not know"
            return Finding("compiler-too-old", problem, _newer_compiler(facts, compiler, wanted))
    for compiler, flag in used.standard_flags:
        if refusal := _refused_flag(facts, compiler, flag):
            return refusal
    if toolkit and used.cuda_standard and takes_standard(toolkit, used.cuda_standard) is False:
        problem = (
            f"the CUDA code needs C++{used.cuda_standard}, which {toolkit.label} does not know"
        )
        return Finding("cuda-version-mismatch", problem)
    if used.cxx and used.standard and takes_standard(used.cxx, used.standard) is False:
        problem = (
            f"CMake will settle for less than C++{used.standard}, which {used.cxx.label} lacks"
        )
        advice = _newer_compiler(facts, used.cxx, used.standard)
        return Finding("compiler-too-old", problem, advice, "warn")
    return None


def _refused_flag(facts: Facts, compiler: Compiler, flag: str) -> Finding | None:
    if flag in compiler.standards or not compiler.standards or ("++" in flag and not compiler.cxx):
        return None
    wanted = standard_number(flag)
    if wanted and (spelling := standard_spelling(compiler, wanted)):
        if not flag[-1].isdigit():
            return None  # clang still takes the draft names that it no longer lists
        problem = f"{compiler.label} knows -std={flag} only as -std={spelling}"
        return Finding("compiler-too-old", problem)
    advice = _newer_compiler(facts, compiler, wanted) if wanted else ""
    return Finding("compiler-too-old", f"{compiler.label} does not know -std={flag}", advice)


def _newer_compiler(facts: Facts, compiler: Compiler, standard: int) -> str:
    if fitting := _best(facts, compiler, lambda each: takes_standard(each, standard)):
        return f"{fitting.path} would do."
    oldest = oldest_compiler(compiler.family, standard)
    return f"It takes {compiler.family} {oldest} or later." if oldest else ""


def cmake(used: Toolchain, minimum: str | None = None) -> Finding | None:
    if not used.cmake:
        return None
    have = used.cmake.version
    wanted = max(filter(None, (used.cmake_minimum, minimum)), key=version_numbers, default="")
    if version_numbers(have) < version_numbers(wanted):
        problem = f"the project needs CMake {wanted}, and this is {have}"
        return Finding("cmake-too-old", problem, f"`pip install 'cmake>={wanted}'` needs no root.")
    if major(have) >= 4 and used.dropped_by_cmake_4 and not used.configured:
        problem = f"{used.dropped_by_cmake_4}, which CMake {have} no longer has"
        advice = (
            "Use CMake 3." if used.needs_cmake_3 else "Export CMAKE_POLICY_VERSION_MINIMUM=3.5."
        )
        return Finding("cmake-too-new", problem, advice)
    return None


def cuda_architectures(used: Toolchain, report: GpuReport) -> Finding | None:
    return _architectures_against_toolkit(used, report) or architectures_against_gpus(used, report)


def _architectures_against_toolkit(used: Toolchain, report: GpuReport) -> Finding | None:
    if not (toolkit := used.toolkit):
        return None
    wanted = architectures.parse(used.architectures)
    if "native" in used.architectures:
        wanted += tuple(map(architectures.Architecture, report.capabilities))
    for each in wanted:
        if relation := _RELATIONS.get(architectures.toolkit_verdict(toolkit, each) or ""):
            known = f"{toolkit.label} knows ({architectures.span(toolkit)})"
            problem = f"compute_{each.name} is {relation} {known}"
            if report.capabilities:
                problem += f"; your GPU is {', '.join(map(dotted, report.capabilities))}"
            knowing = releases_knowing(each.name)
            advice = f"CUDA {knowing[0]} to {knowing[-1]} compile it." if knowing else ""
            return Finding("cuda-arch-unsupported", problem, advice)
    return None


def architectures_against_gpus(used: Toolchain, report: GpuReport) -> Finding | None:
    """Warns of code that will not run here. The build passes, and may be for elsewhere."""
    if "native" in used.architectures and not report.capabilities:
        problem = "the architecture is `native`, but no GPU is visible"
        return Finding("gpu-unavailable", problem, "Name the architecture instead.", "warn")
    built = architectures.parse(used.architectures)
    if not built or len(built) < len(used.architectures):
        return None
    names = ", ".join(dict.fromkeys(each.name for each in built))
    if driver_against_toolkit(used, report):
        built = tuple(each._replace(ptx=False) for each in built if each.native)
    for capability in report.capabilities:
        if not architectures.will_run(built, capability):
            problem = f"code for {names} will not run on your GPU, which is {dotted(capability)}"
            best = used.toolkit and architectures.best_for(used.toolkit, capability)
            advice = f"Build for {best.name}." if best else "This toolkit cannot build for it."
            return Finding("cuda-arch-unsupported", problem, advice, "warn")
    return None


def driver_against_toolkit(used: Toolchain, report: GpuReport) -> Finding | None:
    if not (used.toolkit and report.driver_cuda):
        return None
    effect = _DRIVER_EFFECTS.get(driver_verdict(used.toolkit.version, report.driver_cuda))
    if effect is None:
        return None
    driver = f"driver {report.driver} is for CUDA {report.driver_cuda}"
    problem = f"{driver}, older than {used.toolkit.label}: {effect}"
    advice = "Use an older toolkit or a newer driver."
    return Finding("cuda-version-mismatch", problem, advice, "warn")


def framework(facts: Facts) -> Finding | None:
    toolkit, extended = facts.used.toolkit, facts.used.framework
    if not (toolkit and extended):
        return None
    name, wanted = f"{extended.name} {extended.version}", extended.cuda
    if not wanted:
        problem = f"{name} was built without CUDA"
        return Finding("cuda-version-mismatch", problem, "Install a CUDA build of it.")
    verdict = framework_verdict(toolkit.version, wanted)
    problem = f"{name} was built with CUDA {wanted}, and nvcc is {toolkit.version}"
    if verdict == "minor":
        return Finding("cuda-version-mismatch", problem, "That usually works.", "warn")
    if verdict == "major":
        roots = (kit.root for kit in facts.toolkits if major(kit.version) == major(wanted))
        advice = next((f"Set CUDA_HOME={root}." for root in roots), "Match the two versions.")
        return Finding("cuda-version-mismatch", problem, advice)
    return None


def _best(
    facts: Facts, current: Compiler, fits: Callable[[Compiler], bool | None]
) -> Compiler | None:
    """The compiler that the fix would offer first."""
    toolkit = facts.used.toolkit
    others = alternatives(facts.compilers, current, foreign_target(current.path))
    accepted = (each for each in others if not toolkit or accepts_host(toolkit, each) is not False)
    return next(filter(fits, accepted), None)
