"""Printing. All that we print of a log, a command or a file name is made safe here.

Colour is written by hand, because importing rich takes longer than a small job.
"""

import json
import os
import re
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from typing import TextIO

from ...core.runs.folder import Run, UnreadableRunError
from ...core.runs.request import Step
from ...core.runs.secret_scanner import printed_secrets
from ...core.runs.secrets import conceal, secrets_of, values_to_hide

_CODES = {"bold": "1", "dim": "2", "red": "1;31", "green": "1;32", "yellow": "33", "cyan": "1;36"}

# A line is a run of pieces: plain text, or text and the name of a style.
Piece = str | tuple[str, str]
Line = tuple[Piece, ...]
# What begins a line of our own.
OWN_NAME: Piece = ("buildmedic: ", "bold")
# The style of a command to the CI system that is our own, and that must therefore stay live.
CI_COMMAND = "ci-command"
# GitHub, Azure and TeamCity obey these anywhere in a line, and GitHub obeys `::` at its start.
_CI_TAG = r"##(?=(?:vso|teamcity)?\[)"
_UNPRINTABLE = r"[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"


@cache
def known_secrets() -> set[str]:
    """What is never printed. It begins with the secrets of our own variables and arguments."""
    return values_to_hide(secrets_of(os.environ, (Step("", tuple(sys.argv), ""),)).values())


def learn_secrets(run: Run) -> None:
    """Adds the secrets that the run has printed so far."""
    with suppress(UnreadableRunError):
        known_secrets().update(printed_secrets(run))


def concealed(text: str) -> str:
    """Printing does this too, but would not know a secret that was cut, wrapped or escaped."""
    return conceal(text, known_secrets())


def clipped(text: str, most: int, mark: str = "...") -> str:
    text = concealed(text) if len(text) > most else text
    return text if len(text) <= most else text[:most] + mark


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

    def drawn(line: Line) -> str:
        result, is_at_start = "", True
        for piece in line:
            text, style = (piece, "") if isinstance(piece, str) else piece
            text = re.sub(_CI_TAG, r"##\\", harmless(concealed(text)))
            if is_at_start and style != CI_COMMAND:
                text = re.sub(r"^\s*(?=::)", r"\g<0>\\", text)
            is_at_start &= not text.strip()
            result += f"\x1b[{_CODES[style]}m{text}\x1b[m" if coloured and style in _CODES else text
        return result.rstrip(" ") + "\n"

    stream.writelines(map(drawn, lines))
    stream.flush()


def say(message: str) -> None:
    """One line of our own, kept apart from the build's output."""
    write_lines([(OWN_NAME, message)], sys.stderr)


def write_json(record: dict[str, object]) -> None:
    """Prints the record in UTF-8 whatever the locale. Only what cannot be printed is escaped."""
    text = json.dumps(_all_concealed({"schema": 1, **record}), ensure_ascii=False)
    text = re.sub(_UNPRINTABLE, lambda found: f"\\u{ord(found[0]):04x}", text)
    sys.stdout.flush()
    sys.stdout.buffer.write(re.sub(_CI_TAG, r"#\\u0023", text).encode() + b"\n")
    sys.stdout.buffer.flush()


def _all_concealed(value: object) -> object:
    if isinstance(value, dict):
        return {key: _all_concealed(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_all_concealed(item) for item in value]
    return concealed(value) if isinstance(value, str) else value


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
