"""Writes up a failed job as a `Failure`."""

from itertools import takewhile

from .blocks import block_of, joined
from .breadcrumb import breadcrumb, tool_of
from .diagnostic import diagnostic_lines, frames_of, is_users, user_frame
from .distance import is_work
from .findings import Failure, Frame
from .formats.format import Role
from .jobs import FailedJob
from .lazy import lazy
from .ledger import Ledger
from .lines import Line, Mark
from .surroundings import command_of, directory_of, explaining_lines, job_name, job_output, see_also
from .suspects import LAST_WORDS
from .transcript import Transcript

_LAST_LINES = 8
_LONGEST_MESSAGE = 1000
_FOREIGN_PREFIX = lazy(r"^(?![A-Za-z]:[\\/]|/|\.{1,2}/).*(?:[\]|:>] |\s(?=/|[A-Za-z]:\\))")


def describe(job: FailedJob, marks: list[Mark], ledger: Ledger, transcript: Transcript) -> Failure:
    error = job.error
    recognised = error.format is not LAST_WORDS and (job.sure or bool(error.format.tool))
    output = job_output(job, transcript)
    lines = diagnostic_lines(error, transcript)
    if not recognised:
        above = [line for line in output if line.number < lines[0].number]
        lines = above[-_LAST_LINES:] + lines
    place = _place(error, lines) or Frame("")
    return Failure(
        log_line=error.number,
        text=error.line.text,
        message=_message(error, lines, transcript)[:_LONGEST_MESSAGE],
        file=place.file or None,
        line=place.line,
        column=place.column,
        job=job_name(job, transcript),
        tool=tool_of(job),
        breadcrumb=breadcrumb(job, marks),
        context=_shown(lines),
        job_output=_shown(output),
        command=command_of(job, transcript),
        directory=directory_of(job, ledger, transcript),
        user_frame=user_frame(error, lines) if not is_users(place.file) else None,
        repeats=ledger.repeats[error.message] or 1,
        repeat_files=len(ledger.files.get(error.message, ())) or 1,
        warnings=explaining_lines(error, lines, ledger.asides(Role.NOTICE), transcript),
        see_also=see_also(error, transcript),
        recognised=recognised,
    )


def remark(mark: Mark, transcript: Transcript) -> Failure:
    above = takewhile(lambda line: not is_work(line), transcript.before(mark.number, _LAST_LINES))
    return Failure(
        log_line=mark.number,
        text=mark.line.text,
        message=mark.message,
        tool=mark.format.tool,
        context=(mark.line.text,),
        job_output=_shown([mark.line, *above][::-1]),
    )


def _place(error: Mark, lines: list[Line]) -> Frame | None:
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


def _message(error: Mark, lines: list[Line], transcript: Transcript) -> str:
    below = [line for line in lines if line.number > error.number]
    if error.format.opens and (error.format.tool == "cmake" or error.format.role is Role.ERROR):
        start = error.captures.get("message") or ""
        said = f"{start} {joined(block_of(error, transcript))}"
        return said.partition("Possible reasons include:")[0].strip() or error.line.text
    paragraph = list(takewhile(lambda line: line.text and " | " not in line.text[:9], below))
    if not error.message:
        return joined(paragraph[:1]) or error.line.text
    if error.message.endswith((":", "(")) or _is_wrapped(error, transcript):
        return f"{error.message} {joined(paragraph[:6])}".strip()
    return error.message


def _is_wrapped(error: Mark, transcript: Transcript) -> bool:
    """CMake folds the output that it quotes at 77 columns, with a blank line after each line."""
    above = transcript.before(error.number, 200)
    return 50 < len(error.line.text) <= 77 and any(line.text == "The output was:" for line in above)


def _shown(lines: list[Line]) -> tuple[str, ...]:
    margin = min((line.indent for line in lines if line.text), default=0)
    return tuple(" " * (line.indent - margin) + line.text if line.text else "" for line in lines)
