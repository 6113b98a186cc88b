"""Actions that make a build repeat work which it would take for done."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from ...base.paths import ASIDE
from ...base.walk import QUICK_ENTRIES, project_files
from ...command.shell_line import pasteable
from ..action import Action, ActionContext
from ..backup import back_up, backup_of, set_aside
from ..outdating import outdate, outdate_for_good, undo_outdating
from ..products import extensions, is_binary, is_extension, objects, proven_targets, untracked
from ..safety_copy import built_targets


class Recompile(Action, frozen=True):
    folder: str
    project_root: str
    everything: bool
    """False if what has compiled already is still good."""
    targets: tuple[str, ...] = ()
    """The files for which the makefile has a recipe, in its order."""

    def describe(self) -> str:
        if self.everything:
            return f"Have everything in {self.folder} compiled again; old files go under {ASIDE}"
        return "Keep what has compiled so far; undo will have the rest compiled again"

    def only_rebuilds(self) -> bool:
        return True

    def apply(self, context: ActionContext) -> None:
        made, unproven = self._compiled() if self.everything else (set(), [])
        linked = extensions(self.folder) if self.everything else []
        back_up(self.folder, sorted({*made, *linked}), context, made, until_remade=True)
        outdate(unproven, (self.folder, self.project_root), context)

    def undo(self, context: ActionContext) -> None:
        backup = backup_of(context)
        if backup is None:
            return
        if not context.recall("cleared", bool):
            made, unproven = self._compiled()
            new = set(filter(backup.is_newer, made))
            # The user may have put another binary in a target's place.
            own = new - built_targets(new, self.project_root) if context.was_in_use else set()
            for path in new - own:
                os.unlink(path)
            set_aside(self.folder, filter(backup.is_newer, extensions(self.folder)), context)
            newer = filter(backup.is_newer, {*own, *unproven, *self._made_otherwise(made)})
            undo_outdating(newer, (self.folder, self.project_root), context)
            context.note("cleared", True)
        if context.was_in_use:
            backup.clean()  # those in whose place the user has put another
        backup.restore(context)
        if context.was_in_use:
            # Flags or sources may have changed since, in ways that make cannot see.
            restored = [os.path.join(backup.home, name) for name in backup.paths]
            outdate_for_good(restored, self.project_root)

    def _made_otherwise(self, known: set[str]) -> Iterator[str]:
        """What other goals have linked, and the empty files that stand for a finished recipe."""
        files = project_files(self.folder, QUICK_ENTRIES)
        programs = (x for x in files if x.endswith(".a") or os.access(x, os.X_OK))
        stamps = (x for x in self.targets if os.path.isfile(x) and not os.path.getsize(x))
        found = untracked((*(x for x in programs if is_binary(Path(x))), *stamps)) - known
        return (path for path in found if ASIDE not in path and not os.path.islink(path))

    def _compiled(self) -> tuple[set[str], list[str]]:
        """What the build certainly made, and what it may have made."""
        linked = extensions(self.folder)
        # A file outside the folder is only ever dated back.
        top = os.path.join(os.path.realpath(self.folder), "")
        within = (path for path in self.targets if path.startswith(top))
        made = proven_targets([*within, *filter(is_extension, linked)])
        binaries = (path for path in self.targets if is_binary(Path(path)))
        binaries = (path for path in binaries if path.startswith(top) or _is_ours(path))
        likely = {*objects(self.folder, self.project_root), *binaries}
        return made, sorted(likely.difference(made, linked))


def _is_ours(path: str) -> bool:
    """Only its owner may choose a file's time."""
    return os.stat(path).st_uid == os.getuid() and os.access(path, os.W_OK)


class Redo(Action, frozen=True):
    what: str
    path: str
    """An ExternalProject's stamp, or an object file."""
    others: tuple[str, ...] = ()

    def describe(self) -> str:
        return f"Have {self.what} built again"

    def commands(self) -> tuple[str, ...]:
        is_stamp = not self.path.endswith(".o")
        how = ("rm", "-f") if is_stamp else ("touch", "-c", "-t", "197001020000")
        return (pasteable((*how, self.path, *self.others)),)

    def only_rebuilds(self) -> bool:
        return True

    def apply(self, context: ActionContext) -> None:
        paths = (self.path, *self.others)
        for path in paths:
            if os.path.isfile(path) and not os.path.getsize(path):
                os.unlink(path)
        outdate_for_good(paths, context.project_root)

    def undo(self, context: ActionContext) -> None:
        self.apply(context)


class Regenerate(Action, frozen=True):
    """CMake sees neither new files in a folder that it globbed nor new tags. The next build
    configures again if the cache is newer than the files generated from it."""

    cache: str

    def describe(self) -> str:
        return "Have CMake look at the sources again"

    def commands(self) -> tuple[str, ...]:
        return (pasteable(("touch", self.cache)),)

    def only_rebuilds(self) -> bool:
        return True

    def apply(self, context: ActionContext) -> None:
        with contextlib.suppress(FileNotFoundError):
            os.utime(self.cache)

    def undo(self, context: ActionContext) -> None:
        self.apply(context)
