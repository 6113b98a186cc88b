"""Picks from the raw stream the few lines worth parsing, and counts warnings on the way.

A carriage return ends a candidate as a newline does: ninja redraws one line for a whole build.
"""

from collections.abc import Iterator

from .formats.catalogue import FORMATS
from .formats.format import WATCHED
from .formats.words import WARNING, followed_by
from .lines import LONGEST_LINE
from .literals import Literals

_CANDIDATE_CUES = "|".join(
    [
        *(form.cues for form in FORMATS if form.role in WATCHED),
        # Colour may end between the word and its colon.
        followed_by("error|fatal|failed", "\x1b"),
    ]
)
_WARNING_CUES = "|".join(
    [
        followed_by(WARNING.replace("|attention", ""), ": ", " : ", "："),
        ": attention: |warning:\x1b|warning\x1b|: warning C|: warning LNK|: warning #|CMake Warning ",
    ]
)


class Scanner:
    def __init__(self) -> None:
        self.warning_count = 0
        self._cues = Literals((_CANDIDATE_CUES, _WARNING_CUES))
        # The end of the stream, from the last line break if that is near: it is searched again.
        self._tail = b"\n"
        self._size = 0
        self._done_until = 0

    def candidates(self, block: bytes) -> Iterator[tuple[int, bytes]]:
        """The stream offset and the bytes of each line with a cue that `block` completes."""
        data = self._tail + block
        base = self._size - len(self._tail)
        hits: tuple[list[int], list[int]] = ([], [])
        self._cues.scan(data, lambda group, _start, end, _flags, _context: hits[group].append(end))
        seen = len(self._tail)
        self.warning_count += len(hits[1]) - sum(end <= seen for end in hits[1][:seen])
        self._size += len(block)
        near_end = max(len(data) - LONGEST_LINE - 1, 0)
        self._tail = data[max(_last_break(data, near_end, len(data)), near_end) :]

        skip_until = self._done_until - base
        for end in sorted(hits[0]):
            if end <= skip_until:
                continue
            start = _last_break(data, max(end - LONGEST_LINE - 1, 0), end) + 1
            if not start:
                skip_until = _next_break(data, end, len(data))
                continue
            skip_until = _next_break(data, end, start + LONGEST_LINE)
            if skip_until > len(data):
                return
            self._done_until = base + skip_until
            yield base + start, data[start:skip_until]


def _last_break(data: bytes, start: int, stop: int) -> int:
    newline = data.rfind(b"\n", start, stop)
    return max(newline, data.rfind(b"\r", max(start, newline), stop))


def _next_break(data: bytes, start: int, stop: int) -> int:
    for line_break in b"\n\r":
        if (found := data.find(line_break, start, stop)) >= 0:
            stop = found
    return stop
