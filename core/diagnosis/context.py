"""What rules may look at: a failure's text at each scope, and facts about its machine."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import takewhile, zip_longest
from typing import TYPE_CHECKING, NamedTuple

from ..analysis.findings import Failure, Findings
from .patterns import Text
from .rules import Scope

if TYPE_CHECKING:
    from ..machine.facts import Checkout, Facts
    from ..recorder.jobs.kills import Kills

_LINE_HEAD, _LINE_TAIL = 700, 300
_LAST_WORDS = 6
_OTHER_FAILURES = 8
_QUOTES = "'`´‘’‚“”„«»「」"
# Progress reports and warnings say "not found" all the time without stopping anything.
_CHATTER = re.compile(r"\s*(?:-- |checking |\[ *\d+[%/])|.{0,300}?\b\w{0,20}[wW]arning ?[:#C]")
# Quoted source code can say anything. It has a line number, or a caret below it.
_SOURCE = re.compile(r" {0,20}\d{1,8} \|")
_CARET = re.compile(r"\s{0,300}~{0,300}\^[\s~^]{0,300}")


class Folders(NamedTuple):
    """The folders of a run on this machine."""

    project: str
    build: str


class DiagnosisContext:
    def __init__(
        self,
        failure: Failure,
        findings: Findings,
        facts: Facts | None,
        kills: Kills | None,
        translations: Iterable[tuple[str, str]],
        folders: Folders | None = None,
    ) -> None:
        self.failure = failure
        self.findings = findings
        self.facts = facts
        self.kills = kills
        self.folders = folders
        self._translations = translations

    @property
    def path(self) -> str:
        """The file that the error is in, with forward slashes; empty if it names none."""
        return (self.failure.file or "").replace("\\", "/")

    @property
    def checkout(self) -> Checkout | None:
        return self.facts.checkout if self.facts else None

    def at(self, scope: Scope) -> Text:
        text: Text = getattr(self, scope)
        return text

    @cached_property
    def message(self) -> Text:
        return self._text((self.failure.message or self.failure.text,))

    @cached_property
    def error(self) -> Text:
        return self._text(self._error_lines)

    @cached_property
    def diagnostic(self) -> Text:
        return self._text((*self.failure.context, *self._error_lines))

    @cached_property
    def nearby(self) -> Text:
        before = takewhile(self.failure.text.__ne__, self.failure.job_output)
        last_words = _complaints(tuple(before))[-_LAST_WORDS:]
        return self._text((*self._error_lines, *last_words))

    @cached_property
    def output(self) -> Text:
        said = _complaints((*self.diagnostic.lines, *self.failure.job_output))
        return self._text((*self._error_lines, *said))

    @cached_property
    def log(self) -> Text:
        failure = self.failure
        others = self.findings.failures[:_OTHER_FAILURES]
        return self._text(
            (
                *self.diagnostic.lines,
                *failure.job_output,
                *failure.warnings,
                failure.command or "",
                failure.job or "",
                *self.findings.toolchain,
                *(f"{other.text} {other.message}" for other in others if other != failure),
            )
        )

    @property
    def _error_lines(self) -> tuple[str, ...]:
        text, message = self.failure.text, self.failure.message
        return (text,) if message in text else (text, message)

    def _text(self, lines: Iterable[str]) -> Text:
        kept = [_shortened(line) for line in lines if line.strip()]
        uniform = "\n".join(" ".join(line.replace("：", ": ").split()) for line in kept)
        # French pads its colons and quotation marks; German has the same marks the other way round.
        if "« " in uniform:
            uniform = re.sub(r"(?<!\S)« ([^«»\n]{1,300}?) »", r'"\1"', uniform)
        uniform = uniform.replace(" :", ":")
        for quote in _QUOTES:
            uniform = uniform.replace(quote, '"')
        for foreign, english in self._translations:
            uniform = uniform.replace(foreign, english)
        return Text(kept, uniform)


def _complaints(lines: Sequence[str]) -> list[str]:
    return [
        line
        for line, below in zip_longest(lines, lines[1:], fillvalue="")
        if line.strip()
        and not (_CHATTER.match(line) or _SOURCE.match(line) or _CARET.fullmatch(below))
    ]


def _shortened(line: str) -> str:
    """Long lines are template arguments or flags, with what matters at either end."""
    if len(line) <= _LINE_HEAD + _LINE_TAIL:
        return line
    return f"{line[:_LINE_HEAD]} … {line[-_LINE_TAIL:]}"
