"""A rule, ready for matching. `rule_files.py` makes these from TOML."""

from typing import Literal

import msgspec

from .cause import CauseId
from .patterns import Pattern

Scope = Literal["message", "error", "diagnostic", "nearby", "output", "log"]


class Rule(msgspec.Struct, frozen=True, array_like=True):
    id: str
    cause: CauseId
    rank: int
    summary: str
    advice: str
    scope: Scope = "error"
    widen: bool = True
    patterns: tuple[Pattern, ...] = ()
    requires: tuple[Pattern, ...] = ()
    unless: tuple[Pattern, ...] = ()
    refines: tuple[str, ...] = ()
    details: dict[str, str] = {}
    checks: tuple[str, ...] = ()
    fixes: tuple[str, ...] = ()


class Rulebook(msgspec.Struct, frozen=True):
    rules: tuple[Rule, ...]
    """Highest rank first."""
    translations: tuple[tuple[str, str], ...]
    """Tools' phrases in other languages, each with its English, longest first."""
    problems: tuple[str, ...]
    """Why each of the user's rule files that was left out is bad."""
