"""On a terminal ninja draws every step over the one before, so a whole build may be one line."""

import re
from functools import lru_cache

_COUNTER = re.compile(rb"\[ *([1-9]\d*)/\d+")


@lru_cache(maxsize=16)
def _split(raw: bytes) -> tuple[bytes, ...]:
    *earlier, last = raw.rstrip(b"\r").split(b"\r")
    # It draws when a job starts and when one ends; only an end moves the counter.
    finished: dict[bytes, bytes] = {}
    for drawing in earlier:
        if counter := _COUNTER.match(drawing):
            finished.setdefault(counter[1], drawing)
    return (*finished.values(), last)


def steps_of(raw: bytes) -> tuple[bytes, ...]:
    """The finished steps that were drawn over, then what was left. Any other line is itself."""
    return _split(raw) if b"\r[" in raw else (raw,)
