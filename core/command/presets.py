"""Reads CMakePresets.json and CMakeUserPresets.json, as cmake-presets(7) defines them."""

import json
import os
import re
from collections.abc import Iterator
from typing import Any

from ..base.files import read_text

Preset = dict[str, Any]
_STRING_OR_COMMENT = r'(?s)("(?:[^"\\]|\\.)*")|//[^\n]*|/\*.*?\*/'
_NOT_INHERITED = ("name", "hidden", "inherits", "description", "displayName")
_TEXTS = ("name", "generator", "binaryDir", "toolchainFile", "configurePreset", "configuration")
_TYPES: dict[str, type | tuple[type, ...]] = {
    **dict.fromkeys(_TEXTS, str),
    "inherits": (str, list),
    "steps": list,
    "cacheVariables": dict,
    "environment": dict,
}


def _checked(preset: Preset) -> Preset:
    """Raises TypeError unless all that we read of it has the right type."""
    texts = [*preset.get("inherits", ()), *(step["name"] for step in preset.get("steps", ()))]
    texts += (text for text in preset.get("environment", {}).values() if text is not None)
    fields = ((preset[key], kind) for key, kind in _TYPES.items() if key in preset)
    if not all(isinstance(*pair) for pair in (*fields, *((text, str) for text in texts))):
        raise TypeError(preset)
    return preset


def _without_comment(found: re.Match[str]) -> str:
    return found[1] or "\n" * found[0].count("\n")


class Presets:
    """A file is read as far as its first fault."""

    def __init__(self, source_folder: str) -> None:
        self.source_folder = source_folder
        self._defined: dict[tuple[str, str], Preset] = {}
        self._read: set[str] = set()
        self.faults: dict[str, str] = {}  # why each such file was rejected
        for name in ("CMakeUserPresets.json", "CMakePresets.json"):
            self._load(os.path.join(source_folder, name))

    def _load(self, path: str) -> None:
        if path in self._read:
            return
        self._read.add(path)
        try:
            text = re.sub(_STRING_OR_COMMENT, _without_comment, read_text(path))
            content = json.loads(text)
            if not isinstance(content.get("version"), int):
                self.faults[path] = 'it has no "version" number'
            if content.get("version", 0) >= 12:  # from then on an heir does not change the folder
                folder = json.dumps(os.path.dirname(path))[1:-1]
                content = json.loads(text.replace("${fileDir}", folder))
            for kind in ("configure", "build", "test", "workflow"):
                for preset in map(_checked, content.get(f"{kind}Presets", ())):
                    self._defined.setdefault((kind, preset["name"]), {**preset, "file": path})
            for included in content.get("include", ()):
                name = self.expand(included, {"file": path})
                self._load(os.path.normpath(os.path.join(os.path.dirname(path), name)))
        except json.JSONDecodeError as error:
            if os.path.isfile(path):
                self.faults[path] = f"line {error.lineno} is not valid JSON ({error.msg})"
        except (ValueError, LookupError, TypeError, AttributeError):
            self.faults[path] = "a preset lacks its name, or a value is of the wrong type"

    def get(self, kind: str, name: str, heirs: tuple[str, ...] = ()) -> Preset:
        """The preset with all that it inherits; empty if there is none of that name."""
        own = {} if name in heirs else self._defined.get((kind, name), {})
        parents = own.get("inherits", [])
        merged = dict(own)
        for parent in [parents] if isinstance(parents, str) else parents:
            for key, value in self.get(kind, parent, (*heirs, name)).items():
                if key in ("cacheVariables", "environment"):
                    merged[key] = {**value, **merged.get(key, {})}
                elif key not in _NOT_INHERITED and value is not None:
                    merged.setdefault(key, value)
        return merged

    def usable(self) -> Iterator[Preset]:
        """The configure presets that are not hidden, and whose conditions hold."""
        for kind, name in self._defined:
            preset = self.get(kind, name)
            is_hidden = preset.get("hidden") or "$vendor{" in json.dumps(preset)
            if kind == "configure" and not is_hidden and self._holds(preset):
                yield preset

    def configure_preset(self, kind: str, name: str) -> Preset:
        """The configure preset behind a preset of any kind."""
        preset = self.get(kind, name)
        if kind == "workflow":
            name = next((step["name"] for step in preset.get("steps", ())), "")
        return self.get("configure", preset.get("configurePreset", name))

    def build_type(self, preset: Preset) -> str | None:
        """The `configuration` of the configure preset's build preset; one of its name is best."""
        built = (self.get(kind, name) for kind, name in self._defined if kind == "build")
        own = [b for b in built if b.get("configurePreset") == preset.get("name", "")]
        own.sort(key=lambda build: build["name"] != preset["name"])
        return next(
            (b["configuration"] for b in own if b.get("configuration") and not b.get("hidden")),
            None,
        )

    def binary_folder(self, preset: Preset) -> str | None:
        if "binaryDir" not in preset:
            return None
        folder = self.expand(preset["binaryDir"], preset)
        return os.path.normpath(os.path.join(self.source_folder, folder))

    def entries(self, preset: Preset) -> dict[str, str]:
        entries = {}
        for name, value in preset.get("cacheVariables", {}).items():
            value = value.get("value") if isinstance(value, dict) else value
            if value is not None:
                text = str(value).upper() if isinstance(value, bool) else str(value)
                entries[name] = self.expand(text, preset)
        if "toolchainFile" in preset:
            # CMake looks for it in the build folder first.
            file = self.expand(preset["toolchainFile"], preset)
            in_build = os.path.join(self.binary_folder(preset) or self.source_folder, file)
            in_source = os.path.join(self.source_folder, file)
            entries["CMAKE_TOOLCHAIN_FILE"] = in_build if os.path.exists(in_build) else in_source
        return entries

    def environment(self, preset: Preset) -> dict[str, str]:
        values = preset.get("environment", {}).items()
        return {name: self.expand(text, preset, (name,)) for name, text in values if text}

    def read_back(self, preset: Preset) -> set[str]:
        """The variables whose outer value the preset uses. If they were set from it already,
        CMake would apply it twice."""
        return set(re.findall(r"\$penv\{([^}]*)\}", json.dumps(preset)))

    def expand(self, text: str, preset: Preset, within: tuple[str, ...] = ()) -> str:
        macros = {
            "sourceDir": self.source_folder,
            "sourceParentDir": os.path.dirname(self.source_folder),
            "sourceDirName": os.path.basename(self.source_folder),
            "presetName": preset.get("name", ""),
            "generator": preset.get("generator", ""),
            "hostSystemName": os.uname().sysname,
            "fileDir": os.path.dirname(preset.get("file", "")),
            "dollar": "$",
            "pathListSep": os.pathsep,
        }

        def value(macro: re.Match[str]) -> str:
            namespace, name = macro.groups()
            if not namespace:
                return str(macros.get(name, ""))
            own = preset.get("environment", {}).get(name)
            if namespace == "env" and own is not None and name not in within:
                return self.expand(own, preset, (*within, name))
            return os.environ.get(name, "")

        return re.sub(r"\$(|env|penv)\{([^}]*)\}", value, text)

    def _holds(self, preset: Preset) -> bool:
        def test(condition: Any) -> bool:
            if not isinstance(condition, dict):
                return condition is not False
            kind = str(condition.get("type"))
            subject = self.expand(condition.get("lhs") or condition.get("string", ""), preset)
            if kind in ("anyOf", "allOf"):
                return (any if kind == "anyOf" else all)(map(test, condition.get("conditions", ())))
            if kind in ("not", "const"):
                return test(condition.get("condition", condition.get("value"))) == (kind == "const")
            if "regex" in condition:
                found = bool(re.search(self.expand(condition["regex"], preset), subject))
            else:
                others = condition.get("list", [condition.get("rhs", "")])
                found = subject in (self.expand(other, preset) for other in others)
            return found != kind.startswith("not")

        try:
            return test(preset.get("condition"))
        except (TypeError, re.error):
            return False
