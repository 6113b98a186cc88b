"""Wording that every view shares."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from ...core.app.problems import outline
from ...core.base.units import counted, first_few, format_duration, format_size
from .output import clipped

if TYPE_CHECKING:
    from ...core.analysis.findings import Failure, Problem, Severity
    from ...core.app.snapshot import Diagnosis, SinceLastAttach, Snapshot, TrialProgress

TESTS_LEFT_OUT = {"some": "only the failed tests", "all": "no test ran"}
STATUS_STYLES = {"passed": "green", "failed": "red", "lost": "red", "stopped": "yellow"}
TRIALS = {
    "passed": "trial passed",
    "progressed": "trial got further",
    "failed": "trial failed",
    "untried": "untried",
}
_CAPTURE = (
    "To capture all of it, build again with `buildmedic COMMAND` or `COMMAND 2>&1 | tee build.log`."
)
_MOST_BUILDS = 5
_LONGEST_NAME = 100
_AFTER_UNDO = "This error is from before the undo. Press `r` to build again."


class Account(NamedTuple):
    """What the summary, the card and the diagnosis tab all say about the pinned error."""

    diagnosis: Diagnosis
    title: str
    where: str  # its line, and in which log
    advice: str
    image: str | None  # the project's own image, if that would help
    log_notes: tuple[str, ...]


def account(snapshot: Snapshot) -> Account | None:
    if not (diagnosis := snapshot.pinned):
        return None
    return Account(
        diagnosis,
        _title(diagnosis, snapshot),
        f"line {diagnosis.failure.log_line} of {diagnosis.other_log or 'the log'}",
        _AFTER_UNDO if snapshot.is_undone else diagnosis.cause.advice,
        snapshot.image if diagnosis.cause.is_about_toolchain else None,
        tuple(log_notes(snapshot)),
    )


def _title(diagnosis: Diagnosis, snapshot: Snapshot) -> str:
    if snapshot.status == "passed":
        return "Passed serially, but not in parallel" if snapshot.diagnosis else "Worth a look"
    if snapshot.problems and snapshot.problems[0].severity == "test":
        return "Failed test"
    if not diagnosis.failure.recognised:
        return "Last lines of the failed job"
    if diagnosis.confirmed:
        return "First error, confirmed serially"
    return "First error" if snapshot.settled else "First error so far"


def trial_progress(trial: TrialProgress) -> str:
    seconds = f", {trial.seconds}s" if trial.seconds else ""
    return f"trying fix {trial.number} of {trial.total}{seconds}: {trial.title}"


def outcome(snapshot: Snapshot) -> str:
    """How the build went, such as "failed (exit 2) after 3m12s"."""
    words = str(snapshot.status)
    if snapshot.other_host:
        words = f"on host {snapshot.other_host}" + ("" if words == "unknown" else f", {words}")
    if snapshot.status == "failed" and snapshot.exit_code:
        words += f" (exit {snapshot.exit_code})"
    elif snapshot.status == "failed" and snapshot.exit_code == 0:
        words += " (although it exited with 0)"
    elif snapshot.is_false_pass:
        words = "not built (although it exited with 0)"
    if snapshot.tests_left_out:
        words += f" ({TESTS_LEFT_OUT[snapshot.tests_left_out]})"
    if snapshot.elapsed is None:
        return words
    is_green = snapshot.status == "passed" and not snapshot.is_false_pass
    link = "in" if is_green else "for" if snapshot.status == "running" else "after"
    return f"{words} {link} {format_duration(snapshot.elapsed)}"


def counts(snapshot: Snapshot) -> dict[Severity, str]:
    """Mistakes, not lines; but what a flood left out of the list can only be counted in lines."""
    found, tests = snapshot.findings, snapshot.tests
    listed = Counter(one.severity for one in snapshot.problems)
    new = sum(one.is_new for one in snapshot.problems if one.severity == "warning")
    errors = listed["error"] and listed["error"] + found.unlisted_errors
    warnings = listed["warning"] + found.unlisted_warnings
    failed = counted(listed["test"], "test")
    if tests and tests.total:
        failed = f"{tests.failed:,} of {counted(tests.total, 'test')}"
    texts: dict[Severity, str] = {
        "error": counted(errors, "error") * bool(errors),
        "test": f"{failed} failed" * bool(listed["test"]),
        "warning": (counted(warnings, "warning") + f" ({new:,} new)" * bool(new)) * bool(warnings),
    }
    return {severity: text for severity, text in texts.items() if text}


def named(problem: Problem) -> str:
    """A test's name, or else the file and the start of the message."""
    if problem.test:
        return problem.test.name
    file = os.path.basename(problem.file or "")
    return f"{file}: " * bool(file) + clipped(outline.message(problem), _LONGEST_NAME)


def folded(problem: Problem) -> str:
    """What is folded under a problem, such as "x3 and 18 follow-on errors"; or nothing."""
    same = sum(one.message == problem.message for one in problem.folded)
    others = sum(one.severity == problem.severity for one in problem.folded) - same
    noun = "more failed check" if problem.test else "follow-on error"
    return " and ".join([f"x{same + 1}"] * bool(same) + [counted(others, noun)] * bool(others))


def place(file: str, line: int | None, column: int | None = None) -> str:
    return ":".join(str(part) for part in (file, line, line and column) if part)


def placed(problem: Problem, separator: str) -> str:
    """The start of a line that names the problem: its place, if it has one."""
    return place(problem.file, problem.line, problem.column) + separator if problem.file else ""


def repeats(failure: Failure) -> str:
    """How often an error came, such as "x214 in 37 files"; empty if it came once."""
    if failure.repeats < 2:
        return ""
    files = f" in {failure.repeat_files} files" if failure.repeat_files > 1 else ""
    return f"x{failure.repeats}{files}"


def triggers(paths: tuple[str, ...], whole: bool = False) -> str:
    return first_few(paths if whole else [os.path.basename(path) for path in paths], 1)


def missed(absence: SinceLastAttach) -> str:
    news = [counted(absence.new_lines, "line") if absence.new_lines else "no new output"]
    news += [counted(absence.new_errors, "error")] * bool(absence.new_errors)
    news += [counted(absence.new_warnings, "warning")] * bool(absence.new_warnings)
    ago = absence.ended_ago
    ended = "" if ago is None else f"; the build ended {format_duration(ago)} ago"
    return f"While you were away ({format_duration(absence.seconds)}): {', '.join(news)}{ended}."


_CRASH_EFFECTS = {
    "recorder": ", which ended the build",
    "supervisor": ", so memory was not governed and jobs were not timed from then on",
}


def log_notes(snapshot: Snapshot) -> Iterator[str]:
    """What to know about a log that is more, or less, than one whole build."""
    found = snapshot.findings
    if snapshot.status == "failed" and snapshot.exit_code == 0:
        yield "A script or a pipe hid the failure. `set -eo pipefail` makes a script stop at one."
    if snapshot.status == "passed" and snapshot.tests_left_out == "some":
        yield "The tests that had passed before were not run, and may fail now."
    if not snapshot.settled or snapshot.exit_code == 0:
        return
    if found.lacks_error and not snapshot.run_id:
        yield f"This log is only the tail of a failed build: the error is not in it. {_CAPTURE}"
    elif snapshot.status == "unknown" and not (snapshot.run_id or found.other_builds):
        yield f"If the build failed, the error is not in this log. {_CAPTURE}"
    if others := found.other_builds:
        lines = ", ".join(map(str, others[:_MOST_BUILDS]))
        lines += " and more" * (len(others) > _MOST_BUILDS)
        other = "Another" if snapshot.diagnosis else "An earlier one"
        which = f"{other} failed at line" if len(others) == 1 else "Others failed at lines"
        yield f"The log holds several builds. {which} {lines}."
    if found.later_build_passed and not snapshot.run_id:
        yield "The log holds several builds, and a later one passed. This error may be mended."
    elif found.lines_after_failure and not snapshot.run_id:
        lines = counted(found.lines_after_failure, "line")
        yield f"The log went on for {lines} after the failure, with no proof of success."


def mishaps(snapshot: Snapshot) -> Iterator[str]:
    for process, error, path in snapshot.crashes:
        effect = _CRASH_EFFECTS.get(process, "")
        yield f"buildmedic's {process} crashed ({error}){effect}. See {path}"
    if snapshot.status == "lost" and "recorder" not in (one.process for one in snapshot.crashes):
        yield "Its recorder was killed, or the machine went down. The log is whole up to there."
    if snapshot.orphans:
        left = counted(len(snapshot.orphans), "job")
        yield f"{left} left running; `buildmedic stop {snapshot.run_id}` ends them."
    if len(snapshot.stages) > 1 and snapshot.is_read and not snapshot.findings.failures:
        failed = (stage for stage in snapshot.stages if stage.state == "failed")
        yield from (f"`{stage.command}` failed without saying why." for stage in failed)
    yield from snapshot.overwritten
    if snapshot.lost_bytes:
        yield f"{format_size(snapshot.lost_bytes)} of output did not fit on the disk."


def preview_style(line: str) -> str:
    """The style of a command or of a line of a diff."""
    return {"+": "green", "-": "red", "@": "cyan", "$": "bold"}.get(line[:1], "")
