"""The rows of the environment panel, and the notes under the GPU panel."""

from collections.abc import Iterator

from msgspec.structs import replace

from ...base.units import counted, format_size
from ...command import architectures
from ...diagnosis import mismatches
from ...diagnosis.doctor.checkout import submodules
from ...diagnosis.finding import Finding, observed
from ...machine.facts import Checkout, Compiler, Facts, GpuReport, System

_ALWAYS_CHANGING = ("Machine", "Disk", "System", "Checkout")
_UNSEEN_INTO = ("python", "unknown")


def overview(facts: Facts, previous_good: Facts | None) -> tuple[Finding, ...]:
    before = {row.title: row.value for row in _rows(previous_good)} if previous_good else {}
    return tuple(
        replace(row, changed_from=before[row.title])
        if before.get(row.title, row.value) != row.value and row.title not in _ALWAYS_CHANGING
        else row
        for row in _rows(facts)
    )


def may_use_gpus(facts: Facts | None, report: GpuReport) -> bool:
    """A script may, for all we know, if there are any."""
    used = (facts or Facts()).used
    return bool(used.cuda or used.framework or (report.gpus and used.system in _UNSEEN_INTO))


def in_use(rows: tuple[Finding, ...], facts: Facts | None) -> tuple[Finding, ...]:
    """The rows without Python's, unless the build uses Python or it has changed."""
    if not facts or facts.used.framework or facts.used.system in _UNSEEN_INTO:
        return rows
    return tuple(row for row in rows if row.title != "Python" or row.changed_from)


def tool_versions(facts: Facts) -> dict[str, str]:
    rows = in_use(tuple(_rows(facts)), facts)
    return {row.title: row.value for row in rows if row.title not in _ALWAYS_CHANGING}


def gpu_notes(facts: Facts | None, report: GpuReport) -> tuple[Finding, ...]:
    """`report` is the latest reading; `facts` is None until they have been gathered."""
    used = (facts or Facts()).used
    notes = []
    if report.driver:
        driver = mismatches.driver_against_toolkit(used, report)
        value = f"{report.driver}, up to CUDA {report.driver_cuda or 'unknown'}"
        notes.append(observed("Driver", value, driver))
    if report.visible_devices is not None:
        hidden = report.all_are_hidden
        value = report.visible_devices or "empty"
        problem = (
            Finding("gpu-unavailable", "it hides every GPU", status="warn") if hidden else None
        )
        notes.append(observed("CUDA_VISIBLE_DEVICES", value, problem))
    if used.architectures and report.capabilities:
        wrong = mismatches.architectures_against_gpus(used, report)
        sure = not wrong and architectures.parse(used.architectures)
        value = " ".join(used.architectures) + (", runs here" if sure else "")
        notes.append(observed("Building for", value, wrong))
    return tuple(notes)


def _rows(facts: Facts) -> Iterator[Finding]:
    used = facts.used
    for role, program in used.missing:
        yield observed(role, "not found", Finding("tool-missing", f"the build asks for {program}"))
    if used.cxx:
        yield observed("C++ compiler", _compiler(used.cxx))
    if used.cc and not (used.cxx and used.cxx.cc == used.cc.cc):
        yield observed("C compiler", f"{used.cc.family} {used.cc.version} {used.cc.cc}")
    if standard := used.standard or used.cuda_standard:
        yield observed("Standard", f"C++{standard:02}", mismatches.standard(facts))
    yield from _cuda_rows(facts)
    if used.cmake:
        yield observed("CMake", used.cmake.version, mismatches.cmake(used))
    for label, tool in (("Builder", used.builder), ("Linker", used.linker)):
        if tool:
            yield observed(label, f"{tool.name} {tool.version}")
    if used.build_type:
        yield observed("Build type", used.build_type)
    if facts.python:
        yield observed("Python", facts.python.version)
    if used.framework:
        cuda = f"CUDA {used.framework.cuda}" if used.framework.cuda else "no CUDA"
        yield observed(
            used.framework.name, f"{used.framework.version}, {cuda}", mismatches.framework(facts)
        )
    if facts.checkout:
        yield from _checkout_rows(facts.checkout)
    limits = facts.limits
    if limits.cpus and limits.memory:
        yield observed("Machine", f"{counted(limits.cpus, 'CPU')}, {format_size(limits.memory)}")
    if limits.disk_free is not None:
        yield observed("Disk", f"{format_size(limits.disk_free)} free")
    if facts.session.glibc:
        yield observed("glibc", facts.session.glibc)
    yield observed("System", _system(facts.session))


def _cuda_rows(facts: Facts) -> Iterator[Finding]:
    used, gpus = facts.used, facts.gpus
    if not (toolkit := used.toolkit):
        return
    yield observed(
        "CUDA", f"{toolkit.version} {toolkit.root}", mismatches.driver_against_toolkit(used, gpus)
    )
    if used.cuda_host:
        yield observed("CUDA host", _compiler(used.cuda_host), mismatches.host_compiler(facts))
    if used.architectures:
        wrong = mismatches.cuda_architectures(used, gpus)
        yield observed("Architectures", " ".join(used.architectures), wrong)
    versions = [("CUB", toolkit.cub), ("Driver", gpus.driver)]
    for label, version in (*versions, *((each.name, each.version) for each in facts.libraries)):
        if version:
            yield observed(label, version)


def _checkout_rows(checkout: Checkout) -> Iterator[Finding]:
    if checkout.commit:
        yield observed("Checkout", checkout.commit[:10] + (", shallow" if checkout.shallow else ""))
    if checkout.submodules:
        judged = submodules(checkout)
        yield observed(
            "Submodules", str(len(checkout.submodules)), judged if judged.is_problem else None
        )


def _compiler(compiler: Compiler) -> str:
    return f"{compiler.label} {compiler.path}"


def _system(session: System) -> str:
    traits = (session.system, session.container, session.wsl and "WSL", session.ssh and "over SSH")
    return ", ".join(trait for trait in traits if trait)
