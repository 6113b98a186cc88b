"""What the last lines of a log say about a build whose exit code is not known."""

from .distance import MILESTONE, is_work, weight
from .formats.format import Role
from .jobs import FailedJob
from .lazy import lazy
from .suspects import NEAR, find_hint, find_suspect, lines_before
from .transcript import Transcript

_WORK_AFTER_COMPLAINT = 2
_LINES_AFTER_COMPLAINT = 12
_GIVES_UP = lazy(
    r"^(?!-- |\S+: |.* 0$).*\b(?:[Ff]ailed|[Cc]ould not|[Cc]annot|[Uu]nable to|not found"
    r"|[Aa]borting|ERROR|Error|must be installed|is required|[Pp]lease install)\b"
)
_LAST_STEP = lazy(r"\[100%\] Built target|\[(\d+)/\1\] |-- (?:Installing|Up-to-date): ")


def unannounced_failure(transcript: Transcript) -> FailedJob | None:
    """With no exit code and no announcement, a complaint counts if next to nothing follows it."""
    end = transcript.line_count + 1
    lines = lines_before(end, NEAR, transcript)
    if (suspect := find_suspect(lines, transcript)) and "WARN" not in suspect.line.prefix:
        after = [line for line in lines if line.number > suspect.number]
        # Explanations may follow a complaint, but hardly any work.
        reach = 0 if suspect.format.role is Role.ERROR else _WORK_AFTER_COMPLAINT
        talkative = reach and suspect.format.tool in ("python", "", "git")
        if sum(map(is_work, after)) <= reach and (
            talkative or len(after) <= _LINES_AFTER_COMPLAINT
        ):
            return FailedJob(suspect)
    hint = find_hint(lines_before(end, 2, transcript), transcript)
    if hint and not hint.format.tool and "WARN" not in hint.line.prefix:
        return FailedJob(hint, sure=False) if _GIVES_UP.search(hint.line.text) else None
    return None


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
