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
    target: str = ""
    """What the failed job makes."""

    def describe(self) -> str:
        if self.everything:
            return (
                f"Set aside the object files in {self.folder}, under {ASIDE}, to compile them anew"
            )
        return "Keep what has compiled so far; undo will remove what is compiled from now on"

    def apply(self, bench: Bench) -> None:
        stale = objects(self.folder, self.project_root) if self.everything else ()
        shelve(self.folder, stale, bench)

    def undo(self, bench: Bench) -> None:
        shelf = shelf_of(bench)
        if shelf is None:
            return
        if not bench.recall("cleared", bool):
            made = objects(self.folder, self.project_root)
            if is_binary(Path(self.target)):
                made.append(self.target)
            for path in filter(shelf.is_newer, dict.fromkeys(made)):
                Path(path).unlink(missing_ok=True)
            bench.note("cleared", True)
        shelf.restore()
        # What was linked since looks newer than they do. But after an edit, which has it linked
        # again anyway, a new time would hide that they are out of date.
        if not shelf.is_outdated((*SOURCE_SUFFIXES, ".h", ".hh", ".hpp", ".cuh", ".inc")):
            for path in (os.path.join(shelf.home, each) for each in shelf.paths):
                if os.path.exists(path):
                    os.utime(path)
