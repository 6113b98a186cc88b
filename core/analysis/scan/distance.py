"""How far a build went on between two lines. A real error is followed by little new work."""

from collections.abc import Iterable, Iterator

from ...base.paths import SOURCE_SUFFIXES, suffix_pattern
from ...command.compiler import DRIVER_NAME, DRIVER_SUFFIX
from ..formats.format import Role, lazy
from .lines import Line
from .window import LogWindow

# Distances are sums of these weights. A diagnostic's own details weigh nothing, and a line that
# starts work counts for a few of prose, because tools explain a failure at length.
PROSE = 1
WORK = 4
# Parallel jobs may start this much work between an error and the news that its job failed.
ERROR_REACH = 25 * WORK
# A stage that succeeded puts the errors before it out of reach.
MILESTONE = ERROR_REACH + 1
# Other jobs may start this much work between two lines that one job printed together.
ADJACENT = 3 * WORK
# A search among weightless lines, such as a long template backtrace, stops after this many.
LINES_READ = 300
# The window keeps about this many short lines beside an error, and at the end of the log.
REMEMBERED_LINES = 3000

STATUS = lazy(r"\[ *\d+%\]|\[ *\d+/\d+[] ]|\[[\d,]+ / [\d,]+\]")
COMMAND = lazy(
    r"(?:libtool: \w+: +|cd \S+ && |: && |\S*ccache )?\"?(?:[A-Z]:\\[^\"]{0,200}?|\S{0,200}?)"
    rf"(?:\b(?:{DRIVER_NAME}|ar|ranlib|ld|link|cmake|libtool)|\+\+){DRIVER_SUFFIX}"
    r"\"? +(?:[-/@]|\S+ +-|(?:\S+\.\w{1,3} +){2,200}-|[a-z]{2,4} \S+\.a )"
)
_BUILD_STEP = lazy(
    r"-- [A-Z]|checking |[A-Z]{2,8}(?: \[M\]| ) +\S+$|(?:CC|CXX|LD|LINK|AR|CCLD|CXXLD|GEN) \S+$"
    r"|g?make(?:\[\d+\])?: (?:Entering|Nothing)|\S+\.vcxproj -> "
)
_OTHER_WORK = lazy(
    r"configure:\d+: |\++ (?!~|CategoryInfo|FullyQual)\S"
    r"|(?:running|copying|creating|building|writing|reading|adding|installing|compiling"
    r"|byte-compiling|Building|Compiling|Linking|Generating|Installing|Collecting|Downloading"
    r"|Scanning|Built|Making|Unpacking|Setting up|Preparing|Selecting|Processing|Cloning|Checking"
    r"|Consolidate|Requirement|Using cached|Starting|Finished|Step \d+/\d+|Get:\d+) "
    r"(?!.*(?: requires |[Pp]lease ))"
    r"|\S{0,200}[$#%] [a-z.]"
    r"|(?:mkdir|cp|mv|rm|ln|install|cd|g?make|python[\d.]*|bash|sh|perl|git|tar|sed|touch) [^:]*$"
    rf"|\.{{1,2}}/[^:]*$|[\w.-]+{suffix_pattern(*SOURCE_SUFFIXES)}$"
)
_PLACE = r"\S{1,600}?[:(]\d+[:,)]"
# The line after one of these is source code.
_QUOTES_SOURCE = lazy(
    rf"File \"|{_PLACE}|[^:]{{1,600}}:\d+:\d+: (?:fatal )?(?:error|warning|note): "
)
_DETAIL = lazy(
    r"$|\d* *\||[\^~ ]+$|\.{3,}|[-=*_ ]{3,}$|from \S|In file included|>>> |\(\d+\): here"
    r"|Traceback \(|During handling|The above exception|Call Stack|instantiation of|detected during"
    r"|\S{1,600}: (?:In |At |in function)|#\d+ +0x|\S+: Leaving dir|compilation terminated"
    rf"|{_QUOTES_SOURCE.pattern}"
)


def builds(line: Line) -> bool:
    """Whether the line shows a build tool or a compiler starting something new."""
    return bool(STATUS.match(line.text) or _BUILD_STEP.match(line.text) or COMMAND.match(line.text))


def is_work(line: Line) -> bool:
    """Whether the line shows anything new being started, be it only the copying of a file."""
    return builds(line) or bool(_OTHER_WORK.match(line.text))


def is_detail(line: Line, window: LogWindow) -> bool:
    """Whether the line only elaborates a diagnostic or a traceback."""
    if _DETAIL.match(line.text):
        return True
    previous = window.line(line.number - 1)
    return bool(previous and _QUOTES_SOURCE.match(previous.text) and line.indent >= previous.indent)


def weight(line: Line, window: LogWindow) -> int:
    if (match := window.classify(line)) and match.role in (Role.MILESTONE, Role.SUCCESS):
        return MILESTONE
    if is_work(line):
        return WORK
    return 0 if is_detail(line, window) else PROSE


def within(reach: int, lines: Iterable[Line], window: LogWindow) -> Iterator[Line]:
    """As many of `lines` as lie no further than `reach` from where they start."""
    for line in lines:
        yield line
        reach -= weight(line, window)
        if reach < 0:
            return


def is_near(first: int, last: int, reach: int, window: LogWindow) -> bool:
    """Whether two lines are within `reach`, by the remembered lines at either end of the gap."""
    gap = last - first - 1
    read = 0
    for walk, start in ((window.after, first), (window.before, last)):
        for line in walk(start, min(gap - read, 2 * LINES_READ)):
            read += 1
            reach -= weight(line, window)
            if reach < 0:
                return False
    return True
