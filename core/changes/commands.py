"""Reads the output of a command that a fix or a trial has run."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from ..analysis.findings import Findings

if TYPE_CHECKING:
    from ..base.process import Result


def findings_of(result: Result) -> Findings:
    from ..analysis.analyser import Analyser

    analyser = Analyser()
    analyser.feed(os.fsencode(result.output))
    analyser.finish()
    return analyser.findings(result.exit_code)


def complaint(result: Result) -> str:
    """The first real error in the output."""
    if result.no_answer:
        return result.no_answer
    if failures := findings_of(result).failures:
        return failures[0].message or failures[0].text
    lines = os.fsencode(result.output).decode(errors="replace").splitlines()
    worded = (line.strip() for line in reversed(lines) if any(map(str.isalpha, line)))
    return next(worded, f"exit code {result.exit_code}")
