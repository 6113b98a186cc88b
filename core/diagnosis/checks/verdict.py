"""What a check answers when its rule may apply. To refuse the rule, it answers None."""

from collections.abc import Mapping
from typing import NamedTuple

Details = Mapping[str, str]


class Verdict(NamedTuple):
    evidence: tuple[str, ...] = ()
    details: Mapping[str, str | None] = {}


def noted(*facts: str | None, **details: str | None) -> Verdict:
    """A verdict with those of the facts that are known, each made a sentence."""
    sentences = (f"{fact.removesuffix('.')}." for fact in facts if fact)
    return Verdict(tuple(sentences), details)
