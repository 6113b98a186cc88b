"""A rule, ready for matching, and the filling of its sentences. `rule_files.py` makes rules.

In a sentence, a part in [brackets] is left out if it lacks a detail; in [one|another] the first
that lacks none is used.
"""

import re
from collections.abc import Mapping
from typing import Literal

import msgspec

from ..base.causes import CauseId
from ..base.locations import BUNDLED
from ..runs.secrets import conceal
from .details import PROSE
from .patterns import Pattern

BUNDLED_RULES = BUNDLED / "rules"
TABLES = BUNDLED_RULES / "tables"
HINTS = BUNDLED_RULES / "hints"

MOST_SENTENCES = 3
"""A piece of advice has no more sentences than this."""
_PLACEHOLDER = r"\{(\w+)\}"
_OPTIONAL = r"\[([^\[\]{]*\{[^\[\]]*)\]"
_LONGEST_DETAIL = 120


def placeholders(template: str) -> list[str]:
    return re.findall(_PLACEHOLDER, template)


def fill(template: str, details: Mapping[str, str]) -> str:
    def complete(choice: str) -> bool:
        return all(key in details for key in placeholders(choice))

    def optional(part: re.Match[str]) -> str:
        return next(filter(complete, part[1].split("|")), "")

    def detail(placeholder: re.Match[str]) -> str:
        value = details.get(placeholder[1], "(unknown)")
        return value if placeholder[1] in PROSE else clipped(value, _LONGEST_DETAIL)

    return re.sub(_PLACEHOLDER, detail, re.sub(_OPTIONAL, optional, template))


def sentence_count(text: str) -> int:
    return len(re.findall(r"\.(?: (?=[A-Z`])|$)", text))


def clipped(text: str, length: int) -> str:
    """The text without its middle. Half of a secret would not be recognised when it is shown, so
    those that the text gives away are hidden first, and the cuts fall between words."""
    if len(text) <= length or len(text := conceal(text, ())) <= length:
        return text
    head, tail = text[: length // 2 - 1], text[-(length // 2) :]
    return f"{head[: head.rfind(' ') + 1] or head}…{tail[max(tail.find(' '), 0) :]}"


Scope = Literal["message", "error", "diagnostic", "nearby", "output", "log"]


class Rule(msgspec.Struct, frozen=True, array_like=True):
    id: str
    cause: CauseId
    rank: int
    summary: str
    advice: str
    scope: Scope = "error"
    widen: bool = True
    final: bool = False
    stock: bool = False
    patterns: tuple[Pattern, ...] = ()
    requires: tuple[Pattern, ...] = ()
    unless: tuple[Pattern, ...] = ()
    refines: tuple[str, ...] = ()
    details: dict[str, str] = {}
    checks: tuple[str, ...] = ()
    fixes: tuple[str, ...] = ()
    is_users: bool = False


class Rulebook(msgspec.Struct, frozen=True):
    rules: tuple[Rule, ...]
    """The rules, highest rank first."""
    hints: tuple[Rule, ...]
    """The hints, as written. They reword the causes and rules that they refine."""
    translations: tuple[tuple[str, str], ...]
    """Tools' phrases in other languages, each with its English, longest first."""
    problems: tuple[str, ...]
    """Why each of the user's rule files that was left out is bad."""
