"""Proposes plans for a failure, in the light of what was tried on it before, and tries them."""

import os
import re
import threading
from collections.abc import Callable, Iterable, Iterator

from msgspec.structs import replace

from ..base.causes import MAY_LACK_A_TEST_FRAMEWORK
from ..base.errors import UserError
from ..base.paths import inside
from ..base.process import CancelledError
from ..base.units import first_few
from ..changes.action import Advice
from ..changes.actions.configure import Configure
from ..changes.actions.edit import EditFile
from ..changes.actions.store import Store
from ..changes.attempts import attempts_of
from ..changes.entries import Entry
from ..changes.journal import applied_fixes
from ..project.build_folder import BuildFolder
from ..project.overrides import stored
from .context import FixContext
from .outdated import since_edited
from .plan import Plan, TrialKind, numbered_ids, ranked
from .planning.fetched import lasting
from .planning.generated import sparing_copies
from .planning.scripts import mentions
from .races import RECHECK, may_be_race
from .registry import MAY_LACK_A_PACKAGE, remedy_named
from .trials.configure import try_configuring
from .trials.job import try_job
from .trials.relink import try_relinking
from .trials.sample import try_hosts, try_sample
from .trials.trial import InconclusiveError, Trial, Verdict, trial_of

_OVERRULED = (
    "This fix is in force and has not helped: the build's own scripts overrule it. "
    "Take it back with `buildmedic undo`, and make the change in them"
)

TRIAL_SECONDS = 180
_TRIALS: dict[TrialKind, Callable[[Trial], Verdict]] = {
    "job": try_job,
    "relink": try_relinking,
    "configure": try_configuring,
    "sample": try_sample,
    "hosts": try_hosts,
}


def propose(context: FixContext) -> tuple[Plan, ...]:
    """The plans for the failure's cause, untried, best first."""
    names = context.cause.fixes if context.cause else ()
    if names and may_be_race(context):
        return (RECHECK,)
    # No package has what a library has removed.
    if context.cause_id in MAY_LACK_A_PACKAGE and not {"install-package", "port"} & set(names):
        names += ("install-package",)
    if context.cause_id in (*MAY_LACK_A_PACKAGE, "cuda-toolkit-missing", "cuda-version-mismatch"):
        names = tuple(dict.fromkeys(("cuda-libraries", *names)))
    if context.cause_id in MAY_LACK_A_TEST_FRAMEWORK:
        names += ("skip-tests",)
    plans = (plan for name in names for plan in plans_of(name, context))
    return ranked(numbered_ids(_with_history(since_edited(plans, context), context)))


def plans_of(remedy: str, context: FixContext) -> Iterator[Plan]:
    """One remedy's plans, with the steps and cautions that any edit may need."""
    for plan in remedy_named(remedy)(context):
        plan = _within_the_project(lasting(plan, context), context)
        yield _noting_hard_links(sparing_copies(plan, context))


def _within_the_project(plan: Plan, context: FixContext) -> Plan:
    """An edit of a file that lies elsewhere, also behind a link, must be chosen by its id."""
    folders = [os.path.realpath(f) for f in (context.project_root, context.build.build_folder)]
    for path in (os.path.realpath(edit.path) for edit in plan.steps_of(EditFile)):
        if not any(inside(path, folder) for folder in folders):
            caution = f"{path} lies outside the project, so other projects may use it too."
            return plan.with_doubt(caution)
    return plan


def _noting_hard_links(plan: Plan) -> Plan:
    paths = (edit.path for edit in plan.steps_of(EditFile) if os.path.isfile(edit.path))
    if not (linked := [os.path.basename(path) for path in paths if os.stat(path).st_nlink > 1]):
        return plan
    return plan.with_caution(f"The edit also changes every hard link to {first_few(linked, 3)}.")


def try_plan(
    plan: Plan,
    context: FixContext,
    cancel: threading.Event | None = None,
    *,
    may_configure: bool = False,
    seconds: float = TRIAL_SECONDS,
) -> Plan:
    """The plan with its trial's result, or as it was if `cancel` is set meanwhile.

    Configuring runs the project's scripts, which may write anywhere. Pass `may_configure` only
    if the user has asked for fixes to be tried or applied.
    """
    if plan.trial_kind is None:
        return plan
    try:
        with trial_of(plan, context, cancel, may_configure, seconds=seconds) as trial:
            verdict = _TRIALS[plan.trial_kind](trial)
    except CancelledError:
        return plan
    except InconclusiveError as error:
        verdict = Verdict("untried", str(error))
    except OSError as error:
        verdict = Verdict("untried", f"the trial could not be set up: {error}")
    if plan.failed_before and verdict.result == "passed":
        verdict = verdict._replace(result="untried", note="the job passes; the build did not")
    steps = verdict.steps or plan.steps
    return replace(plan, steps=steps, trial=verdict.result, trial_note=verdict.note)


def _with_history(plans: Iterable[Plan], context: FixContext) -> Iterator[Plan]:
    """Marks the plans that have failed on this failure. One that is still in force becomes
    advice, since applying it twice would change nothing."""
    key, folder = context.failure_key, context.build.build_folder
    try:
        entries = applied_fixes(context.project_root)
    except UserError:
        entries = []  # applying any fix will report the damaged record
    applied = {x.plan_key: x for x in entries[::-1] if (x.failure, x.build_folder) == (key, folder)}
    attempts = attempts_of(context.project_root)
    outcomes = {each.plan_key: each.outcome for each in attempts if each.failure_key == key}
    for plan in plans:
        entry = applied.get(plan.key)
        # Options that once helped, and are gone, were replaced by the user and not by a script.
        has_helped = outcomes.get(plan.key) in ("passed", "progressed")
        is_replaced = entry and has_helped and not all(map(_is_cached, _configured(entry)))
        if entry and not is_replaced and _is_in_force(entry, plan, context):
            yield Plan(plan.id, plan.title, (Advice(_OVERRULED),), failed_before=True)
        elif outcomes.get(plan.key) == "failed":
            caution = (
                f"It has been applied to this failure before, and did not help. {plan.caution}"
            )
            yield replace(plan, failed_before=True, caution=caution.strip())
        else:
            yield plan


def _is_in_force(entry: Entry, plan: Plan, context: FixContext) -> bool:
    """A fix is no longer in force once the user empties the folder, or picks another value."""
    for store in plan.steps_of(Store):
        asked = (each for each in store.overrides if each.kind in ("variable", "argument"))
        return bool(stored(store.build_folder)) and all(
            context.variables.get(each.name) == each.value
            or any(each.value in word for word in context.step.command)
            for each in asked
        )
    steps = _configured(entry)
    return bool(steps) and all(_is_cached(step) or _is_set_again(step, context) for step in steps)


def _configured(entry: Entry) -> list[Configure]:
    return [step for step, _ in entry.begun() if isinstance(step, Configure) and step.entries]


def _is_cached(step: Configure) -> bool:
    return set(step.entries) <= BuildFolder(step.folder).cache.items()


def _is_set_again(step: Configure, context: FixContext) -> bool:
    names = "|".join(re.escape(name) for name, _ in step.entries)
    return step.folder != context.build.build_folder and mentions(context.build, rf"-D({names})\b")
