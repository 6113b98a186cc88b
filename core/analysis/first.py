"""Chooses among failed jobs the one that a serial build would have reached first."""

from collections.abc import Sequence
from posixpath import join, normpath

from .findings import Failure, Findings


def first_failure(findings: Findings, serial_order: Sequence[str] = ()) -> Failure | None:
    """`serial_order` lists jobs as make or ninja names them; those of sub-builds with their folder.

    A job that it leaves out cannot be compared with others, so if it printed first it stays first.
    """
    if len(findings.failures) < 2 or not serial_order:
        return next(iter(findings.failures), None)
    places = [_place(failure, serial_order) for failure in findings.failures]
    if places[0] is None:
        return findings.failures[0]
    return findings.failures[places.index(min(place for place in places if place is not None))]


def _place(failure: Failure, serial_order: Sequence[str]) -> int | None:
    if not (job := failure.job):
        return None
    for name in (normpath(join(failure.directory or "", job)), job):
        if name in serial_order:
            return serial_order.index(name)
    ending = f"/{normpath(job)}"
    return next((place for place, name in enumerate(serial_order) if name.endswith(ending)), None)
