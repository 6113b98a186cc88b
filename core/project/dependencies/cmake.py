"""What a CMake project requires, and what its failed configure was looking for."""

import fnmatch
import glob
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import takewhile

from ...base.walk import QUICK_ENTRIES, project_files
from ...packages.need import Need, NeedKind, any_of, pkg_config_needs, versioned
from ...packages.table import provider
from ..systems.cmake.outline import outline
from ..systems.cmake.script import CMakeScript, ScriptCommand

_FINDS: dict[str, NeedKind] = {
    "find_path": "header",
    "find_file": "header",
    "find_library": "library",
    "find_program": "program",
}
_PKG_CONFIG = ("pkg_check_modules", "pkg_search_module")
_KEYWORD = re.compile(
    r"NAMES(_PER_DIR)?|HINTS|PATHS|PATH_SUFFIXES|DOC|REQUIRED|QUIET|NO_\w+|ENV|IMPORTED_TARGET"
    r"|GLOBAL|EXACT|CONFIG|MODULE|(OPTIONAL_)?COMPONENTS|CMAKE_FIND_ROOT_PATH_BOTH"
)
# These come with the compiler, or have fixes of their own.
_NO_PACKAGE = re.compile(r"Threads|OpenMP|CUDA(Toolkit)?|Backtrace|Iconv|Intl|Filesystem|Torch")
# Each component of these is a package with a configuration file of its own.
_COMPONENT_NAMES = {"Qt5": "Qt5{}", "Qt6": "Qt6{}", "KF5": "KF5{}", "KF6": "KF6{}"}
_IN_PKG_CONFIG = ("XCB", "Wayland")
_PLATFORM = {"CMAKE_SYSTEM_NAME": os.uname().sysname} | dict.fromkeys(
    ("ANDROID", "IOS", "EMSCRIPTEN", "CYGWIN", "HAIKU", "CMAKE_CROSSCOMPILING"), "OFF"
)


class CMakeProject:
    def __init__(self, source: str, cache: Mapping[str, str], roots: Sequence[str] = ()) -> None:
        """`roots` are prefixes that may hold more find modules."""
        self._source, self._cache, self._roots = source, cache, roots
        self._scripts: dict[str, Sequence[ScriptCommand]] = {}

    def required(self) -> Iterator[Need]:
        """The needs of the commands that are certain to be reached."""
        settings = {name: value for name, value in self._cache.items() if "NOTFOUND" not in value}
        outlined = outline(self._source, _PLATFORM | settings, all_options=True)
        commands = [each for each in outlined if each.reached]
        required = (each for each in commands if "REQUIRED" in each.arguments)
        # FeatureSummary lets a project say so in a command of its own.
        marked = {each.arguments[0] for each in required if each.name == "set_package_properties"}
        for command in commands:
            if "REQUIRED" in command.arguments or command.arguments[0] in marked:
                words = [each for word in command.arguments for each in word.split(";")]
                yield from self._needs_of(command.name, words)

    def sought(self, message: str) -> Iterator[Need]:
        """`message` is CMake's error, with its call stack."""
        flat = " ".join(message.split())
        version = "".join(re.findall(r'requested version "?([\d.]+)', flat)[:1])
        for name in re.findall(r'(?:provided by|configuration file for package) "([^"]+)"', flat):
            yield from any_of([versioned("cmake", name, version), Need("package", name)])
        summary = message.partition("REQUIRED packages have not been found:")[2].partition(
            "CMake Error"
        )[0]
        for name, least in re.findall(
            r"(?m)^ ?\* ([\w+.-]+)(?: \(required version >= ([\d.]+))?", summary
        ):
            yield from self._package(name, least)
        for package, part in re.findall(r'links to:?(?: target)? "?(\w+)::(\w+)', flat):
            yield from self._components(package, [part])
        for name in re.findall(r'required Qt component "(\w+)"', flat):
            yield Need("cmake", f"Qt6{name}")
        variables = re.findall(
            r"NOTFOUND\. .*?: (\w+)|\b(\w+) (?:\(ADVANCED\) )?(?:linked by|used as)", flat
        )
        names = [first or second for first, second in variables]
        names += (
            f"{name}_FOUND" for name in re.findall(r"links to:?(?: target)? \"?(\w+)::", flat)
        )
        frames = re.findall(r"(?m)(?:CMake Error at|^\s*) ?(\S+):(\d+) \(\w+\)", message)
        scripts = [self._script(os.path.join(self._source, file)) for file, _ in frames]
        for package, details in re.findall(
            r"Could NOT find ([\w+.-]+)(:? ?\([^)]*\)|:.{,99})?", flat
        ):
            yield from self._not_found(package, details, scripts)
        for script, (_, line) in zip(scripts, frames, strict=True):
            for index, command in enumerate(script):
                if command.line == int(line):
                    yield from self._needs_of(command.name, command.words, script)
                    if command.name == "message":
                        names += self._tested_variables(script[:index], script)
        for name in names:
            yield from self._finders.get(name.upper(), ())

    def searched_for(self, variables: Iterable[str]) -> Iterator[Need]:
        """What was missed, if the value NAME-NOTFOUND of these has reached the build."""
        commands = (each for path in self._files for each in self._script(path) if each.words)
        packages = {each.words[0] for each in commands if each.name == "find_package"}
        for name in map(str.upper, variables):
            setting = (x for x in sorted(packages) if name.startswith(f"{x.upper()}_"))
            modules = (self._module(x) for x in setting if not _NO_PACKAGE.fullmatch(x))
            yield from self._finders.get(name) or self._finders_in(modules).get(name, [])

    def unfound(self, output: str) -> Iterator[Need]:
        """What any of its searches has missed, be it required or not."""
        for name, value in self._cache.items():
            if value.endswith("NOTFOUND") and name.endswith("_DIR"):
                yield Need("cmake", name.removesuffix("_DIR"))
            if value.endswith("NOTFOUND"):
                yield from self._finders.get(name.upper(), ())
        for package in re.findall(r"Could NOT find ([\w+-]+)", output):
            yield from self._package(package, "")

    def failed_checks(self) -> Iterator[Need]:
        """The pkg-config modules and headers whose checks have left an empty value."""
        for name in (name for name, value in self._cache.items() if not value):
            needs = self._finders.get(name.upper(), ())
            yield from (need for need in needs if need.kind in ("pkg-config", "header"))

    def missed_packages(self, output: str) -> Iterator[str]:
        """A find module may succeed after its own search for a configuration file, or with
        pkg-config, has failed. So of a package that has a module, only `output` can tell."""
        yield from re.findall(r"(?m)^-- Could NOT find ([\w+-]+)(?=:? ?\(|:|\s*$)", output)
        for name, value in self._cache.items():
            package, _, ending = name.rpartition("_")
            is_missed = (ending, value) in (("DIR", f"{name}-NOTFOUND"), ("FOUND", ""))
            if is_missed and (ending == "FOUND" or not self._module(package)):
                needs = self._own_searches.get(f"{package}_FOUND".upper(), ())
                # A check for several modules does not record which of them was missing.
                yield from ([needs[0].name] if len(needs) == 1 else [package] if needs else [])

    def _not_found(
        self, package: str, details: str, callers: Sequence[Sequence[ScriptCommand]]
    ) -> Iterator[Need]:
        missing = re.findall(r"[\w.+-]+", details.partition("missing:")[2])
        finders = self._finders_in([self._module(package), *callers])
        for name in missing:
            if name.upper() in finders:
                yield from finders[name.upper()]
            elif re.match(r"(?i)python", package) and re.search("Development|INCLUDE", name):
                yield Need("header", "Python.h")
            elif provider(Need("program", name)):  # such as Doxygen's dot
                yield Need("program", name)
            elif not re.search(r"(?i)_(LIB|INCLUDE|DIR|FOUND|EXE|VERSION)", name):
                yield from self._components(package, [name])
        if package not in _COMPONENT_NAMES:
            least = "".join(re.findall(r'at least "([\d.]+)', details)[:1])
            yield from self._package(package, least)

    def _tested_variables(
        self, before: Sequence[ScriptCommand], script: Sequence[ScriptCommand]
    ) -> list[str]:
        """The variables in the conditions that lead to the command after `before`."""
        open_blocks: list[list[str]] = []
        for command in before:
            if command.name == "if":
                open_blocks.append(command.words)
            elif command.name == "elseif" and open_blocks:
                open_blocks[-1] += command.words
            elif command.name == "endif" and open_blocks:
                open_blocks.pop()
        names = [word.strip("${}") for words in open_blocks[-2:] for word in words]
        if self._finders_in([script]).keys() & map(str.upper, names):
            return names
        # A find module may set X_FOUND by hand, from its searches.
        searches = (each.words[0] for each in before if each.name in _FINDS and each.words)
        return names + [name for name in searches if "NOTFOUND" in self._cache.get(name, "")][-3:]

    @cached_property
    def _files(self) -> list[str]:
        found = project_files(self._source, QUICK_ENTRIES)
        return [path for path in found if path.endswith((".cmake", "/CMakeLists.txt"))][:400]

    @cached_property
    def _finders(self) -> dict[str, list[Need]]:
        return self._finders_in(map(self._script, self._files))

    @cached_property
    def _own_searches(self) -> dict[str, list[Need]]:
        """As `_finders`, less what find modules try."""
        files = (path for path in self._files if not os.path.basename(path).startswith("Find"))
        return self._finders_in(map(self._script, files))

    def _finders_in(self, scripts: Iterable[Sequence[ScriptCommand]]) -> dict[str, list[Need]]:
        """What is searched for to set each variable, by its name in upper case."""
        finders: dict[str, list[Need]] = {}
        for script in scripts:
            for command in (each for each in script if each.words):
                name, words = command.name, command.words
                if name == "find_package" or name in _PKG_CONFIG:
                    variable = f"{words[0]}_FOUND"
                elif name in _FINDS:
                    variable = words[0]
                elif name.startswith(("check_include_file", "check_library_exists")):
                    variable = words[-1 if "library" in name else min(1, len(words) - 1)]
                else:
                    continue
                needs, known = self._needs_of(name, words, script), finders.get(variable.upper())
                finders[variable.upper()] = any_of([*known, *needs]) if known else needs
        return finders

    def _needs_of(
        self, name: str, words: Sequence[str], script: Sequence[ScriptCommand] = ()
    ) -> list[Need]:
        if name != "find_package" and name not in (*_FINDS, *_PKG_CONFIG) and name[:6] != "check_":
            return []
        if name in _FINDS:
            words = [item for word in words for item in _loop_items(word, script)]
        words = self._expanded(words, script)
        first, *rest = words or [""]
        if name in _PKG_CONFIG:
            modules = pkg_config_needs(
                " ".join(each for each in rest if not _KEYWORD.fullmatch(each))
            )
            return modules if name == "pkg_check_modules" else any_of(modules)
        if name in _FINDS:
            names = _until_keyword(rest[rest.index("NAMES") + 1 :]) if "NAMES" in rest else rest[:1]
            if name == "find_library":
                names = [re.sub(r"^lib(.*)\.(so[.\d]*|a)$", r"\1", each) for each in names]
            suffixes = rest[rest.index("PATH_SUFFIXES") + 1 :] if "PATH_SUFFIXES" in rest else []
            if _FINDS[name] == "header":
                below = (each.removeprefix("include/") for each in _until_keyword(suffixes))
                names += [f"{folder}/{each}" for folder in below for each in names]
            return any_of(Need(_FINDS[name], each) for each in names)
        if name.startswith(("check_include_file", "check_library_exists")):
            return any_of([Need("library" if "library" in name else "header", first)])
        if name != "find_package":
            return []
        if "$" in first:  # Qt${QT_MAJOR_VERSION}: the cache shows which name was searched for
            pattern = re.sub(r"\$\{\w+\}", "[0-9]", first) + "_DIR"
            first = "".join(sorted(fnmatch.filter(self._cache, pattern))[:1]).removesuffix("_DIR")
        version = rest[0] if rest and rest[0][:1].isdigit() else ""
        listed = takewhile(
            lambda word: word not in ("OPTIONAL_COMPONENTS", "NAMES", "HINTS", "PATHS"), rest
        )
        components = [each for each in listed if each != version and not _KEYWORD.fullmatch(each)]
        by_config = bool({"CONFIG", "NO_MODULE"} & set(rest))
        return self._package(first, version, by_config) + self._components(first, components)

    def _package(self, name: str, version: str, by_config: bool = False) -> list[Need]:
        if _NO_PACKAGE.fullmatch(name) or name in _COMPONENT_NAMES:
            return []
        config, common = versioned("cmake", name, version), versioned("package", name, version)
        module = () if by_config else self._module(name)
        if not module:
            return any_of([config] if by_config else [config, common])
        if provider(common):
            return any_of([common])
        searches = [each for each in module if each.name in (*_PKG_CONFIG, *_FINDS)]
        # A header says most surely that the development files are there.
        searches.sort(key=lambda each: each.name == "find_program")
        found = (self._needs_of(each.name, each.words, module)[:1] for each in searches[:4])
        return any_of([*(need for needs in found for need in needs), config, common])

    def _components(self, package: str, names: Iterable[str]) -> list[Need]:
        if package == "Boost":
            return [
                Need("library", f"boost_{name}")
                for name in names
                if name not in ("headers", "boost", "Boost_INCLUDE_DIR")
            ]
        if pattern := _COMPONENT_NAMES.get(package):
            return [Need("cmake", pattern.format(name)) for name in names]
        if package == "X11":
            return [Need("library", name.replace("_", "-")) for name in names]
        # Such as xcb-keysyms for the component KEYSYMS of XCB.
        parts = (f"{package}-{name}".lower() for name in names if package in _IN_PKG_CONFIG)
        return [Need("pkg-config", part) for part in parts if part != "xcb-xcb"]

    def _module(self, package: str) -> Sequence[ScriptCommand]:
        name = f"/Find{package}.cmake"
        folders = [f"{root}/share/*/*modules" for root in (*map(glob.escape, self._roots), "/usr")]
        folders += (
            f"{self._cache.get('CMAKE_ROOT', '/usr/share/cmake*')}/Modules",
            "/usr/share/cmake/Modules",
        )
        own = [path for path in self._files if path.lower().endswith(name.lower())]
        found = own or [path for each in folders for path in glob.glob(each + glob.escape(name))]
        return self._script(found[0]) if found else ()

    def _script(self, path: str) -> Sequence[ScriptCommand]:
        if path not in self._scripts:
            self._scripts[path] = CMakeScript.read(path).commands
        return self._scripts[path]

    def _expanded(self, words: Sequence[str], script: Sequence[ScriptCommand]) -> list[str]:
        """Takes a variable's first plain value in the same file, or else the cache's."""

        def value(reference: re.Match[str]) -> str:
            sets = (each.words for each in script if each.name == "set")
            own = next((each[1:] for each in sets if each[:1] == [reference[1]] and each[1:]), None)
            plain = own and ";".join(takewhile("CACHE".__ne__, own))
            return plain or self._cache.get(reference[1], reference[0])

        texts = (re.sub(r"\$\{([\w.-]+)\}", value, word) for word in words)
        return [word for text in texts for word in text.split(";") if word]


def _loop_items(word: str, script: Sequence[ScriptCommand]) -> list[str]:
    """All that the word stands for in turn, if it is the variable of one foreach()."""
    loops = [x.words[1:] for x in script if x.name == "foreach" and x.words[:1] == [word[2:-1]]]
    if len(loops) != 1 or not word.startswith("${") or loops[0][:1] == ["RANGE"]:
        return [word]
    items = [each for each in loops[0] if each not in ("IN", "LISTS", "ITEMS")]
    return [f"${{{each}}}" for each in items] if "LISTS" in loops[0] else items


def _until_keyword(words: Iterable[str]) -> list[str]:
    return list(takewhile(lambda word: not _KEYWORD.fullmatch(word), words))
