"""Loads the bundled profiles, and lays one profile's table over another's."""

from functools import cache
from pathlib import Path
from typing import Any

from .. import tomlfile
from ..errors import UserError
from ..locations import BUNDLED
from .profile import Profile

Table = dict[str, Any]
_FOLDER = BUNDLED / "projects"
_NOT_INHERITED = ("title", "signs", "any_sign", "rank", "stated")


def names() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("*.toml"))


def bundled(name: str) -> Profile:
    return tomlfile.convert(table_of(name), Profile, _FOLDER / f"{name}.toml")


@cache
def table_of(name: str) -> Table:
    """With all that it extends."""
    if name not in names():
        nearest = tomlfile.suggestion(name, names()) or f"; there are {', '.join(names())}"
        raise UserError(f"there is no profile {name!r}{nearest}")
    own = {**tomlfile.read(_FOLDER / f"{name}.toml"), "name": name}
    base = table_of(own["extends"]) if "extends" in own else {}
    return overlaid({key: base[key] for key in base if key not in _NOT_INHERITED}, own)


def project_table(path: Path) -> Table:
    """The checked `[profile]` table of a buildmedic.toml; empty if there is none."""
    table: Table = tomlfile.read(path).get("profile", {}) if path.exists() else {}
    tomlfile.convert(table, Profile, path, under="profile")
    if (base := table.get("extends")) is not None and base not in names():
        nearest = tomlfile.suggestion(base, names())
        raise UserError(f"{path}: key 'profile.extends': there is no profile {base!r}{nearest}")
    return table


def overlaid(base: Table, own: Table) -> Table:
    """Tables merge key by key and steps by name; any other value replaces the old one."""
    merged = base | own
    for key in base.keys() & own.keys():
        if key == "steps" and own[key]:
            steps = {step["name"]: step for step in base[key]}
            for step in own[key]:
                steps[step["name"]] = overlaid(steps.get(step["name"], {}), step)
            merged[key] = list(steps.values())
        elif isinstance(own[key], dict) and key != "knobs":
            merged[key] = overlaid(base[key], own[key])
        elif key == "knobs":
            merged[key] = base[key] | own[key]  # half of another project's knob would be wrong
    return merged
