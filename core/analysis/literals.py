"""Searches bytes for hundreds of literals at once, whatever their case."""

from collections.abc import Callable
from functools import cache

import hyperscan

OnMatch = Callable[[int, int, int, int, object], None]
"""Called with the literal's group, a zero, the offset of its end, and two unused values."""


class Literals:
    """Each instance has its own scratch space, so that threads may have one each."""

    def __init__(self, groups: tuple[str, ...]) -> None:
        """A group is a list of literals between `|`."""
        self._database = _compile(groups)
        self._scratch = hyperscan.Scratch(self._database)

    def scan(self, data: bytes, on_match: OnMatch) -> None:
        self._database.scan(data, on_match, scratch=self._scratch)


@cache
def _compile(groups: tuple[str, ...]) -> hyperscan.Database:
    literals = {
        (literal, index): None
        for index, group in enumerate(groups)
        for literal in group.encode().lower().split(b"|")
    }
    database = hyperscan.Database()
    database.compile(
        expressions=[literal for literal, _ in literals],
        ids=[index for _, index in literals],
        flags=hyperscan.HS_FLAG_CASELESS,
        literal=True,
    )
    return database
