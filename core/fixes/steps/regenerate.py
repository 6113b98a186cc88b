"""The step that makes CMake look again at sources that changed behind its back."""

import contextlib
import os

from ..case import Case
from ..change import Bench, Change
from ..commands import shown


class Regenerate(Change, frozen=True):
    """CMake sees neither new files in a folder that it globbed nor new tags. The next build
    configures again if the cache is newer than the files generated from it."""

    cache: str

    def describe(self) -> str:
        return "Have CMake look at the sources again"

    def preview(self) -> tuple[str, ...]:
        return (shown(("touch", self.cache)),)

    def apply(self, bench: Bench) -> None:
        with contextlib.suppress(FileNotFoundError):
            os.utime(self.cache)

    def undo(self, bench: Bench) -> None:
        self.apply(bench)


def regenerating(case: Case) -> tuple[Change, ...]:
    cache = os.path.join(case.build.build_folder, "CMakeCache.txt")
    return (Regenerate(cache),) if case.facts.used.configured and os.path.exists(cache) else ()
