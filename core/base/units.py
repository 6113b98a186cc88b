"""Sizes and durations, as people type and read them."""

import re
from collections.abc import Sequence

from .errors import UserError

_PREFIXES = "KMGT"


def parse_size(text: str) -> int:
    """Bytes in `700M` or `1.5GiB`. Prefixes are powers of 1024, as in `ulimit` and cgroups."""
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?([KMGT])(?:I?B)?", text.strip().upper())
    if not match or not float(match[1]):
        raise UserError(f"{text!r} is not a size; write it like 700M or 8G")
    return int(float(match[1]) * 1024 ** (_PREFIXES.index(match[2]) + 1))


def format_size(size: float) -> str:
    unit = "B"
    for prefix in _PREFIXES:
        if size < 1000:
            break
        size, unit = size / 1024, f"{prefix}B"
    return f"{size:.1f} {unit}" if size < 10 and unit != "B" else f"{size:.0f} {unit}"


def format_duration(seconds: float) -> str:
    if seconds < 10:
        return f"{seconds:.1f}s"
    minutes, second = divmod(int(seconds), 60)
    hours, minute = divmod(minutes, 60)
    if hours >= 48:
        return f"{hours // 24}d"
    if hours:
        return f"{hours}h{minute:02}m"
    return f"{minute}m{second:02}s" if minute else f"{second}s"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def first_few(names: Sequence[str], most: int, total: int = 0) -> str:
    """A list such as "a, b and 3 more". There may be more in `total` than are named."""
    rest = (total or len(names)) - most
    return ", ".join(names[:most]) + (f" and {rest:,} more" if rest > 0 else "")


def whole_words(text: str, most: int) -> str:
    """The text's start. It ends between words, since half a secret would not be recognised."""
    return text if len(text) <= most else text[: most + 1].rpartition(" ")[0] or text[:most]
