"""What a project's build files will ask of the machine and the checkout, read before they run."""

import os
import re
from collections.abc import Iterator, Mapping

from ..files import read_start
from .architectures import in_flags
from .cmake_conditions import Certainty, truth
from .cmake_outline import Command, outline
from .compatibility import numbers, standard_number, standard_year

_OTHER_FILES = (
    *("GNUmakefile", "makefile", "Makefile", "Makefile.am", "configure.ac", "meson.build"),
    *("setup.py", "setup.cfg", "pyproject.toml"),
)
_FILES_OF = {"cmake": (), "make": _OTHER_FILES[:3], "meson": ("meson.build",)}
_RUNS_A_PROGRAM = ("execute_process", "exec_program", "add_custom_command", "add_custom_target")
_READS_ITS_PATHS = (
    r"add_(subdirectory|library|executable)|(target_)?include(_directories)?|target_sources"
)
_DESCRIBES = r"(?i)git.{0,200}\W(?<!-)describe\b|setuptools[_-]scm|versioneer|hatch-vcs"
_UPDATES = r"\bsubmodule\W+(--quiet\W+)?update\b"
_ONLY_TALKS = r"\b(echo|printf?|error|warning|message|raise|AC_MSG_[A-Z]+)\b"
_SOURCE_PATH = r"(?<![^\s'\"])[\w./+-]+\.(?:c|cc|cpp|cxx|cu)\b"
_SIDE_FOLDERS = r"(?i)(^|/)(docs?|tests?|testing|bench(marks?)?|examples?|website)(/|$)"
_SETS_CXX_FLAGS = r"(APPEND )?CMAKE_CXX_FLAGS "
_INSISTING = ("CXX_STANDARD_REQUIRED", "cxx_std_")
_NEWEST_DROPPED_POLICY = 65  # CMake 4 has no OLD behaviour for policies from before 3.5


class Demands:
    def __init__(self, source_folder: str, system: str, options: Mapping[str, str]) -> None:
        self.source_folder = source_folder
        self._options = options
        drives_cmake = system not in ("make", "meson", "autotools")
        self._commands = outline(source_folder, options, system == "cmake") if drives_cmake else []
        self._lines = [
            (name, *line)
            for name in _FILES_OF.get(system, _OTHER_FILES)
            for line in _lines(read_start(f"{source_folder}/{name}"))
        ]

    @property
    def readable(self) -> bool:
        return bool(self._commands or self._lines)

    def cmake_minimum(self) -> str | None:
        lowest = (span.partition("...")[0] for span, _ in self._version_ranges())
        return max(lowest, key=numbers, default=None)

    def dropped_by_cmake_4(self, policy_floor: str | None) -> str | None:
        """`policy_floor` is the value of CMAKE_POLICY_VERSION_MINIMUM."""
        for span, command in self._version_ranges():
            if max(numbers(span.rpartition("...")[2]), numbers(policy_floor or "")) < (3, 5):
                floors = (
                    c for c in self._commands if "CMAKE_POLICY_VERSION_MINIMUM" in c.arguments[0]
                )
                if not any(floors):
                    return f"{self._name(command)} asks for the behaviour of CMake {span}"
        for command in self._certain("cmake_policy"):
            policy = re.fullmatch(r"SET CMP(\d+) OLD", " ".join(command.arguments))
            if policy and int(policy[1]) <= _NEWEST_DROPPED_POLICY:
                return f"{self._name(command)} sets policy CMP{policy[1]} to OLD"
        return None

    def value(self, variable: str) -> str | None:
        """What the options and the files leave in a CMake variable. None if it cannot be told."""
        value: str | None = self._options.get(variable, "")
        for command in self._commands:
            name, *rest = command.arguments
            if (
                command.reached is False
                or command.name == "message"
                or variable not in command.arguments
            ):
                continue
            if "CACHE" in rest and "FORCE" not in rest and variable in self._options:
                continue
            plain = command.reached and command.name == "set" and name == variable
            text = ";".join(rest[: rest.index("CACHE")] if "CACHE" in rest else rest)
            value = text if plain and "$" not in text else None
        return value

    def uses_cuda(self) -> bool:
        return any("CUDA" in c.arguments for c in self._certain("project", "enable_language"))

    def looks_for(self, *packages: str) -> bool:
        finds = (c for c in self._commands if c.name == "find_package" and c.reached is not False)
        return any(command.arguments[0] in packages for command in finds)

    def architectures(self) -> tuple[str, ...]:
        """Those written into targets and flags, beside CMAKE_CUDA_ARCHITECTURES."""
        found = list(in_flags(self.value("CMAKE_CUDA_FLAGS") or ""))
        for command in self._commands:
            text = " ".join(command.arguments) if command.reached else ""
            if command.name.endswith("compile_options") or re.match(
                r"(APPEND )?(CMAKE_CUDA|CUDA_NVCC)_FLAGS ", text
            ):
                found += in_flags(text)
            elif command.name in ("set_target_properties", "set_property"):
                for values in re.findall(r"\bCUDA_ARCHITECTURES ((?:\d[\w-]*[; ]?)+)", text):
                    found += values.replace(";", " ").split()
        return tuple(dict.fromkeys(found))

    def standard(self, language: str) -> int | None:
        """The newest that CMake will insist on. `language` is CXX or CUDA."""
        asked = [self.value(f"CMAKE_{language}_STANDARD") or ""]
        for command in self._certain("target_compile_features"):
            asked += re.findall(rf"{language.lower()}_std_(\d\d)", " ".join(command.arguments))
        for command in self._certain("set_target_properties", "set_property"):
            asked += re.findall(rf"\b{language}_STANDARD (\d\d)", " ".join(command.arguments))
        return max(filter(None, map(standard_number, asked)), key=standard_year, default=None)

    def standard_is_optional(self) -> bool:
        """Unless it is told to insist, CMake falls back on the newest that the compiler has."""
        reachable = (c for c in self._commands if c.reached is not False)
        insisting = (w for c in reachable for w in c.arguments if w.startswith(_INSISTING))
        required = self.value("CMAKE_CXX_STANDARD_REQUIRED")
        return required is not None and truth(required) is False and not any(insisting)

    def meson_standard(self) -> int | None:
        """A list of several lets meson choose, and is not counted."""
        stated = re.search(r"'cpp_std(?:=|' *: *')([\w+]+)'", self._plain_lines("meson.build"))
        return standard_number(stated[1]) if stated else None

    def cxx_flags(self) -> str:
        """Those that CMake or setup.py is sure to hand to the C++ compiler as they are written."""
        flags = [self._options.get("CMAKE_CXX_FLAGS", "")]
        for command in self._commands:
            text = " ".join(command.arguments)
            sets_flags = command.name in ("set", "string") and re.match(_SETS_CXX_FLAGS, text)
            adds_flags = command.name.endswith("compile_options") and "$<" not in text
            if command.reached and (sets_flags or adds_flags):
                flags.append(text)
        lists = re.findall(r"extra_compile_args *= *\[([^\]()]*)\]", self._plain_lines("setup.py"))
        flags += (listed for listed in lists if " if " not in listed)
        return " ".join(flags)

    def version_from_tags(self) -> tuple[str, str] | None:
        """The file that asks git for the nearest tag, and its command."""
        for file, text in self._programs_run():
            # With --always but not --tags, the usual aim is the commit's hash.
            if re.search(_DESCRIBES, text) and ("--tags" in text or "--always" not in text):
                return file, text
        return None

    def fetches_submodules(self) -> bool:
        return any(re.search(_UPDATES, text) for _, text in self._programs_run())

    def mentions(self, folder: str) -> list[Certainty]:
        """For each place that names `folder`, whether the build is sure to need it there."""
        found: list[Certainty] = []
        name = re.compile(rf"(?<![\w.-]){re.escape(os.path.basename(folder))}(?![\w.-])")
        for command in self._commands:
            words = list(filter(name.search, command.arguments))
            paths = [os.path.normpath(os.path.join(command.folder, word)) for word in words]
            exact = any(f"{path}/".startswith(f"{folder}/") for path in paths)
            if command.name == "message":
                is_fatal = command.reached and command.arguments[0] == "FATAL_ERROR"
                if is_fatal and (words or "submodule" in " ".join(command.arguments)):
                    found.append(True)
            elif exact and re.fullmatch(_READS_ITS_PATHS, command.name):
                found.append(command.reached)
            elif exact or any("${" in word and "/" in word for word in words):
                found.append(False if command.reached is False else None)
        path = os.path.relpath(folder, self.source_folder)
        for _, line, plain in self._lines:
            if name.search(line) and ("/" in line or "subproject" in line or "subdir" in line):
                sure = plain and path in line and not re.search(_SIDE_FOLDERS, path)
                found.append(True if sure else None)
        return found

    def misses_a_file_in(self, folder: str) -> bool:
        """Whether the build is sure to read a source or a CMakeLists.txt that `folder` lacks."""
        paths = [
            os.path.join(self.source_folder, word)
            for _, line, plain in self._lines
            for word in re.findall(_SOURCE_PATH, line if plain else "")
        ]
        for command in self._certain("add_subdirectory"):
            paths.append(os.path.join(command.folder, command.arguments[0], "CMakeLists.txt"))
        for command in self._certain("add_library", "add_executable", "target_sources"):
            sources = (word for word in command.arguments if re.fullmatch(_SOURCE_PATH, word))
            paths += (os.path.join(command.folder, word) for word in sources)
        inside = (path for path in map(os.path.normpath, paths) if path.startswith(f"{folder}/"))
        return not all(map(os.path.exists, inside))

    def _plain_lines(self, file: str) -> str:
        return "\n".join(line for name, line, plain in self._lines if plain and name == file)

    def _programs_run(self) -> Iterator[tuple[str, str]]:
        for command in self._commands:
            if command.reached is not False and command.name in _RUNS_A_PROGRAM:
                yield self._name(command), " ".join(command.arguments)
        for file, line, _ in self._lines:
            if not ("submodule" in line and re.search(_ONLY_TALKS, line)):
                yield file, line

    def _version_ranges(self) -> Iterator[tuple[str, Command]]:
        for command in self._certain("cmake_minimum_required"):
            if span := re.match(r"VERSION (\d[\d.]*)(?: |$)", " ".join(command.arguments)):
                yield span[1], command

    def _certain(self, *names: str) -> Iterator[Command]:
        return (command for command in self._commands if command.reached and command.name in names)

    def _name(self, command: Command) -> str:
        return os.path.relpath(command.file, self.source_folder)


def _lines(text: str) -> Iterator[tuple[str, bool]]:
    """Of make, meson or Python: each without its comment, and whether it is outside every `if`."""
    depth = 0
    for line in text.splitlines():
        code = line.partition("#")[0].strip()[:1000]
        depth += bool(re.match(r"if(n?eq|n?def)?\b", code)) - (code == "endif")
        if code:
            yield code, depth <= 0
