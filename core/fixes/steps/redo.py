"""Makes a build repeat work that it would take for done, after the fix and after its undoing."""

from pathlib import Path

from ..change import Bench, Change
from ..commands import shown


class Redo(Change, frozen=True):
    what: str
    path: str
    """An ExternalProject's stamp, or an object file."""

    def describe(self) -> str:
        return f"Have {self.what} built again"

    def preview(self) -> tuple[str, ...]:
        return (shown(("rm", "-f", self.path)),)

    def apply(self, bench: Bench) -> None:
        Path(self.path).unlink(missing_ok=True)

    def undo(self, bench: Bench) -> None:
        self.apply(bench)
