"""Finds lines by number in a growing file, keeping one count for each block and no lines."""

import os
import re
import weakref
from array import array
from bisect import bisect_left
from functools import lru_cache, partial
from itertools import accumulate

from ..analysis.scan.lines import count_feeds
from ..base.units import format_size

_COUNTER = re.compile(rb"\[ *([1-9]\d*)/\d+")


@lru_cache(maxsize=16)
def _split(raw: bytes) -> tuple[bytes, ...]:
    *earlier, last = raw.rstrip(b"\r").split(b"\r")
    # ninja draws when a job starts and when one ends; only an end moves the counter.
    finished: dict[bytes, bytes] = {}
    for drawing in earlier:
        if counter := _COUNTER.match(drawing):
            finished.setdefault(counter[1], drawing)
    return (*finished.values(), last)


def steps_of(raw: bytes) -> tuple[bytes, ...]:
    """The finished steps that were drawn over, then what was left. Any other line is itself."""
    return _split(raw) if b"\r[" in raw else (raw,)


BLOCK = 64 * 1024
LINE_LIMIT = 32 * 1024
# After each read a thread has to wait its turn for the interpreter, so reads are large.
_BLOCKS_AT_ONCE = 8


class LogIndex:
    """An open log. Lines count from 1, and only a line feed ends one.

    One thread may call `catch_up` while others read: what they see only ever grows."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.size = 0
        self.line_count = 0
        self._descriptor = os.open(path, os.O_RDONLY)
        # Not closed earlier, because a search may still be reading when the view moves on.
        weakref.finalize(self, os.close, self._descriptor)
        self._feeds_before = array("q", [0])  # for each block, the line feeds ahead of it
        self._feeds = 0
        self._block = lru_cache(maxsize=16)(partial(_read_block, self._descriptor))

    def catch_up(self) -> None:
        """Takes in what has been appended, up to the size that the file has now."""
        end = os.fstat(self._descriptor).st_size
        while self.size < end and (data := self.read(self.size, _BLOCKS_AT_ONCE * BLOCK)):
            start = 0
            for stop in range(BLOCK - self.size % BLOCK, len(data) + 1, BLOCK):
                self._feeds += count_feeds(data[start:stop])
                self._feeds_before.append(self._feeds)
                start = stop
            self._feeds += count_feeds(data[start:])
            self.size += len(data)
            self.line_count = self._feeds + (not data.endswith(b"\n"))

    def line(self, number: int) -> bytes:
        """The raw line. Of one beyond `LINE_LIMIT`, the part that matters."""
        start, end = self._end_of(number - 1) + 1, self._end_of(number)
        if end - start <= LINE_LIMIT:
            return self._slice(start, end)
        # Progress meters redraw one line for hours, and only the last drawing is visible.
        _, redrawn, tail = self._slice(end - LINE_LIMIT, end).rstrip(b"\r").partition(b"\r")
        if redrawn:
            return tail
        notice = f" ... ({format_size(end - start)} in all)"
        return self._slice(start, start + LINE_LIMIT) + notice.encode()

    def block_of(self, number: int) -> int:
        """The block in which a line ends."""
        return max(0, bisect_left(self._feeds_before, number) - 1)

    def lines_in(self, block: int) -> range:
        """The lines that have at least one byte in a block."""
        following = self._feeds_before[block + 1 : block + 2]
        last = min(following[0] + 1, self.line_count) if following else self.line_count
        return range(self._feeds_before[block] + 1, last + 1)

    def ending(self) -> tuple[int, str]:
        """The file's size and last few characters just now, which may be past `catch_up`."""
        size = os.fstat(self._descriptor).st_size
        return size, self.read(max(size - 64, 0), min(size, 64)).decode(errors="replace")

    def read(self, offset: int, length: int) -> bytes:
        return os.pread(self._descriptor, length, offset)

    def _end_of(self, number: int) -> int:
        """The offset of the line feed that ends a line, or else the size of the file."""
        if number == 0:
            return -1
        size, block = self.size, self.block_of(number)
        _, feeds = self._block(block, min(BLOCK, size - block * BLOCK))
        nth = number - self._feeds_before[block] - 1
        return block * BLOCK + feeds[nth] - 1 if nth < len(feeds) else size

    def _slice(self, start: int, end: int) -> bytes:
        block, offset = divmod(start, BLOCK)
        if offset + end - start > BLOCK:
            return self.read(start, end - start)
        data, _ = self._block(block, min(BLOCK, self.size - block * BLOCK))
        return data[offset : offset + end - start]


def _read_block(descriptor: int, block: int, length: int) -> tuple[bytes, "array[int]"]:
    """A block's bytes, and the offset just after each of its line feeds."""
    data = os.pread(descriptor, max(0, length), block * BLOCK)
    return data, array("i", accumulate(len(line) + 1 for line in data.split(b"\n")[:-1]))
