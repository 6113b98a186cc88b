"""The timings tab: the timeline, the slowest and hungriest files, and the previous run."""

from collections.abc import Iterator, Sequence
from itertools import cycle

from rich.text import Text

from ....core.session.snapshot import Snapshot
from ....core.timings.timings import Timings
from ...text.output import Line
from ...text.timeline import timeline_rows
from ...text.timings import previous_run, tables, totals
from ..typeset import listed, side_by_side, wrapped
from ..words import file_name
from .panel import Panel

_COLUMN = 36


class TimingsPanel(Panel):
    timings: Timings | None = None
    _basis: object = None

    def is_stale(self, snapshot: Snapshot) -> bool:
        """Whether the timings are worth reading again."""
        basis = snapshot.run_id, snapshot.elapsed, snapshot.pending
        is_stale, self._basis = basis != self._basis, basis
        return is_stale

    def subject(self, s: Snapshot) -> object:
        return s.run_id, self.timings, self.app.size.height

    def draw(self, width: int) -> Iterator[Text]:
        timings, height = self.timings, self.app.size.height
        yield Text()
        if not timings or timings.run != self.snapshot.run_id:
            yield Text("Reading…", "dim")
            return
        yield from wrapped(listed(totals(timings)), width)
        if timings.previous:
            yield from wrapped(Text(previous_run(timings.previous), "dim"), width)
        yield Text()
        if not timings.jobs:
            yield Text("No job has run for long enough to be seen.", "dim")
            return
        yield from map(_blocks, timeline_rows(timings, width, max(height // 3, 4)))
        lists = tables(timings, max(height // 4, 5))
        across = min(max(width // _COLUMN, 1), len(lists))
        for first in range(0, len(lists), across):
            share = min(width // across, 2 * _COLUMN)
            columns = [self._table(*table, share - 2) for table in lists[first : first + across]]
            yield Text()
            yield from side_by_side(columns, share)
        yield Text()
        sampled = "Sampled, so the shortest jobs are missing. " if timings.sampled else ""
        trace = "For Perfetto: buildmedic timings --trace trace.json"
        yield from wrapped(Text(sampled + trace, "dim"), width)

    def _table(self, title: str, rows: Sequence[tuple[str, str]], width: int) -> list[Text]:
        table = [Text(title, "bold cyan")]
        for figure, file in rows:
            name = file_name(file, self.snapshot, width - 8)
            table.append(Text.assemble((figure.rjust(7), "bold"), " ", name))
        return table


def _blocks(line: Line) -> Text:
    """Plain text has to draw a job as a rule; here it can be a filled block."""
    row, colours = Text(), cycle(("blue", "cyan"))
    for piece in line:
        text, style = (piece, "") if isinstance(piece, str) else piece
        if text.startswith("┣"):
            text = "▏" + text[1:].replace("━", " ")
            style = f"reverse underline {next(colours) if style == 'cyan' else style}"
        row.append(text, style)
    return row
