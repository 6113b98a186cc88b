"""What a top CMakeLists.txt states outright, for a project that is not configured yet."""

import re
from typing import NamedTuple

from ..reading import read_text

_LANGUAGES = ("C", "CXX", "CUDA", "HIP", "Fortran", "ASM", "NONE")


class Declared(NamedTuple):
    """Only what holds under any options: commands inside if() and function() do not count."""

    minimum_cmake: str | None
    standard: str | None
    languages: tuple[str, ...]
    architectures: str


def declared(source_folder: str) -> Declared:
    text = read_text(source_folder, "CMakeLists.txt").lstrip("\ufeff")
    text = re.sub(r'(?s)("(?:[^"\\]|\\.)*")|#\[(=*)\[.*?\]\2\]|#[^\n]*', r"\1", text)
    depth, minimum, languages, variables = 0, None, list[str](), {}
    for name, inside in re.findall(r"(?m)^[ \t]*(\w+)[ \t]*\(([^()]*)", text):
        name, words = name.lower(), inside.replace('"', "").split()
        depth += (name in ("if", "function", "macro")) - (
            name in ("endif", "endfunction", "endmacro")
        )
        if depth or not words:
            continue
        if name == "cmake_minimum_required" and (found := re.search(r"\d+(\.\d+)+", inside)):
            minimum = minimum or found[0]
        elif name == "project":
            languages += [word for word in words[1:] if word in _LANGUAGES] or ["C", "CXX"]
        elif name == "enable_language":
            languages += words[:1]
        elif name == "set" and "CACHE" not in words and "$" not in inside:
            variables[words[0]] = ";".join(words[1:])
    standard = variables.get("CMAKE_CXX_STANDARD")
    return Declared(
        minimum,
        f"c++{standard}" if standard else None,
        tuple(languages),
        variables.get("CMAKE_CUDA_ARCHITECTURES", ""),
    )
