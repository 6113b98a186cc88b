"""While watching: the last rebuilds side by side, and what the latest has fixed."""

import os
from collections.abc import Iterator

from rich.text import Text

from ....core.app.snapshot import Rebuild, Snapshot, WatchState
from ....core.base.units import counted, format_duration
from ...text import phrases
from ..typeset import clipped, listed, spread, tail
from ..words import shown_state, state_mark
from .panel import Panel

_CELL = 24
_MOST_NAMED = 5


class HistoryStrip(Panel):
    def subject(self, s: Snapshot) -> object:
        return s.watch and (s.watch, s.fixed, s.problems)

    def labels(self) -> tuple[str, str]:
        return _state(self.snapshot.watch or WatchState()), ""

    def draw(self, width: int) -> Iterator[Text]:
        watch = self.snapshot.watch or WatchState()
        shown = watch.history[-max((width + 2) // _CELL, 1) :]
        if shown:
            yield Text().join(_cell(_trigger(one, one is watch.history[0])) for one in shown)
            yield Text().join(_cell(_cost(rebuild)) for rebuild in shown)
        else:
            yield Text("Each saved edit starts a build.", "dim")
        fixed, left = self.snapshot.fixed, len(self.snapshot.unmended)
        if fixed or left:
            names = listed(Text(phrases.named(one), "dim") for one in fixed[:_MOST_NAMED])
            mended = Text.assemble((f"✓ {len(fixed)} fixed  ", "green"), names) if fixed else None
            yield listed([Text(f"{left} still there", "yellow") if left else None, mended])
        if watch.polling:
            yield Text(f"Polling for changes: {watch.polling}", "dim")


def _state(watch: WatchState) -> str:
    queued = f", {counted(len(watch.queued), 'change')} queued" if watch.queued else ""
    return ("Watching paused, p resumes" if watch.paused else "Watching") + queued


def _cell(text: Text) -> Text:
    return spread(clipped(text, _CELL - 2), "", _CELL)[:_CELL]


def _trigger(rebuild: Rebuild, is_first: bool) -> Text:
    first, *others = rebuild.triggers or ("",)
    more = f" +{len(others)}" if others else ""
    name = Text(tail(os.path.basename(first), _CELL - 4 - len(more)))
    name = name or Text("started" if is_first else "on request", "dim")
    return Text.assemble(state_mark(shown_state(rebuild)), " ", name, (more, "dim"))


def _cost(rebuild: Rebuild) -> Text:
    if rebuild.is_false_pass:
        return Text("  not built", "yellow")
    if rebuild.tests_left_out:
        return Text(
            "  some tests only" if rebuild.tests_left_out == "some" else "  no test ran", "yellow"
        )
    targets = "" if rebuild.targets is None else f" · {counted(rebuild.targets, 'target')}"
    return Text(f"  {format_duration(rebuild.seconds)}{targets}", "dim")
