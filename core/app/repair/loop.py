"""The repair itself: build, diagnose, apply the gentlest fix not yet tried, and build again.

It is a depth-first search. `_chain` is the path so far: each kept fix, with the obstacle that it
answered. Every pass uses up a plan or a backtrack, the builds are counted, and one that hangs is
ended, so it always ends.
"""

import os
import time
from contextlib import closing
from functools import cached_property
from typing import Any, NamedTuple

from msgspec.structs import replace

from ...analysis.findings import Failure
from ...base.errors import UserError
from ...base.files import read_start
from ...base.paths import C_FAMILY_SUFFIXES
from ...base.settings import load_settings
from ...base.units import first_few, format_duration, format_size, whole_words
from ...changes import journal, safety_copy
from ...changes.action import SameFailureError
from ...changes.actions.edit import EditFile
from ...changes.actions.install import InstallPackages
from ...changes.actions.reset import ResetBuildFolder
from ...changes.attempts import Attempt, AttemptOutcome, record
from ...changes.entries import Entry
from ...project.dependencies.needs import missed_packages
from ...recorder import control
from ...recorder.jobs.activity import Activity, read_activity
from ...recorder.launch import FolderBusyError, RecorderClient
from ...remedies.applying import apply_plan
from ...remedies.plan import Plan
from ...remedies.propose import try_plan
from ...remedies.receipt import flags_of, receipt
from ...runs.folder import Run
from ...runs.request import Request, Step
from ...runs.secrets import secrets_of
from ..examining.environment import failure_notice
from ..examining.outputs import named_sources, was_compiled
from ..examining.progress import BuildResult, Judgement, judge
from ..examining.recheck import serial_run
from ..locating import build_of
from ..repair_state import (
    SERIAL_BUILD,
    Prerequisite,
    Question,
    RepairFolder,
    RepairStatus,
    Round,
    run_named,
)
from ..replay import Replay
from ..running import stopping
from ..running.recording import open_recorder
from ..running.unfinished import outdate_unfinished
from .launch import RepairOrder, start_recorded
from .leftovers import files_of, tidy
from .link import Stopped, UserLink
from .obstacle import Obstacle, obstacle_of
from .receipt import not_done, receipt_of

MOST_BUILDS = 60
_MOST_BACKTRACKS = 3
# Below both of these, building is a cheaper test of a fix than its trial.
_SLOW_BUILD_SECONDS, _MANY_OBJECTS = 60.0, 300
_OTHER_SYSTEM, _REBUILD_STALE = "other-build-system", "rebuild-stale"


class BuildHangsError(Exception):
    def __init__(self, activity: Activity, limit: float) -> None:
        jobs = first_few([job.file for job in activity.jobs], 3)
        super().__init__(
            f"A build that does not hang. The last one printed nothing and used no CPU for "
            f"{format_duration(limit)}, so it was ended{jobs and f' while it ran {jobs}'}. If its "
            "work is done elsewhere, such as in a container, raise the setting repair_idle_minutes."
        )


class KeptFix(NamedTuple):
    obstacle: Obstacle
    plan: Plan
    entry: Entry
    round: int
    files_before: frozenset[str] | None  # the project's, if the fix builds it another way
    judgement: Judgement | None = None  # None until the build after it has ended


def repair(order: RepairOrder) -> None:
    link = UserLink(RepairFolder(order.project_root), order.secrets, order.consent.asks)
    with closing(link), closing(open_recorder(lasting=True)) as recorder:
        RepairLoop(order, link, recorder).run()


class RepairLoop:
    def __init__(self, order: RepairOrder, link: UserLink, recorder: RecorderClient) -> None:
        self._order, self._link, self._recorder = order, link, recorder
        self._replay = Replay(run_named(link.state.runs[0]), order.environment, order.secrets)
        self._chain: list[KeptFix] = []
        # The longest chain that has met a dead end, and that dead end.
        self._furthest: tuple[list[KeptFix], Obstacle] | None = None
        self._ways_taken: set[object] = set()
        self._left_behind: set[str] = set()
        self._backtracks = self._downloaded = 0
        self._longest_build = 0.0
        self._failures: dict[str, tuple[Failure, ...]] = {}  # by the run's id
        self._has_changed = False  # since the last build

    def run(self) -> None:
        status: RepairStatus = "stuck"
        needs: list[Prerequisite] = []
        notes: list[str] = []
        try:
            obstacle = self._search()
            status, needs = ("stuck", obstacle.needs) if obstacle else ("passed", [])
            if not obstacle:
                notes += not_done(self._replay.run, self._missed_packages() if self._chain else [])
        except Stopped:
            status = "stopped"
        except BuildHangsError as error:
            needs = [Prerequisite(str(error))]
        except Exception as error:
            needs = [Prerequisite(failure_notice("The repair could not go on", error))]
        try:
            if self._replay.run.status() in ("running", "lost"):
                stopping.stop(self._replay.run)
            if self._chain and not self._chain[-1].judgement:
                self._take_back("the repair ended before a build had tested it", outcome="failed")
        except (UserError, OSError) as error:
            needs.append(
                Prerequisite(failure_notice("The last fix could not be taken back", error))
            )
        plans, overwritten = [kept.plan for kept in self._chain], self._overwritten()
        secrets = {**secrets_of(self._order.environment), **self._order.secrets}
        self._link.report(
            status=status,
            needs=tuple(dict.fromkeys(needs)),
            receipt=receipt_of(
                plans, overwritten, self._left_behind, self._link.repair, secrets, notes
            ),
            seconds=time.time() - self._link.state.started,
            activity="",
            download=None,
            question=None,
        )

    def _search(self) -> Obstacle | None:
        """Returns the obstacle that it could not get past, if any."""
        obstacle = self._obstacle(self._result())
        while obstacle:
            if len(self._link.state.runs) >= MOST_BUILDS:
                text = f"It stopped after {MOST_BUILDS} builds; `buildmedic repair` goes on."
                obstacle.needs.append(Prerequisite(text))
                break
            if obstacle.may_be_race:
                obstacle = self._build_serially(obstacle)
            elif plan := self._next_plan(obstacle):
                obstacle = self._attempt(obstacle, plan)
            elif earlier := self._retreat(obstacle):
                obstacle = earlier
            else:
                obstacle = self._return_to_furthest(obstacle)
                break
        if obstacle and self._has_changed:
            # The last build must be of the project as it is left, for `explain` and `fix`.
            is_green = self._obstacle(self._build(), obstacle) is None
            # Taking a fix back may wipe out the signs of a false pass, but does not mend it.
            return None if is_green and obstacle.result.has_failed else obstacle
        return obstacle

    # Choosing and testing a fix.

    def _next_plan(self, obstacle: Obstacle) -> Plan | None:
        in_force = {kept.plan.key for kept in self._chain}
        while True:
            is_last_resort = not obstacle.plans
            with self._link.interruptible():
                proposed = (
                    next(obstacle.last_resorts, None) if is_last_resort else obstacle.plans.pop(0)
                )
            if proposed is None:
                return None
            if proposed.key in in_force or (
                proposed.starts_over and not self._is_new_way(proposed)
            ):
                continue
            steps = proposed.steps_of(InstallPackages)
            packages = frozenset(name for step in steps for name in step.debian_names())
            if packages and is_last_resort and packages in obstacle.tried_packages:
                continue
            obstacle.tried_packages.add(packages)
            if not (plan := self._after_trial(obstacle, proposed, is_last_resort)):
                continue
            if not (need := self._missing_permission(plan)):
                return plan
            obstacle.needs.append(need)

    def _is_new_way(self, plan: Plan) -> bool:
        """Each way to start over is taken once, and not from within another of its kind."""
        options = self._order.options
        is_foreign = plan.id == _OTHER_SYSTEM and plan.overrides[0].name != "autogen"
        if is_foreign and options and options.configure_words():
            return False  # it would not know the options that the user has given
        way = plan.id, tuple((each.name, each.value) for each in plan.overrides)
        if way in self._ways_taken or any(kept.plan.id == plan.id for kept in self._chain):
            return False
        self._ways_taken.add(way)
        return True

    def _after_trial(self, obstacle: Obstacle, plan: Plan, is_last_resort: bool) -> Plan | None:
        """The plan, which its trial may have narrowed down; None if the trial failed."""
        is_slow = self._longest_build > _SLOW_BUILD_SECONDS or len(obstacle.built) > _MANY_OBJECTS
        is_costly = (is_slow and plan.rebuilds) or plan.steps_of(ResetBuildFolder)
        if not ((is_costly or is_last_resort) and plan.can_be_tried):
            return plan
        self._link.say(f"Trying it on the failed job first: {plan.title}")
        with self._link.interruptible():
            tried = try_plan(plan, obstacle.context, may_configure=is_slow)
        if tried.trial == "failed" and not is_last_resort:
            note = f"its trial failed: {tried.trial_note}"
            self._add_round(
                obstacle, plan.id, plan.title, outcome="failed", is_kept=False, note=note
            )
        return None if tried.trial == "failed" else tried

    def _missing_permission(self, plan: Plan) -> Prerequisite | None:
        limit, size = self._order.consent.download_limit, plan.download_bytes
        again = "`buildmedic repair --yes` allows that."
        if self._downloaded + size > limit:
            return Prerequisite(
                f"{plan.title}. Its download of about {format_size(size)} would pass the limit of "
                f"{format_size(limit)}; --max-download raises that."
            )
        if not limit and any(step.fetches_with_git() for step in plan.steps):
            return Prerequisite(f"{plan.title}. --max-download 0 forbids its git fetch.")
        if plan.downloads and not self._link.allows(
            Question("download", plan.title, plan.descriptions()[:1], size, limit)
        ):
            return Prerequisite(f"{plan.title}. It downloads about {format_size(size)}; {again}")
        diff = receipt(plan).diff
        if plan.edits_sources and not self._link.allows(
            Question("edit", plan.title, diff or plan.descriptions())
        ):
            return Prerequisite(f"{plan.title}. It edits the project's files; {again}", diff)
        return None

    def _attempt(self, obstacle: Obstacle, plan: Plan) -> Obstacle | None:
        """Returns the obstacle to work on next: a new one, or the same if the fix did not help."""
        number = self._add_round(obstacle, plan.id, plan.title)
        if not self._apply(obstacle, plan, number):
            return obstacle
        result = self._build()
        judgement = self._judge(obstacle, plan, result)
        like = obstacle if _edits_only_code(plan) else None
        following = None if judgement == "failed" else self._obstacle(result, like)
        if judgement == "unclear" and following:
            judgement = following.compared_with(obstacle)
        if judgement == "passed" and following:
            judgement = "progressed" if obstacle.result.has_failed else "failed"
        if judgement == "failed" and following and not result.has_failed:
            return self._reject(following.summary)
        if judgement == "passed" and (left_out := self._left_out()):
            return self._reject_way(f"it does not compile {left_out}")
        if judgement == "failed":
            is_same = not result.failure or obstacle.result.shows(result.failure)
            self._reject("the error stayed" if is_same else f"it led to: {_error_of(result)}")
            return obstacle
        self._chain[-1] = self._chain[-1]._replace(judgement=judgement)
        outcome: AttemptOutcome = "passed" if judgement == "passed" else "progressed"
        self._update_round(number, outcome=outcome)
        record(self._order.project_root, Attempt(plan.key, obstacle.context.failure_key, outcome))
        return following

    def _apply(self, obstacle: Obstacle, plan: Plan, number: int) -> bool:
        link, fetched = self._link, [0]

        def progress(done: int, total: int) -> None:
            fetched[0] = max(fetched[0], done)
            link.progress(done, total)

        room = self._order.consent.download_limit - self._downloaded
        files = files_of(self._order.project_root) if plan.starts_over else None
        try:
            with link.interruptible():
                # Or else taking the fix back would restore such a file as a finished one.
                outdate_unfinished(obstacle.result.run, obstacle.result.findings.failures)
                entry = apply_plan(
                    plan, obstacle.context, link.say, progress=progress, download_limit=room
                )
                self._chain.append(KeptFix(obstacle, plan, entry, number, files))
        except SameFailureError:
            self._update_round(number, outcome="failed", is_kept=False, note="the error stayed")
            attempt = Attempt(plan.key, obstacle.context.failure_key, "failed")
            record(self._order.project_root, attempt)
            return False
        except UserError as error:
            self._update_round(number, outcome="failed", is_kept=False, note=str(error))
            obstacle.needs.append(Prerequisite(f"{plan.title}. It could not be applied: {error}"))
            return False
        except Stopped:
            self._update_round(number, outcome="failed", is_kept=False, note="it was stopped")
            raise
        finally:
            self._downloaded += fetched[0]
            self._has_changed = True
        return True

    def _judge(self, obstacle: Obstacle, plan: Plan, result: BuildResult) -> Judgement:
        if plan.id == _REBUILD_STALE and result.has_failed and not obstacle.result.has_failed:
            return "progressed"  # the old products had hidden this error
        if plan.starts_over and result.has_failed:
            failure = obstacle.result.failure
            return "failed" if failure and result.shows(failure) else "unclear"
        judgement = judge(
            obstacle.result, result, plan.edits_sources, flags_of(plan), obstacle.built
        )
        # An obstacle that was passed for certain and is back means that this fix undid another.
        passed = (
            kept for kept in self._chain[self._last_start() :] if kept.judgement == "progressed"
        )
        failures = (kept.obstacle.result.failure for kept in passed if not kept.plan.edits_sources)
        is_back = any(failure and result.shows(failure) for failure in failures)
        return "failed" if is_back else judgement

    def _left_out(self) -> str | None:
        """A file that another build system omits: the one that failed to compile, or one of most
        of those that the failed build names."""
        for kept in (kept for kept in self._chain if kept.plan.id == _OTHER_SYSTEM):
            job = kept.obstacle.context.failed_job
            later = self._link.state.runs[self._link.state.rounds[kept.round].builds_before :]
            failed = [job.source] if job and job.source else []
            sources = failed or named_sources(kept.obstacle.context.build)
            runs = [*map(run_named, later)]
            omitted = [source for source in sources if not was_compiled(source, runs)]
            if 2 * len(omitted) > len(sources):
                return os.path.basename(omitted[0])
        return None

    def _build_serially(self, obstacle: Obstacle) -> Obstacle | None:
        self._link.say("Building with one job at a time, in case this is a race")
        result = self._build(*serial_run(self._replay))
        following, failure = self._obstacle(result, obstacle), obstacle.result.failure
        # One job at a time may merely stop at another job first.
        is_made = failure and obstacle.result.has_made_since(failure) and not result.shows(failure)
        if not following or is_made:
            self._add_round(
                obstacle,
                SERIAL_BUILD,
                "Build with one job at a time",
                cause="parallel-race",
                obstacle_text=f"{failure and failure.job} fails only in a parallel build.",
                outcome="progressed" if following else "passed",
            )
        return following

    # Going back.

    def _retreat(self, dead_end: Obstacle) -> Obstacle | None:
        """Takes back fixes that may have caused the dead end. Returns the obstacle before them."""
        if self._chain and self._chain[-1].judgement == "unclear":
            return self._reject(f"it led to: {_error_of(dead_end.result)}")
        if self._chain and self._chain[self._last_start()].plan.starts_over:
            return self._reject_way(f"it led to: {_error_of(dead_end.result)}")
        if self._furthest is None or len(self._chain) > len(self._furthest[0]):
            self._furthest = list(self._chain), dead_end
        forks = [
            depth
            for depth, kept in enumerate(self._chain)
            if kept.obstacle.another_plan_may_avoid(dead_end)
        ]
        if not forks or self._backtracks >= _MOST_BACKTRACKS:
            return None
        self._backtracks += 1
        earlier = self._chain[forks[-1]].obstacle
        while len(self._chain) > forks[-1]:
            self._take_back(f"another fix may avoid: {_error_of(dead_end.result)}")
        return earlier

    def _last_start(self) -> int:
        """Where in the chain the build last started over."""
        return max((at for at, kept in enumerate(self._chain) if kept.plan.starts_over), default=0)

    def _return_to_furthest(self, dead_end: Obstacle) -> Obstacle:
        """After backtracking in vain, puts back the fixes that got furthest."""
        furthest, its_end = self._furthest or ([], dead_end)
        while self._chain and self._chain != furthest[: len(self._chain)]:
            self._take_back("it got no further than the fix before it")
        for kept in furthest[len(self._chain) :]:
            if not self._apply(kept.obstacle, kept.plan, kept.round):
                return kept.obstacle
            self._chain[-1] = self._chain[-1]._replace(judgement=kept.judgement)
            self._update_round(kept.round, is_kept=True, note="")
        return its_end

    def _reject_way(self, note: str) -> Obstacle:
        """Takes back the fix with which the build last started over, and all since."""
        start = self._last_start()
        while len(self._chain) > start + 1:
            self._take_back("that way of building did not work")
        return self._reject(note)

    def _reject(self, note: str) -> Obstacle:
        kept = self._chain[-1]
        attempt = Attempt(kept.plan.key, kept.obstacle.context.failure_key, "failed")
        record(self._order.project_root, attempt)
        self._take_back(note, outcome="failed")
        return kept.obstacle

    def _take_back(self, note: str, **changes: Any) -> None:
        kept = self._chain[-1]
        self._link.say(f"Taking back: {kept.plan.title}")
        journal.undo(self._order.project_root, self._link.say, kept.entry)
        self._chain.pop()
        if kept.files_before is not None:
            self._left_behind |= tidy(self._order.project_root, kept.files_before)
        self._has_changed = True
        self._update_round(kept.round, is_kept=False, note=note, **changes)

    # Building.

    def _build(
        self, request: Request | None = None, steps: tuple[Step, ...] | None = None
    ) -> BuildResult:
        order, run = self._order, None
        if not request:
            is_bare = order.options and not order.options.command
            options = order.options if is_bare else None
            request = options.request(order.environment) if options else self._replay.request()
        safety_copy.take(order.project_root, request.build_folder)
        while not run:
            try:
                run = start_recorded(
                    request,
                    order.environment,
                    order.terminal,
                    self._recorder,
                    steps,
                    self._failures,
                )
            except FolderBusyError as busy:
                with self._link.interruptible():
                    control.pause(busy.run, 1.0)
        self._replay, self._has_changed = self._replay._replace(run=run), False
        self._link.report(runs=(*self._link.state.runs, run.id), activity="", download=None)
        return self._result()

    def _result(self) -> BuildResult:
        """Waits for the latest build."""
        run = self._replay.run
        with self._link.interruptible():
            self._wait_for(run)
            safety_copy.settle(run)
            if run.status() == "stopped":
                raise Stopped
            if run.status() == "lost":
                raise UserError(f"the recorder of run {run.id} was killed")
            self._longest_build = max(self._longest_build, run.duration())
            result = BuildResult.of(run)
            self._failures[run.id] = result.findings.failures
            return result

    @cached_property
    def _idle_limit(self) -> float:
        return 60 * load_settings().repair_idle_minutes

    def _wait_for(self, run: Run) -> None:
        """The time for which a user who is there leaves a prompt unanswered is not idle time."""
        limit, prompted = self._idle_limit, time.monotonic()
        while run.status() == "running":
            activity = read_activity(run)
            if activity.waiting_for_input and self._link.repair.is_attended:
                prompted = time.monotonic()
            elif min(activity.idle_seconds, time.monotonic() - prompted) > limit:
                raise BuildHangsError(activity, limit)
            elif activity.waiting_for_input:
                control.end_input(run)
            control.pause(run, 1.0)

    def _obstacle(self, result: BuildResult, like: Obstacle | None = None) -> Obstacle | None:
        """`like` is an obstacle since which neither the machine nor a setting has changed."""
        is_same = like and like.result.step == result.step and not like.result.failed_configuring
        with self._link.interruptible():
            return obstacle_of(
                result, self._replay, like.context.facts if like and is_same else None
            )

    # Reporting.

    def _overwritten(self) -> tuple[str, ...]:
        root = self._order.project_root
        try:
            if not self._chain:
                safety_copy.finish(root)
            return safety_copy.overwritten_since(root, self._link.state.started)
        except OSError as error:
            return (failure_notice("Files that the builds wrote over could not be saved", error),)

    def _missed_packages(self) -> list[str]:
        replay = self._replay
        _, build = build_of(replay.run.request, replay.step_to_fix(), replay.environment)
        return missed_packages(build, read_start(str(replay.run.log_path)))

    def _add_round(
        self,
        obstacle: Obstacle,
        fix_id: str,
        title: str,
        cause: str = "",
        obstacle_text: str = "",
        **more: Any,
    ) -> int:
        state = self._link.state
        about = cause or obstacle.cause_id, obstacle_text or obstacle.summary
        added = Round(*about, fix_id, title, len(state.runs), **more)
        self._link.report(rounds=(*state.rounds, added))
        return len(state.rounds)

    def _update_round(self, number: int, **changes: Any) -> None:
        rounds = list(self._link.state.rounds)
        rounds[number] = replace(rounds[number], **changes)
        self._link.report(rounds=tuple(rounds))


def _edits_only_code(plan: Plan) -> bool:
    return all(
        isinstance(step, EditFile) and step.path.endswith(C_FAMILY_SUFFIXES) for step in plan.steps
    )


def _error_of(result: BuildResult) -> str:
    if not (failure := result.failure):
        return "a failure without a message"
    return whole_words(failure.message or failure.text, 200)
