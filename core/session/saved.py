"""A saved log. It may come from another machine, so nothing of this one is blended in."""

import io
import os
import sys
from codecs import iterdecode
from collections.abc import Iterator
from itertools import chain
from typing import BinaryIO

from ..analysis.analyser import BLOCK, Analyser
from ..analysis.findings import Failure, Findings
from ..analysis.first import first_failure
from ..diagnosis.diagnose import diagnose
from ..errors import UserError
from .read_ahead import read_ahead
from .reading import Reading
from .session import Session
from .snapshot import Problem, Snapshot

_GZIP = b"\x1f\x8b"
# PowerShell's `>` writes UTF-16.
_UTF16 = (b"\xff\xfe", b"\xfe\xff")
_SNIFFED = 4096


def explain_log(name: str) -> Snapshot:
    """Reads a file, or standard input for `-`, in one pass."""
    analyser = Analyser()
    for chunk in read_ahead(_chunks(name)):
        analyser.feed(chunk)
    analyser.finish()
    return _snapshot(name, name, analyser.findings(), behind=False)


class SavedLog(Session):
    """For the live view, which needs a plain file that it can move about in."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self._name = self._path = name
        chunks = _chunks(name)
        first = next(chunks)
        if not _begins_with(name, first):
            import tempfile

            self._spool = tempfile.NamedTemporaryFile(prefix="buildmedic-")  # noqa: SIM115
            self._spool.write(first)
            self._spool.writelines(chunks)
            self._spool.flush()
            self._path = self._spool.name
        self._reading = Reading(self._path)

    def close(self) -> None:
        if self._path != self._name:
            self._spool.close()

    def snapshot(self) -> Snapshot:
        if not (self._shown and self._shown.settled):
            reading = self._reading
            reading.advance(is_complete=True)
            self._shown = _snapshot(self._name, self._path, reading.findings, reading.behind)
        return self._shown


def _snapshot(name: str, path: str, findings: Findings, behind: bool) -> Snapshot:
    def explained(failure: Failure | None) -> Problem | None:
        if failure is None:
            return None
        place = failure.user_frame or failure
        cause = diagnose(failure, findings)
        return Problem(failure, cause, failure.log_line, None, place.file, place.line, place.column)

    problem = explained(first_failure(findings))
    return Snapshot(
        title="standard input" if name == "-" else name,
        status="unknown" if behind else findings.outcome,
        log_path=path,
        findings=findings,
        behind=behind,
        settled=not behind,
        problem=problem,
        remark=None if problem else explained(next(iter(findings.remarks), None)),
    )


def _begins_with(name: str, chunk: bytes) -> bool:
    if name == "-" or not os.path.isfile(name):
        return False
    with open(name, "rb") as file:
        return file.read(len(chunk)) == chunk


def _chunks(name: str) -> Iterator[bytes]:
    """The log's text as UTF-8. There is at least one chunk."""
    label = "standard input" if name == "-" else name
    try:
        with open(sys.stdin.fileno() if name == "-" else name, "rb", closefd=name != "-") as file:
            chunks = _with_newlines(_decoded(_unpacked(file, label)))
            first = next(chunks, b"")
            if not first.removeprefix(b"\xef\xbb\xbf").strip() and len(first) < _SNIFFED:
                raise UserError(f"{label} is empty, so there is nothing to explain")
            if _is_binary(first[:_SNIFFED]):
                raise UserError(f"{label} is a binary file, not a log (plain text or gzip)")
            yield first
            yield from chunks
    except OSError as error:
        raise UserError(f"cannot read {label}: {error.strerror or error}") from None


def _unpacked(file: io.BufferedReader, label: str) -> Iterator[bytes]:
    if not file.peek(2).startswith(_GZIP):
        yield from _all_of(file)
        return
    import gzip
    import zlib

    try:
        yield from _all_of(gzip.open(file))  # type: ignore[arg-type]  # noqa: SIM115
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise UserError(f"{label} is a damaged gzip file: {error}") from None


def _all_of(file: BinaryIO) -> Iterator[bytes]:
    return iter(lambda: file.read(BLOCK), b"")


def _decoded(chunks: Iterator[bytes]) -> Iterator[bytes]:
    first = next(chunks, b"")
    whole = chain([first], chunks)
    return map(str.encode, iterdecode(whole, "utf-16", "replace")) if first[:2] in _UTF16 else whole


def _with_newlines(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Some editors end lines with a bare CR. So does redrawn progress, but it also erases them."""
    first = next(chunks, b"")
    whole = chain([first], chunks)
    if b"\n" in first or b"\x1b[K" in first or b"\r" not in first:
        return whole
    return (chunk.replace(b"\r", b"\n") for chunk in whole)


def _is_binary(start: bytes) -> bool:
    """A build may print the odd NUL; no log is a twentieth control codes."""
    controls = bytes(range(32)).translate(None, b"\a\b\t\n\v\f\r\x1b")
    return b"\0" in start and len(start.translate(None, controls)) < 0.95 * len(start)
