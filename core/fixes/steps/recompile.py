"""Keeps object files true to their flags under tools that go by file times alone."""

import os
from pathlib import Path

from ..change import Bench, Change
from ..products import ASIDE, SOURCE_SUFFIXES, is_binary, objects
from .shelf import shelf_of, shelve


class Recompile(Change, frozen=True):
    folder: str
    project_root: str
    everything: bool
    """False if what has compiled already is still good."""
    targets: tuple[str, ...] = ()
    """What else make makes, in its order. A program may be built straight from its sources."""

    def describe(self) -> str:
        if self.everything:
            return (
                f"Set aside what was compiled in {self.folder}, under {ASIDE}, to compile it anew"
            )
        return "Keep what has compiled so far; undo will remove what is compiled from now on"

    def apply(self, bench: Bench) -> None:
        stale = self._compiled() if self.everything else ()
        shelve(self.folder, stale, bench)

    def undo(self, bench: Bench) -> None:
        shelf = shelf_of(bench)
        if shelf is None:
            return
        if not bench.recall("cleared", bool):
            for path in filter(shelf.is_newer, self._compiled()):
                Path(path).unlink(missing_ok=True)
            bench.note("cleared", True)
        shelf.restore()
        # What was linked since looks newer than they do. But after an edit, which has it linked
        # again anyway, a new time would hide that they are out of date.
        if not shelf.is_outdated((*SOURCE_SUFFIXES, ".h", ".hh", ".hpp", ".cuh", ".inc")):
            for path in (os.path.join(shelf.home, each) for each in shelf.paths):
                if os.path.exists(path):
                    os.utime(path)

    def _compiled(self) -> list[str]:
        linked = (path for path in self.targets if is_binary(Path(path)))
        return list(dict.fromkeys([*objects(self.folder, self.project_root), *linked]))
