"""Are the compilers and build tools there, and are they new enough and old enough?"""

from collections.abc import Iterator

from ..machine import mismatches
from ..machine.compatibility import numbers, standard_number
from ..machine.facts import Facts
from ..machine.mismatches import Mismatch
from ..projects.profile import Minimums
from .check import Check, judged


def checks(facts: Facts, minimums: Minimums) -> Iterator[Check]:
    used = facts.used
    for role, program in used.missing:
        if role != "CUDA compiler":
            cause = "compiler-missing" if role.endswith("compiler") else "tool-missing"
            yield Check(role, "fail", cause, f"{program} is not installed, or not on PATH.")
    if compiler := used.cxx or used.cc:
        minimum = {"gcc": minimums.gcc, "clang": minimums.clang}.get(compiler.family)
        too_old = below(compiler.family, compiler.version, minimum, "compiler-too-old")
        yield judged("Compiler", too_old, f"{compiler.label}, {compiler.path}")
    elif facts.compilers and not used.missing and not used.cuda:
        labels = ", ".join(each.label for each in facts.compilers)
        yield Check("Compiler", "ok", None, f"installed: {labels}")
    elif not (facts.compilers or facts.failed_probes or used.missing):
        yield Check("Compiler", "fail", "compiler-missing", "No C or C++ compiler was found.")
    needed = standard_number(minimums.standard or "")
    standard = used.standard or used.cuda_standard or needed
    flags = ", ".join(dict.fromkeys(f"-std={flag}" for _, flag in used.standard_flags))
    compiler = used.cxx or used.cuda_host or (used.cc if flags else None)
    if (standard or flags) and compiler:
        if compiler.standards:
            sound = f"C++{standard:02}" if standard else flags
            yield judged("Language standard", mismatches.standard(facts, needed), sound)
        else:
            detail = f"{compiler.label} does not list its standards"
            yield Check("Language standard", "unknown", None, detail)
    if used.cmake:
        minimum = used.cmake_minimum or minimums.cmake
        sound = used.cmake.version + (f"; the project needs {minimum}" if minimum else "")
        yield judged("CMake", mismatches.cmake(used, minimums.cmake), sound)
    if facts.python and minimums.python:
        too_old = below("Python", facts.python.version, minimums.python, "package-missing")
        yield judged("Python", too_old, facts.python.version)


def below(name: str, version: str, minimum: str | None, cause: str) -> Mismatch | None:
    if minimum and numbers(version) < numbers(minimum):
        return Mismatch(cause, f"the project needs {name} {minimum}, and this is {version}")
    return None
