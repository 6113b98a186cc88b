"""Tells what a build made from what else lies in its folder: notes, data, finished downloads.

`configured_state` and `objects` go by place and name, which is enough to set a file aside or to
have it made again. Only `proven` and `proven_targets` are enough to delete one.
"""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from ..base.files import read_text
from ..base.git import Git, GitError, checkout_top
from ..base.paths import ASIDE, CMAKE_CACHE, COMPILED_SUFFIXES, is_object
from ..base.walk import walk
from ..project.build_folder import BuildFolder
from ..project.systems.cmake.external import external_projects, fetched_sources

BINARY_STARTS = (b"\x7fELF", b"!<arch>", b"!<thin>", b"\xcf\xfa\xed\xfe")
_CMAKE_FILES = {
    CMAKE_CACHE,
    "CMakeFiles",
    "cmake_install.cmake",
    "CTestTestfile.cmake",
    "install_manifest.txt",
    "compile_commands.json",
}
_MESON_FILES = {"meson-private", "meson-info", "meson-logs", "compile_commands.json"}
_NINJA_FILES = {".ninja_log", ".ninja_deps"}
_GENERATED = {
    "Makefile": (b"# CMAKE generated",),
    "build.ninja": (b"# CMAKE", b"# This is the build file"),
    "rules.ninja": (b"# CMAKE",),
}
# An ExternalProject repeats these steps, and keeps its download, update and patch.
_BUILD_STAMP = re.compile(r".*-(configure|build|install|test|done)(-\w+\.log)?")
_KEPT_STAMP = re.compile(r".*-(mkdir|download|update|patch)")
# The ends of the paths under which CMake and meson keep their own records.
_RECORDS = r"""(?sx) .*/(
    CMakeCache\.txt | cmake_install\.cmake | CTestTestfile\.cmake | install_manifest\.txt
  | \.ninja_(log|deps) | [^/]+-stamp/[^/]+-(configure|build|install|test)-(out|err)\.log
  | CMakeFiles/(
        cmake\.(check_cache|verify_globs) | CMake(Output|Error)\.log | CMakeConfigureLog\.yaml
      | (CMakeDirectoryInformation|Makefile|VerifyGlobs|clean_additional)\.cmake | Makefile2
      | (CMakeRuleHashes|TargetDirectories)\.txt | InstallScripts\.json | progress\.marks
      | (rules|common|impl-\w+)\.ninja | Progress/(\d+|count\.txt) | feature_tests\.(bin|c|cxx)
      | fc-(tmp|stamp)/[^/]+/( (download|update|patch)\.(cmake|stamp)
                             | [^/]+-git(clone|update)\.cmake
                             | [^/]+-(git|patch-|update-|url)info\.txt | [^/]+-lastrun\.txt )
      | \d[\w.-]*/( CMake\w+\.(cmake|bin)
                  | CompilerId\w+/(a\.out | CMake\w+CompilerId\.\w+ | tmp/(CMake|a_dlink)[\w.-]+) )
      | [^/]+\.dir/( (build|flags|depend|progress)\.make | (compiler_)?depend\.(make|ts|internal)
                   | (DependInfo|cmake_clean(_target)?)\.cmake | (d?link|relink|Labels)\.txt
                   | Labels\.json | link\.d | \w+\.includecache
                   | (includes_\w+|objects\d+|linkLibs|device(Link|Objects)\w*)\.rsp ) )
  | meson-private/( (build|coredata|install|meson_\w+)\.dat(\.prev)? | cmd_line\.txt | meson\.lock
                  | sanity_?check\w*\.\w+ )
  | meson-info/(intro-\w+|meson-info)\.json | meson-logs/(meson-log|install-log)\.txt
)"""
# What builds and their tools rewrite as a matter of course, and nobody edits.
_BOOKKEEPING = re.compile(
    r"""(?sx) \.(o|lo|la|d|dep|Pl?o|log|trs|py[co]|[gp]ch|gc(no|da)|stamp)$
  | /( stamp-[^/]* | libtool | config\.(status|cache) | \.ninja_\w+ | CMakeCache\.txt
     | (build|rules)\.ninja | (cmake_install|CTestTestfile|CPack\w*Config)\.cmake
     | compile_commands\.json | install_manifest\.txt | DartConfiguration\.tcl
     | confdefs\.h | conftest\.(c|cpp|err) )$
  | /( autom4te\.cache | meson-(private|info|logs|uninstalled) | Testing/Temporary
     | [^/]+(-stamp|-subbuild|-prefix/tmp|\.egg-info) )/"""
)
_EXTENSION = r"(?s).*/build/lib\.[^/]+/.*\.(cpython-[^./]+|abi3)\.so"

_Span = tuple[int, int] | None
"""The first and last time, in nanoseconds, at which the build can have written a file."""


def configured_state(folder: str, source: str, in_source: bool) -> list[str]:
    """What CMake or meson, and the builds they drive, have made. No path lies inside another."""
    top = Path(os.path.realpath(folder))
    listed: dict[Path, _Span] = {}
    found = []
    # A sub-build's folder may hold downloads of its own.
    fetched = [Path(each) for each in fetched_sources(folder, source)]
    holders = {holder for each in fetched for holder in (each, *each.parents)}
    for parent, folders, files in walk_without_aside(top):
        names = {*folders, *files}
        is_nested = parent != top and CMAKE_CACHE in names
        if is_nested and (in_source or _is_another_build(str(parent), folder, source)):
            folders.clear()
            continue
        listed.update(_listed_outputs(parent, names))
        for name in sorted(names):
            path = parent / name
            if path in holders:
                continue
            if _is_state(path, names) or _is_output(path, listed, in_source):
                found.append(str(path))
                if name in folders:
                    folders.remove(name)
    return found


def proven(folder: str, paths: Iterable[str]) -> set[str]:
    """The files among and under `paths` that the CMake or meson build in `folder` certainly made,
    and that nobody has edited since. A file that it installed is not one of them."""
    listed: dict[Path, _Span] = {}
    for parent, folders, files in walk_without_aside(Path(os.path.realpath(folder))):
        listed.update(_listed_outputs(parent, {*folders, *files} - {"install_manifest.txt"}))
    found = (file for path in paths for file in files_under(path))
    return untracked(file for file in found if _is_proven(Path(file), listed))


def proven_targets(targets: Iterable[str]) -> set[str]:
    """The files among a makefile's targets that are compiled, and not in git."""
    return untracked(path for path in targets if is_binary(Path(path)))


def extensions(folder: str) -> list[str]:
    """What setuptools has linked. It looks only at these to decide whether to compile."""
    libraries = map(str, Path(os.path.realpath(folder)).glob("build/lib.*/**/*.so"))
    return sorted(path for path in libraries if ASIDE not in path)


def is_extension(path: str) -> bool:
    """Whether its name is one that only setuptools gives."""
    return bool(re.fullmatch(_EXTENSION, path))


def sources(folders: Iterable[Path]) -> Iterator[Path]:
    for top in set(folders):
        for parent, _, files in walk_without_aside(top):
            paths = (parent / name for name in files if name.endswith(COMPILED_SUFFIXES))
            yield from filter(os.path.exists, paths)


def objects(folder: str, project_root: str) -> list[str]:
    """The object files under `folder` that are named after a source, as a.o, a.cc.o and automake's
    libx_la-a.o are. The build need not have made them."""
    names = {name for p in sources(map(Path, (folder, project_root))) for name in (p.name, p.stem)}
    found: list[str] = []
    for parent, folders, files in walk_without_aside(Path(os.path.realpath(folder))):
        if CMAKE_CACHE in files or "meson-private" in folders or is_environment(folders, files):
            folders.clear()
            continue
        for name in files:
            stem = re.sub(r"(\.(pic|cpp|cu|host|dev))?\.\w+$", "", name)
            ends = {stem, *(stem[dash.end() :] for dash in re.finditer("-", stem))}
            if ends & names and _holds_an_object(parent / name):
                found.append(str(parent / name))
    return sorted(found)


def is_environment(folders: list[str], files: list[str]) -> bool:
    """Whether a folder with these contents is a virtual or a conda environment."""
    return "pyvenv.cfg" in files or "conda-meta" in folders


def is_bookkeeping(name: str) -> bool:
    """`name` is a path within the project or the build folder, and starts with a slash."""
    return bool(_BOOKKEEPING.search(name))


def is_regenerated(path: Path) -> bool:
    """Whether it is compiled, or is a makefile that CMake wrote."""
    return is_binary(path) or _starts_with(path, _GENERATED.get(path.name, ()))


def is_binary(path: Path) -> bool:
    return _starts_with(path, BINARY_STARTS)


def walk_without_aside(top: Path) -> Iterator[tuple[Path, list[str], list[str]]]:
    """Walks a tree without what has been set aside in it."""
    for parent, folders, files in walk(top, skipped=(".git", ASIDE)):
        yield Path(parent), folders, files


def files_under(path: str) -> Iterator[str]:
    """The path itself, unless it is a folder."""
    if os.path.islink(path) or not os.path.isdir(path):
        yield path
    else:
        for parent, _, files in walk_without_aside(Path(path)):
            yield from (str(parent / name) for name in files)


def _is_proven(path: Path, listed: dict[Path, _Span]) -> bool:
    if not os.path.isfile(path) or path.is_symlink():
        return path in listed and path.is_symlink()
    if re.fullmatch(_RECORDS, str(path)):
        return True
    if path.name in _GENERATED:
        return _starts_with(path, _GENERATED[path.name])
    if path.name == "compile_commands.json":
        home = BuildFolder(path.parent)
        return home.has("meson-private") or bool(home.cache.get("CMAKE_EXPORT_COMPILE_COMMANDS"))
    if path.name.endswith(".o.d") and ".dir/" in str(path):
        return f"/{path.stem}:" in read_text(path, limit=4096)
    status = path.stat()
    if path in listed:
        first, last = listed[path] or (0, -1)
        return is_binary(path) or not status.st_size or first <= status.st_mtime_ns <= last
    is_stamp = path.parent.name.endswith("-stamp") and _BUILD_STAMP.fullmatch(path.name)
    return bool(is_stamp) and not status.st_size


def untracked(paths: Iterable[str]) -> set[str]:
    """The paths that git certainly does not track."""
    top_of = cache(checkout_top)
    checkouts: dict[str | None, set[str]] = {}
    for path in paths:
        checkouts.setdefault(top_of(os.path.dirname(path)), set()).add(path)
    found = checkouts.pop(None, set())
    for top, files in checkouts.items():
        try:
            tracked = Git(str(top), os.environ).names("ls-files", "-z")
        except GitError:
            continue
        found |= files.difference(os.path.join(str(top), name) for name in tracked)
    return found


def _is_another_build(nested: str, folder: str, source: str) -> bool:
    """The user's own, such as build/debug. A superbuild's sub-build has the same sources too."""
    recorded = BuildFolder(nested).source
    if recorded is None or os.path.realpath(recorded) != os.path.realpath(source):
        return False
    return all(os.path.realpath(each.build_folder) != nested for each in external_projects(folder))


def _holds_an_object(path: Path) -> bool:
    """The name is not enough: teapot.obj may be a model, and sim.o a batch job's output."""
    if not (is_object(path.name) and os.path.isfile(path) and os.access(path, os.R_OK)):
        return False
    with path.open("rb") as file:
        start = file.read(200)
    return not start or b"\0" in start or b"a libtool object file" in start


def _is_state(path: Path, siblings: set[str]) -> bool:
    name = path.name
    if "meson-private" in siblings and name in _MESON_FILES:
        return True
    if siblings & {"CMakeFiles", CMAKE_CACHE, "meson-private"}:
        if name in _CMAKE_FILES or name in _NINJA_FILES:
            return True
        if name in _GENERATED:
            return _starts_with(path, _GENERATED[name])
    if path.parent.name.endswith("-stamp"):
        return bool(_BUILD_STAMP.fullmatch(name))
    # A sub-build that CMake did not configure, such as an autotools one, has no list of outputs.
    home = path.parent
    return home.name.endswith("-build") and home.with_name(home.name[:-5] + "stamp").is_dir()


def _is_output(path: Path, listed: dict[Path, _Span], in_source: bool) -> bool:
    if path not in listed or os.path.isdir(path) or _KEPT_STAMP.fullmatch(path.name):
        return False
    # Among sources, a generated file may be tracked or edited, so only binaries count.
    return not in_source or is_binary(path)


def _listed_outputs(folder: Path, names: set[str]) -> dict[Path, _Span]:
    outputs: dict[str, _Span] = {}
    if "install_manifest.txt" in names:
        outputs |= dict.fromkeys(read_text(folder, "install_manifest.txt").splitlines())
    if "CMakeFiles" in names:
        for script in folder.glob("CMakeFiles/*.dir/cmake_clean.cmake"):
            outputs |= dict.fromkeys(re.findall(r'(?m)^  "(.*)"$', read_text(script)))
    if ".ninja_log" in names:
        log = read_text(folder, ".ninja_log")
        for start, end, time, name in re.findall(r"(?m)^(\d+)\t(\d+)\t(\d+)\t(.*)\t", log):
            # Up to version 5 the log has the output's own time; later, that of the job's start.
            took = 0 if log.startswith("# ninja log v5") else int(end) - int(start) + 1
            outputs[name] = (int(time), int(time) + took * 1_000_000)
    return {Path(os.path.normpath(folder / name)): span for name, span in outputs.items()}


def _starts_with(path: Path, beginnings: tuple[bytes, ...]) -> bool:
    with suppress(OSError):
        if beginnings and os.path.isfile(path):
            with path.open("rb") as file:
                return file.read(32).startswith(beginnings)
    return False
