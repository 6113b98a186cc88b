"""Tells when the failed file has been edited since the build, so that its error may be gone."""

import os
import time
from collections.abc import Iterable, Iterator

from ..changes.action import Advice
from ..runs.store import all_runs
from .context import FixContext
from .fixits import is_editable
from .plan import Plan
from .trials.trial import InconclusiveError, trial_of

_SECONDS = 5  # proposing has to be quick


def since_edited(plans: Iterable[Plan], context: FixContext) -> Iterator[Plan]:
    """After such an edit, the error's place is no guide to another, and any fix is a guess."""
    if not _is_newer_than_the_build(context) or _fails_as_before(context):
        yield from plans
        return
    fact = f"{os.path.basename(context.failed_file)} has changed since this build"
    yield Plan("build-again", fact, (Advice("Build again, to see whether it still fails"),))
    yield from (plan.with_doubt(f"{fact}.") for plan in plans if not plan.edits_sources)


def _is_newer_than_the_build(context: FixContext) -> bool:
    """A time in the future comes from a wrong clock, and not from an edit."""
    if not is_editable(path := context.failed_file, context):
        return False
    run = next(
        (run for run in all_runs() if run.request.project_root == context.project_root), None
    )
    return run is not None and run.started + run.duration() < os.path.getmtime(path) <= time.time()


def _fails_as_before(context: FixContext) -> bool:
    try:
        with trial_of(Plan("", "", ()), context, seconds=_SECONDS) as trial:
            lines = trial.unchanged().output.split("\n")
    except (InconclusiveError, OSError):
        return False
    name, number = os.path.basename(context.failed_file), context.failure and context.failure.line
    places = f"{name}:{number}:", f"{name}({number})"  # nvcc's is the second
    return any(context.message in line and any(x in line for x in places) for line in lines)
