"""Decides where a pipeline builds, with which configure options, and whether to configure again."""

import shlex
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from .. import tomlfile
from ..buildsystems.calls import Call
from ..buildsystems.presets import Preset, Presets
from ..errors import UserError
from ..runs.request import Step
from ..runs.store import runs_in
from .folders import choose_build_folder
from .profile import Profile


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
        self._is_cmake = profile.build_marker == "CMakeCache.txt"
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
            return usable.get("default") or (usable.popitem()[1] if len(usable) == 1 else {})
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
        from ..buildsystems.autotools import recorded_arguments

        return recorded_arguments(self.build_folder)

    def is_due(self) -> bool:
        """Whether a folder that has its build files must be configured all the same."""
        return (
            bool(self._asked.arguments) or self._last_configure_failed() or self._options_differ()
        )

    def _last_configure_failed(self) -> bool:
        """CMake writes its makefiles even when generating fails."""
        last = next(runs_in(self.build_folder), None)
        if last is None or last.status() in ("passed", "running"):
            return False
        return last.steps[last.current_step()].name == "configure"

    def _options_differ(self) -> bool:
        if not (definitions := self._definitions()):
            return False
        from ..buildsystems.locate import locate

        step = Step("build", ("make",), self.build_folder)
        entries = locate(step, self._environment).entries()
        wanted = (text.partition("=") for text in definitions if "{" not in text)
        return any(
            entries.get(name.partition(":")[0], "").lower() != value.lower()
            for name, _, value in wanted
        )
