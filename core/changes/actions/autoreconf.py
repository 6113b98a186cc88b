"""Makes a configure script again, and keeps the files that this writes over."""

import filecmp
import os
import shutil
from pathlib import Path

from ...command.shell_line import pasteable
from ...project.systems.answers import Pairs
from ..action import Action, ActionContext
from ..backup import back_up, backup_of, set_aside
from ..products import walk_without_aside

# What autoreconf writes over. Someone may have patched these by hand.
_AUTOTOOLS_OUTPUTS = ("configure", "aclocal.m4", "Makefile.in", "config.h.in")


class Autoreconf(Action, frozen=True):
    """For a script that was made without one of its macros, or before an edit of its input."""

    folder: str
    variables: Pairs = ()

    def describe(self) -> str:
        return "Make the configure script and the Makefile.in files again"

    def commands(self) -> tuple[str, ...]:
        return (pasteable(("autoreconf", "--install", self.folder)),)

    def apply(self, context: ActionContext) -> None:
        """If it fails for another reason, the next build reports that."""
        outputs = [
            folder / name
            for folder, _, files in walk_without_aside(Path(os.path.realpath(self.folder)))
            for name in _AUTOTOOLS_OUTPUTS
            if name in files and not (folder / name).is_symlink()
        ]
        back_up(self.folder, map(str, outputs), context)
        if backup := backup_of(context):
            for name in backup.paths:
                shutil.copy2(backup.place_of(name), Path(backup.home, name))
        before = self._files()
        try:
            context.run(("autoreconf", "--install"), self.folder, dict(self.variables))
        finally:
            context.note("new", sorted(self._files() - before))

    def undo(self, context: ActionContext) -> None:
        if backup := backup_of(context):
            for name in backup.paths:
                old, new = backup.place_of(name), Path(backup.home, name)
                if old.exists() and new.exists() and filecmp.cmp(old, new, shallow=False):
                    new.unlink()
            backup.restore(context)
        set_aside(self.folder, context.recall("new", list[str]) or (), context)

    def _files(self) -> set[str]:
        top = Path(os.path.realpath(self.folder))
        return {str(each / name) for each, _, files in walk_without_aside(top) for name in files}
