"""Printing. Colour is written by hand, because importing rich takes longer than a small job."""

import json
import os
import sys
from collections.abc import Iterable
from typing import TextIO

_CODES = {"bold": "1", "dim": "2", "red": "1;31", "green": "1;32", "yellow": "33", "cyan": "1;36"}

# A line is a run of pieces: plain text, or text and the name of a style.
Piece = str | tuple[str, str]
Line = tuple[Piece, ...]


def harmless(text: str) -> str:
    """Text of the user's or from a log, with nothing left that a terminal would act on."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c == "\t" else ascii(c)[1:-1] for c in text)


def write_lines(lines: Iterable[Line], stream: TextIO | None = None) -> None:
    stream = stream or sys.stdout
    coloured = (
        stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    )

    def drawn(piece: Piece) -> str:
        text, style = (piece, "") if isinstance(piece, str) else piece
        text = harmless(text)
        return f"\x1b[{_CODES[style]}m{text}\x1b[m" if style and coloured else text

    stream.writelines("".join(map(drawn, line)).rstrip(" ") + "\n" for line in lines)
    stream.flush()


def say(message: str) -> None:
    """One line of our own, kept apart from the build's output."""
    write_lines([(("buildmedic: ", "bold"), message)], sys.stderr)


def write_json(record: dict[str, object]) -> None:
    print(json.dumps({"schema": 1, **record}), flush=True)


def is_in_foreground(terminal: int = 0) -> bool:
    """Whether a descriptor is a terminal that we may read. A background job may not."""
    try:
        return os.tcgetpgrp(terminal) == os.getpgrp()
    except OSError:
        return os.isatty(terminal)


def is_interactive() -> bool:
    return os.isatty(1) and is_in_foreground()


def agrees(question: str) -> bool:
    try:
        return input(f"{harmless(question)} [Y/n] ").strip().lower() in ("", "y", "yes")
    except EOFError:
        return False
