"""The JSON that scripts read. docs/json.md describes it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ...core.analysis.findings import Problem
    from ...core.app.repair_state import RepairState
    from ...core.app.snapshot import Diagnosis, Snapshot
    from ...core.base.errors import UserError
    from ...core.diagnosis.finding import Finding
    from ...core.remedies.plan import Plan

Json = dict[str, object]

_NOTHING_KNOWN: Json = {
    "status": "unknown",
    "exit_code": None,
    "first_error": None,
    "cause": None,
    "fixes": [],
    "problems": [],
}
_SILENT: Json = {
    "id": "unknown",
    "summary": "The command failed without saying why.",
    "advice": "",
    "evidence": [],
}


def snapshot_json(snapshot: Snapshot) -> Json:
    from msgspec import to_builtins

    diagnosis, remark, tests = snapshot.diagnosis, snapshot.remark, snapshot.tests
    no_tests = {"failed": 0, "total": 0} if snapshot.tests_left_out == "all" else None
    unexplained = _SILENT if snapshot.status == "failed" else None
    return {
        "status": snapshot.status,
        "exit_code": snapshot.exit_code,
        "first_error": _error(diagnosis, snapshot) if diagnosis else None,
        "cause": _explained(diagnosis) if diagnosis else unexplained,
        "problems": [_problem(problem) for problem in snapshot.problems],
        "fixed": [_problem(problem) for problem in snapshot.fixed],
        "tests": {"failed": tests.failed, "total": tests.total} if tests else no_tests,
        "fixes": [plan_json(plan) for plan in snapshot.plans],
        "fixes_pending": snapshot.fixes_are_due,
        "remark": {**_cause(remark.cause), "log_line": remark.log_line} if remark else None,
        "log": _log(snapshot),
        "errors": snapshot.findings.error_count,
        "warnings": snapshot.findings.warning_count,
        "run": snapshot.run_id,
        "only_failed_tests": snapshot.only_failed_tests,
        "seconds": snapshot.elapsed,
        "host": snapshot.other_host,
        "overwritten": snapshot.overwritten,
        "lost_bytes": snapshot.lost_bytes,
        "crashes": [crash._asdict() for crash in snapshot.crashes],
        "orphans": snapshot.orphans,
        "checks": check_records(snapshot.checks),
        "since_good": to_builtins(snapshot.since_good),
        "rebuilt": to_builtins(snapshot.rebuilt),
        "cache": to_builtins(snapshot.cache),
        **(_repair(snapshot.repair, snapshot) if snapshot.repair else {}),
    }


def _repair(state: RepairState, snapshot: Snapshot) -> Json:
    from msgspec import to_builtins

    rounds = [
        {
            "id": one.id,
            "title": one.title,
            "outcome": one.outcome,
            "cause": one.cause,
            "kept": one.is_kept,
            "note": one.note or None,
        }
        for one in state.rounds
    ]
    about = {
        name: getattr(state, name) for name in ("status", "runs", "seconds", "receipt", "needs")
    }
    record: Json = {"repairs": rounds, "repair": to_builtins(about)}
    if snapshot.remark and snapshot.status == "passed" and not snapshot.is_green:
        record |= {"status": "failed", "cause": _cause(snapshot.remark.cause)}
    return record


def plan_json(plan: Plan) -> Json:
    return {
        "id": plan.id,
        "title": plan.title,
        "steps": plan.descriptions(),
        "automatic": plan.automatic,
        "trial": "untried" if plan.trial == "progressed" else plan.trial,
        "trial_progressed": plan.trial == "progressed",
        "preview": [line for step in plan.steps for line in step.preview()],
        "rebuilds": plan.rebuilds or None,
        "downloads": plan.downloads,
    }


def started_json(run_id: str) -> Json:
    return {**_NOTHING_KNOWN, "status": "running", "run": run_id}


def error_json(error: UserError) -> Json:
    """The answer for a command that could not even begin."""
    refusal = {**_NOTHING_KNOWN, "error": str(error)}
    if error.exit_code not in (126, 127):
        return refusal
    cause_id = "tool-missing" if error.exit_code == 127 else "permission-denied"
    cause = {**_SILENT, "id": cause_id, "summary": str(error)}
    return {**refusal, "status": "failed", "exit_code": error.exit_code, "cause": cause}


def _error(diagnosis: Diagnosis, snapshot: Snapshot) -> Json:
    failure, frame = diagnosis.failure, diagnosis.failure.user_frame
    context = failure.context if failure.recognised else failure.job_output
    if (first := next(iter(snapshot.problems), None)) and first.test and first.text == failure.text:
        context = first.output
    other_log = {"path": diagnosis.other_log, "log_line": failure.log_line}
    return {
        "log_line": diagnosis.log_line,
        "text": failure.text,
        "file": failure.file,
        "line": failure.line,
        "column": failure.column,
        "job": failure.job,
        "message": failure.message,
        "context": context,
        "breadcrumb": failure.breadcrumb,
        "user_frame": frame and {"file": frame.file, "line": frame.line, "column": frame.column},
        "repeats": failure.repeats,
        "repeat_files": failure.repeat_files,
        "other_log": other_log if diagnosis.other_log else None,
        "confirmed": diagnosis.confirmed,
    }


def _problem(problem: Problem) -> Json:
    """The keys past the first five are there only if they have something to say."""
    from ...core.app.problems.outline import sentence

    test = problem.test
    more = {
        "path": problem.path != problem.file and problem.path,
        "log_line": problem.log_line,
        "new": problem.is_new,
        "folded": len(problem.folded),
        "explanation": sentence(problem),
        "near_match": problem.near_match,
        "test": test and test.name,
        "expected": test and test.expected,
        "actual": test and test.actual,
    }
    names = ("severity", "file", "line", "column", "message")
    record: Json = {name: getattr(problem, name) for name in names}
    return record | {key: value for key, value in more.items() if value}


def _explained(diagnosis: Diagnosis) -> Json:
    """The error's line is evidence only where the cause has no other, and is not plain from it."""

    cause, further = diagnosis.cause, diagnosis.further_evidence
    return _cause(cause) | ({"evidence": further} if further or cause.is_stock else {})


def _log(snapshot: Snapshot) -> Json:
    from .phrases import log_notes

    findings = snapshot.findings
    return {
        "notes": list(log_notes(snapshot)),
        "only_tail": findings.lacks_error,
        "lines_after_failure": findings.lines_after_failure,
        "other_builds": findings.other_builds,
        "later_build_passed": findings.later_build_passed,
    }


def _cause(cause: Finding) -> Json:
    return {
        "id": cause.id,
        "summary": cause.summary,
        "advice": cause.advice,
        "evidence": cause.evidence,
    }


def check_records(checks: Iterable[Finding]) -> list[dict[str, str | None]]:
    return [
        {"title": c.title, "status": c.status, "cause": c.known_cause, "detail": c.detail}
        for c in checks
    ]
