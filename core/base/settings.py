"""The user's settings, with the project's `buildmedic.toml` laid over them."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from . import tomlfile
from .errors import UserError
from .locations import config_folder
from .units import parse_size


def _check_size(key: str, size: str | None) -> None:
    try:
        if size is not None:
            parse_size(size)
    except UserError as error:
        # msgspec adds the place in the file to a ValueError.
        raise ValueError(f"{key}: {error}") from None


class Storage(Struct, frozen=True, forbid_unknown_fields=True):
    keep_days: Annotated[float, Meta(gt=0)] = 30
    keep_size: str = "2G"

    def __post_init__(self) -> None:
        _check_size("keep_size", self.keep_size)

    @property
    def keep_bytes(self) -> int:
        return parse_size(self.keep_size)


class Watch(Struct, frozen=True, forbid_unknown_fields=True):
    on_change: Literal["queue", "restart"] = "queue"
    poll: bool = False
    ignore: tuple[str, ...] = ()


class Packages(Struct, frozen=True, forbid_unknown_fields=True):
    source: Literal["auto", "conda-forge"] = "auto"
    conda_forge_mirror: str | None = None


class _Shared(Struct, frozen=True, forbid_unknown_fields=True):
    max_memory: str | None = None
    watch: Watch = Watch()

    def __post_init__(self) -> None:
        _check_size("max_memory", self.max_memory)


class _ProjectFile(_Shared, frozen=True, forbid_unknown_fields=True):
    """A checkout may be a stranger's, so it cannot delete runs or set a command to run."""

    profile: dict[str, Any] = {}  # read by core.project.recognise


class Settings(_Shared, frozen=True, forbid_unknown_fields=True):
    theme: Literal["dark", "light"] | None = None
    on_finish: str | None = None
    repair_idle_minutes: Annotated[float, Meta(gt=0)] = 30
    storage: Storage = Storage()
    packages: Packages = Packages()

    def __post_init__(self) -> None:
        super().__post_init__()
        if "\0" in (self.on_finish or ""):
            raise ValueError("on_finish: a command cannot hold a NUL character")


def load_settings(project_root: str | None = None) -> Settings:
    user_file = config_folder() / "config.toml"
    table = _checked(user_file, Settings)
    if project_root:
        project = _checked(Path(project_root, "buildmedic.toml"), _ProjectFile)
        project.pop("profile", None)
        table |= {**project, "watch": table.get("watch", {}) | project.get("watch", {})}
    return tomlfile.convert(table, Settings, user_file)


def _checked(path: Path, shape: type[_Shared]) -> dict[str, Any]:
    # Path.exists raises in a folder that is closed to us, such as a ~/.config that sudo made.
    table = tomlfile.read(path) if os.path.exists(path) else {}
    tomlfile.convert(table, shape, path)
    return table
