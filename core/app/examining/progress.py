"""Judges a fix by comparing the build after it with the build before it."""

import os
import re
from collections.abc import Mapping
from typing import Literal, NamedTuple

from ...analysis.findings import Failure, Findings, first_failure
from ...analysis.scan.lines import plain_text
from ...base.files import read_end
from ...runs.folder import Run
from ..file_times import modified_time
from .reading import findings_of_run

# "unclear" is another error that may or may not be of the fix's own making.
Judgement = Literal["passed", "progressed", "unclear", "failed"]

_SEARCHED_BYTES = 4 << 20
_INCIDENTAL = r"/\S*(\bcc\w{6}\.\w+|\bcmTC_\w+)|[‘’'`]"
_STOPS_THE_JOB = re.compile(
    r"fatal error|nvcc fatal|No such file|not found|cannot find|No rule to make"
    r"|unrecognized command.line option|unknown argument"
)


class BuildResult(NamedTuple):
    """Where a finished build stopped."""

    run: Run
    findings: Findings
    failure: Failure | None

    @classmethod
    def of(cls, run: Run) -> "BuildResult":
        findings = findings_of_run(run)
        return cls(run, findings, first_failure(findings))

    @property
    def has_failed(self) -> bool:
        """A build has also failed if it exited with 0 after a part of it had failed."""
        return self.run.status() != "passed" or self.failure is not None

    @property
    def steps_passed(self) -> set[str]:
        return {step.name for step in self.run.steps[: self.run.current_step()]}

    @property
    def step(self) -> str:
        return self.run.steps[self.run.current_step()].name

    @property
    def failed_configuring(self) -> bool:
        return self.step == "configure" or bool(self.failure and self.failure.is_from_configuring)

    def shows(self, failure: Failure) -> bool:
        """Whether the same job failed with the same message here."""
        return identity(failure) in map(identity, self.findings.failures)

    def mentions(self, failure: Failure) -> bool:
        """Whether the error was printed here too, if not as a job's first."""
        lines = read_end(self.run.log_path, _SEARCHED_BYTES).split(b"\n")
        words = " ".join(" ".join(map(plain_text, lines)).split())
        return bool(failure.message) and " ".join(failure.message.split()) in words

    def has_made_since(self, failure: Failure) -> bool:
        """Whether a later build has made the file that a job of this one failed to make."""
        made = modified_time(self.path(failure.job, failure)) if failure.job else 0
        return made > self.run.started

    def path(self, name: str, failure: Failure) -> str:
        folder = os.path.join(self.run.request.build_folder, failure.directory or "")
        return os.path.normpath(os.path.join(folder, name))


def identity(failure: Failure) -> tuple[str | None, str | None, str]:
    """Leaves out the line, which an edit moves, temporary names, and a locale's quotes."""
    message = re.sub(_INCIDENTAL, "", failure.message or failure.text)
    return failure.job, failure.file and os.path.basename(failure.file), message


def judge(
    before: BuildResult,
    after: BuildResult,
    edits_sources: bool = False,
    introduced: tuple[str, ...] = (),
    built: Mapping[str, float] = {},
) -> Judgement:
    """`introduced` are the flags that the fix added. `built` has the time of each object file that
    there was before the fix."""
    if not after.has_failed:
        return "passed"
    old, new = before.failure, after.failure
    if new and any(flag in (new.message or new.text) for flag in introduced):
        return "failed"
    if after.step != before.step:
        names = [step.name for step in after.run.steps]
        is_earlier = before.step in names and before.step not in after.steps_passed
        return "failed" if is_earlier else "progressed"
    if not (old and new):
        return "unclear" if old or new else "failed"
    if after.shows(old):
        # An edit may mend only the first of several like errors in a file.
        has_fewer = after.findings.error_count < before.findings.error_count
        return "progressed" if edits_sources and has_fewer and _is_below(new, old) else "failed"
    if old.is_from_configuring != new.is_from_configuring:
        # A configuring tool that was missing has now got further than that.
        return "progressed" if old.is_from_configuring or not (old.job or old.file) else "failed"
    if new.job != old.job and not old.is_from_configuring:
        judgement = _judge_other_job(old, new, before, after, edits_sources, built)
    else:
        judgement = _judge_same_job(old, new, before, after, edits_sources)
    # A later standard or library that the code needs may break other code, which a port mends.
    if judgement == "failed" and _port_for(new, after) not in (None, _port_for(old, before)):
        return "unclear"
    return judgement


def _port_for(failure: Failure, result: BuildResult) -> str | None:
    from ...diagnosis.diagnose import diagnose

    cause = diagnose(failure, result.findings)
    return cause.rule if "port" in cause.fixes else None


def _judge_same_job(
    old: Failure, new: Failure, before: BuildResult, after: BuildResult, edits_sources: bool
) -> Judgement:
    is_elsewhere = (_place(new), new.column) != (_place(old), old.column)
    if _is_below(new, old) or (is_elsewhere and before.mentions(new)):
        return "progressed"
    if old.is_from_configuring:
        # Scripts report through shared functions, so the place says less than the log's length.
        is_longer = new.log_line > old.log_line and before.steps_passed == after.steps_passed
        return "progressed" if is_longer and _place(new) != _place(old) else "unclear"
    if _is_below(old, new):
        return "failed"
    # If its file is there now, a later line of the recipe has failed.
    is_past_it = old.tool == "linker" and new.tool != "linker" and before.has_made_since(old)
    if is_past_it or _STOPS_THE_JOB.search(old.text):
        return "progressed"
    # Another compiler refuses the same line in other words.
    return "failed" if new.file and _place(new) == _place(old) and not edits_sources else "unclear"


def _judge_other_job(
    old: Failure,
    new: Failure,
    before: BuildResult,
    after: BuildResult,
    edits_sources: bool,
    built: Mapping[str, float],
) -> Judgement:
    if before.shows(new):
        return "progressed"
    if new.job and new.file and (made := built.get(after.path(new.job, new))):
        written = modified_time(after.path(new.file, new))
        if not made < written < before.run.started:
            return "failed"  # it had compiled, and was not out of date before the fix
    if before.has_made_since(old):
        return "progressed"
    # A parallel build may have stopped before it reached the job that failed before.
    is_same_error = identity(new)[2] == identity(old)[2]
    return "unclear" if is_same_error and not edits_sources else "progressed"


def _place(failure: Failure) -> tuple[str | None, int]:
    frame = (failure.user_frame if failure.is_from_configuring else None) or failure
    return frame.file, frame.line or 0


def _is_below(failure: Failure, other: Failure) -> bool:
    (file, line), (other_file, other_line) = _place(failure), _place(other)
    return file is not None and file == other_file and line > other_line
