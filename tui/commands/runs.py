"""`buildmedic runs`."""

import os
import shlex
import time
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from ...core.errors import UserError
from ...core.runs.store import find_run
from ...core.session.listing import RunSummary, summaries
from ...core.units import format_duration
from ..text.output import Line, is_interactive, say, write_json, write_lines
from ..text.phrases import STATUS_STYLES

_LONGEST_COMMAND = 60


def run(options: Namespace) -> int:
    found = list(summaries())
    if options.json:
        write_json({"runs": [summary._asdict() for summary in found]})
    elif not found:
        say("there are no runs yet; `buildmedic COMMAND` starts one")
    elif options.pick:
        return _pick(found, options)
    else:
        write_lines(_table(found))
    return 0


def _pick(found: list[RunSummary], options: Namespace) -> int:
    if not is_interactive():
        raise UserError("--pick needs a terminal")
    from ..live.picker import pick_run
    from .attach import attach

    chosen = pick_run(found)
    return attach(find_run(chosen, os.getcwd()), options) if chosen else 0


def _table(found: list[RunSummary]) -> Iterator[Line]:
    rows = [("RUN", "STATUS", "AGO", "TOOK", "COMMAND", "FOLDER"), *map(_cells, found)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row, summary in zip(rows, (None, *found), strict=True):
        run_id, status, *rest = (f"{cell:<{w}}  " for cell, w in zip(row, widths, strict=True))
        if summary is None:
            yield (("".join((run_id, status, *rest)).rstrip(), "bold"),)
            continue
        yield run_id, (status, STATUS_STYLES.get(summary.status, "")), "".join(rest)
        if summary.note:
            yield ((f"  {summary.note}", "yellow"),)


def _cells(summary: RunSummary) -> tuple[str, ...]:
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
