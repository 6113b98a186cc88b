"""What the lines around an error tell: the job's output and command, its folder, other logs."""

from collections.abc import Iterable
from itertools import takewhile

from ..decide.jobs import FailedJob
from ..decide.owners import made_by, sources_of
from ..formats.builders import MAKE
from ..formats.format import COMPLAINTS, Role, lazy
from ..scan.blocks import block_of
from ..scan.distance import ADJACENT, COMMAND, LINES_READ, WORK, is_work, within
from ..scan.lines import LONGEST_LINE, Line
from ..scan.matches import Match
from ..scan.store import MatchStore
from ..scan.window import LogWindow

# A job's output is taken from this many lines, and this much work, on either side of its error.
_OUTPUT_BEFORE = 80
_OUTPUT_AFTER = 120
_WORK_BEFORE = 4 * WORK
_WORK_AFTER = 12 * WORK
# The job's command and the warnings that explain its error, and make's folder, are this near.
_COMMAND_LINES = 60
_DIRECTORY_LINES = 200
# A log's path follows "See also" within this many lines.
_POINTER_LINES = 4
# A line this long may have been cut off at the limit, once its prefix is counted.
_LONGEST_COMMAND = LONGEST_LINE - 200
_MOST_WARNINGS = 6
_MOST_LOGS = 6

_COMPILING = ("compiler", "gfortran", "nvcc", "msvc", "linker")
_BUILDING = lazy(r"\] Building .{1,20} object (\S+)$")
_DIRECTORY = lazy(rf"(?:{MAKE}|ninja:) [^*`'‘„«“]{{0,40}}[`'‘„«“]\s?(?P<path>.+?)\s?['’“»”]")
_DIRECTORY_WORD = lazy("directory|Verzeichnis|répertoire|directorio|каталог|ディレクトリ|目录")
_LEAVES = lazy("(?i)leaving|verlass|quitte|sale|saliendo|выход|出ます|离开|離開")
_LOG_PATH = lazy(r"(?:\.log|-out\.txt|/log\.do_[\w.]{1,60})$")
# These record every configure check, and so are full of errors that did not matter.
_PROBE_LOGS = ("config.log", "CMakeError.log", "CMakeOutput.log")
_POINTS_TO_LOG = lazy(r"(?i)\bsee\b|full log|log (?:file|of failure)|logfile")
_NAME = lazy(r"[A-Za-z][A-Za-z0-9]{2,}")
_COMMON_WORDS = lazy(
    "(?:not|find|could|missing|found|the|file|such|directory|error|warning|was|for|rary|include|dir"
    "|version|and|package|usr|bin|required|with|config|cannot|fatal|path|)"
)


def job_output(job: FailedJob, window: LogWindow) -> list[Line]:
    error = job.error
    before: list[Line] = []
    for line in within(_WORK_BEFORE, window.before(error.number, _OUTPUT_BEFORE), window):
        match = window.classify(line)
        names_a_job = match and match.job and match.role is Role.PROPAGATED
        if not names_a_job or (job.named_by and job.named_by.number == line.number):
            before.append(line)
        if names_a_job:
            break
    after = within(_WORK_AFTER, window.after(error.number, _OUTPUT_AFTER), window)
    if job.named_by and job.named_by.format.opens_block and job.named_by.number < error.number:
        after = takewhile(lambda line: not line.text.startswith("FAILED: "), after)
    elif job.named_by:
        end = job.named_by.number
        after = takewhile(lambda line: line.number <= end or not _complains(line, window), after)
    elif error.format.role is Role.FATAL:
        after = takewhile(lambda line: not _make_gives_up(line, window), after)
    lines = [*before[::-1], error.line, *after]
    if job.named_by and job.named_by.number > lines[-1].number:
        lines.append(job.named_by.line)
    return lines


def _make_gives_up(line: Line, window: LogWindow) -> bool:
    """Whether make stops, which after a failed configure says only that there is no makefile."""
    match = window.classify(line)
    return match is not None and match.role is Role.FATAL and match.format.tool == "make"


def _complains(line: Line, window: LogWindow) -> bool:
    match = window.classify(line)
    return match is not None and match.role in COMPLAINTS - {Role.PROPAGATED}


def job_name(job: FailedJob, window: LogWindow) -> str | None:
    """The job's name: by make once the job has ended, and by CMake's status line until then."""
    if job.name or not job.error.file:
        return job.name
    sources = sources_of(job.error, window)
    for line in window.before(job.error.number, LINES_READ):
        if (building := _BUILDING.search(line.text)) and made_by(building[1], sources):
            return building[1]
    return None


def command_of(job: FailedJob, window: LogWindow) -> str | None:
    error = job.error
    if job.named_by and job.named_by.format.tool == "ninja":
        lines = [line for line in block_of(job.named_by, window)[:1] if line != error.line]
    else:
        lines = [
            line for line in window.before(error.number, _COMMAND_LINES) if COMMAND.match(line.text)
        ]
        if len(lines) > 1 or error.format.tool not in _COMPILING:
            names = [name.rpartition("/")[2] for name in (job.name, error.file) if name]
            lines = [line for line in lines if any(name in line.text for name in names)]
    return lines[0].text if lines and len(lines[0].text) < _LONGEST_COMMAND else None


def directory_of(job: FailedJob, store: MatchStore, window: LogWindow) -> str | None:
    propagation = job.named_by
    if propagation and propagation.format.tool == "make":
        level = propagation.captures.get("level")
        below, above = (
            [line for line in walk(propagation.number, _DIRECTORY_LINES) if _is_of(level, line)]
            for walk in (window.after, window.before)
        )
        # The make that failed is the next of its level to leave a folder.
        if folder := _current_folder(below, upwards=False) or _current_folder(above, upwards=True):
            return folder
        if propagation.integer("level"):
            # It says that it leaves on another stream, which may have overtaken its complaint.
            return _current_folder(above[:1], upwards=False)
    earlier = (line for line in reversed(store.folder_changes) if line.number < job.error.number)
    return _current_folder(earlier, upwards=True)


def _is_of(level: str | None, line: Line) -> bool:
    """Whether a make of this level enters or leaves a folder."""
    said = _DIRECTORY.match(line.text)
    return bool(said and said["level"] == level and _DIRECTORY_WORD.search(line.text[:60]))


def _current_folder(changes: Iterable[Line], upwards: bool) -> str | None:
    """The folder in which a walk starts. One that it both enters and leaves is another make's."""
    visited = []
    for said in filter(None, (_DIRECTORY.match(line.text) for line in changes)):
        leaves = bool(_LEAVES.search(said.string.replace(said["path"], "")))
        if leaves == upwards:
            visited.append(said["path"])
        elif said["path"] in visited:
            visited.remove(said["path"])
        else:
            return said["path"]
    return None


def see_also(error: Match, window: LogWindow) -> tuple[str, ...]:
    paths: list[str] = []
    pointed = -_OUTPUT_AFTER
    for line in (error.line, *window.after(error.number, _OUTPUT_AFTER)):
        if _POINTS_TO_LOG.search(line.text):
            pointed = line.number
        if line.number - pointed <= _POINTER_LINES:
            words = (word.strip("\"'`.,") for word in line.text.split())
            paths += filter(_LOG_PATH.search, words)
    logs = tuple(path for path in dict.fromkeys(paths) if not path.endswith(_PROBE_LOGS))
    return logs[:_MOST_LOGS]


def explaining_lines(
    error: Match, diagnostic: list[Line], notices: list[Match], window: LogWindow
) -> tuple[str, ...]:
    """Notices that bear on the error, and what was complained of just before it."""
    names = _names(" ".join([error.message, *(line.text for line in diagnostic[-3:])]))
    found = [
        notice.line
        for notice in notices
        if notice.number < error.number and _bears_on(error, names, notice.line.text)
    ]
    for line in within(ADJACENT, window.before(diagnostic[0].number, _COMMAND_LINES), window):
        match = window.classify(line)
        if (
            match
            and match.role in (Role.NOTICE, Role.POSSIBLE_ERROR, Role.REMARK)
            and not is_work(line)
        ):
            found.append(line)
    found.sort(key=lambda line: line.number)
    return tuple(dict.fromkeys(line.text for line in found))[-_MOST_WARNINGS:]


def _bears_on(error: Match, names: set[str], notice: str) -> bool:
    # A language standard that was ignored can make any valid line an error.
    if "-std=" in notice and "not supported" in notice:
        return error.format.tool == "compiler"
    return bool(names & _names(notice.partition("(")[0]))


def _names(text: str) -> set[str]:
    names = {name.lower().removeprefix("lib") for name in _NAME.findall(text)}
    return {name for name in names if not _COMMON_WORDS.fullmatch(name)}
