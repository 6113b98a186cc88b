"""The timings tab: the timeline, the slowest and hungriest files, and the previous run."""

from collections.abc import Iterator, Sequence

from rich.text import Text

from ....core.session.snapshot import Snapshot
from ....core.timings.timings import Comparison, Timings
from ....core.units import counted, format_duration, format_size
from ..typeset import listed, side_by_side, tail, wrapped
from ..words import shortened
from .panel import Panel
from .timeline import timeline_rows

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
        yield from wrapped(_totals(timings), width)
        if timings.previous:
            yield from wrapped(_previous(timings.previous), width)
        yield Text()
        if not timings.jobs:
            yield Text("No job has run for long enough to be seen.", "dim")
            return
        yield from timeline_rows(timings, width, max(height // 3, 4))
        tables = [table for table in _tables(timings, max(height // 4, 5)) if table[1]]
        across = min(max(width // _COLUMN, 1), len(tables))
        for first in range(0, len(tables), across):
            share = width // across
            columns = [self._table(*table, share - 2) for table in tables[first : first + across]]
            yield Text()
            yield from side_by_side(columns, share)
        yield Text()
        sampled = "Sampled, so the shortest jobs are missing. " if timings.sampled else ""
        trace = "For Perfetto: buildmedic timings --trace trace.json"
        yield from wrapped(Text(sampled + trace, "dim"), width)

    def _table(self, title: str, rows: Sequence[tuple[Text, str]], width: int) -> list[Text]:
        table = [Text(title, "bold cyan")]
        for figure, file in rows:
            name = Text(tail(shortened(file, self.snapshot), width - 8))
            name.highlight_regex(r"^.*/", "dim")
            table.append(Text.assemble(" " * (7 - len(figure)), figure, " ", name))
        return table


def _tables(timings: Timings, most: int) -> Iterator[tuple[str, list[tuple[Text, str]]]]:
    slowest, hungriest = timings.slowest[:most], timings.hungriest[:most]
    yield "Slowest", [(Text(format_duration(j.working_seconds), "bold"), j.file) for j in slowest]
    yield "Most memory", [(Text(format_size(j.peak or 0), "bold"), j.file) for j in hungriest]
    changes = timings.previous.changes[:most] if timings.previous else ()
    yield "Against the previous run", [(_difference(c.now - c.before), c.file) for c in changes]


def _difference(seconds: float) -> Text:
    sign, colour = ("+", "yellow") if seconds > 0 else ("-", "green")
    return Text(sign + format_duration(abs(seconds)), colour)


def _totals(timings: Timings) -> Text:
    of = f" of {timings.cores}" if timings.cores else ""
    return listed(
        [
            Text(format_duration(timings.duration), "bold"),
            counted(len(timings.jobs), "job"),
            None if timings.busy_cores is None else f"{timings.busy_cores:.1f}{of} cores busy",
            f"{format_size(timings.peak_memory)} at the peak" if timings.peak_memory else None,
        ]
    )


def _previous(previous: Comparison) -> Text:
    parts = [format_duration(previous.duration), counted(previous.jobs, "job")]
    parts += [format_size(previous.peak_memory)] if previous.peak_memory else []
    return Text(f"Previous run: {' · '.join(parts)}", "dim")
