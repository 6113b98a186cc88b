"""Fills a rule's sentences with details.

A part in [brackets] is left out if it lacks a detail; in [one|another] the first that lacks none
is used.
"""

import re
from collections.abc import Mapping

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
        return clipped(details.get(placeholder[1], "(unknown)"), _LONGEST_DETAIL)

    return re.sub(_PLACEHOLDER, detail, re.sub(_OPTIONAL, optional, template))


def clipped(text: str, length: int) -> str:
    half = length // 2
    return text if len(text) <= length else f"{text[: half - 1]}…{text[-half:]}"
