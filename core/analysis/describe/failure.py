"""Writes up a failed job as a `Failure`."""

from itertools import takewhile

from ...base.units import whole_words
from ..decide.jobs import FailedJob
from ..decide.possible_errors import UNRECOGNISED
from ..findings import Failure, Frame
from ..formats.format import Role, lazy
from ..scan.blocks import block_of, joined
from ..scan.diagnostic import diagnostic_lines, frames_of, user_frame
from ..scan.distance import is_work
from ..scan.lines import Line
from ..scan.matches import Match
from ..scan.store import MatchStore
from ..scan.user_code import is_users
from ..scan.window import LogWindow
from .breadcrumb import breadcrumb, tool_of
from .surroundings import command_of, directory_of, explaining_lines, job_name, job_output, see_also

# An unrecognised line is shown with this many before it.
_LAST_LINES = 8
# A message that runs on to further lines takes no more than this many.
_MESSAGE_LINES = 6
# CMake folds the output that it quotes, so a line of these lengths may go on below.
_FOLDED_LENGTHS = range(51, 78)
_QUOTED_LINES = 200
_LONGEST_MESSAGE = 1000
_FOREIGN_PREFIX = lazy(r"^(?![A-Za-z]:[\\/]|/|\.{1,2}/).*(?:[\]|:>] |\s(?=/|[A-Za-z]:\\))")


def describe(job: FailedJob, matches: list[Match], store: MatchStore, window: LogWindow) -> Failure:
    error = job.error
    recognised = error.format is not UNRECOGNISED and (job.sure or not error.format.is_generic)
    output = job_output(job, window)
    lines = diagnostic_lines(error, window)
    if not recognised:
        above = [line for line in output if line.number < lines[0].number]
        lines = above[-_LAST_LINES:] + lines
    place = place_of(error, lines) or Frame("")
    return Failure(
        log_line=error.number,
        text=error.line.text,
        message=whole_words(message_of(error, lines, window), _LONGEST_MESSAGE),
        file=place.file or None,
        line=place.line,
        column=place.column,
        job=job_name(job, window),
        tool=tool_of(job),
        breadcrumb=breadcrumb(job, matches),
        context=shown(lines),
        job_output=shown(output),
        command=command_of(job, window),
        directory=directory_of(job, store, window),
        user_frame=user_frame(error, lines) if not is_users(place.file) else None,
        repeats=store.repeats[error.message] or 1,
        repeat_files=len(store.files.get(error.message, ())) or 1,
        warnings=explaining_lines(error, lines, store.informational(Role.NOTICE), window),
        see_also=see_also(error, window),
        recognised=recognised,
    )


def remark(match: Match, window: LogWindow) -> Failure:
    above = takewhile(lambda line: not is_work(line), window.before(match.number, _LAST_LINES))
    return Failure(
        log_line=match.number,
        text=match.line.text,
        message=match.message,
        tool=match.format.tool,
        context=(match.line.text,),
        job_output=shown([match.line, *above][::-1]),
    )


def place_of(error: Match, lines: list[Line]) -> Frame | None:
    file = error.file or ""
    if error.format.tool == "shell":
        is_script = "." in file and not file.endswith(("/sh", "/bash"))
        return Frame(file, error.integer("line")) if is_script else None
    if file:
        return Frame(_FOREIGN_PREFIX.sub("", file), error.integer("line"), error.integer("column"))
    above = [line for line in lines if line.number < error.number]
    if error.format.tool in ("python", "gfortran") or (above and above[-1].text.endswith(":")):
        return next(reversed(frames_of(above)), None)
    return None


def message_of(error: Match, lines: list[Line], window: LogWindow) -> str:
    below = [line for line in lines if line.number > error.number]
    if error.format.opens_block and (
        error.format.tool == "cmake" or error.format.role is Role.ERROR
    ):
        start = error.captures.get("message") or ""
        said = f"{start} {joined(block_of(error, window))}"
        return said.partition("Possible reasons include:")[0].strip() or error.line.text
    paragraph = list(takewhile(lambda line: line.text and " | " not in line.text[:9], below))
    if not error.message:
        return joined(paragraph[:1]) or error.line.text
    if error.message.endswith((":", "(")) or _is_wrapped(error, window):
        return f"{error.message} {joined(paragraph[:_MESSAGE_LINES])}".strip()
    return error.message


def _is_wrapped(error: Match, window: LogWindow) -> bool:
    """Whether the error is in output that CMake quotes, and has been folded."""
    above = window.before(error.number, _QUOTED_LINES)
    return len(error.line.text) in _FOLDED_LENGTHS and any(
        line.text == "The output was:" for line in above
    )


def shown(lines: list[Line]) -> tuple[str, ...]:
    margin = min((line.indent for line in lines if line.text), default=0)
    return tuple(" " * (line.indent - margin) + line.text if line.text else "" for line in lines)
