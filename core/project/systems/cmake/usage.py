"""Decides which compilers, standard and architectures a CMake build really uses."""

import os
from collections.abc import Callable, Mapping
from typing import NamedTuple

from ....command.compiler import CompileCommand
from .. import flags
from ..answers import Configuration
from .cache import CMakeCache
from .outline import outline

_LANGUAGES = ("C", "CXX", "CUDA", "HIP", "Fortran", "ASM", "NONE")


class Declared(NamedTuple):
    """What a top CMakeLists.txt states outright, for a project that is not configured yet.

    Only what holds under any options: a command that may not be reached does not count."""

    standard: str | None
    languages: tuple[str, ...]
    architectures: str


def declared(source_folder: str) -> Declared:
    languages, variables = list[str](), {}
    for name, words, _, _, reached in outline(source_folder, {}, all_options=False, most_files=1):
        if name == "project":
            # One project() is reached whatever the branch, but CUDA may be in only one of them.
            named = [word for word in words[1:] if word in _LANGUAGES] or ["C", "CXX"]
            languages += [word for word in named if word != "CUDA" or reached]
        elif not reached:
            continue
        elif name == "enable_language":
            languages += words[:1]
        elif name == "set" and "CACHE" not in words and "$" not in "".join(words):
            variables[words[0]] = ";".join(words[1:])
    standard = variables.get("CMAKE_CXX_STANDARD")
    return Declared(
        f"c++{standard}" if standard else None,
        tuple(languages),
        variables.get("CMAKE_CUDA_ARCHITECTURES", ""),
    )


def usage(
    cache: CMakeCache,
    entries: Mapping[str, str],
    asked: Mapping[str, str],
    stated: Declared,
    which: Callable[[str | None], str | None],
) -> Configuration:
    """`entries` are all that hold; `asked` those among them that the command is about to set."""

    def entry(*names: str) -> str | None:
        values = (entries.get(name, "") for name in names)
        return next((value for value in values if value and not value.endswith("NOTFOUND")), None)

    def compiler(language: str, default: str | None, role: str = "COMPILER") -> str | None:
        name = f"CMAKE_{language}_{role}"
        # CMake obeys a new compiler by wiping the cache, but ignores a new host compiler.
        detected = None if name in asked and role == "COMPILER" else cache.detected(language, name)
        chosen = entry(name) if detected is None else detected
        if not chosen or os.path.exists(chosen):
            return which(chosen or default)
        words = chosen.replace(";", " ").split() or [""]  # CXX="ccache g++ -m64"
        return which(words[flags.compiler_index(words) or 0])

    languages = () if cache.is_configured else stated.languages
    standard = entry("CMAKE_CXX_STANDARD")
    found = Configuration(
        configured=cache.is_configured,
        c_compiler=compiler("C", "cc" if "C" in languages else None),
        cxx_compiler=compiler("CXX", "c++" if "CXX" in languages else None),
        standard=stated.standard
        or (standard and f"c++{standard}")
        or flags.cxx_standard(CompileCommand.of_flags(entries.get("CMAKE_CXX_FLAGS", ""))),
        build_type=entry("CMAKE_BUILD_TYPE"),
        launcher=entry("CMAKE_CXX_COMPILER_LAUNCHER", "CMAKE_C_COMPILER_LAUNCHER"),
        generator=entry("CMAKE_GENERATOR"),
    )
    # CUDACXX in the environment does not make a CUDA project.
    known = (
        n
        for n in ("CMAKE_CUDA_COMPILER", "CUDA_NVCC_EXECUTABLE")
        if n in cache.values | dict(asked)
    )
    if "CUDA" not in languages and not entry(*known):
        return found
    architectures = stated.architectures or entry("CMAKE_CUDA_ARCHITECTURES") or ""
    return flags.completed(
        found,
        uses_cuda=True,
        cuda_compiler=compiler("CUDA", entry("CUDA_NVCC_EXECUTABLE")),
        cuda_host_compiler=compiler("CUDA", entry("CUDA_HOST_COMPILER"), "HOST_COMPILER"),
        architectures=tuple(name for name in architectures.split(";") if name not in ("", "OFF")),
    )
