"""Untangles a parallel build: gives each error to the job that printed it."""

from itertools import takewhile

from msgspec import Struct

from .blocks import block_of
from .distance import is_work
from .formats.format import ERRORS, Role
from .lines import Line, Mark
from .sources import made_by, sources_of
from .suspects import NEAR, find_hint, find_suspect, last_words, lines_before, unrecognised
from .transcript import Transcript

_MOST_JOBS = 50


class FailedJob(Struct):
    error: Mark
    """Its first."""
    relay: Mark | None = None
    """The line that names it."""
    sure: bool = True
    """False if `error` is only the likeliest of its lines."""

    @property
    def name(self) -> str | None:
        return self.relay.job if self.relay else None


def failed_jobs(marks: list[Mark], transcript: Transcript) -> list[FailedJob]:
    """Those with a clear error come first, in printed order."""
    relays = [mark for mark in marks if mark.role is Role.RELAY and mark.job][: _MOST_JOBS * 2]
    errors = [mark for mark in marks if mark.role in ERRORS]
    owners = _owners(errors, relays, marks, transcript)
    jobs: dict[object, FailedJob] = {}
    for error in errors:
        owner = owners.get(error.number)
        key = owner.number if owner else error.job or error.file or error.format.tool
        jobs.setdefault(key, FailedJob(error, owner or (error if error.job else None)))
    for relay in relays:
        if relay.number not in jobs and not _is_cascade(relay, marks, transcript):
            jobs[relay.number] = explain_relay(relay, transcript)
    return sorted(jobs.values(), key=lambda job: (not job.sure, job.error.number))[:_MOST_JOBS]


def _owners(
    errors: list[Mark], relays: list[Mark], marks: list[Mark], transcript: Transcript
) -> dict[int, Mark]:
    """The relay that names each error's job, by the error's line number."""
    owners: dict[int, Mark] = {}
    closing = [relay for relay in relays if not relay.format.opens]
    opener = None
    for mark in marks:
        if mark.role in ERRORS and opener:
            owners[mark.number] = opener
        elif mark.role is Role.RELAY and mark.format.tool in ("ninja", "ctest"):
            opener = mark if mark.job and mark.format.opens else None

    named: set[int] = set()
    previous: Mark | None = None
    for error in errors:
        later = [relay for relay in closing if relay.number > error.number]
        sources = sources_of(error, transcript) if later else []
        best = max(later, key=lambda relay: made_by(relay.job or "", sources), default=None)
        if best and made_by(best.job or "", sources):
            owners[error.number] = best
            named.add(best.number)
        elif previous and error.file and error.file == previous.file and len(sources) <= 2:
            # A compiler prints the include chain only with the first error in a header.
            if (owner := owners.get(previous.number)) and owner.number > error.number:
                owners[error.number] = owner
        previous = error

    for error in errors:
        if error.number not in owners or not owners[error.number].number > error.number:
            later = [relay for relay in relays if relay.number > error.number]
            if owner := _next_owner(error, later, named, error.number in owners, transcript):
                owners[error.number] = owner
    return owners


def _next_owner(
    error: Mark, later: list[Mark], named: set[int], in_block: bool, transcript: Transcript
) -> Mark | None:
    for relay in later:
        if relay.format.opens:
            # ninja lets some jobs print directly, and names them afterwards.
            silent = len([line for line in block_of(relay, transcript) if line.text]) <= 1
            return relay if silent and not in_block else None
        if relay.number not in named and (relay is later[0] or not _looks_like_parent(relay)):
            return None if in_block and relay is not later[0] else relay
    return None


def _looks_like_parent(relay: Mark) -> bool:
    """make exits with 2, and automake's loop over the subfolders with 1."""
    return relay.integer("status") == 2 or "recursive" in (relay.job or "")


def _is_cascade(relay: Mark, marks: list[Mark], transcript: Transcript) -> bool:
    """Whether the job failed only because a build inside it did."""
    if relay.format.opens:
        block = block_of(relay, transcript)
        following = transcript.line(relay.number + len(block) + 1)
        nested = following and following.text.startswith(("[1/", "[  ", "ninja: Entering", "[0/"))
        if nested and any(m.role in ERRORS and m.number > relay.number for m in marks):
            return True
        return any(m.job and relay.number < m.number <= relay.number + len(block) for m in marks)
    level = relay.integer("level") or 0
    earlier = [m for m in marks if m.number < relay.number and m.role is not Role.IGNORED]
    if any(mark.format.tool == "make" and (mark.integer("level") or 0) > level for mark in earlier):
        return _looks_like_parent(relay)
    return any(mark.job and mark.format.tool == "ninja" for mark in earlier)


def output_of(relay: Mark, transcript: Transcript) -> list[Line]:
    """The lines in which the reason for a relay is to be sought, likeliest first."""
    before = lines_before(relay.number, NEAR, transcript)
    if not relay.format.opens:
        return before
    block = block_of(relay, transcript)
    if relay.format.tool == "ninja" and block:
        # The first line is the command.
        return block[:0:-1] or before
    return block[::-1] or before


def explain_relay(relay: Mark, transcript: Transcript) -> FailedJob:
    """The best account of a failure that came without a clear error."""
    lines = output_of(relay, transcript)
    named = relay if relay.job else None
    latest = list(takewhile(lambda line: not is_work(line), lines))
    hint = find_hint(latest, transcript)
    # A complaint from before other work began is less likely than a plain sentence after it.
    if suspect := find_suspect(latest if hint and not hint.format.tool else lines, transcript):
        return FailedJob(suspect, named)
    guess = hint or last_words(lines, transcript) or find_hint(lines, transcript)
    return FailedJob(guess or unrecognised(relay.line), named, sure=False)
