"""The runs of one session, and every command that acts on the latest or starts the next.

The remedies and the journal are imported by the commands that use them: a good build needs neither.
"""

from __future__ import annotations

import dataclasses
import os
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING

from ...analysis.findings import Problem
from ...base.errors import UserError
from ...base.locations import folder_key
from ...changes.locations import unfinished_folder
from ...project.overlay import overlay
from ...project.systems.build import Build
from ...project.systems.locate import locate
from ...recorder import control
from ...recorder.launch import FolderBusyError, RecorderClient, Terminal
from ...remedies.context import FixContext
from ...runs.folder import Run
from ...runs.request import Prelude, Request, Step, building_step
from ..examining.environment import EnvironmentReport, fix_context
from ..examining.first_error import with_diagnosis
from ..examining.reading import findings_of_run
from ..repair_state import Permission, RepairFolder, RepairState, run_named
from ..replay import Replay
from ..running import starting, stopping
from ..snapshot import TrialProgress
from . import error_first, reruns
from .run_analysis import RunAnalysis

if TYPE_CHECKING:
    from ...remedies.plan import Plan
    from ..timings.timings import Timings
    from .trials import Depth

Say = Callable[[str], None]

_BUSY_SECONDS = 1.0


class Builds:
    def __init__(
        self, replay: Replay, terminal: Terminal, options: starting.BuildOptions | None
    ) -> None:
        """With the `options` of a bare `buildmedic`, the profile is asked for its steps again."""
        self._terminal, self._options = terminal, options
        self._notices: deque[str] = deque()
        # Snapshots stay with a run until it is settled, even if the next has started.
        self._analyses = deque([RunAnalysis(replay, self.tell)])
        self._starting = threading.RLock()
        self._has_started = threading.Event()
        self._choice_trial = threading.Event()  # set to cancel the trial of a chosen plan
        self.watching_is_paused = False
        self._keeps_going = False
        self._failed_jobs: set[str] = set()
        self._repair = RepairFolder.of_run(replay.run)
        self._attached = ExitStack()

    # Which run is which.

    @property
    def shown(self) -> RunAnalysis:
        """The run that snapshots are about."""
        return self._analyses[0]

    @property
    def replay(self) -> Replay:
        """The latest run, which the snapshots may not have reached yet."""
        return self._analyses[-1].replay

    @property
    def has_later_run(self) -> bool:
        return len(self._analyses) > 1

    def move_on(self) -> None:
        self._analyses.popleft().close()

    def run_after(self, run: Run, seconds: float) -> Run | None:
        """Waits that long for a later run to start."""
        self._has_started.clear()
        if self.replay.run.id <= run.id:
            self._has_started.wait(seconds)
        return next((one.run for one in tuple(self._analyses) if one.run.id > run.id), None)

    def tell(self, notice: str) -> None:
        self._notices.append(notice)

    def take_notices(self) -> tuple[str, ...]:
        return tuple(self._notices.popleft() for _ in range(len(self._notices)))

    # These return at once, and do nothing unless a build is running.

    def interrupt(self) -> None:
        """Acts as Ctrl-C does. A second call goes on to a harder signal."""
        stopping.require_local(self.replay.run)
        if self._repair:
            self._repair.interrupt()
        control.interrupt(self.replay.run)

    def send(self, text: str) -> None:
        """Types into the build's terminal."""
        control.type_in(self.replay.run, text.encode(errors="replace"))

    def hides_typing(self) -> bool:
        """Whether the build has turned echo off, as for a password."""
        from ...recorder.jobs.activity import hides_typing

        run = self.replay.run
        return run.is_local and any(hides_typing(mark.session) for mark in run.marks()[-1:])

    def resize(self, columns: int, rows: int) -> None:
        self._terminal = self._terminal._replace(rows=rows, columns=columns)
        control.resize(self.replay.run, rows, columns)

    def adjust_jobs(self, change: int) -> None:
        control.adjust_jobs(self.replay.run, change)

    def toggle_watching(self) -> None:
        self.watching_is_paused = not self.watching_is_paused

    def toggle_keep_going(self) -> bool:
        """Returns whether the session's rebuilds now go on past errors."""
        stopping.require_local(self.replay.run)
        reruns.require_scheduler(self.replay.run.request.steps)
        self._keeps_going = not self._keeps_going
        return self._keeps_going

    # Trials.

    def set_trial_depth(self, depth: Depth) -> None:
        """A trial may run the project's configure step only once the user has asked for fixes."""
        self.shown.set_trial_depth(depth)

    def skip_trial(self) -> None:
        """Leaves the plan that is being tried untried, and goes on to the next."""
        self._choice_trial.set()
        self.shown.skip_trial()

    def close(self) -> None:
        self._attached.close()
        self.end_trials()

    def end_trials(self) -> None:
        self._choice_trial.set()
        for analysis in tuple(self._analyses):
            analysis.close()

    def compiler_choices(self) -> tuple[Plan, ...]:
        from ...remedies.choices import compiler_choices

        return compiler_choices(self._context())

    def launcher_choices(self) -> tuple[Plan, ...]:
        from ...remedies.choices import launcher_choices

        return launcher_choices(self._context())

    def suggestions_for(self, problem: Problem) -> tuple[Plan, ...]:
        """The compiler's own edits for an error that is not the first."""
        from ...remedies.fixes.suggestion import later_suggestions

        context, line = self._context(), problem.log_line or 0
        above = (one for one in self._analyses[-1].findings.failures if one.log_line <= line)
        failure = max(above, key=lambda one: one.log_line, default=None)
        if failure and context.failure and failure.job != context.failure.job:
            context = dataclasses.replace(context, failure=failure, recorded_job=None)
        return later_suggestions(context, problem)

    def plan_named(self, fix_id: str, offered: tuple[Plan, ...]) -> Plan:
        """Other compilers and launchers can be chosen whether or not the build failed."""

        def candidates() -> Iterator[Plan]:
            yield from offered
            yield from self.compiler_choices()
            yield from self.launcher_choices()

        if plan := next((plan for plan in candidates() if plan.id == fix_id), None):
            return plan
        known = ", ".join(plan.id for plan in offered) or "none"
        raise UserError(f"there is no fix {fix_id!r} for the last build; it has: {known}", 1)

    def try_plan(self, plan: Plan, may_configure: bool = True) -> Plan:
        """Tries a plan that the user chose. Those of a snapshot are tried by themselves."""
        from ...remedies.propose import try_plan

        self._choice_trial = cancel = threading.Event()
        return try_plan(plan, self._context(), cancel, may_configure=may_configure)

    def try_each(
        self, plans: tuple[Plan, ...]
    ) -> Iterator[tuple[tuple[Plan, ...], TrialProgress | None]]:
        """Yields the plans as they stand before each trial, and once more when all are tried."""
        tried = list(plans)
        for index, plan in enumerate(plans):
            yield tuple(tried), TrialProgress(plan.id, plan.title, index + 1, len(plans))
            tried[index] = self.try_plan(plan)
        yield tuple(tried), None

    # Repairs.

    def repair(self) -> None:
        """Begins with the build that is running, or else with a new one."""
        from ..repair.launch import Consent, start_repair

        def first_build() -> Run:
            if self.replay.run.status() != "running":
                self._start(request)
            return self.replay.run

        with self._starting:
            stopping.require_local(self.replay.run)
            self.end_trials()
            request, environment = self._next_request(), self.replay.environment
            self._repair = start_repair(
                request, environment, self._terminal, Consent(asks=True), self._options, first_build
            )
            self.attend_repair()

    def attend_repair(self) -> None:
        """Tells the repair that a view can ask the user, so that it waits longer for an answer."""
        self._attached.close()
        if self._repair:
            self._attached.enter_context(self._repair.attached())

    def answer(self, permission: Permission, is_granted: bool) -> None:
        if self._repair:
            self._repair.answer(permission, is_granted)

    def follow_repair(self) -> RepairState | None:
        """Takes in the builds that the repair has started. Returns its state, if the shown run
        is one of them."""
        state = self._repair.state() if self._repair else None
        if not state or self.shown.run.id not in state.runs:
            return None
        if (last := self._analyses[-1]).run.id in state.runs:
            for run_id in state.runs[state.runs.index(last.run.id) + 1 :]:
                self._add(run_named(run_id), last.report._replace(context=None, checks=()))
        self.shown.notice_repair(state.is_running or self.shown.run.id != state.runs[-1])
        return state

    # These may block.

    def stop(self) -> None:
        """Interrupts the build, and waits until none of its jobs is left."""
        if self._repair:
            self._repair.stop()
        stopping.stop(self.replay.run)

    def rebuild(self) -> None:
        """Stops a running build first."""
        with self._starting:
            self._require_no_repair()
            self.stop()
            self._start_again(self._next_request())

    def rerun_failed_tests(self) -> None:
        """Builds first, if the command does."""
        with self._starting:
            stopping.require_local(self.replay.run)
            self._require_no_repair()
            tests = [one.test for one in self._analyses[-1].listed if one.test]
            request = self._next_request()
            failed = self.replay.run.steps[self.replay.run.current_step()]
            steps = overlay(request, self.replay.environment)
            narrowed = reruns.only_failed(steps, failed, tests)
            self._start(request._replace(only_failed_tests=True), narrowed)

    def rebuild_for(
        self, triggers: tuple[str, ...], after: Run, recorder: RecorderClient, build: Build | None
    ) -> bool:
        """Builds for the watcher, unless a fix is under way, or a build has begun `after` the one
        that it knows. The watcher passes the `build` if it has read its files since that run."""
        if not self._starting.acquire(blocking=False):
            return False
        try:
            run = self.replay.run
            is_being_fixed = _is_being_changed(run.request.project_root)
            if is_free := run is after and run.status() != "running" and not is_being_fixed:
                self._start_again(self._next_request()._replace(triggers=triggers), recorder, build)
            return is_free
        finally:
            self._starting.release()

    def recheck(self) -> None:
        from ..examining.recheck import serial_run

        with self._starting:
            stopping.require_local(self.replay.run)
            self._require_no_repair()
            self._start(*serial_run(self.replay))

    def apply(self, plan: Plan, say: Say) -> None:
        """Stops a running build, applies the plan and builds again."""
        from ...remedies.applying import apply_plan
        from ..examining.attempts import note_attempt

        with self._starting:
            self._require_no_repair()
            self.stop()
            failed, context, request = self.replay.run, self._context(), self.replay.request()
            stopping.require_idle(context.build.build_folder)
            self.end_trials()
            apply_plan(plan, context, say, since=failed.started)
            self._start_when_free(request)
            if context.failure:
                note_attempt(self.replay.run, failed, plan, context.failure_key)

    def last_fix(self) -> str | None:
        """The title of the fix that `undo` would take back."""
        from ...changes.journal import last_fix

        entry = last_fix(self.replay.run.request.project_root)
        return entry.title if entry else None

    def undo(self, say: Say) -> str:
        """Returns the title of the fix taken back."""
        with self._starting:
            title = stopping.undo_when_idle(self.replay.run.request.project_root, say)
            self._analyses[-1].notice_undo()
            return title

    def timings(self) -> Timings:
        from ..timings.timings import timings

        return timings(self.replay.run)

    def _require_no_repair(self) -> None:
        RepairFolder(self.replay.run.request.project_root).require_idle()

    def _next_request(self) -> Request:
        run, options = self.replay.run, self._options
        is_configured = run.status() == "passed" and os.path.isdir(run.request.build_folder)
        if options and not options.command and not is_configured:
            return options.request(self.replay.environment)
        return self.replay.next_request()

    def _context(self) -> FixContext:
        replay = self.replay
        stopping.require_local(replay.run)
        context = fix_context(replay.run.request, replay.step_to_fix(), replay.environment)
        diagnosis = self._analyses[-1].pinned
        return with_diagnosis(context, diagnosis, replay.run) if diagnosis else context

    def _start_when_free(self, request: Request) -> None:
        """A `watch` in another terminal may have answered the fix's edit first."""
        while True:
            try:
                return self._start(request)
            except FolderBusyError as busy:
                control.pause(busy.run, _BUSY_SECONDS)

    def _start_again(
        self, request: Request, recorder: RecorderClient | None = None, build: Build | None = None
    ) -> None:
        last, environment = self._analyses[-1], self.replay.environment
        steps = overlay(request, environment)
        if self._keeps_going:
            steps = reruns.keeping_going(steps, environment)
            return self._start(request._replace(keeps_going=True), steps, recorder)
        # A build that was cut short says nothing of the jobs that it did not reach.
        known = self._failed_jobs if last.run.status() == "stopped" else set()
        self._failed_jobs = known | {one.job for one in last.findings.failures if one.job}
        prelude = None
        # A step before the build may configure it anew.
        if building_step(steps) is steps[0]:
            build = build if build and build.step == steps[0] else locate(steps[0], environment)
            prelude = error_first.prelude(build, self._failed_jobs, last.run.started)
        return self._start(request, steps, recorder, prelude)

    def _start(
        self,
        request: Request,
        steps: tuple[Step, ...] | None = None,
        recorder: RecorderClient | None = None,
        prelude: Prelude | None = None,
    ) -> None:
        last = self._analyses[-1]
        environment = last.replay.environment
        if last.run.status() != "passed":
            from ..running.unfinished import outdate_cut_off, outdate_unfinished

            if last.run.status() == "failed":
                failures = last.findings.failures or findings_of_run(last.run).failures
                outdate_unfinished(last.run, failures)
            outdate_cut_off(last.run)
        run = starting.start(request, environment, self._terminal, recorder, steps, prelude)
        # An edit changes nothing about the machine, and its rebuild should have all the cores.
        self._add(run, last.report if request.triggers else None)

    def _add(self, run: Run, earlier: EnvironmentReport | None) -> None:
        earlier = earlier if earlier and earlier.record else None
        self._analyses.append(RunAnalysis(self.replay._replace(run=run), self.tell, earlier))
        self._has_started.set()


def _is_being_changed(project_root: str) -> bool:
    """Whether some process is in the middle of a fix, an undo or a repair there."""
    # Only a mark justifies taking the lock, which might turn a fix away as it begins.
    if any(unfinished_folder().glob(f"*-{folder_key(project_root)}-*")):
        from ...changes.entries import BusyError, project_lock

        try:
            with project_lock(project_root):
                pass
        except BusyError:
            return True
    return RepairFolder(project_root).is_running
