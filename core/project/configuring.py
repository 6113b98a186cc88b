"""Decides with which options a pipeline configures, and whether it must do so again."""

import shlex
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from ..base import tomlfile
from ..base.errors import UserError
from ..base.paths import CMAKE_CACHE
from ..command.calls import Call
from ..command.presets import Preset, Presets
from ..runs.request import Step
from ..runs.store import runs_in
from .build_folder import BuildFolder
from .folder_choice import choose_build_folder
from .profile import Profile
from .systems.autotools import recorded_arguments
from .systems.cmake import commands
from .systems.locate import locate


def split_words(text: str, option: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError as error:
        raise UserError(f"{option} {text!r}: {str(error).lower()}") from None


class Configuring:
    def __init__(
        self,
        profile: Profile,
        source: str,
        cwd: str,
        asked: Sequence[str],
        environment: Mapping[str, str],
    ) -> None:
        self._profile = profile
        self._asked = Call("cmake", tuple(asked), cwd)
        self._environment = environment
        self._presets = Presets(source)
        self._source = source
        self._is_cmake = profile.build_marker == CMAKE_CACHE
        named = self._asked.value("--preset") or profile.preset
        preset = self._find_preset(named) if self._is_cmake else {}
        suggested = self._presets.binary_folder(preset)
        if self._is_cmake and (folder := self._asked.value("-B")):
            self.build_folder = self._asked.path(folder)
        elif named and suggested:
            self.build_folder = suggested
        else:
            self.build_folder = choose_build_folder(profile, source, cwd, suggested)
        marker = profile.build_marker
        self._is_new = not (marker and Path(self.build_folder, marker).exists())
        # A default preset must not be imposed on a folder that the user configured another way.
        self._preset = preset if named or self._is_new or suggested == self.build_folder else {}
        self.variables = self._presets.environment(self._preset) | self._defined_variables()

    def _find_preset(self, name: str | None) -> Preset:
        usable = {preset["name"]: preset for preset in self._presets.usable()}
        if name is None:
            # A preset may need another generator, or a newer CMake, than this machine has.
            listed = commands.listed_presets(self._source, self._environment) if usable else []
            chosen = ["default"] if "default" in listed else listed
            return usable.get(chosen[0], {}) if len(chosen) == 1 else {}
        if usable and name not in usable:
            nearest = tomlfile.suggestion(name, list(usable)) or f"; there are {', '.join(usable)}"
            raise UserError(f"{self._source} has no configure preset {name!r}{nearest}")
        return usable.get(name, {"name": name})  # CMake explains a file that it cannot read

    def _definitions(self) -> list[str]:
        return Call("cmake", (*self._profile.options, *self._asked.arguments), "").values("-D")

    def _defined_variables(self) -> dict[str, str]:
        """Python builds take settings from the environment, those on CMake through CMAKE_ARGS."""
        definitions = self._definitions() if self._profile.define_as == "variable" else []
        if not definitions:
            return {}
        words = shlex.join(f"-D{text}" for text in definitions)
        arguments = f"{self._environment.get('CMAKE_ARGS', '')} {words}".strip()
        return {"CMAKE_ARGS": arguments} | dict(text.partition("=")[::2] for text in definitions)

    def options(self, fill: Callable[[str], str]) -> list[str]:
        profile = self._profile
        own = map(fill, (*(profile.defaults if self._is_new else ()), *profile.options))
        asked = self._asked.without("-B", "--preset") if self._is_cmake else self._asked
        call = Call("cmake", (*self._kept_options(), *own, *asked.arguments), "")
        if profile.define_as == "option":
            return [*(["--preset", self._preset["name"]] if self._preset else []), *call.arguments]
        assignments = call.values("-D") if profile.define_as == "assignment" else []
        return [*call.without("-D").arguments, *assignments]

    def _kept_options(self) -> Sequence[str]:
        """CMake and meson keep a folder's options; a configure script must be told them again."""
        if self._is_new:
            return ()
        if self._profile.build_marker == "meson-private":
            configured = Path(self.build_folder, "meson-private/coredata.dat").exists()
            return ["--reconfigure"] if configured else []
        return recorded_arguments(self.build_folder)

    def is_due(self) -> bool:
        """Whether a folder that has its build files must be configured all the same."""
        folder = BuildFolder(self.build_folder)
        if self._is_cmake and folder.has("CMakeFiles") and not folder.is_cmake:
            return True  # its cache has been deleted
        if self._asked.arguments or folder.was_moved:
            return True  # a copy that is not configured again would build the original
        return self._options_differ()

    def refuse_a_copy(self) -> None:
        """CMake refuses a copied folder by itself. A configure script would accept it, but the
        objects would go on depending on the original's headers."""
        folder = BuildFolder(self.build_folder)
        if not folder.is_cmake and (original := folder.original_source):
            raise UserError(
                f"{folder.path} was copied or moved, and still builds the sources in {original}; "
                "remove or empty that build folder, then build again"
            )

    def adapted(self, step: Step) -> Step:
        """A profile's step, as this machine's CMake and this folder's generator need it."""
        call = Call(step.command[0], step.command[1:], step.cwd)
        if call.tool not in ("cmake", "ctest"):
            return step
        twice = self._presets.read_back(self._preset) if call.values("--preset") else set()
        if build_type := self._build_type():
            call = commands.with_build_type(call, build_type)
        if call.program == "cmake":  # any other may be the project's own, and is not run to look
            call = commands.for_version(call, self._cmake_version)
        variables = tuple(pair for pair in step.variables if pair[0] not in twice)
        return step._replace(command=(call.program, *call.arguments), variables=variables)

    @cached_property
    def _cmake_version(self) -> commands.Version | None:
        return commands.cmake_version(self._environment)

    def _build_type(self) -> str | None:
        """The one to build, if the folder's generator has several."""
        words = (*(self._profile.defaults if self._is_new else ()), *self._profile.options)
        asked = Call("cmake", (*words, *self._asked.arguments), "")
        entries = {**self._environment, **BuildFolder(self.build_folder).cache}
        entries |= self._presets.entries(self._preset)
        for name, _, value in (text.partition("=") for text in asked.values("-D")):
            entries[name.partition(":")[0]] = value
        generator = asked.value("-G") or self._preset.get("generator")
        if not commands.has_several_build_types(generator or entries.get("CMAKE_GENERATOR", "")):
            return None
        names = ("CMAKE_BUILD_TYPE", "CMAKE_DEFAULT_BUILD_TYPE", "CMAKE_CONFIGURATION_TYPES")
        stated = next(filter(None, map(entries.get, names)), "Debug").partition(";")[0]
        return self._presets.build_type(self._preset) or stated

    def failed_last(self, step: str) -> bool:
        """CMake and autoreconf leave their files behind even when they fail."""
        last = next(runs_in(self.build_folder), None)
        if last is None or last.status() in ("passed", "running"):
            return False
        # meson and configure scripts write these last, so a newer one shows a success since.
        done = (Path(self.build_folder, name) for name in ("config.status", "build.ninja"))
        is_mended = any(
            path.exists() and path.stat().st_mtime > last.last_written() + 0.1 for path in done
        )
        is_mended = is_mended and step == "configure" and not self._is_cmake
        return last.steps[last.current_step()].name == step and not is_mended

    def _options_differ(self) -> bool:
        if not (definitions := self._definitions()):
            return False
        step = Step("build", ("make",), self.build_folder)
        entries = locate(step, self._environment).entries()
        wanted = (text.partition("=") for text in definitions if "{" not in text)
        return any(
            entries.get(name.partition(":")[0], "").lower() != value.lower()
            for name, _, value in wanted
        )
