"""Finds in a program's output why it died, and where in the user's own code."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ..findings import Frame
from ..formats.format import lazy
from ..scan.user_code import is_users

_PLACE = r"(?P<file>[^\s:]+):(?P<line>\d{1,9})(?::(?P<column>\d{1,9}))?"
_SANITIZER = lazy(
    r"(?:==\d+== ?)?(?:ERROR|WARNING): (\w+Sanitizer: .*?)"
    r"(?: on (?:unknown )?address .*| \(pid.*)?$"
)
_STACK_FRAME = lazy(rf"#\d+ +(?:0x\w+ +in )?(?P<function>.+) {_PLACE}(?: \(.*\))?$")
_RUNTIME = lazy(
    r"libsanitizer/|compiler-rt/|sysdeps/|^(?:\.+/)*(?:csu|nptl|stdlib|assert)/|/gtest[\w-]*\."
)
_PLACED = [
    lazy(rf"{_PLACE}: (?P<message>runtime error: .*)"),
    lazy(rf"(?:\S+: )?{_PLACE}: .*?(?P<message>Assertion .* failed)"),
    # GLib's assertions; then those of BSD, macOS, Windows and musl, and macros in their style.
    lazy(rf"(?:Bail out! |not ok .*? - )?(?:[\w.-]+:)?ERROR:{_PLACE}:\S*: (?P<message>.*)"),
    lazy(
        r"(?P<message>Assertion failed: .*?)(?:, function \S+)?(?:, file | \()(?P<file>[^\s:,()]+)"
        r"(?::|, line |: \S+: )(?P<line>\d{1,9})[).]?$"
    ),
]
_UNCAUGHT = lazy(r"terminate called |libc\+\+abi: terminating ")


class ProgramCrash(NamedTuple):
    message: str
    place: Frame | None
    position: int
    """The position of the line that reports it, among those that were given."""


def crash_in(lines: Sequence[str]) -> ProgramCrash | None:
    for at, line in enumerate(map(str.strip, lines)):
        if report := _SANITIZER.match(line):
            places = (frame for _, frame in own_frames(lines[at:]))
            return ProgramCrash(report[1], next(places, None), at)
        if found := next(filter(None, (form.match(line) for form in _PLACED)), None):
            place = _frame(found)
            return ProgramCrash(found["message"], place if is_users(place.file) else None, at)
        if _UNCAUGHT.match(line):
            what = [said.strip() for said in lines[at + 1 : at + 2] if "what():" in said]
            return ProgramCrash(" ".join([line, *what]), None, at)
    return None


def own_frames(report: Sequence[str]) -> list[tuple[str, Frame]]:
    """The user's own functions in a sanitizer's first stack that has any, innermost first."""
    frames: list[tuple[str, Frame]] = []
    for line in map(str.strip, report):
        if frames and not line.startswith("#"):
            break
        found = _STACK_FRAME.match(line)
        if found and is_users(found["file"]) and not _RUNTIME.search(found["file"]):
            frames.append((found["function"], _frame(found)))
    return frames


def _frame(found: re.Match[str]) -> Frame:
    column = int(found.groupdict().get("column") or 0)
    return Frame(found["file"], int(found["line"]), column or None)
