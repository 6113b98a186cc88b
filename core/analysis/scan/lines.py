"""A line of the log as a terminal would have shown it."""

import re

from msgspec import Struct

from ..formats.format import lazy
from .prefixes import without_prefix

_ESCAPE = lazy(
    r"\x1b(?:\[[0-?]*[ -/]*[@-~]?"  # colours and cursor movement
    r"|[\]PX^_][^\x07\x1b]*(?:\x07|\x1b\\)?"  # titles and hyperlinks
    r"|[ -/]*[0-~]?)"
    r"|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ufeff]"
)


def plain_text(raw: bytes) -> str:
    """One line without escape sequences, control characters or overwritten progress."""
    text = raw.decode(errors="replace")
    if text.isprintable():
        return text.rstrip()
    for drawn in reversed(_ESCAPE.sub("", text).split("\r")):
        if drawn := drawn.rstrip():
            return drawn
    return ""


def count_feeds(data: bytes) -> int:
    """On lines as long as a build's this is twice as fast as `count`, which has no memchr."""
    return len(data) - len(data.replace(b"\n", b""))


# Tools say what is wrong early in a line. The limit bounds the work done on any line.
LONGEST_LINE = 4096
# French messages have it, and so may any log that has been through a web page.
NO_BREAK_SPACE = "\xa0"


class Line(Struct, frozen=True):
    number: int
    prefix: str
    indent: int
    text: str

    @classmethod
    def from_raw(cls, number: int, raw: bytes, learnt: re.Pattern[str] | None = None) -> "Line":
        whole = plain_text(raw).replace(NO_BREAK_SPACE, " ")
        indented = without_prefix(whole, learnt)
        text = indented.lstrip()
        return cls(number, whole[: len(whole) - len(indented)], len(indented) - len(text), text)
