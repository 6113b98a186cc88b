"""Takes off what CI services, containers and package managers put before each line."""

import re

CI_ERROR_TAG = "##[error]"

_TIME = r"\d\d?:\d\d:\d\d(?:[.,:]\d+)?(?:Z|[+-]\d\d:?\d\d| ?[AP]M| UTC)?"
_DATE = r"(?:\d{4}[-/]\d\d[-/]\d\d|\d\d[-/]\w{2,3}[-/]\d{2,4}|[A-Z][a-z]{2} [ \d]?\d)[T _\t]"
_LEVEL = r"(?:INFO|WARN(?:ING)?|DEBUG|ERROR|STDOUT|STDERR)"
_PREFIXES = (
    rf"(?:[^\t]{{1,99}}\t[^\t]{{1,99}}\t)?(?:{_DATE})?{_TIME}(?: \d\d[OE]\+?)?"
    rf"(?: +(?:- )?{_LEVEL}(?: +-)?(?= (?!\d+: )|$)| \||:)?",
    r"#\d+ \d+\.\d+|#\d+(?= ERROR)|\d+\.\d{1,3}|\d+:\d\d\.\d\d(?: [EW](?= ))?",  # BuildKit, mach
    # A tag in brackets, but neither progress nor a test's result.
    r"\[(?! *\d+%\]|\d+/\d+[] ]|[\d,]+ / | +[A-Z]+ +\]| RUN|end of|-+\]|=+\]|std(?:out|err)\]$)"
    r"(?!\d+ lines of)[^\[\]]{1,60}\]:?(?: -(?= ))?",
    r"[\w.+-]{0,60}>|>>(?= +\d)|\d+:(?= |$)",  # nix and quotations; Spack; ctest -V
    r"=> => #|[A-Za-z][\w.-]{1,40} +\||Step #\d+(?: - \"[^\"]{1,60}\")?:|remote:|\(\w+ pid=\d+\)",
    r"npm (?:ERR!|error)|:(?:info|debug|error):\w+|C/C\+\+:|warning: [\w-]+@[\w.+-]+:|= note:",
    r"\|(?! *[\^~|]| {3})|[│┃]|[╰├]─[>▶]",
)
_PREFIX = re.compile(
    rf"(?:[ \t]{{0,16}}(?:(?:{'|'.join(_PREFIXES)})(?:[ \t]|$)"
    rf"|\d+(?::\d+)?>|##\[error\]|cargo:warning=|`{1, 3}(?=[^`']*$)|{_LEVEL}:[\w.]+:(?!\d)"
    r"|\d+ {4,7}(?![ |])(?<!\d {8}))){1,6}"  # Spack and `cat -n` number the lines
)


def without_prefix(text: str) -> str:
    """The line as its tool printed it, with any indentation."""
    prefix = _PREFIX.match(text)
    return text[prefix.end() :] if prefix else text
