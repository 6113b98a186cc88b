"""The last step before the terminal: only characters that it will show, and not obey."""

import os
import re
import unicodedata

from rich.cells import cell_len
from rich.segment import Segment
from textual.color import Color
from textual.filter import LineFilter

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_BEYOND_ASCII = re.compile("[^ -~]")
_LOOK_ALIKES = {
    glyph: stand_in
    for stand_in, glyphs in {
        "-": "─╌–—·",
        "|": "│▌▏▎",
        "+": "╭╮╰╯┌┐└┘✓",
        "#": "━┃█▇▆■",
        "=": "▅▄",
        "_": "▃▂▁",
        ">": "›→▸",
        "<": "‹←",
        "^": "↑",
        "v": "↓",
        "x": "✗×",
        "*": "●•",
        "o": "○°",
        "!": "▲",
        "~": "…",
        "'": "‘’",
        '"': "“”",
    }.items()
    for glyph in glyphs
}


class Printable(LineFilter):
    """Replaces control characters and, outside a UTF-8 locale, everything but ASCII."""

    def __init__(self) -> None:
        super().__init__()
        self._unfit = _CONTROLS if _locale_is_unicode() else _BEYOND_ASCII

    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        replace = self._unfit.sub
        return [Segment(replace(_stand_in, text), style) for text, style, _ in segments]


def _stand_in(match: re.Match[str]) -> str:
    """Something in ASCII of the same width, so that the layout holds."""
    letter = unicodedata.normalize("NFD", match[0])[0]
    return _LOOK_ALIKES.get(match[0], letter if letter.isascii() else "?") * cell_len(match[0])


def _locale_is_unicode() -> bool:
    # Python itself sets LC_CTYPE to C.UTF-8 when it finds the C locale, so that says nothing.
    character_type = os.environ.get("LC_CTYPE", "").removeprefix("C.UTF-8")
    # With no locale at all, as in most containers, the terminal is nearly always a modern one.
    name = os.environ.get("LC_ALL") or character_type or os.environ.get("LANG") or "utf8"
    return "utf8" in name.lower().replace("-", "")
