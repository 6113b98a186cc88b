"""The parts of the log that are still remembered: its end, and the pages around matched lines.

Pages lie at fixed offsets, so what is remembered does not depend on how the stream was cut up.
"""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator

from msgspec import Struct

from .lines import LONGEST_LINE, Line, count_feeds
from .matches import Match, recognise
from .prefixes import unknown_prefix

PAGE = 32 * 1024
_RECENT_PAGES = 3
_CACHED_LINES = 4000


class _Page(Struct):
    first_number: int
    """The number of the first line that ends on this page or after it."""
    data: bytes


class LogWindow:
    def __init__(self) -> None:
        self.size = 0
        self.line_count = 0
        self.prefix: re.Pattern[str] | None = None
        self._pages: dict[int, _Page] = {}
        self._pins: Counter[int] = Counter()
        self._oldest_recent = 0
        self._counted = (0, 1)
        self._split: tuple[int, list[bytes]] = (1, [])
        self._lines: dict[int, Line] = {}
        self._matches: dict[int, Match | None] = {}

    def append(self, block: bytes) -> None:
        position = 0
        while position < len(block):
            index, used = divmod(self.size, PAGE)
            piece = block[position : position + PAGE - used]
            if used:
                self._pages[index].data += piece
            else:
                self._pages[index] = _Page(self.line_count + 1, piece)
            self.line_count += count_feeds(piece)
            self.size += len(piece)
            position += len(piece)

    def read(self, offset: int, raw: bytes) -> Line:
        """A line that has just arrived. It may show what prefix the log's lines have."""
        number = self._number_at(offset)
        line = Line.from_raw(number, raw, self.prefix)
        prefix = None if self.prefix else unknown_prefix(line.text)
        if prefix and (above := self.line(number - 1)) and prefix.match(above.text):
            self.prefix = prefix
            self._clear_caches()
            return Line.from_raw(number, raw, prefix)
        return line

    def _number_at(self, offset: int) -> int:
        """The line that holds a recent offset. Offsets must be asked for in rising order."""
        index, within = divmod(offset, PAGE)
        page = self._pages[index]
        known_offset, number = max(self._counted, (offset - within, page.first_number))
        number += page.data.count(b"\n", known_offset % PAGE, within)
        self._counted = (offset, number)
        return number

    def pin(self, offset: int) -> None:
        self._pins.update(_around(offset))

    def unpin(self, offset: int) -> None:
        for index in _around(offset):
            self._pins[index] -= 1
            if not self._pins[index]:
                del self._pins[index]
                if index < self._oldest_recent:
                    self._forget(index)

    def forget_old_pages(self) -> None:
        while self._oldest_recent <= self.size // PAGE - _RECENT_PAGES:
            if self._oldest_recent not in self._pins:
                self._forget(self._oldest_recent)
            self._oldest_recent += 1

    def _forget(self, index: int) -> None:
        self._pages.pop(index, None)
        self._clear_caches()

    def _clear_caches(self) -> None:
        self._split = (1, [])
        self._lines.clear()
        self._matches.clear()

    def recent_bytes(self) -> bytes:
        last = (self.size - 1) // PAGE
        return b"".join(self._pages[i].data for i in (last - 1, last) if i >= 0)

    def search(self, cue: re.Pattern[bytes]) -> Iterator[Line]:
        """The remembered lines that hold the cue."""
        for page in list(self._pages.values()):
            numbers = (
                page.first_number + page.data.count(b"\n", 0, found.start())
                for found in cue.finditer(page.data)
            )
            yield from filter(None, map(self.line, dict.fromkeys(numbers)))

    def line(self, number: int) -> Line | None:
        """The line, or None if it is forgotten or has not ended yet."""
        if number not in self._lines:
            if len(self._lines) > _CACHED_LINES:
                self._clear_caches()
            if (raw := self._raw(number)) is None:
                return None
            self._lines[number] = Line.from_raw(number, raw, self.prefix)
        return self._lines[number]

    def classify(self, line: Line) -> Match | None:
        if line.number not in self._matches:
            self._matches[line.number] = recognise(line)
        return self._matches[line.number]

    def after(self, number: int, limit: int) -> Iterator[Line]:
        return self._walk(range(number + 1, number + 1 + limit))

    def before(self, number: int, limit: int) -> Iterator[Line]:
        """The lines above a line, nearest first."""
        return self._walk(range(number - 1, number - 1 - limit, -1))

    def _walk(self, numbers: range) -> Iterator[Line]:
        for number in numbers:
            if (line := self.line(number)) is None:
                return
            yield line

    def _raw(self, number: int) -> bytes | None:
        if not 1 <= number <= self.line_count:
            return None
        first, lines = self._split
        if not first <= number < first + len(lines):
            first, lines = self._split = self._split_page_with(number)
            if not first <= number < first + len(lines):
                return None
        return lines[number - first].rstrip(b"\r").rpartition(b"\r")[2][:LONGEST_LINE]

    def _split_page_with(self, number: int) -> tuple[int, list[bytes]]:
        indexes = list(self._pages)
        found = bisect_right(indexes, number, key=lambda index: self._pages[index].first_number)
        index = indexes[max(found - 1, 0)]
        page = self._pages[index]
        lines = page.data.split(b"\n")[:-1]
        if lines and index:
            if index - 1 not in self._pages:
                return page.first_number + 1, lines[1:]
            lines[0] = self._pages[index - 1].data.rpartition(b"\n")[2] + lines[0]
        return page.first_number, lines


class Passages(LogWindow):
    """Keeps the pages around chosen lines after the window that is being fed forgets them."""

    def __init__(self, window: LogWindow, reach: int) -> None:
        """`reach` is how many bytes to keep on either side, and is at most a page."""
        super().__init__()
        self.page_count = 0
        self._window, self._reach = window, reach
        self._awaited: list[int] = []
        self._last_chosen = -1

    def keep(self, offset: int) -> None:
        """Offsets must be given in rising order."""
        first = max((offset - self._reach) // PAGE, self._last_chosen + 1)
        if new := range(first, (offset + self._reach) // PAGE + 1):
            self._awaited += new
            self.page_count, self._last_chosen = self.page_count + len(new), new[-1]

    def catch_up(self) -> None:
        window = self._window
        self.size, self.line_count = window.size, window.line_count
        while self._awaited and self._awaited[0] * PAGE < window.size:
            index = self._awaited.pop(0)
            self._pages[index] = window._pages[index]
        if self.prefix is not window.prefix:
            self.prefix = window.prefix
            self._clear_caches()

    def line_at(self, offset: int) -> Line | None:
        if offset < self._counted[0]:
            self._counted = (0, 1)
        return self.line(self._number_at(offset))


def _around(offset: int) -> range:
    return range(offset // PAGE - 1, offset // PAGE + 2)
