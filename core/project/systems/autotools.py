"""Builds whose makefiles a `configure` script wrote. Every knob goes through that script."""

import os
import re
import shlex
from collections.abc import Mapping, Sequence
from functools import cached_property

from ...base.files import read_text
from ...command.amend import with_entries, without_config_cache
from ...command.calls import Call
from ...command.compiler import Language
from ...command.make_flags import appending
from ...packages.prefix import Prefix
from ...runs.request import Step
from ..build_folder import BuildFolder, as_typed_in, has_hand_written_script
from . import flags as compiler_flags
from . import prefixes
from .answers import Configuration, Setting
from .build import Build
from .make.build import MakeBuild

_FLAGS = {"c": "CFLAGS", "cxx": "CXXFLAGS"}
_DEFAULTS = {"CFLAGS": "-g -O2", "CXXFLAGS": "-g -O2"}


def recorded_arguments(folder: str) -> tuple[str, ...]:
    """The arguments of the last configure that finished."""
    status = read_text(folder, "config.status")
    found = re.search(r"(?ms)^ac_cs_config=(.*?)^ac_cs_version", status)
    before_2_64 = re.search(r'(?m)^  exec \S+ (?:".*?"|\S+) (.*)\$ac_configure_extra_args', status)
    try:
        if found:
            return tuple(shlex.split("".join(shlex.split(found[1]))))
        return tuple(shlex.split(before_2_64[1])) if before_2_64 else ()
    except ValueError:
        return ()


class AutotoolsBuild(MakeBuild):
    system = "autotools"
    tools = ("configure",)
    markers = ("config.status",)
    script_names = r"Makefile\.am|configure\.ac"
    previews_settings = calls_compilers_by_name = has_one_standard = False
    requirement_files = Build.requirement_files

    @cached_property
    def source_folder(self) -> str:
        if call := self.configure_call:
            return call.path(os.path.dirname(call.program))
        return BuildFolder(self.build_folder).source or self.build_folder

    @cached_property
    def _status(self) -> str:
        return read_text(self.build_folder, "config.status")

    def _arguments(self) -> tuple[str, ...]:
        call = self.configure_call
        return call.arguments if call else recorded_arguments(self.build_folder)

    def entries(self) -> dict[str, str]:
        inherited = {
            n: v for n in ("CC", "CXX", "LIBS", *_DEFAULTS) if (v := self.environment.get(n))
        }
        found = re.findall(r'(?m)^S\["(\w+)"\]="(.*)"$', self._status.replace('"\\\n"', ""))
        # Before autoconf 2.62, they were commands for sed.
        found += re.findall(r"(?m)^s,@(\w+)@,(?:\|#_!!_#\|)?(.*),(?:g|;t t)$", self._status)
        substituted = {name: re.sub(r"\\(.)", r"\1", value) for name, value in found}
        asked = (word.partition("=") for word in self._arguments() if not word.startswith("-"))
        return inherited | substituted | {name: value for name, _, value in asked}

    def _configuration(self) -> Configuration:
        entries = self.entries()
        commands = [entries.get("CC", ""), entries.get("NVCC", "")]
        commands.append(f"{entries.get('CXX', '')} {entries.get('CXXFLAGS', '')}")
        options = (word.partition("=") for word in self._arguments())
        return compiler_flags.completed(
            compiler_flags.configuration(commands, self.build_folder, self.which),
            configured=bool(self._status),
            build_program=self.which(self.call.program if self.call.tool == "make" else "make"),
            options=tuple((name, value) for name, _, value in options),
        )

    def configure_step(self, setting: Setting) -> Step | None:
        script = os.path.join(self.source_folder, "configure")
        call = with_entries(Call(script, self._arguments(), ""), setting.entries)
        if setting.forget or setting.variables:
            call = without_config_cache(call)
        variables = dict([*self.step.variables, *self.call.variables, *setting.variables])
        command = (as_typed_in(self.build_folder, script), *call.arguments)
        step = Step("configure", command, self.build_folder, tuple(variables.items()))
        return step if os.path.isfile(script) else None

    def restore_step(self, before: Mapping[str, str | None]) -> Step | None:
        step = super().restore_step(before)
        unset = {f"{name}=" for name, value in before.items() if value is None}
        return step and step._replace(command=tuple(x for x in step.command if x not in unset))

    def _set_compilers(self, c: str, cxx: str, cuda_host: str) -> Setting:
        asked = dict(self._configuration().options)
        c = compiler_flags.with_compiler(asked.get("CC", ""), c)
        cxx = compiler_flags.with_compiler(asked.get("CXX", ""), cxx)
        if not self._takes_assignments:
            return Setting(variables=(("CC", c), ("CXX", cxx)), fresh=True)
        return Setting((("CC", c), ("CXX", cxx)), fresh=not self.in_source)

    def add_flags(self, languages: Sequence[Language], flags: Sequence[str]) -> Setting | None:
        current = _DEFAULTS | self.entries()
        names = [_FLAGS[language] for language in languages if language in _FLAGS]
        entries = tuple(compiler_flags.appended(current, name, flags) for name in names)
        return Setting(entries) if entries and self._takes_assignments else None

    def add_libraries(self, libraries: Sequence[str]) -> Setting | None:
        entry = compiler_flags.appended(self.entries(), "LIBS", libraries)
        return Setting((entry,)) if self._takes_assignments else None

    @cached_property
    def _takes_assignments(self) -> bool:
        """A script written by hand, or by autoconf 2.13, may refuse one among its arguments."""
        return not has_hand_written_script(self.source_folder)

    def implicit_compiler(self) -> None:
        return None

    def _use_prefix(self, prefix: Prefix) -> Setting:
        """configure's checks need LDFLAGS. A script may then overwrite it, so make is told too,
        through a variable, since configuring and building may be separate commands."""
        variables = []
        for_make = re.sub(r"([ \\])", r"\\\1", appending("LDFLAGS", prefixes.link_flags(prefix)))
        if prefix.library and for_make not in (old := self.environment.get("GNUMAKEFLAGS", "")):
            variables.append(("GNUMAKEFLAGS", f"{old} {for_make}".lstrip()))
        if not self._takes_assignments:
            variables += prefixes.link_variable(prefix, self.environment)
            return Setting(variables=tuple(variables), fresh=True)
        asked = self.environment | dict(word.partition("=")[::2] for word in self._arguments())
        flags = prefixes.with_link_flags(prefix, asked.get("LDFLAGS", ""))
        return Setting((("LDFLAGS", flags),), tuple(variables), forget=("*_cv_*",))
