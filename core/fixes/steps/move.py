"""Moves named files or folders out of the build's sight."""

import os

from ..change import Bench, Change, FixError
from ..commands import shown
from ..products import ASIDE
from .shelf import shelf_of, shelve


class MoveAside(Change, frozen=True):
    home: str
    paths: tuple[str, ...]
    what: str
    products: bool
    """The build makes them again. Otherwise they are the user's, and are never cleaned away."""

    def describe(self) -> str:
        return f"Set aside {self.what}"

    def preview(self) -> tuple[str, ...]:
        return (shown(("mv", *self.paths, os.path.join(self.home, ASIDE, ""))),)

    def apply(self, bench: Bench) -> None:
        shelve(self.home, filter(os.path.lexists, self.paths), bench, disposable=self.products)

    def verify(self, bench: Bench) -> None:
        if left := next(filter(os.path.lexists, self.paths), None):
            raise FixError(f"{left} is still there")

    def objection(self, bench: Bench) -> str | None:
        shelf = shelf_of(bench)
        if self.products or shelf is None:
            return None
        for path in self.paths:
            if os.path.lexists(path) and shelf.holds_all():
                return f"there is a new {path}, which the old one would replace"
        return None

    def undo(self, bench: Bench) -> None:
        if shelf := shelf_of(bench):
            shelf.restore()
        for path in self.paths:
            if not self.products and not os.path.lexists(path):
                bench.say(f"{path} could not be put back: its copy in {ASIDE} has been deleted")
