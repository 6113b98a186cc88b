"""What stopped one build of a repair, and the fixes that are left to try on it."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from ...diagnosis.ports import port_named
from ...machine.facts import Facts
from ...remedies.context import FixContext
from ...remedies.last_resorts import last_resorts
from ...remedies.plan import Plan
from ...remedies.propose import propose
from ...remedies.races import CAUSES_OF_A_RACE, RECHECK
from ..examining.environment import examine_for_fixing
from ..examining.false_pass import doubtful_pass, false_pass
from ..examining.first_error import first_diagnosis, with_diagnosis
from ..examining.progress import BuildResult, Judgement
from ..file_times import object_times
from ..repair_state import Prerequisite
from ..replay import Replay
from ..snapshot import Diagnosis

_MISSING = ("header-missing", "library-missing", "package-missing", "tool-missing")
# No choice among earlier fixes changes these.
_UNAVOIDABLE = (
    *("disk-full", "permission-denied", "download-failed", "gpu-unavailable", "test-failed"),
    *("submodule-missing", "input-missing", "version-unknown", "platform-unsupported"),
)


@dataclass(eq=False)
class Obstacle:
    result: BuildResult
    diagnosis: Diagnosis | None
    context: FixContext
    plans: list[Plan]
    """The plans that the repair may apply and has not yet taken up, gentlest first."""
    needs: list[Prerequisite]
    """What only the user can do or allow."""
    may_be_race: bool
    last_resorts: Iterator[Plan]
    built: dict[str, float] = field(default_factory=dict)
    """The time of each object file that there was at this point."""
    tried_packages: set[frozenset[str]] = field(default_factory=set)

    @property
    def cause_id(self) -> str:
        return self.diagnosis.cause.id if self.diagnosis else "unknown"

    @property
    def summary(self) -> str:
        silent = "The command failed without saying why."
        return self.diagnosis.cause.summary if self.diagnosis else silent

    def compared_with(self, before: "Obstacle") -> Judgement:
        """Settles by the two causes what the two logs leave unclear."""
        if not (self.diagnosis and before.diagnosis):
            return "unclear"
        new, old = self.diagnosis.cause, before.diagnosis.cause
        if new.details and (new.id, new.details) == (old.id, old.details):
            return "failed"
        is_other_thing = new.details and set(new.details.values()).isdisjoint(old.details.values())
        return "progressed" if is_other_thing and {new.id, old.id} <= {*_MISSING} else "unclear"

    def another_plan_may_avoid(self, dead_end: "Obstacle") -> bool:
        """Whether a later obstacle could be the doing of the fix that was chosen for this one."""
        if not (self.plans and dead_end.result.failure) or dead_end.cause_id in _UNAVOIDABLE:
            return False
        if self.cause_id in _MISSING and dead_end.cause_id in _MISSING:
            return False
        return not self.result.mentions(dead_end.result.failure)


def obstacle_of(result: BuildResult, replay: Replay, facts: Facts | None) -> Obstacle | None:
    """What stopped a build; None if it is green. Pass `facts` if they cannot have changed."""
    run = result.run
    diagnosis = None if result.has_failed else false_pass(run) or doubtful_pass(run)
    if not (result.has_failed or diagnosis):
        return None
    report, context = examine_for_fixing(replay, len(result.findings.failures) > 1, facts)
    if diagnosis := diagnosis or first_diagnosis(run, result.findings, report):
        context = with_diagnosis(context, diagnosis, run)
        if result.has_failed and not diagnosis.other_log:
            result = result._replace(failure=diagnosis.failure)
    can_be_race = _can_be_race(result, context)
    # The serial build that tells a race comes first, and its own obstacle gets the plans.
    offered = (
        (RECHECK,) if can_be_race and context.cause_id in CAUSES_OF_A_RACE else propose(context)
    )
    usable = [plan for plan in offered if plan.automatic and not plan.is_guess]
    return Obstacle(
        result,
        diagnosis,
        context,
        sorted(usable, key=lambda plan: (plan.failed_before, plan.rank)),
        [_need(plan) for plan in offered if plan not in (*usable, RECHECK)],
        can_be_race and (RECHECK in offered or not usable),
        last_resorts(context, usable),
        object_times(context.build.build_folder) if usable else {},
    )


def _can_be_race(result: BuildResult, context: FixContext) -> bool:
    """Whether a job stopped a parallel build, for want of something that another job might make."""
    is_a_job = result.failure and result.failure.job and not result.failed_configuring
    if context.is_serial or not is_a_job or result.run.status() != "failed":
        return False
    return not port_named(context.rule)  # a library has removed it


def _need(plan: Plan) -> Prerequisite:
    if plan.automatic:
        guess = f"That is a guess; `buildmedic fix {plan.id}` applies it."
        return Prerequisite(" ".join(filter(None, (f"{plan.title}.", plan.caution, guess))))
    lines = (line for step in plan.steps for line in (step.describe(), *step.preview()))
    return Prerequisite(plan.title, tuple(lines))
