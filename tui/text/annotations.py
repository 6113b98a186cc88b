"""The list of problems as lines for other programs."""

import os
from collections import Counter
from collections.abc import Iterator

from ...core.analysis.findings import Problem
from ...core.app.problems import outline
from ...core.app.snapshot import Snapshot
from .output import CI_COMMAND, Line, concealed

# GitHub shows ten errors and ten warnings a step.
_MOST_ANNOTATIONS = 10


def quickfix(snapshot: Snapshot) -> Iterator[Line]:
    """Lines that vim's default 'errorformat' reads. A problem with no place of its own
    points into the log."""
    for problem, file in _with_files(snapshot):
        where = f"{snapshot.log_path}:{problem.log_line or 1}:1"
        if file and problem.line:
            where = f"{file}:{problem.line}:{problem.column or 1}"
        yield (f"{where}: {_level(problem)}: {_message(problem)}",)


def github(snapshot: Snapshot) -> Iterator[Line]:
    cause = snapshot.diagnosis.cause if snapshot.diagnosis else None
    given: Counter[str] = Counter()
    for problem, file in _with_files(snapshot):
        given[level := _level(problem)] += 1
        if given[level] > _MOST_ANNOTATIONS:
            continue
        cause = cause if level == "error" else None
        properties = {"title": f"buildmedic: {cause.id}" if cause else "buildmedic"}
        if file:
            found = {"file": _in_workspace(file), "line": problem.line, "col": problem.column}
            properties = {key: str(value) for key, value in found.items() if value} | properties
        message = _message(problem) + (
            f"\n{cause.summary} {cause.advice}".rstrip() if cause else ""
        )
        listed = ",".join(f"{key}={_escaped(value, ':,')}" for key, value in properties.items())
        yield ((f"::{level} {listed}::{_escaped(concealed(message))}", CI_COMMAND),)
        cause = None


def _with_files(snapshot: Snapshot) -> Iterator[tuple[Problem, str | None]]:
    """In a saved log, the folder that make said it was in is all that places a file."""
    folders = {one.log_line: one.directory for one in snapshot.findings.failures}
    for one in snapshot.problems:
        folder = folders.get(one.log_line or 0) or ""
        yield one, one.path or (one.file and os.path.join(folder, one.file))


def _level(problem: Problem) -> str:
    return "warning" if problem.severity == "warning" else "error"


def _message(problem: Problem) -> str:
    near = f"; did you mean {problem.near_match}?" if problem.near_match else ""
    return (outline.sentence(problem) or outline.message(problem)) + near


def _in_workspace(file: str) -> str:
    """GitHub links an annotation only to a path from the top of the checkout."""
    top = os.environ.get("GITHUB_WORKSPACE") or os.getcwd()
    return file.removeprefix(top.rstrip("/") + "/")


def _escaped(text: str, also: str = "") -> str:
    return text.translate({ord(c): f"%{ord(c):02X}" for c in f"%\r\n{also}"})
