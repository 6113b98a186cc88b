"""The few lines that say how a build went: the error, then the cause, then what to type."""

from __future__ import annotations

import os
import textwrap
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ...core.app.problems import outline
from . import phrases
from .output import OWN_NAME, Line, clipped, concealed

if TYPE_CHECKING:
    from ...core.analysis.findings import Problem
    from ...core.app.snapshot import Snapshot

_BEFORE, _AFTER = 3, 6
_LONGEST_LINE, _LONGEST_STORED = 600, 200
_MOST_OTHERS = 10


def summary(snapshot: Snapshot) -> Iterator[Line]:
    yield headline(snapshot)
    yield from ((f"  {note}",) for note in _notes(snapshot))
    if account := phrases.account(snapshot):
        yield ()
        first = next((one for one in snapshot.problems[:1] if one.severity != "warning"), None)
        yield from _failed_test(first) if first and first.test else _error(account, first)
        yield ()
        yield from _cause(account, first)
    yield from _others(snapshot)
    if account and (changes := snapshot.since_good) and (lines := changes.lines()):
        yield ()
        yield ((changes.title, "bold"),)
        yield from (row for line in lines[:_MOST_OTHERS] for row in wrapped(line, "  - "))
    if snapshot.plans:
        from .plans import offer

        yield ()
        yield from offer(snapshot.plans)
    elif snapshot.fixes_are_due:
        yield ()
        yield ("Fixes", "bold"), "  Not worked out yet. `buildmedic fix` waits for them."


def headline(snapshot: Snapshot) -> Line:
    outcome = phrases.outcome(snapshot)
    if outcome == "unknown":
        has_error = snapshot.diagnosis or snapshot.findings.other_builds
        outcome = "the log does not say how it ended" if has_error else "no error found"
    details = list(phrases.counts(snapshot).values())
    details += [snapshot.rebuilt.describe()] if snapshot.rebuilt else []
    details += [snapshot.cache.describe()] if snapshot.cache else []
    style = phrases.STATUS_STYLES.get(snapshot.status, "bold")
    if snapshot.is_false_pass or (snapshot.status == "passed" and snapshot.tests_left_out):
        style = "yellow"
    return OWN_NAME, (outcome, style), "".join(f", {one}" for one in details)


def explanation(account: phrases.Account, problem: Problem | None) -> str:
    cause = account.diagnosis.cause
    if problem and problem.near_match:
        return f"{cause.summary} Did you mean `{problem.near_match}`, which is defined?"
    sentence = outline.sentence(problem) if problem and cause.is_stock else None
    return sentence or f"{cause.summary} {account.advice}".strip()


def wrapped(text: str, first: str = "  ", style: str = "") -> Iterator[Line]:
    width = min(100, os.get_terminal_size().columns or 100) if os.isatty(1) else 10_000
    lines = textwrap.wrap(
        concealed(text),
        max(40, width),
        initial_indent=first,
        subsequent_indent=" " * len(first),
        break_long_words=False,
        break_on_hyphens=False,
    )
    return (((line, style),) for line in lines)


def _notes(snapshot: Snapshot) -> Iterator[str]:
    if snapshot.since_last_attach:
        yield phrases.missed(snapshot.since_last_attach)
    yield from phrases.mishaps(snapshot)
    yield from phrases.log_notes(snapshot)
    if snapshot.overrides:
        more = " ... (`buildmedic fixes` lists them)"
        yield f"With stored fixes: {clipped(', '.join(snapshot.overrides), _LONGEST_STORED, more)}"
    new = [one for one in snapshot.problems if snapshot.watch and one.is_new]
    changes = {
        "new": [one for one in new if one.severity != "warning"],
        "still there": snapshot.unmended,
        "fixed": snapshot.fixed,
    }
    for change, problems in changes.items():
        yield from (f"{change}: {phrases.named(one)}" for one in problems[:_MOST_OTHERS])


def _failed_test(problem: Problem) -> Iterator[Line]:
    about = f"  line {problem.log_line} of the log" + " | new" * problem.is_new
    yield ("Failed test", "bold"), (about, "dim")
    place = phrases.placed(problem, "  ")
    yield f"  {place}", (problem.message, "red")
    source, notes = outline.outline(problem)
    yield from ((f"  {_clipped(line)}",) for line in (*source, *notes[:_AFTER]))


def _error(account: phrases.Account, problem: Problem | None) -> Iterator[Line]:
    failure = account.diagnosis.failure
    about = (account.where, " > ".join(failure.breadcrumb), failure.job, phrases.repeats(failure))
    yield (account.title, "bold"), (f"  {' | '.join(filter(None, about))}", "dim")
    for line in failure.excerpt(_BEFORE, _AFTER):
        yield "  ", (_clipped(line), "red" if line == failure.text else "")
    is_placed = (
        problem and problem.line and (problem.file, problem.line) != (failure.file, failure.line)
    )
    if (frame := problem if is_placed else failure.user_frame) and frame.file:
        yield ("  In your code: ", "dim"), phrases.place(frame.file, frame.line, frame.column)


def _cause(account: phrases.Account, problem: Problem | None) -> Iterator[Line]:
    cause = account.diagnosis.cause
    yield ("Cause", "bold"), "  ", (cause.id, "cyan")
    yield from wrapped(explanation(account, problem))
    for evidence in account.diagnosis.further_evidence:
        yield from wrapped(evidence, "  - ", "dim")
    if account.image:
        yield ("  The project's own image: ", "dim"), account.image


def _others(snapshot: Snapshot) -> Iterator[Line]:
    """Old warnings are only counted: the output has shown them, now or before."""
    failed = [one for one in snapshot.problems if one.severity != "warning"][1:]
    new = [one for one in snapshot.problems if one.severity == "warning" and one.is_new]
    for title, problems in ("Also failed", failed), ("New warnings", new):
        if problems:
            yield ()
            yield ((title, "bold"),)
        for one in problems[:_MOST_OTHERS]:
            place = phrases.placed(one, "  ")
            words = outline.sentence(one) or outline.message(one)
            yield f"  {place}{_clipped(words)}", ("  new" * (one.is_new and one in failed), "red")
        if len(problems) > _MOST_OTHERS:
            yield ((f"  and {len(problems) - _MOST_OTHERS:,} more", "dim"),)
    diagnosis, jobs = snapshot.diagnosis, len(snapshot.findings.failures)
    is_open = diagnosis and not (diagnosis.confirmed or snapshot.tests)
    if is_open and jobs > 1 and snapshot.run_id and snapshot.status == "failed":
        yield (("  `buildmedic recheck` confirms which comes first.", "dim"),)


def _clipped(line: str) -> str:
    return clipped(line, _LONGEST_LINE, " ...")
