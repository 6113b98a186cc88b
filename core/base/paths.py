"""What a path says about a file: its kind, whose it is, and where it lies."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

CXX_SUFFIXES = (".cc", ".cpp", ".cxx", ".c++", ".cp", ".C", ".CC", ".CPP", ".cppm")
SOURCE_SUFFIXES = (".c", *CXX_SUFFIXES, ".cu")
"""Of the C family: what is compiled to an object."""
COMPILED_SUFFIXES = (
    *SOURCE_SUFFIXES,
    *(".hip", ".m", ".mm", ".s", ".S", ".asm", ".rs"),
    *(f".{letter}{year}" for letter in "fF" for year in ("", "77", "90", "95", "03", "08")),
)
HEADER_SUFFIXES = (".h", ".hh", ".hpp", ".hxx", ".cuh", ".inc", ".inl", ".ipp", ".tpp")
C_FAMILY_SUFFIXES = (*SOURCE_SUFFIXES, *HEADER_SUFFIXES)
OBJECT_SUFFIXES = (".o", ".obj", ".lo")

CMAKE_CACHE = "CMakeCache.txt"
MAKEFILES = ("GNUmakefile", "makefile", "Makefile")  # in the order in which make looks

ASIDE = ".buildmedic-aside"  # where files are set aside, in the folder that they come from
VENDOR_FOLDER = (
    r"(?i:(?:third|3rd)[-_]?party|extern(?:al)?s?(?:_libs)?|vendor|_?deps|submodules|contrib)"
)
"""A pattern for the name of a folder that holds other people's projects."""


def suffix_pattern(*suffixes: str) -> str:
    return f"(?:{'|'.join(map(re.escape, suffixes))})"


def file_stem(path: str) -> str:
    """As `Path.stem`, which takes ten times as long."""
    name = path.rpartition("/")[2]
    return name.rpartition(".")[0] or name


def is_object(name: str) -> bool:
    return name.endswith(OBJECT_SUFFIXES)


def source_names(object_path: str) -> list[str]:
    """What the source of an object may be called, likeliest first; nothing for another file. A
    name lacks its suffix unless the object's name has kept that.

    automake makes libx_la-a.o, FindCUDA x_generated_a.cu.o, and meson x.p/src_a.c.o."""
    if not is_object(object_path):
        return []
    folder, _, name = object_path.rpartition("/")
    name = name.rpartition(".")[0].removesuffix(".pic")
    if "-" not in name and "_" not in name:
        return [name]
    separator = "[-_]" if folder.endswith(".p") or "@" in folder else "-|_generated_"
    return [name, *(name[cut.end() :] for cut in re.finditer(separator, name))]


def is_made_from(object_path: str, source: str) -> bool:
    """Whether the object is named after the source."""
    name = os.path.basename(source)
    return not {name, os.path.splitext(name)[0]}.isdisjoint(source_names(object_path))


def vendored_project(path: str) -> str | None:
    """The start of `path` that names a bundled project: src/third_party/fmt, say."""
    found = re.search(rf"(?:^|/){VENDOR_FOLDER}/[^/]+", path)
    return path[: found.end()] if found else None


def inside(path: str | Path, folder: str | Path) -> bool:
    """Whether `path` is `folder` or lies below it, once links are resolved."""
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))


def real_paths(folder: str, names: Iterable[str]) -> Iterator[str]:
    """Each name under `folder` with its links resolved, for the price of one listing a folder."""
    for path, is_link in _looked_up(folder, names, os.DirEntry.is_symlink):
        yield os.path.realpath(path) if is_link or path.endswith(("/", "/.", "/..")) else path


def existing_files(folder: str, names: Iterable[str]) -> Iterator[str]:
    """The names under `folder` that are files or links to files, each in its real folder."""
    return (path for path, is_file in _looked_up(folder, names, os.DirEntry.is_file) if is_file)


def _looked_up(
    folder: str, names: Iterable[str], test: "Callable[[os.DirEntry[str]], bool]"
) -> Iterator[tuple[str, bool]]:
    listings: dict[str, tuple[str, set[str]]] = {}
    for path in names:
        parent, slash, name = path.rpartition("/")
        if (listing := listings.get(parent + slash)) is None:
            real = os.path.join(os.path.realpath(os.path.join(folder, parent + slash)), "")
            listing = listings[parent + slash] = real, _passing(real, test)
        yield listing[0] + name, name in listing[1]


def _passing(folder: str, test: "Callable[[os.DirEntry[str]], bool]") -> set[str]:
    found = set()
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            try:
                if test(entry):
                    found.add(entry.name)
            except OSError:  # a link may loop; `suppress` would take longer than the test
                continue
    return found
