"""The table of runs, for print and for the picker."""

import shlex
import time
from collections.abc import Iterator
from pathlib import Path

from ...core.session.listing import RunSummary
from ...core.units import format_duration
from .output import Line
from .phrases import STATUS_STYLES

HEADINGS = ("RUN", "STATUS", "AGO", "TOOK", "COMMAND", "FOLDER")
_LONGEST_COMMAND = 60


def table(found: list[RunSummary]) -> Iterator[Line]:
    rows = [HEADINGS, *map(cells, found)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row, summary in zip(rows, (None, *found), strict=True):
        run_id, status, *rest = (f"{cell:<{w}}  " for cell, w in zip(row, widths, strict=True))
        if summary is None:
            yield (("".join((run_id, status, *rest)).rstrip(), "bold"),)
            continue
        yield run_id, (status, STATUS_STYLES.get(summary.status, "")), "".join(rest)
        if summary.note:
            yield ((f"  {summary.note}", "yellow"),)


def cells(summary: RunSummary) -> tuple[str, ...]:
    status = str(summary.status)
    if summary.other_host:
        status = f"{'' if status == 'unknown' else status} on {summary.other_host}".lstrip()
    command = " ".join(shlex.join(summary.command).split())
    folder, home = summary.cwd or "", f"{Path.home()}/"
    return (
        summary.id,
        status,
        "" if summary.started is None else format_duration(time.time() - summary.started),
        "" if summary.seconds is None else format_duration(summary.seconds),
        command if len(command) <= _LONGEST_COMMAND else f"{command[: _LONGEST_COMMAND - 3]}...",
        f"~/{folder.removeprefix(home)}" if folder.startswith(home) else folder,
    )
