"""Build state that fixes have set aside for `undo`: how much room it takes, and freeing it."""

import msgspec


class SetAside(msgspec.Struct, frozen=True):
    path: str
    size: int
    title: str
    project_root: str
    applied: float


def set_aside(project_root: str | None = None) -> tuple[SetAside, ...]:
    """Of one project, or of all."""
    return ()


def clean(project_root: str | None = None) -> tuple[SetAside, ...]:
    """Deletes it, and returns what went."""
    return ()
