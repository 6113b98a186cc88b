"""Options for a CMake folder that the user's own command has yet to configure."""

from ...buildsystems.answers import Pairs
from ...buildsystems.cmakefolder.cache import Cache
from ..change import Bench, Change


class PendingOptions(Change, frozen=True):
    """Stored overrides bring them into the cache; this takes them out again."""

    folder: str
    entries: Pairs

    def describe(self) -> str:
        return f"Let {self.folder} take the settings when it is first configured"

    def apply(self, bench: Bench) -> None:
        pass

    def undo(self, bench: Bench) -> None:
        cached = Cache(self.folder).values
        if taken := [f"-U{name}" for name, value in self.entries if cached.get(name) == value]:
            bench.run((cached.get("CMAKE_COMMAND", "cmake"), *taken, self.folder), self.folder)
