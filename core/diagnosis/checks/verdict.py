"""What a check answers when its rule may apply. To refuse the rule, it answers None."""

from collections.abc import Mapping
from typing import NamedTuple

Details = Mapping[str, str]


class Verdict(NamedTuple):
    evidence: tuple[str, ...] = ()
    details: Mapping[str, str | None] = {}
