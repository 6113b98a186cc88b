"""Everything that a view may draw, at one moment."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, NamedTuple

from msgspec import Struct

from ..analysis.findings import Findings

if TYPE_CHECKING:
    from ..analysis.findings import Failure, Problem, Tally
    from ..base.debug import ProcessCrash
    from ..diagnosis.finding import Finding
    from ..machine.facts import Facts, GpuReport
    from ..recorder.cache_use import CacheUse
    from ..recorder.jobs.activity import Activity
    from ..remedies.plan import Plan
    from ..runs.folder import Run, Status
    from .repair_state import RepairState
    from .since_good import SinceGood
    from .timings.rebuilt import Rebuilt

NO_TEST_RAN = "no-test-ran"


class Diagnosis(Struct, frozen=True):
    """An error, with its cause and its place."""

    failure: Failure
    cause: Finding
    log_line: int
    """Where the log shows it, or points to the other log that does."""
    other_log: str | None = None
    """The `See also` file that `failure.log_line` counts in, if not the log itself."""
    source_path: str | None = None
    """The file to open at `source_line`: the user's own frame if there is one."""
    source_line: int | None = None
    source_column: int | None = None
    confirmed: bool = False
    """A serial run met it."""
    is_false_pass: bool = False
    """The build exited with 0 without building the project."""

    @property
    def further_evidence(self) -> tuple[str, ...]:
        """The cause's evidence, less what only quotes the error's own line."""
        line = " ".join(self.failure.text.split())
        facts = self.cause.evidence
        return tuple(fact for fact in facts if " ".join(fact.split()).rstrip(".… ") not in line)


class TrialProgress(NamedTuple):
    """The trial that is under way."""

    plan_id: str
    title: str
    number: int
    total: int
    seconds: int = 0


class Stage(Struct, frozen=True):
    """A step of the run."""

    name: str
    command: str
    state: Literal["waiting", "running", "passed", "failed", "stopped"]
    seconds: float | None = None


class Rebuild(Struct, frozen=True):
    run_id: str
    status: Status
    seconds: float
    triggers: tuple[str, ...]
    """The edited files, from the project's root. A build that no edit started has none."""
    targets: int | None = None
    tests_left_out: Literal["some", "all"] | None = None
    is_false_pass: bool = False


class WatchState(Struct, frozen=True):
    paused: bool = False
    polling: str | None = None
    """Why it polls, if it does."""
    queued: tuple[str, ...] = ()
    """Changed files that wait for the next build."""
    history: tuple[Rebuild, ...] = ()
    """The latest finished builds, oldest first."""


class SinceLastAttach(Struct, frozen=True):
    """What happened while nobody was looking."""

    seconds: float
    new_lines: int
    new_errors: int
    new_warnings: int
    ended_ago: float | None = None


class Snapshot(Struct, frozen=True):
    title: str
    """The command, or the name of the saved log."""
    status: Status
    log_path: str
    findings: Findings = Findings()
    exit_code: int | None = None
    behind: bool = False
    """Part of the log is not analysed yet: ask again at once."""
    settled: bool = False
    """The run is over, and `diagnosis` will not change any more."""
    pending: bool = False
    """Facts are still being gathered."""
    diagnosis: Diagnosis | None = None
    """The first real error. On a passed run, only what a serial recheck did not repeat."""
    remark: Diagnosis | None = None
    """A fault of a build that passed all the same."""
    problems: tuple[Problem, ...] = ()
    """One entry a mistake: errors, failed tests, warnings. That of `diagnosis` is the first."""
    fixed: tuple[Problem, ...] = ()
    """The errors and failed tests of the run before that this run shows to be mended."""
    tests: Tally | None = None
    plans: tuple[Plan, ...] = ()
    """The fixes, best first. Trials change the order, never the ids."""
    trying: bool = False
    """Plans are being worked out or tried."""
    trial: TrialProgress | None = None
    is_undone: bool = False
    """A fix was taken back after this run, so its error may be out of date."""

    # The rest is known only of a run.
    run_id: str | None = None
    cwd: str | None = None
    project_root: str | None = None
    other_host: str | None = None
    is_recheck: bool = False
    only_failed_tests: bool = False
    triggers: tuple[str, ...] = ()
    elapsed: float | None = None
    remaining: float | None = None
    stages: tuple[Stage, ...] = ()
    crashes: tuple[ProcessCrash, ...] = ()
    """The crashes of our own processes that served the run."""
    overwritten: tuple[str, ...] = ()
    """Sentences that name the user's files which this build, after a fix, wrote over."""
    lost_bytes: int = 0
    """Output that a full disk did not take."""
    orphans: tuple[int, ...] = ()
    """Processes that a lost run left behind."""
    facts: Facts | None = None
    overview: tuple[Finding, ...] = ()
    since_good: SinceGood | None = None
    """What has changed since the last good build, if this one failed."""
    checks: tuple[Finding, ...] = ()
    """The checks of doctor's that warn or fail."""
    image: str | None = None
    """A command that opens the project's official development image."""
    activity: Activity | None = None
    rebuilt: Rebuilt | None = None
    cache: CacheUse | None = None
    overrides: tuple[str, ...] = ()
    """What fixes have stored for this build folder."""
    gpus: GpuReport | None = None
    watch: WatchState | None = None
    repair: RepairState | None = None
    """The repair that this run is a build of."""
    since_last_attach: SinceLastAttach | None = None
    notices: tuple[str, ...] = ()
    """Things to tell the user once. Each is in one snapshot only."""

    @property
    def fixes_are_due(self) -> bool:
        """Whether the build failed and `plans` is empty only because planning has not ended."""
        return self.status == "failed" and not self.plans and (self.trying or self.pending)

    @property
    def pinned(self) -> Diagnosis | None:
        """What the card and the summary show."""
        return self.diagnosis or self.remark

    @property
    def unmended(self) -> list[Problem]:
        """The errors and failed tests that the watched build before this one had too."""
        history = self.watch.history if self.watch else ()
        is_rebuild = any(one.run_id != self.run_id for one in history)
        failed = (one for one in self.problems if one.severity != "warning")
        return [one for one in failed if not one.is_new] if is_rebuild else []

    @property
    def is_read(self) -> bool:
        """Whether all that the log holds so far has been analysed."""
        return self.settled or (self.status in ("running", "unknown") and not self.behind)

    @property
    def is_here(self) -> bool:
        """Whether this is a run on this machine, and so can be acted on."""
        return self.run_id is not None and not self.other_host

    @property
    def is_running_here(self) -> bool:
        return self.is_here and self.status == "running"

    @property
    def is_repairing(self) -> bool:
        return bool(self.repair and self.repair.is_running)

    @property
    def is_false_pass(self) -> bool:
        """Whether the build exited with 0, but built nothing, or something else."""
        return bool(self.remark and self.remark.is_false_pass)

    @property
    def is_green(self) -> bool:
        is_stuck = self.repair and self.repair.status == "stuck"
        return self.status == "passed" and not (self.is_false_pass or is_stuck)

    @property
    def tests_left_out(self) -> Literal["some", "all"] | None:
        """A pass proves nothing about the tests that did not run."""
        if self.remark and self.remark.cause.rule == NO_TEST_RAN:
            return "all"
        return "some" if self.only_failed_tests else None

    @property
    def own_exit_code(self) -> int:
        """What buildmedic exits with: the build's code, but a repair only succeeds when green."""
        if self.exit_code is None or (self.repair and not (self.exit_code or self.is_green)):
            return 1
        return self.exit_code


def bare_snapshot(run: Run) -> Snapshot:
    """Stands in when the analysis has failed. It has the run's status and exit code."""
    ending = run.ending()
    exit_code = ending.exit_code if ending else None
    return Snapshot(run.id, run.status(), str(run.log_path), exit_code=exit_code, run_id=run.id)
