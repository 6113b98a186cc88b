"""Starts a build folder afresh. The folder itself stays, as the user's shell may be inside it."""

import os
from collections.abc import Mapping
from pathlib import Path

from msgspec.structs import replace

from ...buildsystems.cmakefolder.fetched import fetched_sources
from ...runs.request import Step
from ...runs.secrets import restore, withhold
from ..change import Bench, Change, FixError
from ..products import ASIDE, configured_state
from .configure import run_configure
from .shelf import remove, shelf_of, shelve


class StartAfresh(Change, frozen=True):
    folder: str
    source: str
    in_source: bool = False
    former: Step | None = None
    """Configures an empty folder the way this one is now."""
    withheld: tuple[str, ...] = ()
    """The secret variables that were taken out of `former`."""

    def describe(self) -> str:
        what = "CMake's own files and binaries" if self.in_source else "what the build made"
        return (
            f"Set aside {what} in {self.folder}, under {ASIDE}; "
            "your own files and finished downloads stay"
        )

    def for_journal(self, secrets: Mapping[str, str]) -> Change:
        former = withhold((self.former,), secrets)[0] if self.former else None
        return replace(self, former=former, withheld=tuple(secrets))

    def apply(self, bench: Bench) -> None:
        bench.note("folders", [parent for parent, _, _ in os.walk(os.path.realpath(self.folder))])
        shelve(self.folder, self._state(), bench)

    def verify(self, bench: Bench) -> None:
        if os.path.exists(os.path.join(self.folder, "CMakeCache.txt")):
            raise FixError(f"{self.folder} still has its old cache")

    def undo(self, bench: Bench) -> None:
        shelf = shelf_of(bench)
        if shelf is None:
            return
        if bench.recall("shelved", bool) and not bench.recall("cleared", bool):
            if shelf.paths and not shelf.folder.exists():
                self._configure_as_before(bench)
                return
            self._clear(bench)
            bench.note("cleared", True)
        shelf.restore()
        cache = Path(self.folder, "CMakeCache.txt")
        if cache.exists() and shelf.is_outdated():
            cache.touch()  # so that CMake writes its config.h and the like again

    def objection(self, bench: Bench) -> str | None:
        shelf = shelf_of(bench)
        is_whole = bench.recall("shelved", bool) and not bench.recall("cleared", bool)
        if shelf and is_whole and os.path.isdir(shelf.folder) and not shelf.holds_all():
            return f"part of what was set aside in {shelf.folder} has been deleted; delete the rest"
        return None

    def _state(self) -> list[str]:
        return configured_state(self.folder, self.source, self.in_source)

    def _configure_as_before(self, bench: Bench) -> None:
        """For when the state that was set aside has been cleaned away."""
        if self.former and self._state():
            (former,) = restore((self.former,), self.withheld, bench.environment)
            bench.say(f"The old build state is gone; configuring {self.folder} as it was before")
            fetched = fetched_sources(self.folder, self.source)
            self._clear(bench)
            run_configure(former, self.folder, fetched, True, bench)

    def _clear(self, bench: Bench) -> None:
        old_folders = {os.path.realpath(self.folder), *(bench.recall("folders", list[str]) or ())}
        for path in self._state():
            remove(Path(path))
            for parent in Path(path).parents:
                if str(parent) in old_folders or any(parent.iterdir()) or _is_cwd(parent):
                    break
                parent.rmdir()


def _is_cwd(folder: Path) -> bool:
    return os.path.samefile(folder, os.curdir)
