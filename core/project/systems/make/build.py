"""Builds by a hand-written makefile."""

import os
import re
import shlex
from collections.abc import Sequence
from functools import cached_property
from typing import ClassVar

from ....base.paths import MAKEFILES, inside, is_object
from ....command.calls import calls
from ....command.compiler import Language, compiler_name, foreign_target, is_launcher
from ....command.make_flags import appending
from ....packages.prefix import Prefix
from ....runs.request import Step
from ...conditions import FOR_A_PATTERN, FOR_A_TARGET
from .. import flags as compiler_flags
from .. import prefixes
from ..answers import Configuration, Setting, combined
from ..build import Build
from ..reading import Graph, job_from_recipe
from .archives import updated_archives
from .builtin import FOR_RULES
from .reader import Makefile
from .targets import BUILT_IN
from .variables import UNKNOWN
from .walk import MakeJob, jobs, only_compiles, only_prints

# The variables through which flags may reach each language's compiler, best first.
_FLAGS = {
    "c": ("CFLAGS", "CPPFLAGS", "CC"),
    "cxx": ("CXXFLAGS", "CPPFLAGS", "CCFLAGS", "CFLAGS", "CXX", "CC"),
}
_REFERENCE = r"\$[({]([\w.]+)[)}]"
_NVCC_FLAGS = ("NVCCFLAGS", "NVCC_FLAGS", "NVFLAGS", "CUDAFLAGS", "CUFLAGS", "NVCC", "CUDACXX")
_READ_BY_COMPILERS = r"PATH$|^(NVCC|GCC|CCC|OMPI|MPICH|I_MPI)_|^SDKROOT$"
USUAL_TOOLKIT = r"(/usr/local|/opt(/nvidia)?)/cuda(-[\d.]+)?(?![\w.-])"
_LIBRARIES = ("LDLIBS", "LIBS", "LOADLIBES")


class MakeBuild(Build):
    system = "make"
    tools: ClassVar[tuple[str, ...]] = ("make",)
    script_language = "make"
    has_own_makefiles = True
    previews_settings = True
    may_run_cmake = False
    has_one_standard = True
    requirement_files: ClassVar[tuple[str, ...]] = MAKEFILES

    @cached_property
    def _jobs(self) -> list[MakeJob]:
        return jobs(self.call, self.environment) if self.call.tool == "make" else []

    @cached_property
    def _makefiles(self) -> list[Makefile]:
        return list(dict.fromkeys(job.targets.makefile for job in self._jobs))

    @cached_property
    def _referenced(self) -> set[str]:
        """The variables that the makefiles use, or the built-in rules on which they rely."""
        texts = [text for makefile in self._makefiles for text in makefile.texts]
        used = {job.targets.rule(job.name).recipe[0] for job in self._jobs}
        texts += used.intersection(rule.recipe[0] for _, rule in BUILT_IN)
        names = set(re.findall(_REFERENCE, "\n".join(texts)))
        for _ in range(2):  # COMPILE.cpp stands for COMPILE.cc, and that for CXX and its flags
            names.update(*(re.findall(_REFERENCE, FOR_RULES.get(name, "")) for name in names))
        return names

    def _words(self, name: str) -> list[str]:
        """The variable's final value; nothing if that is unknown."""
        values = (makefile.scope.final_value(name) for makefile in self._makefiles)
        value = next(filter(None, values), "")
        return [] if UNKNOWN in value else value.split()

    def _host_compilers(self) -> dict[str, tuple[list[str], str, list[str]]]:
        """The variables that name one, each split into launcher, compiler and flags. `CC = g++`
        and `COMPILER = g++` count; `COMPILE = $(CC) -c` follows CC by itself."""
        found = {}
        for name in sorted(self._referenced):
            defined = (m.scope.variables.get(name) for m in self._makefiles)
            own = next((variable.text for variable in defined if variable), "").split()[:2]
            if name in ("CC", "CXX") or compiler_flags.compiler_index(own) is not None:
                words = self._words(name) or {"CC": ["cc"], "CXX": ["c++"]}.get(name, [""])
                index = compiler_flags.compiler_index(words) or 0
                wrapped = all(map(is_launcher, words[:index]))
                if wrapped and words[index] and _language(words[index]) in ("c", "cxx"):
                    found[name] = (words[:index], words[index], words[index + 1 :])
        return found

    def _first_used(self, names: Sequence[str]) -> str | None:
        return next((name for name in names if name in self._referenced), None)

    def _appendable(self, names: Sequence[str]) -> list[str]:
        """Our `override` for the pattern % would cancel what a makefile sets for its patterns."""
        return [name for name in names if not self._sets(FOR_A_PATTERN.format(name))]

    def _sets(self, assignment: str) -> bool:
        texts = (text for makefile in self._makefiles for text in makefile.texts)
        return any(re.search(assignment, text) for text in texts)

    @cached_property
    def _sample_commands(self) -> list[str]:
        """The commands of each distinct recipe show what runs, whatever the variables are
        called."""
        samples = {id(job.targets.rule(job.name).recipe): job for job in self._jobs}
        return [line for job in list(samples.values())[:200] for line in job.commands()]

    def _configuration(self) -> Configuration:
        found = compiler_flags.configuration(self._sample_commands, self.build_folder, self.which)
        if not (found.c_compiler or found.cxx_compiler) and len(inner := self.sub_builds()) == 1:
            return inner[0].configuration()  # the makefile only drives CMake
        program = self.which(self.call.program)
        return compiler_flags.completed(found, configured=True, build_program=program)

    def sub_builds(self) -> tuple[Build, ...]:
        """A CMake folder may just lie beside a makefile that builds the project another way."""
        commands = "\n".join(self._sample_commands)
        drives = re.search(r"\b(cmake|ninja)\b|(-C|\bcd) +\S*build", commands)
        return super().sub_builds() if drives else ()

    @cached_property
    def _by_name(self) -> dict[str, list[MakeJob]]:
        found: dict[str, list[MakeJob]] = {}
        for job in self._jobs:
            found.setdefault(job.name, []).append(job)
        return found

    def _jobs_named(self, name: str, folder: str | None) -> list[MakeJob]:
        # A fix has the makefiles read again for each setting, so as few as possible are read.
        if folder and self.call.tool == "make" and "_jobs" not in vars(self):
            near = jobs(self.call, self.environment, towards=folder)
            if named := [job for job in near if (job.name, job.folder) == (name, folder)]:
                return named
        named = self._by_name.get(name, [])
        if folder and len({job.folder for job in named}) > 1:
            return [job for job in named if job.folder == folder]
        return named

    def job_command(self, job: str, directory: str | None = None) -> Step | None:
        named = self._jobs_named(job, directory and os.path.normpath(directory))
        if not named:
            return super().job_command(job, directory)
        lines = named[0].commands()
        if len({found.folder for found in named}) > 1 or UNKNOWN in "".join(lines):
            return None
        exported = named[0].environment().items()
        own = {name: value for name, value in exported if value != self.environment.get(name)}
        unknown = [name for name, value in own.items() if UNKNOWN in value]
        if any(re.search(_READ_BY_COMPILERS, name) or name in "".join(lines) for name in unknown):
            return None
        step = job_from_recipe(lines, named[0].folder)
        known = tuple((name, value) for name, value in own.items() if name not in unknown)
        return step and step._replace(variables=known)

    @cached_property
    def _by_target(self) -> dict[str, MakeJob]:
        return {
            self._qualified(job, job.name): job for job in self._jobs if UNKNOWN not in job.name
        }

    def _qualified(self, job: MakeJob, name: str) -> str:
        return name if job.folder == self.build_folder else os.path.join(job.folder, name)

    def recipe(self, target: str) -> tuple[Step, ...]:
        job = self._by_target.get(target)
        return (
            tuple(Step("job", ("sh", "-c", x), job.folder) for x in job.commands()) if job else ()
        )

    def may_fail(self, target: str) -> bool:
        job = self._by_target.get(target)
        lines = job.targets.rule(job.name).recipe if job else ()
        return any(re.match(r"[\s@+]*-", line) for line in lines)

    def builds_nothing(self) -> bool:
        is_default = self.call.tool == "make" and all("=" in w for w in self.call.values(""))
        is_alone = len(calls(self.step.command, self.step.cwd)) == 1
        return is_default and is_alone and only_prints(self.call, self.environment)

    def implicit_compiler(self) -> str | None:
        asked = self.environment | dict(word.partition("=")[::2] for word in self.call.values(""))
        return asked.get("CXX") or asked.get("CC") or "cc"

    def serial_order(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*self._by_target, *super().serial_order()]))

    def _graph(self) -> Graph:
        return {
            target: tuple(self._qualified(job, name) for name in job.inputs())
            for target, job in self._by_target.items()
        }

    def ignores_depfiles(self) -> bool:
        return self._sets(r"-MM?D\b") and not self._sets(r"(?m)^[^#\n]*(?<![^\s-])s?include\s")

    def updated_archives(self) -> list[str]:
        if any(makefile.is_partly_read for makefile in self._makefiles):
            return []
        return [path for path in updated_archives(self._jobs) if inside(path, self.build_folder)]

    def scripts_read(self) -> list[str]:
        return [path for makefile in self._makefiles for path in makefile.paths]

    def archives_by_member(self) -> list[str]:
        # An archive needs no recipe of its own, and is then no job.
        return [
            os.path.join(job.folder, member.partition("(")[0])
            for job in self._jobs
            for name in job.targets.inputs(job.name)
            for member in (job.targets.inputs(name) if name.endswith(".a") else (name,))
            if ".a(" in member and UNKNOWN not in member
        ]

    def commands_making(self, objects: Sequence[str], count: int) -> list[tuple[str, ...]]:
        """A makefile may count on the order of its goals without saying so, and an object may
        inherit its flags from the target that needs it."""
        places = {job.name: place for place, job in enumerate(self._jobs)}
        if not places.keys() >= set(objects):
            return []
        reached = self._jobs[: max(map(places.__getitem__, objects)) + 1]
        makefile = self._jobs[-1].targets.makefile
        if makefile.is_partly_read or any(job.targets.makefile is not makefile for job in reached):
            return []
        # Most objects share one recipe, so one of them speaks for the rest.
        samples = {
            tuple(job.targets.rule(job.name).recipe) if is_object(job.name) else job.name: job
            for job in reached
        }
        if not all(map(only_compiles, samples.values())):
            return []
        call = self.call.without("").adding(*makefile.overrides, *objects)
        alone = {job.name: job for job in jobs(call, self.environment)}
        for name in objects:
            job, own = self._jobs[places[name]], alone.get(name)
            has_folder = os.path.isdir(os.path.dirname(os.path.join(job.folder, name)))
            if not (has_folder and own and own.commands() == job.commands()):
                return []
            if own.environment() != job.environment():
                return []
        return [(call.program, *call.arguments)]

    def _set_compilers(self, c: str, cxx: str, cuda_host: str) -> Setting | None:
        """The compilers go in arguments, since a makefile's own `CXX = g++` beats the
        environment."""
        arguments = []
        for name, (launcher, old, flags) in self._host_compilers().items():
            new = cxx if _language(old) == "cxx" or name == "CXX" else c
            if foreign_target(old) == foreign_target(new):
                arguments.append(_assigning(name, *launcher, shlex.quote(new), *flags))
        return combined(Setting(arguments=tuple(arguments)), self._for_nvcc(["-ccbin", cuda_host]))

    def _for_nvcc(self, flags: Sequence[str]) -> Setting | None:
        used = self._configuration()
        if not used.uses_cuda:
            return None
        if compiler_flags.reads_append_flags(used.cuda_compiler):
            variable = compiler_flags.appended(self.environment, "NVCC_APPEND_FLAGS", flags)
            return Setting(variables=(variable,))
        name = self._first_used(self._appendable(_NVCC_FLAGS))
        return Setting(arguments=(appending(name, flags),)) if name else None

    def set_cuda_compiler(self, nvcc: str) -> Setting | None:
        toolkit = os.path.dirname(os.path.dirname(nvcc))
        values: dict[str, str] = {
            n: toolkit for n in ("CUDA_HOME", "CUDA_PATH", "CUDA_ROOT") if n in self._referenced
        }
        for name in sorted(self._referenced - values.keys()):
            defined = (makefile.scope.variables.get(name) for makefile in self._makefiles)
            text = next((variable.text for variable in defined if variable), "")
            if re.search(USUAL_TOOLKIT, text):
                values[name] = re.sub(USUAL_TOOLKIT, lambda _: toolkit, text)
        arguments = [f"{name}={value}" for name, value in values.items()]
        if (program := self._first_used(("NVCC", "CUDACXX"))) and program not in values:
            arguments.append(_assigning(program, shlex.quote(nvcc), *self._words(program)[1:]))
        path = compiler_flags.toolkit_variables(nvcc, self.environment)
        return Setting(variables=path, arguments=tuple(arguments))

    def _set_architectures(self, numbers: Sequence[str]) -> Setting | None:
        """This works only where one variable holds nothing but the architectures."""
        for name in sorted(self._referenced):
            if compiler_flags.only_architectures(" ".join(self._words(name))):
                return Setting(arguments=(_assigning(name, *compiler_flags.gencodes(numbers)),))
        return None

    def add_flags(self, languages: Sequence[Language], flags: Sequence[str]) -> Setting | None:
        names = (self._first_used(self._appendable(_FLAGS[x])) for x in languages if x != "cuda")
        arguments = tuple(appending(name, flags) for name in dict.fromkeys(names) if name)
        for_nvcc = self._for_nvcc(flags) if "cuda" in languages else None
        return combined(Setting(arguments=arguments), for_nvcc)

    def add_libraries(self, libraries: Sequence[str]) -> Setting | None:
        return self._linking_with(libraries, "%")

    def add_libraries_to(self, job: str, libraries: Sequence[str]) -> Setting | None:
        if not self.previews_settings:  # a configure script keeps the libraries for all links
            return self.add_libraries(libraries)
        return self._linking_with(libraries, job if re.fullmatch(r"[\w./+@-]+", job) else "%")

    def _linking_with(self, libraries: Sequence[str], target: str) -> Setting | None:
        if self._sets(FOR_A_TARGET.format("|".join((*_LIBRARIES, "LDFLAGS")))):
            target = "%"  # an `override` for the very target would cancel the makefile's own
        if name := self._first_used(self._appendable(_LIBRARIES)):
            return Setting(arguments=(appending(name, libraries, target),))
        name = self._first_used(self._appendable(("LDFLAGS",)))
        kept = compiler_flags.kept_anywhere(libraries)
        return Setting(arguments=(appending(name, kept, target),)) if name else None

    def set_launcher(self, launcher: str) -> Setting | None:
        arguments = tuple(
            _assigning(name, shlex.quote(launcher), compiler, *flags)
            for name, (_, compiler, flags) in self._host_compilers().items()
        )
        return Setting(arguments=arguments) if arguments else None

    def _use_prefix(self, prefix: Prefix) -> Setting | None:
        """LDFLAGS in the environment would lose against `=`, and would defeat `?=`."""
        texts = "\n".join(text for makefile in self._makefiles for text in makefile.texts)
        # Flags that the linker itself is given too cannot be spelt with -Wl.
        for_linker = " ".join(re.findall(r"(?m)(?:\$[({]LD[)}]|\tld) .*", texts))
        names = [
            name for name in self._appendable(("LDFLAGS", *_LIBRARIES)) if name not in for_linker
        ]
        used = [name for name in names if name in self._referenced] or names[:1]
        flags = prefixes.link_flags(prefix)
        if re.search(r"(?i)nvcc|CUDACXX", texts):
            flags = prefixes.for_any_driver(flags)
        arguments = (appending(n, flags) for n in used if flags)
        return Setting(arguments=tuple(a for a in arguments if a not in self.call.arguments))


def _language(program: str) -> str:
    """An unfamiliar program in CC or CXX is taken for a host compiler."""
    name = compiler_name(program)
    return name.language if name else "c"


def _assigning(name: str, *words: str) -> str:
    return f"{name}={' '.join(words).replace('$', '$$')}"
