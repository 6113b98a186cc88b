"""Decides which language standards a build will ask of its C and C++ compilers."""

import re

from msgspec.structs import replace

from .choices import Choices
from .compatibility import standard_number
from .facts import Used

_FLAG = r"(?<![\w-])-std=((?:c|gnu)(?:\+\+\d\w|\d\d))\b"


def with_standards(used: Used, choices: Choices) -> Used:
    build, chosen, demands = choices.build, choices.configuration, choices.demands
    standard = demands.standard("CXX") or standard_number(chosen.standard or "")
    is_left_to_meson = not (chosen.configured or "cpp_std" in " ".join(build.step.command))
    if build.system == "meson" and is_left_to_meson:
        standard = standard or demands.meson_standard()
    own_flags = [flag for flag in re.findall(_FLAG, demands.cxx_flags()) if "++" in flag]
    cxx = used.cxx
    if not cxx and build.system in ("meson", "python") and (standard or own_flags):
        # setuptools compiles C++ with CC.
        cxx = (build.system == "python" and used.cc) or choices.compiler("C++ compiler", "c++")
    flags = [(cxx, flag) for flag in own_flags if cxx]
    written = ((p, flag) for p, text in chosen.compiles for flag in re.findall(_FLAG, text))
    for program, flag in dict.fromkeys(written):
        named = (each for each in (cxx, used.cc) if each and program in (each.cc, each.cxx))
        if compiler := next(named, None):
            flags.append((compiler, flag))
    return replace(
        used,
        cxx=cxx,
        standard=standard,
        standard_is_optional=build.system == "cmake" and demands.standard_is_optional(),
        standard_flags=tuple(dict.fromkeys(flags)),
    )
