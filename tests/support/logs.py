"""Analyses log text, and reads the sample logs in tests/analysis/samples.

A sample file holds several logs, each under a line `@@ what it shows`. The first real error is the
line that starts with `=>`; a log without one is a good build. A line `@@ 30 x TEXT` stands for 30
lines of TEXT, with their numbers in place of `%`.
"""

import re
import textwrap
from pathlib import Path
from typing import NamedTuple

from buildmedic.core.analysis.analyser import Analyser

SAMPLES = Path(__file__).parent.parent / "analysis" / "samples"


class Sample(NamedTuple):
    name: str
    lines: list[str]
    first_error: int | None

    @property
    def log(self):
        return "".join(f"{line}\n" for line in self.lines)


def analyse(log, exit_code=None):
    """The findings for a whole log, given as bytes or as text that may be indented."""
    analyser = Analyser()
    analyser.feed(log if isinstance(log, bytes) else textwrap.dedent(log).lstrip("\n").encode())
    analyser.finish()
    return analyser.findings(exit_code)


def samples():
    for path in sorted(SAMPLES.glob("*.txt")):
        parts = re.split(r"^@@ (?!\d+ x )(.*)\n", path.read_text(encoding="utf-8"), flags=re.M)
        for title, text in zip(parts[1::2], parts[2::2], strict=True):
            lines = list(_expanded(text.rstrip("\n").split("\n")))
            marked = [number for number, line in enumerate(lines, 1) if line.startswith("=>")]
            lines = [line.removeprefix("=>") for line in lines]
            yield Sample(f"{path.stem}: {title}", lines, marked[0] if marked else None)


def _expanded(lines):
    for line in lines:
        if repeated := re.fullmatch(r"@@ (\d+) x (.*)", line):
            count, text = int(repeated[1]), repeated[2]
            yield from (re.sub(r"%(?!\])", str(index), text) for index in range(1, count + 1))
        else:
            yield line
