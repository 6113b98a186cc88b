"""The thread that starts a build for each edit, and the history of those builds."""

import threading
from collections import deque
from collections.abc import Mapping

from ...base.background import Task
from ...base.errors import UserError
from ...base.settings import Watch
from ...changes.remaking import outdate_external_projects
from ...project.overlay import overlay
from ...project.systems.build import Build
from ...recorder import control
from ...recorder.launch import FolderBusyError, RecorderClient
from ...runs.folder import Run
from ...runs.request import Request, building_step
from ..examining.commands import RunCommands
from ..locating import build_of
from ..running.earlier_edits import take_in_edits
from ..snapshot import Rebuild, Snapshot, WatchState
from ..watch.watcher import Inputs, Watcher
from .builds import Builds

_HISTORY = 50
_IDLE_SECONDS, _BUILDING_SECONDS, _EAGER_SECONDS = 0.25, 0.05, 0.01


def new_watcher(request: Request, environment: Mapping[str, str], settings: Watch) -> Watcher:
    """The watcher is made before the first build, so that no edit falls between the two."""
    take_in_edits(request, environment, flags=True)
    build = _watched_build(request, environment)
    return Watcher(request, build, settings.ignore, settings.poll)


def _watched_build(request: Request, environment: Mapping[str, str]) -> Build:
    return build_of(request, building_step(overlay(request, environment)), environment)[1]


class WatchLoop:
    def __init__(
        self,
        watcher: Watcher,
        builds: Builds,
        recorder: RecorderClient,
        restarts: bool,
    ) -> None:
        self._watcher, self._builds, self._restarts = watcher, builds, restarts
        if watcher.polling_reason:
            builds.tell(f"polling for edits, because {watcher.polling_reason}")
        self._history: deque[Rebuild] = deque(maxlen=_HISTORY)
        self._recorder = recorder
        self._stop = threading.Event()
        self._thread = Task(self._watch)

    def close(self) -> None:
        self._stop.set()
        self._thread.wait(2 * _IDLE_SECONDS)

    def raise_if_broken(self) -> None:
        if self._thread.wait(0):
            self._thread.result()

    def state(self, current: Snapshot) -> WatchState:
        self.raise_if_broken()
        return WatchState(
            paused=self._builds.watching_is_paused,
            polling=self._watcher.polling_reason,
            queued=self._watcher.named_edits(),
            history=(*self._history, *self._row(current)),
        )

    def remember(self, finished: Snapshot) -> None:
        self._history.extend(self._row(finished))

    def _row(self, shown: Snapshot) -> tuple[Rebuild, ...]:
        if not (shown.settled and shown.run_id):
            return ()
        targets = shown.rebuilt.targets if shown.rebuilt else None
        about = shown.elapsed or 0, shown.triggers, targets, shown.tests_left_out
        return (Rebuild(shown.run_id, shown.status, *about, shown.is_false_pass),)

    def _watch(self) -> None:
        try:
            while not self._stop.is_set():
                self._follow(self._builds.replay.run)
        finally:
            self._watcher.close()
            self._recorder.close()

    def _latest_run(self) -> Run:
        return self._builds.replay.run

    def _follow(self, run: Run) -> None:
        """Returns once a later run has started, whoever started it."""
        watcher = self._watcher
        watcher.build_begins()
        was_interrupted = False
        while run.status() == "running" and not self._stop.is_set():
            watcher.listen(_BUILDING_SECONDS, self._latest_run, self._stop)
            if self._restarts and not was_interrupted and self._is_due(run):
                control.interrupt(run)
                was_interrupted = True
        passed = run.status() == "passed"
        build: Build | None = None
        reading: Task[tuple[Build, Inputs]] | None = Task(lambda: self._read_build(passed))
        while self._builds.replay.run is run and not self._stop.is_set():
            is_eager = reading or (watcher.edits and not self._builds.watching_is_paused)
            watcher.listen(
                _EAGER_SECONDS if is_eager else _IDLE_SECONDS, self._latest_run, self._stop
            )
            # What the last build may have left stale cannot be told without its files.
            needs_build = watcher.has_overtaken or watcher.may_be_overlooked
            if reading and reading.wait(_IDLE_SECONDS if needs_build else 0):
                build, inputs = reading.result()
                watcher.take_inputs(inputs, build if passed else None, RunCommands(run).rewrites)
                watcher.remember_flags(build)
                reading = None
            if self._latest_run() is not run:
                break  # a key has started it during the wait, and it may have built the edits
            if build:
                watcher.outdate_overtaken(build, run)
            is_read = build or not watcher.may_be_overlooked
            if self._is_due(run) and not watcher.has_overtaken and is_read:
                self._start(run, build)
        for path in watcher.authorship.take_given_up():
            self._builds.tell(f"{path} changes in every build, so it is taken for the build's own")

    def _read_build(self, passed: bool) -> tuple[Build, Inputs]:
        """Reads the build's files while the user edits, so that the next build starts at once."""
        replay = self._builds.replay
        build = _watched_build(replay.request(), replay.environment)
        return build, self._watcher.inputs_of(build, passed)

    def _is_due(self, run: Run) -> bool:
        # An edit that only some of the tests have seen still waits for the others.
        if run.status() != "stopped" and not run.request.only_failed_tests:
            self._watcher.forget_built(run)
        return (
            bool(self._watcher.edits)
            and not self._builds.watching_is_paused
            and self._watcher.is_calm()
        )

    def _start(self, after: Run, build: Build | None) -> None:
        self._watcher.refresh_edits()
        if build:
            self._watcher.outdate_includers(build)
            self._watcher.outdate_file_lists(build)
            outdate_external_projects(build, self._watcher.root)
        try:
            if self._watcher.has_edited_flags:
                replay = self._builds.replay
                self._watcher.outdate_for_new_flags(
                    _watched_build(replay.request(), replay.environment)
                )
            edits = self._watcher.named_edits()
            if not self._builds.rebuild_for(edits, after, self._recorder, build):
                return
        except FolderBusyError as busy:
            # The edits stay queued until the other build is done with the folder.
            while busy.run.status() == "running" and not self._stop.wait(_IDLE_SECONDS):
                pass
            return
        except UserError as error:
            self._builds.tell(str(error))
        self._watcher.edits = {}
