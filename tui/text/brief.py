"""The summary for scripts and coding agents: bounded in size, with the tools' own words."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ...core.app.problems import outline
from ...core.base.units import counted
from . import phrases
from .output import Line, concealed
from .summary import explanation, headline

if TYPE_CHECKING:
    from ...core.analysis.findings import Problem
    from ...core.app.snapshot import Snapshot

# In bytes. Problems are quoted until the first limit is passed, and named until the second is.
_QUOTED, _NAMED = 800, 2400
_LONGEST_LINE, _LONGEST_CONTEXT, _LONGEST_QUOTE = 400, 160, 850
_MOST_NOTES = 3


def brief(snapshot: Snapshot) -> Iterator[Line]:
    yield headline(snapshot)
    notes = (*phrases.mishaps(snapshot), *phrases.log_notes(snapshot))
    yield from ((_clipped(note, _LONGEST_LINE),) for note in notes[:_MOST_NOTES])
    yield from ((line,) for line in _problems(snapshot))
    if snapshot.fixed:
        names = ", ".join(map(phrases.named, snapshot.fixed))
        yield (_clipped(f"Fixed: {names}", _LONGEST_CONTEXT),)
    if account := phrases.account(snapshot):
        cause = account.diagnosis.cause
        words = "" if cause.is_stock else f": {explanation(account, None)}"
        yield (_clipped(f"Cause: {cause.id}{words}", _LONGEST_LINE),)
    if plan := next((one for one in snapshot.plans if one.trial != "failed"), None):
        how = f"`buildmedic fix {plan.id}`, {phrases.TRIALS[plan.trial]}"
        how += ", a guess" * plan.is_guess
        title = _clipped(plan.title, _LONGEST_CONTEXT)
        yield (f"Fix: {title} ({how if plan.automatic else 'by hand'})",)
    if snapshot.run_id:
        yield (f"Full log: `buildmedic log {snapshot.run_id}`, or {snapshot.log_path}",)
    else:
        yield (f"Full log: {snapshot.title}",)


def _problems(snapshot: Snapshot) -> Iterator[str]:
    """Beside an error, warnings are only counted, as are those that an earlier build printed."""
    failed = [one for one in snapshot.problems if one.severity != "warning"]
    problems = failed or [one for one in snapshot.problems if one.log_line is not None]
    size = 0
    for count, problem in enumerate(problems):
        if size > _NAMED:
            yield f"... and {len(problems) - count:,} more; `buildmedic explain --json` lists all"
            return
        lines = list(_quoted(problem)) if size < _QUOTED else [_named(problem)]
        size += sum(len(line.encode(errors="replace")) + 1 for line in lines)
        yield from lines


def _named(problem: Problem) -> str:
    place = phrases.placed(problem, ": ")
    kind = "test failed" if problem.severity == "test" else problem.severity
    return _clipped(f"{place}{kind}: {problem.message}", _LONGEST_CONTEXT)


def _quoted(problem: Problem) -> Iterator[str]:
    room, told = _LONGEST_QUOTE, set[str]()
    if problem.test:
        is_checked = problem.text.endswith(": Failure")  # GoogleTest's own words follow
        name = problem.test.name if is_checked else problem.message
        yield f"Failed test {_clipped(name, _LONGEST_CONTEXT)}"
    quoted = []
    for whole in outline.essential_lines(problem):
        is_main = whole.strip() == problem.text and whole not in told
        told.add(whole)
        if room > 0 or is_main:
            line = _clipped(whole, _LONGEST_LINE if is_main else _LONGEST_CONTEXT)
            room -= len(line.encode(errors="replace")) + 1
            quoted += [line] * (room > 0 or is_main)
    yield from quoted
    near = problem.near_match and f"Did you mean `{problem.near_match}`?"
    is_found = bool(problem.line) and f"{problem.file}:{problem.line}" not in "".join(quoted)
    place = f"At {phrases.place(problem.file or '', problem.line, problem.column)}." * is_found
    noun = "more failed check" if problem.test else "more message"
    folded = f"{counted(len(problem.folded), noun)} folded." * bool(problem.folded)
    if said := " ".join(filter(None, (place, near, outline.sentence(problem), folded))):
        yield _clipped(f"  => {said}", _LONGEST_LINE)


def _clipped(line: str, most: int) -> str:
    """A long line loses its middle, since a suggestion or a warning's flag stands at its end."""
    if len(line.encode(errors="replace")) > most:
        line = concealed(line)
    raw = line.encode(errors="replace")
    if len(raw) <= most:
        return line
    return (raw[: most * 2 // 3] + b" [...] " + raw[7 - most // 3 :]).decode(errors="ignore")
