"""The patterns of rules: regular expressions that are cheap to rule out and bounded in cost."""

import re
from collections.abc import Iterable, Iterator

import msgspec

from .details import SHAPES

LONGEST_REPEAT = 300
_FLAGS = re.IGNORECASE | re.MULTILINE
_TOKEN = re.compile(
    r"""(?P<text>[^\\\[(){.|?*+^$]+|\\\W)
      | (?P<repeat>[?*+]|\{\d*,\d*\}|\{\d+\})\??
      | \{(?P<detail>[a-z_]+)\}
      | (?P<open>\((?:\?(?:P<\w+>|<?[=!]|[-a-z]*:))?)
      | \[\^?\]?(?:\\.|[^\]\\])*\]
      | \\(?:x\w\w|u\w{4}|\d+|.) | .""",
    re.VERBOSE | re.DOTALL,
)


class Pattern(msgspec.Struct, frozen=True, array_like=True):
    source: str
    literals: tuple[str, ...]
    """Lower-case text that every match contains, longest first."""

    def compiled(self) -> re.Pattern[str]:
        return re.compile(expand(self.source), _FLAGS)


def pattern(source: str) -> Pattern:
    source = source.replace("'", '"')
    return Pattern(source, tuple(sorted(_literals(source), key=len, reverse=True)))


def expand(source: str) -> str:
    """The regular expression itself: details become groups, and open repeats get a bound."""
    return "".join(map(_expand_token, _TOKEN.finditer(source)))


def _expand_token(token: re.Match[str]) -> str:
    if key := token["detail"]:
        return f"(?P<{key}>{SHAPES[key]})"
    if repeat := token["repeat"]:
        bounded = {"*": "{0,}", "+": "{1,}"}.get(repeat, repeat)
        return bounded.replace(",}", f",{LONGEST_REPEAT}}}") + token[0][len(repeat) :]
    # Wrappers break long messages at any space.
    return token[0].replace("\\ ", " ").replace(" ", r"\s")


def _literals(source: str) -> list[str]:
    runs, depth = [""], 0
    for token in _TOKEN.finditer(source):
        if token.lastgroup == "text" and not depth:
            runs[-1] += token[0].removeprefix("\\").lower()
            continue
        if token.lastgroup == "open":
            depth += 1
        elif token[0] == ")":
            depth -= 1
        elif token[0] == "|" and not depth:
            return []
        elif token.lastgroup == "repeat":
            runs[-1] = runs[-1][:-1]
        if runs[-1]:
            runs.append("")
    return [run for run in runs if run.strip()]


class Text:
    """Lines of a log beside the form that patterns see, which has as many lines."""

    def __init__(self, lines: Iterable[str], uniform: str) -> None:
        self.lines = tuple(lines)
        self.uniform = uniform
        self._folded = uniform.lower().replace("\n", " ")

    def matches(self, patterns: Iterable[Pattern]) -> Iterator[re.Match[str]]:
        """Each pattern's first match. Compiling costs more than searching, so few are compiled."""
        contains = self._folded.__contains__
        for candidate in patterns:
            if all(map(contains, candidate.literals)) and (
                match := candidate.compiled().search(self.uniform)
            ):
                yield match

    def quote(self, match: re.Match[str]) -> str:
        """The lines that hold a match, as they were printed."""
        first = self.uniform.count("\n", 0, match.start())
        last = first + match[0].rstrip().count("\n")
        return " ".join(line.strip() for line in self.lines[first : last + 1])
