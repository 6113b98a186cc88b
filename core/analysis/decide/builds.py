"""What a log is as a whole: several builds one after another, or only the tail of one."""

from ..formats.format import COUNTED, Role, lazy
from ..scan.distance import LINES_READ
from ..scan.matches import Match
from ..scan.window import LogWindow
from .ending import ends_top_command
from .jobs import FailedJob
from .non_fatal import announces, keeps_going
from .owners import looks_like_parent
from .possible_errors import UNRECOGNISED

# make says that it waits for other jobs at once, or after deleting what the failed job left.
_LINES_TO_WAITING = 3
_WAITING = lazy(r"make\S*: \*\*\* (?!\[)")
_BUILD_IS_TYPED = lazy(r"(?:\+|.{0,200}[$#%]) (?:sudo |time )?(?:g?make|ninja|cmake)\b")
# scikit-build tries one generator after another, all as part of one build.
_GENERATOR_WORKS = lazy(r"-- Trying ")
_RUNS_SUB_BUILD = lazy(r"-stamp[/\\]")
# These exit codes are an explanation in themselves: a command was not found, or was killed.
_TELLING_CODE = lazy(r"(?:Error|code|status):? (?:12[6-9]|1[3-9]\d|-\d+)\b")


def failed_builds(matches: list[Match], window: LogWindow) -> list[range]:
    """The lines from the first error to the end of each build that make, ninja or CMake gave up."""
    found: list[range] = []
    start: int | None = None
    ends: list[Match] = []
    goes_on = any(keeps_going(m) or _RUNS_SUB_BUILD.search(m.job or "") for m in matches)
    for match in matches:
        if match.role is Role.SUCCESS and _GENERATOR_WORKS.match(match.line.text):
            found, ends, start = [], [], None
        if start is None and match.role in COUNTED:
            start = match.number
        if not (match.format.ends_command and ends_top_command(match)) or match.integer("level"):
            continue
        first = match.number if start is None else start
        if not ends or (start and _is_new_build(match, ends, first, goes_on, window)):
            found.append(range(first, match.number + 1))
            ends = []
        else:
            found[-1] = range(found[-1].start, match.number + 1)
        ends.append(match)
        start = None
    return found


def _is_new_build(
    end: Match, earlier: list[Match], first: int, goes_on: bool, window: LogWindow
) -> bool:
    """Whether a failure is another build's, given the `earlier` ends of the build before it."""
    between = window.before(first, min(first - earlier[-1].number - 1, LINES_READ))
    if any(_BUILD_IS_TYPED.match(line.text) for line in between):
        return True
    if end.job and any(end.job == other.job for other in earlier):
        return True
    # A make that finds no makefile follows from the configure that failed before it.
    if goes_on or (end.role is Role.FATAL and end.format.tool != earlier[-1].format.tool):
        return False
    after = window.after(earlier[0].number, _LINES_TO_WAITING)
    return not any(_WAITING.match(line.text) for line in after)


def lacks_error(job: FailedJob, matches: list[Match]) -> bool:
    """Whether the log only passes on a failure whose error was printed before its first line."""
    first = next((m for m in matches if announces(m) or m.format.is_summary), None)
    if job.sure or first is None or _TELLING_CODE.search(first.line.text):
        return False
    if first.format.tool == "ninja" and first.job:
        return False  # the job's whole output follows its name
    if job.error.format is UNRECOGNISED and any(job.error.number == m.number for m in matches):
        return True
    # These lines are never a tool's first word on a failure.
    if first.format.tool == "make":
        return looks_like_parent(first) and (
            job.error.format is UNRECOGNISED or bool(first.integer("level"))
        )
    return first.format.tool in ("ninja", "cmake") and first.format.ends_command
