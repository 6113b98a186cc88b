"""Finds what includes an edited file without the build's knowing it.

Many makefiles list no headers, and setuptools knows only those under `depends`. Such a build
would pass without compiling anything.
"""

import math
import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cache, cached_property
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from ..base.files import modified, read_start
from ..base.paths import (
    CMAKE_CACHE,
    HEADER_SUFFIXES,
    MAKEFILES,
    SOURCE_SUFFIXES,
    file_stem,
    inside,
    is_made_from,
    is_object,
    source_names,
)
from ..base.walk import QUICK_ENTRIES, linked_folders, project_files
from ..command.compiler import CompileCommand
from ..project.build_folder import BuildFolder
from ..project.dependencies.includes import included_names
from ..project.systems.build import Build
from ..project.systems.make.variables import UNKNOWN
from .outdating import LONG_AGO
from .products import extensions, is_binary, is_bookkeeping, objects

_MOST_FILES, _MOST_EDITS = 5000, 200
_NEVER_INCLUDED = (".md", ".rst", ".py", ".sh", ".a", ".so", *MAKEFILES)
_PREPROCESSED = (*SOURCE_SUFFIXES, ".s", ".S", ".hip", ".m", ".mm", ".F", ".F90")
_PRECOMPILED = (".gch", ".pch")
_COMPUTED_INCLUDE = r"(?m)^[ \t]*#[ \t]*include[ \t]+(\w+)"
_INCLUDE_FROM_ABOVE = r"""include[ \t]*"(\.\./(?:[^"\n\0]*/)?)"""
_OPTION_FILE = r"""[\s,](?:@|-T[\s,]?|--(?:version-)?script[=,])(?:[^\s,]*/)?([^\s,;'"/]+)"""
_NAMING_MACRO = r"""(?:-D|#[ \t]*define[ \t]+)(\w+)[= \t]+["<](?:[^">\s]*/)?([^">\s/]+\.\w+)[">]"""


class _Includes(NamedTuple):
    """What one file's text says of them."""

    names: set[str]
    above: list[str]  # the folders of those that begin with ../
    computed: list[str]  # the macros that stand for a name
    macros: list[tuple[str, str]]  # those that it defines as a file's name

    @classmethod
    def of(cls, path: str) -> "_Includes":
        text = read_start(path)
        forms = (_INCLUDE_FROM_ABOVE, _COMPUTED_INCLUDE, _NAMING_MACRO)
        return cls(included_names(text), *(re.findall(form, text) for form in forms))


class Includers:
    """It reads the project's sources at most once, so it is good for one moment only."""

    def __init__(self, build: Build, root: str) -> None:
        self._build, self._root = build, root
        self._read = cache(_Includes.of)

    def of(self, edits: Collection[str]) -> list[str]:
        """The products, made or yet to be made, that depend unlisted on one of the edits."""
        build = self._build
        if _follows_headers(build):
            return []
        told_to_read = [x for edit in edits for x in self._told_to_read(edit) if is_binary(Path(x))]
        if not (names := self._may_be_included(edits)):
            return told_to_read
        is_blind = build.ignores_depfiles()
        if not (is_blind or self._lists_headers_by_hand):
            names -= self._listed
        including = self._including(names) if names else []
        products = list(self._made_from(including, set() if is_blind else names))
        absent = {x for x in products if is_object(x) and not os.path.exists(x)}
        products += (*self._linked_from(absent), *told_to_read)
        return [
            x
            for x in dict.fromkeys(products)
            if x in absent or x.endswith(_PRECOMPILED) or is_binary(Path(x))
        ]

    def left_behind(self, until: float, looks_outside: bool = False) -> dict[str, str]:
        """Each product that is older than such a file, with the file. This finds the edits that
        nobody watched, up to the time `until`. `looks_outside` adds other folders' files."""
        if not self._build.keeps_stale_objects:
            return {}
        files = list(project_files(self._root, QUICK_ENTRIES))
        products = self._products(files)
        times = (modified(path) for path in products)
        oldest = min((each for each in times if each > LONG_AGO), default=math.inf)
        files += self._outer_files if looks_outside and products else ()
        compiled = {name for path in products for name in source_names(path)}
        edits = {
            path: edited
            for path in files
            if not (path.endswith(_PREPROCESSED) and file_stem(path) in compiled)
            if _is_includable(path) and oldest < (edited := modified(path)) < until * 1e9
            if not is_binary(Path(path))
        }
        if not (edits and self._may_miss_headers):
            return {}
        return {
            product: path
            for path in sorted(edits, key=edits.__getitem__)[-_MOST_EDITS:]
            for product in self.of([path])
            if LONG_AGO < modified(product) < edits[path]
        }

    def _told_to_read(self, path: str) -> list[str]:
        """The targets whose command takes options or a linker script from this file."""
        name = os.path.basename(path)
        if _is_code(path) or not self._build.has_own_makefiles or name not in self._makefile_text:
            return []
        return self._option_files.get(name, [])

    @cached_property
    def _makefile_text(self) -> str:
        return "".join(map(read_start, self._build.scripts_read()))

    @cached_property
    def _option_files(self) -> dict[str, list[str]]:
        build, found = self._build, defaultdict(list)
        for target, inputs in build.graph.items():
            recipe = " ".join(step.command[-1] for step in build.recipe(target))
            for name in {*re.findall(_OPTION_FILE, recipe)} - {*map(os.path.basename, inputs)}:
                if not re.search(rf">\s*\S*{re.escape(name)}", recipe):  # it writes that itself
                    found[name].append(os.path.realpath(build.path_of(target)))
        return found

    def _may_be_included(self, edits: Collection[str]) -> set[str]:
        """Their names, and those of the headers that the build makes from them."""
        names = {os.path.basename(x) for x in edits if x.endswith(HEADER_SUFFIXES)}
        others = {os.path.basename(x) for x in edits if _is_includable(x)} - names
        if others and self._build.keeps_stale_objects and self._may_miss_headers:
            names |= {x for x in others if not (x.endswith(_PREPROCESSED) and x in self._listed)}
            names.update(
                os.path.basename(target)
                for target, inputs in self._build.graph.items()
                if target.endswith(HEADER_SUFFIXES) and others & {*map(os.path.basename, inputs)}
            )
        return names

    def _products(self, files: list[str]) -> list[str]:
        """Most builds are spared the reading of their makefiles."""
        folder = self._build.build_folder
        if found := extensions(folder) or list(filter(is_object, files)):
            return found
        return [x for name in self._build.graph if is_binary(Path(x := os.path.join(folder, name)))]

    @cached_property
    def _own_files(self) -> list[str]:
        return list(project_files(self._root))

    @cached_property
    def _outer_files(self) -> list[str]:
        """Those in the folders to which -I, an #include or a link leads. A system's headers are
        left out: an update of those asks for no rebuild."""
        job = self._a_compile
        named = [os.path.join(job.cwd, each) for each in job.include_folders] if job else []
        for path in islice(filter(_is_code, self._own_files), _MOST_FILES):
            named += (os.path.join(os.path.dirname(path), x) for x in self._read(path).above)
        named += linked_folders(self._root)
        found: list[str] = []
        for folder in dict.fromkeys(map(os.path.realpath, dict.fromkeys(named))):
            is_own = os.access(folder, os.W_OK) and not folder.startswith(("/usr/", "/opt/"))
            if is_own and not inside(folder, self._root):
                is_above = inside(self._root, folder)  # it may hold any number of other projects
                found += project_files(folder, 0 if is_above else _MOST_FILES)
        return found

    @cached_property
    def _listed(self) -> set[str]:
        return {os.path.basename(name) for name in chain.from_iterable(self._build.graph.values())}

    @cached_property
    def _a_compile(self) -> CompileCommand | None:
        graph = self._build.graph
        direct = (name for name in graph if any(x.endswith(_PREPROCESSED) for x in graph[name]))
        return self._build.compile_command(next(chain(filter(is_object, graph), direct), ""))

    @cached_property
    def _lists_headers_by_hand(self) -> bool:
        """Such a list may name a header for only some of the objects that include it."""
        if not self._build.has_own_makefiles:
            return False
        job = self._a_compile
        return not (job and any(re.search(r"-MM?D\b", word) for word in job.words))

    @cached_property
    def _may_miss_headers(self) -> bool:
        """A compiler's own lists are exact, whereas we also count an #include under any #if."""
        is_unlisted = extensions(self._build.build_folder) or self._build.ignores_depfiles()
        return bool(is_unlisted or self._lists_headers_by_hand)

    @cached_property
    def _included(self) -> dict[str, set[str]]:
        """The names that each file includes. A file of any suffix may be included itself."""
        files = self._own_files + self._outer_files
        found = {}
        macros = re.findall(_NAMING_MACRO, " ".join(job.words)) if (job := self._a_compile) else []
        for path in islice(filter(_is_code, files), _MOST_FILES):
            found[path] = self._read(path).names
            macros += self._read(path).macros
        for path in found:
            if wanted := self._read(path).computed:
                found[path].update(name for macro, name in macros if macro in wanted)
        names = set(chain.from_iterable(found.values()))
        others = (x for x in files if x not in found and os.path.basename(x) in names)
        return found | {x: included_names(read_start(x)) for x in islice(others, _MOST_FILES)}

    def _including(self, names: set[str]) -> list[str]:
        """The files that include one of these names, however indirectly."""
        job = self._a_compile
        forced = set(map(os.path.basename, job.values("-include"))) if job else set()
        found: set[str] = set()
        while new := {path for path, each in self._included.items() if each & names} - found:
            found |= new
            names = names.union(map(os.path.basename, new))
        return sorted(self._included if forced & names else found)

    def _has_input(self, inputs: Collection[str], names: set[str], paths: set[str]) -> bool:
        """Whether one is among the real `paths`. Only those with one of the `names` count."""
        named = (each for each in inputs if os.path.basename(each) in names)
        folder = self._build.build_folder
        return any(os.path.realpath(os.path.join(folder, each)) in paths for each in named)

    def _linked_from(self, absent: set[str]) -> Iterator[str]:
        """make deletes an intermediate object, and makes it again only for an outdated target."""
        folder, names = self._build.build_folder, set(map(os.path.basename, absent))
        for target, inputs in self._build.graph.items() if absent else ():
            if self._has_input(inputs, names, absent):
                yield os.path.realpath(os.path.join(folder, target))

    def _made_from(self, including: list[str], followed: set[str]) -> Iterator[str]:
        build, paths, folder = self._build, set(including), self._build.build_folder
        every = set(map(os.path.basename, including))
        if not (names := {name for name in every if name.endswith(_PREPROCESSED)}):
            return
        for target, inputs in build.graph.items():
            if not followed.isdisjoint(map(os.path.basename, inputs)):
                continue  # the build makes it again by itself
            compiled_in = every if target.endswith(_PRECOMPILED) else names
            if self._has_input(inputs, compiled_in, paths):
                yield os.path.realpath(os.path.join(folder, target))
        if linked := extensions(folder):
            yield from linked
            return
        # A list of sources may come from $(shell ...), which we do not run.
        vague = [x for x, inputs in build.graph.items() if any(UNKNOWN in y for y in inputs)]
        if (vague or not build.graph) and (unlisted := names - self._listed):
            compiled = objects(folder, self._root)
            made = [x for x in compiled if any(is_made_from(x, n) for n in unlisted)]
            yield from made if compiled else (os.path.join(folder, x) for x in vague)


def _is_code(path: str) -> bool:
    return path.endswith((*_PREPROCESSED, *HEADER_SUFFIXES))


def _is_includable(path: str) -> bool:
    name = os.path.basename(path)
    return not (name.endswith(_NEVER_INCLUDED) or name[:1] == "." or is_bookkeeping(f"/{name}"))


def _follows_headers(build: Build) -> bool:
    return any(
        BuildFolder(x.build_folder).has(CMAKE_CACHE, "meson-private")
        for x in (build, *build.sub_builds())
    )
