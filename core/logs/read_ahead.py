"""Reads a large log in a second thread, so that reading and unpacking overlap with analysis."""

from collections.abc import Iterator
from itertools import islice

# A short log is over before a thread would have paid for its start.
_READ_DIRECTLY = 4
_WAITING = 2


def read_ahead(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """The same chunks, and the same error if reading them raises one."""
    first = list(islice(chunks, _READ_DIRECTLY))
    yield from first
    if len(first) < _READ_DIRECTLY:
        return
    from queue import Queue
    from threading import Thread

    waiting: Queue[bytes | Exception | None] = Queue(_WAITING)

    def read() -> None:
        try:
            for chunk in chunks:
                waiting.put(chunk)
            waiting.put(None)
        except Exception as error:
            waiting.put(error)

    Thread(target=read, daemon=True).start()
    while (item := waiting.get()) is not None:
        if isinstance(item, Exception):
            raise item
        yield item
