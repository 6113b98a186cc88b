"""Tells which format a line has. Only patterns whose cue is in the line are ever compiled."""

import re
from functools import cache

from .formats.catalogue import FORMATS
from .lines import Line, Mark
from .literals import Literals

_CUES = tuple(form.cues for form in FORMATS)


class Recogniser:
    def __init__(self) -> None:
        self._cues = Literals(_CUES)

    def recognise(self, line: Line) -> Mark | None:
        cued: set[int] = set()
        self._cues.scan(line.text.encode(), lambda index, *_: cued.add(index))
        for index in sorted(cued):
            if match := _pattern(index).search(line.text):
                form = FORMATS[index]
                return Mark(line, form, form.role, match.groupdict(), line.number)
        return None


@cache
def _pattern(index: int) -> re.Pattern[str]:
    return re.compile(FORMATS[index].pattern)
