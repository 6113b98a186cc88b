"""How states, places and plans are put into words and colours, the same way on every screen."""

import re

from rich.text import Text

from ...core.analysis.findings import Failure, Frame
from ...core.app.snapshot import Rebuild, Snapshot
from ...core.base.units import format_duration
from ...core.remedies.plan import Plan
from ..text import phrases
from .typeset import tail

# Each state has a mark as well as a colour, so that none depends on colour alone.
STATES = {
    "waiting": ("○", "dim"),
    "running": ("●", "cyan"),
    "passed": ("✓", "green"),
    "progressed": ("→", "yellow"),
    "failed": ("✗", "red"),
    "stopped": ("■", "yellow"),
    "lost": ("?", "red"),
    "unknown": ("?", "blue"),
}


def state_mark(state: str) -> Text:
    return Text.assemble(STATES[state])


def shown_state(build: Snapshot | Rebuild) -> str:
    if build.is_false_pass:
        return "stopped"
    return "progressed" if build.status == "passed" and build.tests_left_out else build.status


def clock(seconds: float) -> str:
    """A time that is moving, without the tenths that would have to be drawn all the time."""
    return f"{int(seconds)}s" if seconds < 10 else format_duration(seconds)


def shortened(text: str, snapshot: Snapshot) -> str:
    """The text with its paths told from the project's root."""
    root = (snapshot.project_root or "").rstrip("/")
    return re.sub(rf"(?<![\w./-]){re.escape(root)}/(?=\w)", "", text) if root else text


def file_name(path: str, snapshot: Snapshot, width: int) -> Text:
    name = Text(tail(shortened(path, snapshot), width))
    name.highlight_regex(r"^.*/", "dim")
    return name


def place(where: Failure | Frame, snapshot: Snapshot) -> str:
    file = where.file and shortened(where.file, snapshot)
    return phrases.place(file, where.line, where.column) if file else ""


def trial_state(plan: Plan, trying: bool) -> Text:
    if plan.trial != "untried":
        mark, colour = STATES[plan.trial]
        return Text.assemble((f"{mark} {phrases.TRIALS[plan.trial]}", colour))
    if not plan.automatic:
        return Text.assemble(("by hand", "dim"))
    if trying and plan.can_be_tried and not plan.trial_note:
        return Text.assemble(("● trying…", "cyan"))
    is_unproven = plan.can_be_tried and plan.trial_note
    return Text.assemble(("○ not proven" if is_unproven else "○ untried", "dim"))
