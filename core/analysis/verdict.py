"""From the marked lines of a log to its failed jobs and its outcome."""

import re

from .distance import MILESTONE, WORK, is_work, weight
from .findings import Outcome
from .formats.format import ANNOUNCEMENTS, ERRORS, Role
from .jobs import FailedJob, explain_relay, failed_jobs
from .lines import Mark
from .second_hand import settle_second_hand
from .standing import (
    ERROR_REACH,
    from_first_real,
    without_forgiven,
    without_lookalikes,
    without_tolerated,
)
from .suspects import NEAR, find_hint, find_suspect, last_words, lines_before, unrecognised
from .transcript import Transcript

# Without an exit code, a complaint counts only if next to nothing follows it.
_AT_THE_END = 2 * WORK
_TRACEBACK_AT_THE_END = 8 * WORK
_LAST_STEP = re.compile(r"\[100%\] Built target|\[(\d+)/\1\] |-- (?:Installing|Up-to-date): ")


class Verdict:
    """`ended` tells whether the log is whole, and `failed` whether the build is known to have."""

    def __init__(
        self, marks: list[Mark], transcript: Transcript, ended: bool, failed: bool
    ) -> None:
        self._transcript = transcript
        self._ended = ended
        self._failed = failed
        self._end = transcript.line_count + 1
        every = without_lookalikes(marks, transcript)
        self.marks = self._standing(without_forgiven(every))
        self.jobs = self._jobs()
        if not any(job.sure for job in self.jobs) and self._is_failure():
            self._reconsider([mark for mark in every if mark.role is not Role.SUCCESS])

    def outcome(self) -> Outcome:
        if self.jobs or self._failed:
            return "failed"
        return "passed" if self._ended and ends_well(self._transcript) else "unknown"

    def _is_failure(self) -> bool:
        return self._failed or any(mark.role in ANNOUNCEMENTS for mark in self.marks)

    def _standing(self, marks: list[Mark]) -> list[Mark]:
        if self._ended:
            marks = without_tolerated(marks, self._transcript)
        marks = from_first_real(marks, ERROR_REACH if self._ended else None, self._transcript)
        announced = any(mark.role in ANNOUNCEMENTS for mark in marks)
        if self._ended and not (announced or self._failed) and ends_well(self._transcript):
            return []
        return settle_second_hand(marks, self._transcript)

    def _jobs(self) -> list[FailedJob]:
        jobs = failed_jobs(self.marks, self._transcript)
        first_sure = jobs[0].error.number if jobs and jobs[0].sure else self._end
        relays = [m for m in self.marks if m.role is Role.RELAY and not m.job][:8]
        guesses = []
        for relay in relays:
            if relay.number > first_sure or (relay.format.opens and first_sure < self._end):
                continue
            if not relay.format.opens or self._ended:
                guesses.append(explain_relay(relay, self._transcript))
        if self._ended and first_sure == self._end and (last := self._last_complaint()):
            guesses.append(last)
        if sure := next((guess for guess in guesses if guess.sure), None):
            return [sure, *(job for job in jobs if job.error.number != sure.error.number)]
        return jobs or sorted(guesses, key=_vagueness)[:1]

    def _last_complaint(self) -> FailedJob | None:
        transcript = self._transcript
        known = self._is_failure()
        if not known and ends_well(transcript):
            return None
        lines = lines_before(self._end, NEAR if known else _AT_THE_END, transcript)
        if suspect := find_suspect(lines, transcript):
            return FailedJob(suspect)
        if not known:
            further = lines_before(self._end, _TRACEBACK_AT_THE_END, transcript)
            suspect = find_suspect(further, transcript)
            if suspect and suspect.format.tool == "python":
                if sum(is_work(line) for line in further if line.number > suspect.number) <= 2:
                    return FailedJob(suspect)
            return None
        guess = find_hint(lines, transcript) or last_words(lines, transcript)
        last = next((unrecognised(line) for line in lines if line.text), None)
        return FailedJob(found, sure=False) if (found := guess or last) else None

    def _reconsider(self, every: list[Mark]) -> None:
        """The build failed and nothing near its end says why, so an earlier error did matter."""
        if self.jobs and self.jobs[0].error.format.role is Role.HINT:
            return
        limit = self.marks[-1].number if self.marks else self._end
        errors = [m for m in every if m.role in ERRORS | {Role.SECOND_HAND} and m.number < limit]
        if errors and (not self.jobs or self.jobs[0].relay is None):
            earlier = [mark for mark in every if mark.number <= errors[-1].number]
            start = (from_first_real(earlier, None, self._transcript) or earlier)[0].number
            marks = [mark for mark in every if mark.number >= start]
            self.marks = settle_second_hand(marks, self._transcript)
            self.jobs = failed_jobs(self.marks, self._transcript) or self.jobs


def _vagueness(job: FailedJob) -> int:
    return job.error.format.role is not Role.HINT


def ends_well(transcript: Transcript) -> bool:
    """Whether the last thing of any weight in the log is a success."""
    for line in transcript.before(transcript.line_count + 1, 30):
        mark = transcript.mark(line)
        if mark and mark.format.tool == "step":
            return False
        if _LAST_STEP.match(line.text) or weight(line, transcript) == MILESTONE:
            return True
        if is_work(line) or (mark and mark.role >= Role.RELAY and mark.role is not Role.HINT):
            return False
    return False
