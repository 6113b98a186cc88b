"""Remembers where a build printed its secrets, so that a report can drop them without our
having stored them."""

import json
import mmap
import os
import time
from collections.abc import Iterable
from contextlib import suppress

from ..files import write_atomically
from .folder import Run
from .secrets import SHORTEST_SOUGHT

_FILE = "secret-spans.json"
_LONGEST_WAIT = 30.0


def note_printed(run: Run, secrets: Iterable[str]) -> None:
    lines = {line.strip() for secret in secrets for line in os.fsencode(secret).splitlines()}
    sought = [line for line in lines if len(line) >= SHORTEST_SOUGHT]
    if not sought or not run.log_path.stat().st_size:
        return
    with run.log_path.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as log:
        spans = [(start, len(value)) for value in sought if (start := log.find(value)) >= 0]
    if spans:
        write_atomically(run.folder / _FILE, json.dumps(spans).encode())


def printed_secrets(run: Run) -> list[str]:
    # The recorder searches the log after the run has ended, and keeps its lock until it is done.
    deadline = time.monotonic() + _LONGEST_WAIT
    while run.ending() and run.recorder_is_alive() and time.monotonic() < deadline:
        time.sleep(0.01)
    with suppress(FileNotFoundError), run.log_path.open("rb") as log:
        spans = json.loads((run.folder / _FILE).read_bytes())
        values = (os.pread(log.fileno(), length, start) for start, length in spans)
        return [value.decode(errors="replace") for value in values]
    return []
