"""Looks at what a build that exited with 0 has left behind."""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

from ...base.files import read_text
from ...base.paths import ASIDE, SOURCE_SUFFIXES, VENDOR_FOLDER, is_made_from
from ...base.process import run_command
from ...base.walk import walk, walk_project
from ...changes.products import is_binary, is_environment
from ...project.overrides import records_of
from ...project.systems.build import Build
from ...runs.folder import Run
from ..file_times import modified_time

_MOST_ENTRIES, _MOST_PROGRAMS, _SECONDS = 100_000, 300, 30
# These hold the programs with which configuring tests the compiler, and old products.
_NO_PRODUCTS = ("CMakeFiles", "meson-private", ASIDE)
_NAMING = {"cmake": ["CMakeLists.txt"], "meson": ["meson.build"], "autotools": ["Makefile.am"]}
_MOST_NAMED = 20
_OF_FLAGS = r"(?i)warning|option|flag|config|setting|common"
# A library of headers has sources only in such folders.
_OPTIONAL = rf"{VENDOR_FOLDER}|(?i:.*(test|example|sample|demo|bench|doc|fuzz|tool|cmake).*)"


def is_optional(path: str) -> bool:
    """Whether a path from the project's top names a test, an example or the like."""
    return re.fullmatch(_OPTIONAL, path) is not None


def compiled_nothing(build: Build, project_root: str) -> bool:
    """Whether a project with sources has no object, library or program anywhere."""
    if _is_header_only(build):
        return False
    folders = dict.fromkeys((build.build_folder, project_root))
    files = enumerate(chain.from_iterable(map(_files, folders)))
    if any(count > _MOST_ENTRIES // 2 or _holds_code(path) for count, path in files):
        return False
    targets = (Path(build.build_folder, name) for name in build.serial_order())
    return _has_sources(build.source_folder) and not any(
        map(_holds_code, chain(targets, _outputs(build)))
    )


def _holds_code(path: Path) -> bool:
    return is_binary(path) and path.stat().st_size > len(b"!<arch>\n")


def _outputs(build: Build) -> Iterator[Path]:
    """What a makefile's recipes name after -o. A phony one may write outside the project."""
    for name in build.serial_order()[:_MOST_NAMED] if build.has_own_makefiles else ():
        if job := build.job_command(name):
            named = re.findall(r" -o ?([^\s;]+)", " ".join(job.command))
            yield from (Path(job.cwd, each) for each in named)


def _is_header_only(build: Build) -> bool:
    """Whether each library of the top CMakeLists.txt is an interface, and for more than flags."""
    text = re.sub(r"#.*", "", read_text(build.source_folder, "CMakeLists.txt"))
    libraries = re.findall(
        r"(?i:add_library)\s*\(\s*(\S+)\s+(?!ALIAS|\w* ?IMPORTED)([^\s)]+)", text
    )
    kinds = {kind for name, kind in libraries if not re.search(_OF_FLAGS, name)}
    return kinds == {"INTERFACE"}


def named_sources(build: Build) -> list[str]:
    """A few of the sources that the top build file names, less those of optional parts."""
    text = "\n".join(read_text(build.source_folder, name) for name in _NAMING.get(build.system, ()))
    words = dict.fromkeys(re.findall(r"\w[\w./+-]*", re.sub(r"#.*", "", text)))
    sources = (word for word in words if word.endswith(SOURCE_SUFFIXES))
    needed = (each for each in sources if not is_optional(each))
    paths = (os.path.join(build.source_folder, each) for each in needed)
    return list(islice(filter(os.path.isfile, paths), _MOST_NAMED))


def was_compiled(source: str, runs: Sequence[Run]) -> bool:
    """Whether a log shows that the source compiled, or a new object is named after it."""
    name = os.path.basename(source)
    if any(_shows_compiled(read_text(run.log_path), name) for run in runs):
        return True
    return any(
        is_made_from(path := f"{folder}/{each}", name) and modified_time(path) > runs[0].started - 1
        for folder, _, files in walk(runs[-1].request.build_folder, _MOST_ENTRIES)
        for each in files
    )


def _shows_compiled(log: str, name: str) -> bool:
    """A command proves nothing by being echoed if the build would go on after its failure."""
    named = re.compile(rf"\b{re.escape(name)}\b")
    lines = list(filter(named.search, log.splitlines()))
    may_have_failed = any(re.search(r"\|\||error:", line) for line in lines)
    return bool(lines) and not may_have_failed and "(ignored)" not in log


def unloadable(build: Build) -> dict[str, str]:
    """Each program or library that cannot find a library which a fix has given it, with that."""
    folders = list(filter(None, build.environment.get("LD_RUN_PATH", "").split(os.pathsep)))
    if not (folders and (records := records_of(build.build_folder))):
        return {}
    since = min(record.made for record in records)
    runnable = (path for path in _files(build.build_folder) if os.access(path, os.X_OK))
    made = (path for path in runnable if is_binary(path) and path.stat().st_mtime > since)
    paths = [str(path) for path in islice(made, _MOST_PROGRAMS) if not path.is_symlink()]
    if not paths:
        return {}
    # With more than one file, ldd heads each list with the file's name.
    listing = ldd((*paths, os.devnull))
    return {
        path: name
        for path, listed in re.findall(r"(?m)^(/.*):\n((?:\t.*\n)+)", listing)
        for name in re.findall(r"(\S+) => not found", listed)
        if any(os.path.exists(os.path.join(folder, name)) for folder in folders)
    }


def ldd(arguments: Sequence[str], library_folders: Sequence[str] = ()) -> str:
    """What the loader says without the user's variables."""
    folders = os.pathsep.join(library_folders)
    plain = {"PATH": os.defpath, "LC_ALL": "C", "LD_LIBRARY_PATH": folders}
    return run_command(("ldd", *arguments), os.sep, plain, seconds=_SECONDS).output


def _files(top: str) -> Iterator[Path]:
    for folder, folders, files in walk(top, _MOST_ENTRIES):
        if is_environment(folders, files):
            folders.clear()
        folders[:] = (name for name in folders if name not in _NO_PRODUCTS)
        paths = (Path(folder, name) for name in files)
        yield from (path for path in paths if os.access(path, os.R_OK))


def _has_sources(top: str) -> bool:
    for _, folders, files in walk_project(top, _MOST_ENTRIES):
        if any(name.endswith(SOURCE_SUFFIXES) for name in files):
            return True
        folders[:] = (name for name in folders if not is_optional(name))
    return False
