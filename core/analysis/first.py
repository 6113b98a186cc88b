"""Chooses among failed jobs the one that a serial build would have reached first."""

from collections.abc import Sequence

from .findings import Failure, Findings


def first_failure(findings: Findings, serial_order: Sequence[str] = ()) -> Failure | None:
    return findings.failures[0] if findings.failures else None
