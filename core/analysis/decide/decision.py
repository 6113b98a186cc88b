"""Decides from the matched lines of a log which jobs failed, and how the build ended."""

from ..findings import Outcome
from ..formats import packagers
from ..formats.format import ANNOUNCEMENTS, COMPLAINTS, COUNTED, GENERIC, Role, lazy
from ..scan.distance import ADJACENT, LINES_READ, MILESTONE, builds, is_near
from ..scan.matches import Match
from ..scan.window import LogWindow
from .builds import failed_builds, lacks_error
from .ending import (
    buried_complaint,
    does_without,
    ends_well,
    recovered,
    still_stands,
    trimmed_error,
    unannounced_failure,
)
from .jobs import FailedJob, explain_propagation, failed_jobs
from .non_fatal import (
    announces,
    from_first_real,
    start_of_run,
    without_lookalikes,
    without_superseded,
    without_tolerated,
)
from .possible_errors import (
    NEAR,
    UNRECOGNISED,
    before_ci_cleanup,
    find_hint,
    find_possible_error,
    last_output,
    lines_before,
    unrecognised,
)
from .wrapper_errors import resolve_wrapper_errors

# Wrappers seldom nest deeper than this, and each complains once.
_PROPAGATIONS_TRIED = 8
# The success of a parallel job may fall between an error and its announcement.
_ACROSS_A_MILESTONE = MILESTONE + ADJACENT
# So many lines after a failure are not worth a mention, whatever they say.
_FEW_LINES = 10
_CI = ("ci", "step", "docker")
_PACKAGERS = frozenset(form.tool for form in packagers.FORMATS)
_BLAMES_A_BUILD = lazy(
    r"(?i)\b(?:build|compil|install|packag|recipe|target|task|job|command)\w*\b.{0,200}\bfail"
    r"|\bfail\w*\b.{0,200}\b(?:build|compil|install|packag)|exit (?:code|status)|errors? occurred"
)


class Decision:
    """Which jobs failed, given whether the log has `ended` and an exit code says `failed`."""

    def __init__(self, matches: list[Match], window: LogWindow, ended: bool, failed: bool) -> None:
        self._window = window
        self._ended = ended
        self._failed = failed
        self._end = window.line_count + 1
        every = without_lookalikes(matches, window)
        self._every = every
        standing = without_superseded(every)
        self.matches = self._that_matter(standing)
        self.jobs = self._jobs()
        if not any(job.sure for job in self.jobs) and self._is_failure():
            self._reconsider([match for match in every if match.role is not Role.SUCCESS])
        if ended and self.jobs:
            self._improve_guess()
            self._look_behind_wrapper()
        elif ended:
            self._look_behind_ending(standing)

    def outcome(self) -> Outcome:
        if not self._ended:
            return "unknown"
        if self.jobs or self._failed:
            return "failed"
        return "passed" if ends_well(self._window) else "unknown"

    def error_lines(self, seen: list[int]) -> tuple[int, ...]:
        """The numbers of the real errors, given those that looked like errors when `seen`."""
        firsts = {job.error.number for job in self.jobs}
        start = min(firsts)
        propagations = {match.number for match in self.matches if match.role is Role.PROPAGATED}
        return tuple(sorted({number for number in seen if number > start} - propagations | firsts))

    def lines_after_failure(self) -> int:
        """How far the log goes on after the last sign of the failure, if that is far."""
        if not (self._ended and self.jobs) or self._failed:
            return 0
        signs = [match.last_number for match in self.matches]
        last = max([*signs, *(job.error.number for job in self.jobs)])
        count = self._end - 1 - last
        return (
            count if count > _FEW_LINES and not is_near(last, self._end, NEAR, self._window) else 0
        )

    def other_builds(self) -> tuple[int, ...]:
        """The first error's line in each failed build but the one that is reported."""
        if not self._ended:
            return ()
        found = failed_builds(self._every, self._window)
        if not self.jobs:
            return tuple(build.start for build in found)
        first = self.jobs[0].error.number
        own = next((build for build in found if first < build.stop), None)
        return tuple(build.start for build in found if build is not own)

    def later_build_passed(self) -> bool:
        """Whether a build that ran to its end follows the failed one that is reported."""
        if not (self._ended and self.jobs and ends_well(self._window)):
            return False
        found = failed_builds(self._every, self._window)
        return bool(found) and any(map(builds, self._window.after(found[-1][-1], LINES_READ)))

    def lacks_error(self) -> bool:
        """Whether a saved log shows that the build failed, but begins after the error."""
        is_saved = self._ended and not self._failed
        return is_saved and bool(self.jobs) and lacks_error(self.jobs[0], self.matches)

    def _is_failure(self) -> bool:
        return self._failed or any(match.role in ANNOUNCEMENTS for match in self.matches)

    def _that_matter(self, matches: list[Match]) -> list[Match]:
        if self._ended:
            matches = without_tolerated(matches, self._window)
        matches = from_first_real(matches, self._ended, self._window)
        if self._ended and not self._failed and self._were_survived(matches):
            return []
        return resolve_wrapper_errors(matches, self._window)

    def _were_survived(self, matches: list[Match]) -> bool:
        if not matches:
            return False
        if any(map(announces, matches)):
            return recovered(matches, self._window)
        return ends_well(self._window) or does_without(matches[-1], self._window)

    def _jobs(self) -> list[FailedJob]:
        jobs = failed_jobs(self.matches, self._window, self._ended)
        first = jobs[0] if jobs else None
        # What a wrapper says after a job has failed follows from that failure.
        limit = first.error.number if first else self._end
        propagations = [
            m for m in self.matches if m.role is Role.PROPAGATED and not m.job and m.number < limit
        ]
        guesses = [
            explain_propagation(propagation, self._window)
            for propagation in propagations[:_PROPAGATIONS_TRIED]
            if not propagation.format.opens_block or (self._ended and not first)
        ]
        if self._ended and (last := self._last_complaint()):
            said_nothing = first and not first.sure and first.error.format is UNRECOGNISED
            if not first or (said_nothing and last.error.format.tool not in ("python", GENERIC)):
                guesses.append(last)
        # A line that merely starts with "ERROR" yields to a job's error, and to an earlier lead.
        if first and first.sure:
            guesses = [guess for guess in guesses if not guess.error.format.is_generic]
        elif guesses and guesses[0].error.format.role is Role.HINT:
            guesses[1:] = [guess for guess in guesses[1:] if not guess.error.format.is_generic]
        if sure := next((guess for guess in guesses if guess.sure), None):
            return [sure, *(job for job in jobs if job.error.number != sure.error.number)]
        return jobs or sorted(guesses, key=self._vagueness)[:1]

    def _vagueness(self, guess: FailedJob) -> tuple[bool, bool]:
        match = self._window.classify(guess.error.line)
        return guess.error.format is UNRECOGNISED, bool(match and match.format.opens_block)

    def _last_complaint(self) -> FailedJob | None:
        window = self._window
        if not self._is_failure():
            return None if ends_well(window) else unannounced_failure(window)
        lines = lines_before(before_ci_cleanup(self._end, window), NEAR, window)
        if possible := find_possible_error(lines, window):
            return FailedJob(possible)
        last = next((unrecognised(line) for line in lines if line.text), None)
        guess = find_hint(lines, window) or last_output(lines, window) or last
        return FailedJob(guess, sure=False) if guess else None

    def _reconsider(self, every: list[Match]) -> None:
        """Takes an earlier error back, as the build failed and nothing near its end says why."""
        limit = self.matches[0].number if self.matches else self._end
        errors = [
            m
            for m in every
            if m.number < limit and (m.job or m.role in COMPLAINTS - {Role.PROPAGATED})
        ]
        if not errors:
            return
        job = self.jobs[0] if self.jobs else None
        has_lead = job is not None and (job.named_by or job.error.format is not UNRECOGNISED)
        if has_lead and not is_near(errors[-1].number, limit, _ACROSS_A_MILESTONE, self._window):
            return
        self._take_from(every, errors[-1])

    def _take_from(self, matches: list[Match], last_error: Match) -> None:
        start = start_of_run(matches, matches.index(last_error), self._window)
        self.matches = resolve_wrapper_errors(matches[start:], self._window)
        self.jobs = failed_jobs(self.matches, self._window, self._ended) or self.jobs

    def _improve_guess(self) -> None:
        """Takes a trimmed or buried error in place of a line that is only the likeliest."""
        guess = self.jobs[0]
        if guess.sure:
            return
        better = trimmed_error(self._window)
        if not (better or guess.named_by) and guess.error.format is UNRECOGNISED:
            better = buried_complaint(self._window)
        if better:
            self.jobs[0] = FailedJob(better.error, guess.named_by)

    def _look_behind_wrapper(self) -> None:
        """Takes an earlier error, if all that was found is a wrapper's word that something failed.

        A package manager lets its other packages finish before it says so.
        """
        job = self.jobs[0]
        said = job.error
        is_vague = not job.sure or said.format.is_generic or said.format.tool in _PACKAGERS
        only_blames = said.format is UNRECOGNISED or _BLAMES_A_BUILD.search(said.line.text)
        if job.named_by or not (is_vague and only_blames):
            return
        steps = [m.number for m in self._every if m.role is Role.SUCCESS and m.format.tool in _CI]
        start = max((number for number in steps if number < said.number), default=0)
        step = [m for m in self._every if m.number > start and m.role is not Role.SUCCESS]
        errors = [m for m in step if m.number < said.number and m.role in COUNTED]
        if errors and not does_without(errors[-1], self._window):
            self._take_from(step, errors[-1])

    def _look_behind_ending(self, standing: list[Match]) -> None:
        """Takes the last failure though the log went on, or an error that a paste has cut short."""
        window = self._window
        if standing:
            failure = standing[start_of_run(standing, len(standing) - 1, window) :]
            is_set_aside = not is_near(failure[-1].last_number, self._end, NEAR, window)
            if is_set_aside and still_stands(failure, window):
                self.matches = resolve_wrapper_errors(failure, window)
                self.jobs = self._jobs()
        if not (self.jobs or ends_well(window)):
            self.jobs = list(filter(None, [buried_complaint(window) or trimmed_error(window)]))
