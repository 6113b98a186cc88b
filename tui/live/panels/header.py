"""The top of the screen: the command and its state, its progress, and the steps of the pipeline."""

import os
from collections.abc import Iterator

from rich.text import Text

from ....core.app.snapshot import Snapshot, Stage
from ....core.base.units import counted, format_duration, format_size
from ...text import phrases
from ..typeset import badge, bar, clipped, fitting, listed, spread
from ..words import STATES, clock, shortened, shown_state, state_mark
from .panel import Panel

_BAR_STEP = 12


class TitleBar(Panel):
    def subject(self, s: Snapshot) -> tuple[Text, Text]:
        mark, colour = STATES[s.status]
        word = s.status.upper()
        if s.status == "passed" and s.tests_left_out:
            mark, colour = STATES["progressed"]
            word = "PARTIAL" if s.tests_left_out == "some" else "NO TESTS"
        elif s.is_false_pass:
            (mark, colour), word = STATES["stopped"], "NOT BUILT"
        if s.is_repairing:
            (mark, colour), word = STATES["running"], "REPAIRING"
        if s.status == "unknown" and not s.run_id:
            mark, word = ("●", "READING") if s.behind else ("■", "LOG")
        command = Text(shortened(s.title, s) if s.run_id else os.path.basename(s.title), "bold")
        notes = (
            s.is_recheck and "serial recheck",
            s.only_failed_tests and phrases.TESTS_LEFT_OUT["some"],
            s.only_failed_tests and s.status == "passed" and "r runs all",
            s.other_host and f"on host {s.other_host}",
        )
        left = Text.assemble(badge(f"{mark} {word}", colour), " ", command)
        counts = [
            Text(text, "yellow" if severity == "warning" else "bold red")
            for severity, text in phrases.counts(s).items()
        ]
        exit_code = s.status == "failed" and s.exit_code is not None and f"exit {s.exit_code}"
        time = s.elapsed is not None and (clock if s.status == "running" else format_duration)(
            s.elapsed
        )
        return left, listed(part or None for part in (*notes, *counts, exit_code, time)) + " "

    def draw(self, width: int) -> Iterator[Text]:
        yield spread(*self.subject(self.snapshot), width)


class ProgressPanel(Panel):
    def subject(self, s: Snapshot) -> object:
        return s.run_id and (
            s.status,
            s.settled,
            shown_state(s),
            s.findings.progress,
            _figures(s),
            _pipeline(s),
        )

    def draw(self, width: int) -> Iterator[Text]:
        snapshot = self.snapshot
        done, total = snapshot.findings.progress or (0, 0)
        is_built = snapshot.status == "passed" or (snapshot.settled and snapshot.tests)
        fraction = 1 if is_built else done / total if total else 0
        steps = f" {done:,}/{total:,}" if total not in (0, 100) and fraction < 1 else ""
        share = Text.assemble((f"{int(fraction * 100)}%", "bold"), steps) if total else None
        parts, room = [share, *_figures(snapshot)], width - _BAR_STEP - 2
        is_running = snapshot.status == "running"
        figures = fitting(parts, room) if is_running else clipped(listed(parts), room)
        # In coarse steps, or the bar would twitch with every change of the figures.
        step = _BAR_STEP if is_running else 1
        length = (width - figures.cell_len - 2) // step * step if figures else width
        colour = STATES[shown_state(snapshot)][1]
        yield spread(bar(fraction, length, colour), figures, width)
        if pipeline := _pipeline(snapshot):
            yield pipeline


def _figures(snapshot: Snapshot) -> list[Text]:
    figures = []
    if snapshot.remaining and snapshot.remaining >= 1:
        figures.append(Text(f"about {clock(snapshot.remaining)} left"))
    if (activity := snapshot.activity) and activity.memory:
        if activity.jobs:
            figures.append(Text(counted(len(activity.jobs), "job")))
        budget = activity.budget
        of = f" of {format_size(budget)}" if budget else ""
        style = "yellow" if budget and activity.memory > 0.85 * budget else ""
        figures.append(Text.assemble((format_size(activity.memory), style), (of, "dim")))
    if snapshot.triggers and not snapshot.rebuilt:
        figures.append(Text(f"{phrases.triggers(snapshot.triggers)} changed", "dim"))
    reports = (snapshot.rebuilt, snapshot.cache)
    return [*figures, *(Text(report.describe(), "dim") for report in reports if report)]


def _pipeline(snapshot: Snapshot) -> Text:
    stages = listed(map(_stage, snapshot.stages), " › ") if len(snapshot.stages) > 1 else None
    stored = shortened(", ".join(snapshot.overrides), snapshot)
    return listed([stages, stored and Text.assemble(("with ", "dim"), (stored, "magenta"))])


def _stage(stage: Stage) -> Text:
    has_ended = stage.state != "running" and stage.seconds is not None
    took = f" {format_duration(stage.seconds or 0)}" if has_ended else ""
    style = {"running": "bold", "waiting": "dim"}.get(stage.state, "")
    return Text.assemble(state_mark(stage.state), " ", (stage.name, style), (took, "dim"))
