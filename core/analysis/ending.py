"""What the last lines of a log say about a build whose exit code is not known."""

from .distance import MILESTONE, STATUS, is_work, weight
from .formats.format import Role
from .jobs import FailedJob
from .lazy import lazy
from .lines import Line, Mark
from .suspects import NEAR, find_hint, find_suspect, lines_before
from .transcript import Transcript

_WORK_AFTER_COMPLAINT = 2
_LINES_AFTER_COMPLAINT = 12
_GIVES_UP = lazy(
    r"^(?!-- |\S+: |.* 0$|.*\.{4}).*\b(?:[Ff]ailed|[Cc]ould not|[Cc]annot|[Uu]nable to|not found"
    r"|[Aa]borting|ERROR|Error|must be installed|is required|[Pp]lease install)\b"
)
# Had the complaint mattered, the build tool would have said so.
_BUILDER_GOES_ON = lazy(rf"{STATUS.pattern}|g?make(?:\[\d+\])?: (?:Leaving|Nothing)")
_LAST_STEP = lazy(r"\[100%\] Built target|\[(\d+)/\1\] |-- (?:Installing|Up-to-date): ")


def unannounced_failure(transcript: Transcript) -> FailedJob | None:
    """With no exit code and no announcement, a complaint counts if next to nothing follows it."""
    end = transcript.line_count + 1
    lines = lines_before(end, NEAR, transcript)
    suspect = find_suspect(lines, transcript)
    if suspect and _was_the_end(suspect, [line for line in lines if line.number > suspect.number]):
        return FailedJob(suspect)
    hint = find_hint(lines_before(end, 2, transcript), transcript)
    if hint and not hint.format.tool and "WARN" not in hint.line.prefix:
        return FailedJob(hint, sure=False) if _GIVES_UP.search(hint.line.text) else None
    return None


def _was_the_end(complaint: Mark, after: list[Line]) -> bool:
    if "WARN" in complaint.line.prefix or any(_BUILDER_GOES_ON.match(line.text) for line in after):
        return False
    work = sum(map(is_work, after))
    if complaint.format.role is Role.ERROR:
        # It was set aside as a configure check's.
        return not work and len(after) <= _LINES_AFTER_COMPLAINT
    explains_at_length = complaint.format.tool in ("python", "git", "")
    short = explains_at_length or len(after) <= _LINES_AFTER_COMPLAINT
    return short and work <= _WORK_AFTER_COMPLAINT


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
