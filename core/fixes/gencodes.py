"""Replaces GPU architectures in flags, settings and build scripts, and no other number."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence

from ..machine.architectures import best_for, parse, toolkit_verdict
from ..machine.facts import Toolkit
from .scripts import replaced

_SPELT_OUT = r"(?<![A-Za-z\d])(compute_|sm_|lto_)(\d{2,3}[af]?)(?![A-Za-z\d])"
_BARE = r"(?<![\w.$/+=-])(\d{2,3}|\d{1,2}\.\d)([af]?)(?![\w./])"
_NAME = (
    r"(?i:(?<![a-z])(?:(?:cuda|gpu|nvcc)?arch(?:s|es|itectures?)?|sms?|gencodes?)(?![a-z])"
    r"|compute_cap|cuda_cc)"
)
# A CMake command that sets something; or, in make, Python and shell, an assignment.
_STATEMENT = (
    r"(?m)\b(?i:set|list|foreach|set_property|set_target_properties)\s*\([^()]*\)"
    r"|^[^\n=(]*?(?<![=!<>])[:?+]?=(?!=)(?:\s*\[[^\]]*\]|(?:\\\r?\n|[^\n])*)"
)
_SETS_NOTHING = r"(?i)\s*(if|elseif|elif|ifeq|ifneq|message|print|@?echo)\b"


def stand_ins(toolkit: Toolkit, gpus: Sequence[int], asked: Iterable[str]) -> dict[str, str]:
    """For each architecture that the toolkit lacks, the one for this machine's GPU; without a
    GPU, the nearest that it has."""
    known = [each.number for each in parse(toolkit.architectures)]
    for_gpu = best_for(toolkit, max(gpus)) if gpus else None
    swaps = {}
    for each in parse(asked):
        if toolkit_verdict(toolkit, each) not in ("known", None):
            nearest = best_for(toolkit, each.number)
            swaps[each.name] = str((for_gpu or nearest or parse(str(min(known)))[0]).number)
    return swaps


def in_words(swaps: Mapping[str, str]) -> str:
    return ", ".join(f"{new} in place of {old}" for old, new in swaps.items())


def spelt_out(text: str) -> list[str]:
    return [number for _, number in re.findall(_SPELT_OUT, text)]


def with_stand_ins(text: str, swaps: Mapping[str, str]) -> str:
    """Where the architecture is spelt out, as in `sm_100`."""
    return replaced(text, _SPELT_OUT, lambda found: found[1] + swaps.get(found[2], found[2]))


def in_setting(name: str, value: str, swaps: Mapping[str, str]) -> str:
    """A bare `100` or `10.0` counts only under a name that speaks of architectures. A path, such
    as PWD=/builds/sm_100, names none."""
    if re.search(_NAME, name):
        return _bare(with_stand_ins(value, swaps), swaps)
    return "".join(
        word if os.path.isabs(word) else with_stand_ins(word, swaps)
        for word in re.split(r"([\s;:=])", value)
    )


def in_script(text: str, swaps: Mapping[str, str]) -> str:
    def statement(found: re.Match[str]) -> str:
        whole = text[found.start() : found.end()]
        name = re.search(rf"{_NAME}\w*\s*(?:[:?+]?=)?", found[0])
        if name is None:
            return found[0]
        # In a list of properties, the value ends at the next name.
        end = (
            re.search(r"\s[A-Z_]{4,}\s", found[0][name.end() :]) if "PROPERTIES" in whole else None
        )
        stop = name.end() + end.start() if end else len(whole)
        new = whole[: name.end()] + _bare(whole[name.end() : stop], swaps) + whole[stop:]
        return new if new != whole else found[0]

    lines = replaced(text, _STATEMENT, statement).splitlines(keepends=True)
    return "".join(x if re.match(_SETS_NOTHING, x) else with_stand_ins(x, swaps) for x in lines)


def _bare(text: str, swaps: Mapping[str, str]) -> str:
    def swap(found: re.Match[str]) -> str:
        new = swaps.get(found[1].replace(".", "") + found[2])
        return found[0] if new is None else f"{new[:-1]}.{new[-1]}" if "." in found[1] else new

    return replaced(text, _BARE, swap)
