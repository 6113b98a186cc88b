"""The questions that every build system answers, and the honest answers for an unknown command.

Asking reads files, and at most has ninja print its version. It neither changes the build folder
nor runs the project's commands, as even `make -n` and `ninja -n` would.
"""

import os
import re
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from glob import escape, glob
from typing import ClassVar

from msgspec.structs import replace

from ...base.paths import CMAKE_CACHE, MAKEFILES, SOURCE_SUFFIXES, inside, is_object, real_paths
from ...command import jobcount
from ...command.amend import amend
from ...command.calls import Call, calls, only_compile_command
from ...command.compiler import CompileCommand, Language
from ...command.folder import build_folder, builds, configures, folder_of, main_call
from ...packages.prefix import Prefix
from ...runs.request import Step
from ..build_folder import BuildFolder
from . import knobs, prefixes
from .answers import Configuration, Knobs, Setting, combined
from .flags import toolkit_variables
from .reading import Graph

MAKEFILE_PATTERN = r"(GNU)?[Mm]akefile(\.\w+)?|.*\.(mk|mak)|make\.inc"
# With no option but these, a command builds what is out of date and stops at an error.
_ORDINARY_OPTIONS = frozenset(
    {"", "--", "-C", "--directory", "-f", "--file", "--makefile", "-j", "--jobs", "--parallel"}
    | {"-l", "--load-average", "-v", "--verbose", "-s", "--silent", "-w", "--no-print-directory"}
    | {"-O", "--output-sync", "--eval", "-r", "-R", "--build", "--config", "--target"}
)
# Makes the Build of another step. It is passed in, since locate.py knows all the subclasses.
Locate = Callable[[Step, Mapping[str, str]], "Build"]


class Build:
    system: ClassVar[str] = "unknown"  # a label for people and stored facts
    # What starts it: keys of programs.TOOLS, or else the names of programs.
    tools: ClassVar[tuple[str, ...]] = ()
    markers: ClassVar[tuple[str, ...]] = ()  # files in its build folders, under make or ninja
    script_names: ClassVar[str] = MAKEFILE_PATTERN  # a pattern for the files that people edit
    script_language: ClassVar[str] = ""  # theirs: cmake, meson, make, ninja or python

    can_start_afresh: ClassVar[bool] = False  # an emptied folder can be configured as it was
    has_standard_option: ClassVar[bool] = False  # `set_standard` is more than a flag
    takes_cmake_entries: ClassVar[bool] = False  # a Setting's entries go into a CMake cache
    has_own_makefiles: ClassVar[bool] = False  # make runs recipes that the project wrote
    previews_settings: ClassVar[bool] = False  # `job_command` obeys a Setting, unconfigured
    calls_compilers_by_name: ClassVar[bool] = True  # it may run `g++`, whatever CXX says
    may_run_cmake: ClassVar[bool] = True  # a CMakeLists.txt at the top takes part in the build
    has_one_standard: ClassVar[bool] = False  # one -std serves nvcc and the C++ compiler alike
    # The files at the top, other than CMake's, that state what the project needs.
    requirement_files: ClassVar[tuple[str, ...]] = (
        *MAKEFILES,
        *("Makefile.am", "configure.ac", "meson.build", "setup.py", "setup.cfg", "pyproject.toml"),
    )

    def __init__(
        self, step: Step, environment: Mapping[str, str], own_knobs: Knobs, locate: Locate
    ) -> None:
        self.step = step
        self.knobs = own_knobs
        self.call = self.own_call(step) or main_call(step.command, step.cwd)
        self.environment = {**environment, **dict(step.variables), **dict(self.call.variables)}
        self._locate = locate

    @classmethod
    def own_call(cls, step: Step) -> Call | None:
        """The call of one of its `tools` that programs.TOOLS does not describe."""
        found = (call for call in calls(step.command, step.cwd) if not call.tool)
        return next((call for call in found if os.path.basename(call.program) in cls.tools), None)

    @property
    def is_opaque(self) -> bool:
        """Whether the command is a script or another program about which nothing is known."""
        return not self.tools

    @classmethod
    def owns(cls, folder: str) -> bool:
        return any(os.path.exists(os.path.join(folder, marker)) for marker in cls.markers)

    @cached_property
    def build_folder(self) -> str:
        return folder_of(self.call)

    @cached_property
    def source_folder(self) -> str:
        return self.build_folder

    @property
    def in_source(self) -> bool:
        """Whether the build folder holds sources too, and so must never be emptied."""
        source, build = os.path.realpath(self.source_folder), os.path.realpath(self.build_folder)
        return os.path.commonpath((source, build)) == build

    @property
    def configure_call(self) -> Call | None:
        """The call in the step that configures this folder, if there is one."""
        found = filter(configures, calls(self.step.command, self.step.cwd))
        return next((call for call in found if folder_of(call) == self.build_folder), None)

    def configuration(self) -> Configuration:
        found = self._configuration()
        if self.knobs.architectures:
            chosen = knobs.architectures(self.knobs.architectures, self.entries(), self.environment)
            return replace(found, architectures=chosen)
        return found

    def _configuration(self) -> Configuration:
        return Configuration()

    def entries(self) -> dict[str, str]:
        """Every setting that the build folder keeps, such as CMake's cache, by name."""
        return {}

    def configure_step(self, setting: Setting) -> Step | None:
        """Configures the folder with `setting`. A fresh one repeats the generator and all
        options, so ask for it before emptying the folder. None if nothing can be configured."""
        return None

    def restore_step(self, before: Mapping[str, str | None]) -> Step | None:
        """Gives entries their old values; None stands for one that was not there."""
        return self.configure_step(Setting(tuple((n, v or "") for n, v in before.items())))

    def offline_options(self, command: Sequence[str]) -> tuple[str, ...]:
        """What keeps this configure command from downloading, or registering itself anywhere."""
        return ()

    def jobs(self) -> int | None:
        """How many jobs run at once: 0 for no limit, None if unknown."""
        own = knobs.jobs(self.knobs.jobs, self.environment)
        return own or jobcount.count(self.call, self.environment, self.scheduler)

    @property
    def ignores_job_variables(self) -> bool:
        """Whether a profile's variables fail to set its job count, so `with_jobs` must."""
        return False

    def with_jobs(self, count: int) -> Step:
        step = jobcount.limited(self.step, count, self.environment)
        return amend(step, knobs.filled(self.knobs.jobs, jobs=str(count)).variables)

    @property
    def scheduler(self) -> str:
        """The tool that schedules the jobs."""
        return self.call.tool

    def job_command(self, job: str, directory: str | None = None) -> Step | None:
        """`job` is the target as make or ninja names it, `directory` where that tool ran. What
        needs a shell comes as `sh -c SCRIPT`."""
        return next(filter(None, (b.job_command(job, directory) for b in self.sub_builds())), None)

    def recipe(self, target: str) -> tuple[Step, ...]:
        """The shell lines that the project's own makefile has for a target of `graph`. Unlike
        `job_command`, they may have parts that are not known."""
        return ()

    def may_fail(self, target: str) -> bool:
        """Whether the project's own makefile has make go on if this target's recipe fails."""
        return False

    def compile_command(self, job: str, directory: str | None = None) -> CompileCommand | None:
        found = self.job_command(job, directory)
        command = found and only_compile_command(found.command, found.cwd)
        if not (found and command):
            return None
        return command._replace(variables=tuple(dict(found.variables + command.variables).items()))

    def targets(self) -> tuple[str, ...]:
        """The jobs, each after those that it needs. This may be quicker than `serial_order`."""
        return self.serial_order()

    @cached_property
    def own_targets(self) -> tuple[str, ...]:
        """The real paths of the targets. A link or a makefile may lead out of the build folder."""
        made = (name for name in self.targets() if not self._may_be_prebuilt(name))
        files = dict.fromkeys((*self.archives_by_member(), *made))
        return tuple(real_paths(os.path.realpath(self.build_folder), tuple(files)))

    def archives_by_member(self) -> list[str]:
        """The archives that make fills through prerequisites such as `lib.a(member.o)`."""
        return []

    def _may_be_prebuilt(self, target: str) -> bool:
        """A rule without prerequisites runs only if its file is absent, so it may be a fallback.
        One whose source is missing cannot run at all."""
        stem, suffix = os.path.splitext(os.path.basename(target))
        if not self.has_own_makefiles or suffix not in (".o", ".a") or target not in self.graph:
            return False
        if inputs := self.graph[target]:
            is_given = inputs[0].endswith(SOURCE_SUFFIXES) and inputs[0] not in self.graph
            source, made = (os.path.join(self.build_folder, x) for x in (inputs[0], target))
            return is_given and not os.path.exists(source) and os.path.exists(made)
        if self.objects_of_sub_make(target):
            return False
        job = self.compile_command(target)
        return not (job and job.source and os.path.basename(job.source).startswith(f"{stem}."))

    def path_of(self, name: str) -> str:
        """The path of a target or an input of `graph`. Links are not followed."""
        return os.path.normpath(os.path.join(self.build_folder, name))

    def calls_make(self, target: str) -> bool:
        return any(
            re.search(r"(?<![\w.-])g?make(?!\S)", x.command[-1]) for x in self.recipe(target)
        )

    def objects_of_sub_make(self, target: str) -> list[str]:
        """Those that are compiled in its folder, if its recipe leaves a library to a sub-make.
        That may make the library under a phony target, of which the library is then no part."""
        folder = os.path.dirname(self.path_of(target))
        made = (name for name, inputs in self.graph.items() if inputs and is_object(name))
        return [x for x in made if x.startswith(f"{folder}/")] if self.calls_make(target) else []

    def serial_order(self) -> tuple[str, ...]:
        """Targets in the order of a clean build with -j1; empty if unknown. A target in the build
        folder has the name that make or ninja prints, one of a sub-make or sub-build has
        `os.path.join(its folder, that name)`."""
        inner = self.sub_builds()
        return inner[0].qualified_order() if len(inner) == 1 else ()

    def qualified_order(self) -> tuple[str, ...]:
        return tuple(os.path.join(self.build_folder, job) for job in self.serial_order())

    def inputs(self) -> tuple[str, ...] | None:
        """The files that the build reads and does not make. None unless all of them are known,
        which takes a build in which every file has compiled."""
        return None

    @cached_property
    def graph(self) -> Graph:
        """The targets that the command needs, named as in `serial_order`. Headers are listed as
        far as the compiler has recorded them. Empty if unknown."""
        return self._graph()

    def ignores_depfiles(self) -> bool:
        """Whether the compiler records headers, which `graph` lists, that the build never reads."""
        return False

    def updated_archives(self) -> list[str]:
        """The static libraries in the build folder that are never made afresh, and into which
        nothing is put but inputs that `graph` lists."""
        return []

    def scripts_read(self) -> list[str]:
        """The project's own makefiles, with those that they include."""
        return []

    def _graph(self) -> Graph:
        return {}

    def steps_making(self, objects: Sequence[str]) -> tuple[Step, ...]:
        """Have the build's own tool compile these objects of `graph` just as the command would,
        and ahead of it. Empty where that is not sure to work."""
        call, command, jobs = self.call, self.step.command, self.jobs()
        *wrappers, last = command[: len(command) - len(call.arguments)] or ("",)
        inherited = jobcount.inherited_flags(self.environment) if self.scheduler == "make" else ()
        options = (*call.options, *Call("make", tuple(inherited), "").options)
        allowed = _ORDINARY_OPTIONS | ({"-t"} if call.tool == "cmake" else set())
        is_ordinary = all(o.name in allowed and "clean" not in o.value.split("/") for o in options)
        is_alone = last == call.program and command[len(wrappers) + 1 :] == call.arguments
        if not (jobs and builds(call) and is_alone and is_ordinary):
            return ()
        commands = self.commands_making(objects, jobs)
        return tuple(self.step._replace(command=(*wrappers, *each)) for each in commands)

    def commands_making(self, objects: Sequence[str], count: int) -> list[tuple[str, ...]]:
        """This system's part of `steps_making`, for `count` jobs at once."""
        return []

    def compiled_together(self, target: str, objects: Sequence[str]) -> Sequence[str]:
        """The objects among these that one command can compile side by side with `target`."""
        return objects

    def sub_builds(self) -> tuple["Build", ...]:
        """The builds, each with a folder and settings of its own, that this one drives."""
        inner = (*self._inner_folders(), *map(os.path.expanduser, self.knobs.sub_builds))
        places = (os.path.join(escape(self.build_folder), place) for place in inner)
        folders = {os.path.dirname(c) for place in places for c in glob(f"{place}/{CMAKE_CACHE}")}
        # A folder inside another is an ExternalProject of that one.
        folders -= {f for f in folders if f.startswith(tuple(f"{other}/" for other in folders))}
        return tuple(map(self.cmake_build_in, sorted(folders)))

    def _inner_folders(self) -> tuple[str, ...]:
        """Globs for where the command may keep CMake builds."""
        return ("*build*", "*build*/*", "out", "out/*")

    def cmake_build_in(self, folder: str) -> "Build":
        return self._locate(Step("build", ("cmake", "--build", folder), folder), self.environment)

    def is_script(self, path: str) -> bool:
        """Whether this file in the source folder is one of the build's scripts."""
        return re.fullmatch(self.script_names, os.path.basename(path)) is not None

    def called_scripts(self) -> tuple[str, ...]:
        """The shell scripts that the command itself names."""
        words = (self.call.program, *self.call.arguments) if self.is_opaque else ()
        return tuple(self.call.path(word) for word in words if word.endswith(".sh"))

    def output_folders(self) -> tuple[str, ...]:
        """The folders in which it writes, and which hold no sources."""
        return () if self.in_source else (self.build_folder,)

    @property
    def keeps_stale_objects(self) -> bool:
        """Whether an object stays as it is although the command that made it has changed."""
        return bool(self.make_in_script) if self.is_opaque else self.has_own_makefiles

    @cached_property
    def make_in_script(self) -> Step | None:
        """How an unknown command is likely to run a makefile that is not CMake's."""
        for step in self._likely_makes() if self.is_opaque else ():
            folder = BuildFolder(step.cwd)
            if folder.has("Makefile", "makefile") and inside(folder.path, self.build_folder):
                return None if folder.has(CMAKE_CACHE, "CMakeFiles") else step
        return None

    def _likely_makes(self) -> Iterator[Step]:
        yield self.step._replace(command=("make",), cwd=self.build_folder)
        from ...command.script import UNKNOWN, script_calls

        for call in script_calls(self.step.command, self.step.cwd, self.environment):
            folder = build_folder(call.words, call.cwd)
            if call.name in ("make", "gmake") and UNKNOWN not in folder:
                yield self.step._replace(command=("make",), cwd=folder)

    def implicit_compiler(self) -> str | None:
        """The compiler that it runs unless its scripts choose one."""
        return None

    def cxx_driver(self) -> str | None:
        """What will compile C++ where `configuration` names nothing; None if it is not known."""
        return None

    def stated_standard(self) -> str | None:
        """The C++ standard that scripts other than CMake's will choose, such as c++17."""
        return None

    def extended_frameworks(self) -> tuple[str, ...] | None:
        """Which of torch and paddle it compiles an extension for. None if it fetches its own."""
        return ()

    def builds_nothing(self) -> bool:
        """Whether it is certain that the command only prints something, such as a help text."""
        return False

    def original_source(self) -> str | None:
        """The original's sources, if the project is a copy and the command builds those instead."""
        return None if self.configure_call else BuildFolder(self.build_folder).original_source

    def stale_caches(self) -> tuple[str, ...]:
        """The CMake caches that name an earlier build's temporary environment."""
        return ()

    def preparing_step(self) -> Step | None:
        """What must run before the command can work again in this folder."""
        return None

    # The knobs. Each returns None where the build system has no reliable way.

    def set_compilers(self, c: str, cxx: str, cuda_host: str | None = None) -> Setting | None:
        own = knobs.filled(self.knobs.compiler, c=c, cxx=cxx, cuda_host=cuda_host or cxx)
        return combined(self._set_compilers(c, cxx, cuda_host or cxx), own)

    def _set_compilers(self, c: str, cxx: str, cuda_host: str) -> Setting | None:
        return None

    def set_architectures(self, numbers: Sequence[str]) -> Setting | None:
        """`numbers` are spelt like 86 and 90a."""
        if self.knobs.architectures:
            return knobs.filled_with_architectures(self.knobs.architectures, numbers)
        return self._set_architectures(numbers)

    def _set_architectures(self, numbers: Sequence[str]) -> Setting | None:
        return None

    def set_cuda_compiler(self, nvcc: str) -> Setting | None:
        return Setting(variables=toolkit_variables(nvcc, self.environment))

    def add_flags(self, languages: Sequence[Language], flags: Sequence[str]) -> Setting | None:
        return None

    def add_libraries(self, libraries: Sequence[str]) -> Setting | None:
        """`libraries` are linker arguments, such as -lcrypto or a path."""
        return None

    def add_libraries_to(self, job: str, libraries: Sequence[str]) -> Setting | None:
        """Adds them only to the link that makes `job`, where the build system can tell links
        apart."""
        return self.add_libraries(libraries)

    def set_launcher(self, launcher: str) -> Setting | None:
        return None

    def set_standard(self, language: Language, standard: str) -> Setting | None:
        """`standard` is spelt like gnu++17."""
        return self.add_flags([language], [f"-std={standard}"])

    def set_cmake(self, cmake: str) -> Setting | None:
        """What it takes, besides a changed PATH, for it to run this cmake."""
        return Setting(program=cmake)

    def without_isolation(self) -> Setting | None:
        """Lets it import what is installed. None unless it builds in an environment of its own."""
        return None

    def use_prefix(self, prefix: Prefix) -> Setting:
        """Makes it find what the prefix holds, look again for what it has not found, and link with
        a run path. Variables and arguments that hold already are left out."""
        found = prefixes.search_variables(prefix, self.environment)
        return combined(Setting(variables=found), self._use_prefix(prefix)) or Setting()

    def _use_prefix(self, prefix: Prefix) -> Setting | None:
        return Setting(variables=prefixes.link_variable(prefix, self.environment))

    def which(self, program: str | None) -> str | None:
        """The program's path as the build would find it; its name if it would not."""
        if program and os.sep in program:
            return self.call.path(program)
        return program and (shutil.which(program, path=self.environment.get("PATH")) or program)
