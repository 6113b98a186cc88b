"""Tells a compiler that is too old from one that only needs a -std flag, or an #include."""

import re

from ...base.versions import major, version_numbers
from ...command.standards import standard_number, standard_year
from ...machine.compatibility import oldest_compiler, takes_standard
from ..context import DiagnosisContext
from ..finding import Details, Finding, noted
from ..standard_library import HEADER_OF, arrival_of_header, arrival_of_name
from .in_use import failed_compiler


def compiler_in_use(context: DiagnosisContext, details: Details) -> Finding:
    compiler = failed_compiler(context)
    if compiler is None:
        return noted()
    place = f" ({compiler.path})" if compiler.path else ""
    return noted(f"The compiler is {compiler.label}{place}", found=compiler.version)


def conda_compiler(context: DiagnosisContext, details: Details) -> Finding | None:
    compiler = failed_compiler(context)
    names = f"{compiler.path if compiler else ''} {context.log.uniform}"
    return noted() if re.search(r"-conda(?:_cos\d)?-linux-gnu", names) else None


def recent_standard_name(context: DiagnosisContext, details: Details) -> Finding | None:
    arrival = arrival_of_name(details.get("symbol", ""))
    return noted(standard=f"c++{arrival.standard}") if arrival else None


def recent_standard_header(context: DiagnosisContext, details: Details) -> Finding | None:
    arrival = arrival_of_header(details.get("header", ""))
    return noted(standard=f"c++{arrival.standard}", version=arrival.gcc) if arrival else None


def standard_include(context: DiagnosisContext, details: Details) -> Finding:
    names = re.findall(r'"(\w+)"', context.error.uniform)
    headers = (HEADER_OF[name] for name in names if name in HEADER_OF)
    return noted(include=details.get("include") or next(headers, None))


def compiler_lacks_feature(context: DiagnosisContext, details: Details) -> Finding | None:
    needed = _needed(details)
    if needed is None:
        return None
    arrival = arrival_of_name(details.get("symbol", ""))
    compiler = failed_compiler(context)
    if compiler and compiler.family == "gcc":
        oldest = arrival.gcc if arrival else oldest_compiler("gcc", needed)
        too_old = oldest and version_numbers(compiler.version) < version_numbers(oldest)
        # A compiler may have a standard under its draft name before it has it in full.
        if too_old and (arrival or not takes_standard(compiler, needed)):
            return noted(version=oldest)
        return None
    if compiler and takes_standard(compiler, needed) is False:
        return noted()
    # With the flag on, a long-established name is more likely to lack its #include.
    if (flag := _flag_reaching(context, needed)) and (
        not arrival or version_numbers(arrival.gcc) > (7,)
    ):
        return noted(f"The command already has {flag}", version=arrival.gcc if arrival else None)
    return None


def standard_already_on(context: DiagnosisContext, details: Details) -> Finding | None:
    needed = _needed(details)
    if needed is None:
        return None
    if flag := _flag_reaching(context, needed):
        return noted(f"The command already has {flag}")
    command, compiler = context.failure.command, failed_compiler(context)
    if not (command and compiler and compiler.default_standard) or "-std" in command:
        return None
    if standard_year(compiler.default_standard) < standard_year(needed):
        return None
    return noted(f"{compiler.label} defaults to C++{compiler.default_standard}")


def newer_than_accepted(context: DiagnosisContext, details: Details) -> Finding | None:
    """Refuses only a gcc that is known to be `max_version` or older."""
    compiler = failed_compiler(context)
    if compiler and compiler.family == "gcc":
        accepted = major(compiler.version) <= major(details.get("max_version", ""))
        return None if accepted else noted()
    return noted()


def _needed(details: Details) -> int | None:
    standard = details.get("standard", "")
    return standard_number(standard) if "++" in standard else None


def _flag_reaching(context: DiagnosisContext, standard: int) -> str | None:
    """The command's -std flag, if it asks for at least this standard. The last one wins."""
    command = context.failure.command or ""
    # Microsoft's compiler ignores gcc's spelling of the flag.
    is_msvc = re.search(r"\bcl(?:\.exe)?[\" ]", command)
    flags: list[str] = re.findall(rf"[-/]std{':' if is_msvc else '='}(?:c|gnu)\+\+\d\w", command)
    asked = standard_number(flags[-1]) if flags else None
    return flags[-1] if asked and standard_year(asked) >= standard_year(standard) else None
