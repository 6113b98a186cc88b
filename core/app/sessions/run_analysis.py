"""Follows one run: reads its log, looks at the machine, names the cause and looks for fixes."""

from __future__ import annotations

import shlex
import time
from collections.abc import Callable
from enum import Enum, auto
from typing import TYPE_CHECKING, Literal, NamedTuple

from msgspec.structs import replace

from ...analysis.findings import Findings, Problem
from ...base.background import Task
from ...base.causes import MAY_LACK_A_TEST_FRAMEWORK
from ...base.debug import read_crashes
from ...command.make_flags import without_added
from ...project.overrides import in_force
from ...recorder.cache_use import CacheUse, cache_use
from ...recorder.jobs.activity import read_activity
from ...runs.folder import Run, Status
from ..examining.attempts import record_attempt
from ..examining.changed_commands import note_commands
from ..examining.environment import EnvironmentReport, examine, failure_notice, fitting_image
from ..examining.false_pass import doubtful_pass, false_pass, untested
from ..examining.first_error import explained, first_diagnosis, with_diagnosis
from ..examining.reading import LogReader
from ..problems.listing import ProblemTracker
from ..replay import Replay
from ..running.recovery import overwritten_by
from ..snapshot import Diagnosis, Snapshot, Stage
from ..timings.rebuilt import Rebuilt, rebuilt
from ..timings.remaining import time_remaining

if TYPE_CHECKING:
    from .trials import Depth, Trials

_LAST_STATE: dict[Status, Literal["running", "passed", "failed", "stopped"]] = {
    "running": "running",
    "passed": "passed",
    "failed": "failed",
}


def stages(run: Run, status: Status, elapsed: float) -> tuple[Stage, ...]:
    starts: dict[int, float] = {}
    for mark in run.marks() if len(run.steps) > 1 else ():
        starts.setdefault(mark.step, mark.time)
    starts.setdefault(0, run.started)
    current = max(starts)

    def stage(index: int) -> Stage:
        step = run.steps[index]
        if index > current:
            return Stage(step.name, shlex.join(step.command), "waiting")
        seconds = starts.get(index + 1, run.started + elapsed) - starts.get(index, run.started)
        state = "passed" if index < current else _LAST_STATE.get(status, "stopped")
        return Stage(step.name, shlex.join(step.command), state, max(0, seconds))

    return tuple(map(stage, range(len(run.steps))))


class Figures(NamedTuple):
    """What can be worked out only once the run is over."""

    rebuilt: Rebuilt | None = None
    cache: CacheUse | None = None
    unrepeated: Diagnosis | None = None  # the failure that a serial recheck did not meet
    false_pass: Diagnosis | None = None
    overwritten: tuple[str, ...] = ()


def figures(run: Run) -> Figures:
    record_attempt(run)
    made = rebuilt(run)
    if not made or made.targets:
        note_commands(run)
    unrepeated = None
    if run.request.recheck_of and run.status() == "passed":
        from ..examining.recheck import unrepeated_diagnosis

        unrepeated = unrepeated_diagnosis(run)
    has_passed = run.status() == "passed"
    remark = (false_pass(run) or untested(run) or doubtful_pass(run)) if has_passed else None
    return Figures(made, cache_use(run), unrepeated, remark, overwritten_by(run))


class Phase(Enum):
    """A run's analysis passes through these in order."""

    BUILDING = auto()  # the log is read as it grows
    READING = auto()  # the run is over, and the rest of its log is being read
    CONCLUDING = auto()  # the final figures and facts are awaited
    SETTLED = auto()  # the diagnosis is final, and trials may run


class Moment(NamedTuple):
    """The environment is examined again whenever this changes, since configuring changes it."""

    step: int
    has_ended: bool
    failures: int  # 0, 1, or 2 for several, which takes the serial order


_ESTIMATE_SECONDS = 2.0
_QUICK_SECONDS = 0.3  # a build that is over by then needs no estimate, which reads earlier runs


class RunAnalysis:
    """Take snapshots from one thread. Whatever is slow happens in threads of its own."""

    def __init__(
        self, replay: Replay, tell: Callable[[str], None], earlier: EnvironmentReport | None = None
    ) -> None:
        """With the report of an `earlier` run, only a failure calls for a new one."""
        self.replay, self.run, self._tell = replay, replay.run, tell
        self._phase = Phase.BUILDING
        self._status: Status = "running"
        self._reading = LogReader(str(self.run.log_path), run=self.run)
        self.report = earlier or EnvironmentReport(None)
        self._reuses_report = earlier is not None
        self._examined: Moment | None = None
        self._examining: Task[EnvironmentReport] | None = None
        self._figuring: Task[Figures] | None = None
        self._figures = Figures()
        self._problems = ProblemTracker(self.run)
        self.listed: tuple[Problem, ...] = ()  # in the latest snapshot
        self._diagnosis: Diagnosis | None = None
        self._remark: Diagnosis | None = None
        self._trials: Trials | None = None
        self._trial_depth: Depth = "jobs"
        self._plans_are_stale = self._is_undone = self._is_being_repaired = False
        self._overrides = in_force(self.run.request)
        self._estimate: tuple[float, float | None] = (0.0, None)
        self._final: Snapshot | None = None

    @property
    def findings(self) -> Findings:
        return self._reading.findings

    @property
    def pinned(self) -> Diagnosis | None:
        return (
            self._diagnosis or self._figures.unrepeated or self._figures.false_pass or self._remark
        )

    def snapshot(self, with_machine: bool, error_only: bool) -> Snapshot:
        if self._final and not self._plans_are_stale:
            return self._final
        log_has_news = self._read(error_only)
        report_is_new = self._take_report()
        if log_has_news or report_is_new:
            self._diagnose(report_is_new)
        if error_only:
            return self._describe(is_examined=False)
        self._problems.look_back()
        is_examined = self._examine(with_machine)
        if self._phase is Phase.CONCLUDING and (is_examined or not self._may_have_fault):
            self._conclude()
            is_examined = self._examine(with_machine)
        if self._plans_are_stale and is_examined:
            self._plan()
        now = self._describe(is_examined)
        is_final = now.settled and not (now.pending or now.trying or now.orphans)
        self._final = now if is_final else None
        return now

    def set_trial_depth(self, depth: Depth) -> None:
        if depth != self._trial_depth:
            self._trial_depth, self._plans_are_stale = depth, True

    def notice_repair(self, is_running: bool) -> None:
        """While a repair's process examines the run and plans for it, this does neither."""
        if is_running != self._is_being_repaired:
            self._is_being_repaired, self._plans_are_stale = is_running, True
            self._trial_depth, self._reuses_report = "none", is_running

    def skip_trial(self) -> None:
        if self._trials:
            self._trials.skip()

    def notice_undo(self) -> None:
        self._overrides = in_force(self.run.request)
        self._is_undone = self._plans_are_stale = True

    def close(self) -> None:
        if self._trials:
            self._trials.close()

    @property
    def _has_ended(self) -> bool:
        return self._status not in ("running", "unknown")

    @property
    def _may_have_fault(self) -> bool:
        findings = self._reading.findings
        return bool(
            findings.failures or findings.remarks or self.run.request.recheck_of or self.pinned
        )

    def _read(self, error_only: bool) -> bool:
        """Reads on in the log, and returns whether there is anything new to diagnose."""
        if self._phase is Phase.BUILDING:
            self._status = self.run.status()
            if self._has_ended:
                self._phase = Phase.READING
        if self._reading.finished:
            return False
        before = self._reading.findings
        ending = self.run.ending() if self._has_ended else None
        # A stopped build's exit code tells of the signal, not of an error.
        exit_code = None if not ending or ending.stopped else ending.exit_code
        self._reading.advance(self._has_ended, exit_code, puts_off_warnings=error_only)
        if self._reading.finished:
            self._phase, self._figuring = Phase.CONCLUDING, Task(lambda: figures(self.run))
            if self._status == "passed" and self.findings.failures:
                self._status = "failed"
            # The commands of a prelude are one build, and each counts only its own progress.
            if len({mark.session for mark in self.run.marks() if not mark.step}) > 1:
                self._reading.findings = replace(self.findings, other_builds=(), progress=None)
            return True
        now = self._reading.findings
        return (now.failures, now.remarks) != (before.failures, before.remarks)

    def _examine(self, with_machine: bool) -> bool:
        """Starts a new report if one is due, and returns whether the report is up to date."""
        if self._examining:
            return False
        failures = min(len(self._reading.findings.failures), 2)
        moment = Moment(self.run.current_step(), self._reading.finished, failures)
        is_unseen = self._has_ended and self.report.record and not with_machine
        has_nothing_to_explain = self._status != "failed" and not self._may_have_fault
        is_needless = has_nothing_to_explain and (self._reuses_report or is_unseen)
        if (
            moment == self._examined
            or is_needless
            or (self._is_being_repaired and self.report.record)
        ):
            return True
        if self._phase is not Phase.READING:
            self._examined = moment
            self._examining = Task(lambda: examine(self.replay, moment.has_ended, failures > 1))
        return False

    def _take_report(self) -> bool:
        if not (self._examining and self._examining.wait(0)):
            return False
        told, self.report, self._examining = self.report.notice, self._examining.result(), None
        if self.report.notice and self.report.notice != told:
            self._tell(self.report.notice)
        return True

    def _diagnose(self, report_is_new: bool) -> None:
        findings, before = self._reading.findings, self.pinned
        diagnosis = first_diagnosis(self.run, findings, self.report)
        is_cut_off = diagnosis and self._status == "stopped" and not diagnosis.failure.recognised
        self._diagnosis = None if is_cut_off else diagnosis
        remarks = findings.remarks if self._status == "passed" else ()
        self._remark = explained(self.run, remarks[0], findings, self.report) if remarks else None
        self._plans_are_stale |= report_is_new or _subject(self.pinned) != _subject(before)

    def _conclude(self) -> None:
        if not (self._figuring and self._figuring.wait(0)):
            return
        try:
            if not self._problems.conclude(self.findings):
                return
            self._figures = self._figuring.result()
        except Exception as error:
            self._tell(failure_notice("the run's figures could not be worked out", error))
        self._phase, self._plans_are_stale = Phase.SETTLED, True

    def _plan(self) -> None:
        """Trials wait for the end: they would slow the build, whose first error may yet change."""
        self._plans_are_stale = False
        before, self._trials = self._trials, None
        if before:
            before.cancel()
        diagnosis, context = self.pinned, self.report.context
        is_moot = self._is_undone or self._is_being_repaired
        if is_moot or not (diagnosis and context):
            return
        if not (diagnosis.cause.fixes or diagnosis.cause.id in MAY_LACK_A_TEST_FRAMEWORK):
            return
        from .trials import Trials

        self._trials = Trials(
            with_diagnosis(context, diagnosis, self.run),
            self._trial_depth if self._phase is Phase.SETTLED else "none",
            before.plans if before and before.context.cause == diagnosis.cause else (),
            self._tell,
        )

    def _describe(self, is_examined: bool) -> Snapshot:
        run, findings, trials = self.run, self._reading.findings, self._trials
        ending = run.ending() if self._has_ended else None
        facts, elapsed = self.report.record.facts if self.report.record else None, run.duration()
        # Asked first: trials that end between the two questions must not leave their plans unseen.
        trying = bool(trials and trials.are_running)
        listing = self._problems.listing(findings, self._diagnosis)
        self.listed = listing.problems
        return Snapshot(
            title=_title(run),
            status=self._status,
            log_path=str(run.log_path),
            findings=findings,
            exit_code=ending.exit_code if ending else None,
            behind=self._reading.behind,
            settled=self._phase is Phase.SETTLED,
            pending=not is_examined and (self._may_have_fault or not facts),
            diagnosis=self._diagnosis or self._figures.unrepeated,
            remark=self._figures.false_pass or self._remark,
            problems=listing.problems,
            fixed=listing.fixed,
            tests=listing.tests,
            plans=trials.plans if trials else (),
            trying=trying,
            trial=trials.progress if trials and trying else None,
            is_undone=self._is_undone,
            run_id=run.id,
            cwd=run.request.cwd,
            project_root=run.request.project_root,
            other_host=None if run.is_local else run.host,
            only_failed_tests=run.request.only_failed_tests,
            is_recheck=run.request.recheck_of is not None,
            triggers=run.request.triggers,
            elapsed=elapsed,
            remaining=None if self._has_ended else self._remaining(findings),
            stages=stages(run, self._status, elapsed),
            crashes=read_crashes(run.folder),
            overwritten=self._figures.overwritten,
            lost_bytes=ending.lost_bytes if ending else 0,
            orphans=self._orphans(),
            facts=facts,
            overview=self.report.overview,
            since_good=self.report.record.since_good if self.report.record else None,
            checks=self.report.checks,
            image=fitting_image(self.report.profile, facts),
            activity=None if self._has_ended else read_activity(run),
            rebuilt=self._figures.rebuilt,
            cache=self._figures.cache,
            overrides=self._overrides,
        )

    def _remaining(self, findings: Findings) -> float | None:
        if time.monotonic() > self._estimate[0] and self.run.duration() > _QUICK_SECONDS:
            estimate = time_remaining(self.run, findings.progress)
            self._estimate = (time.monotonic() + _ESTIMATE_SECONDS, estimate)
        return self._estimate[1]

    def _orphans(self) -> tuple[int, ...]:
        if self._status != "lost":
            return ()
        from ...recorder.stopping import leftovers

        return leftovers(self.run)


def _title(run: Run) -> str:
    """A `--then` command is shown as it was typed, without the shell that runs it. The flags that
    fixes give make are shown as stored fixes instead."""
    step = run.steps[run.current_step()]
    if step.name == "then" and step.command[:-1] == ("sh", "-c"):
        return step.command[-1]
    typed = [word for each in run.request.steps for word in each.command]
    return shlex.join(without_added(step.command, typed))


def _subject(diagnosis: Diagnosis | None) -> tuple[int, str] | None:
    """Plans are worked out again only when this changes, not whenever an error is repeated."""
    return (diagnosis.log_line, diagnosis.cause.rule) if diagnosis else None
