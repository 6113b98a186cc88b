"""Compiles with the language standard that the code needs."""

from collections.abc import Iterator

from ..adjust import plan_for, plan_of_edits
from ..case import Case
from ..culprit import owner
from ..flagging import flag_plan
from ..plan import Plan
from ..standards import needed_standard, scripts_decide
from ..steps.provide import Provide

_ID = "language-standard"


def language_standard(case: Case) -> Iterator[Plan]:
    standard, build = needed_standard(case, case.facts.used.cxx), owner(case)
    if standard is None:
        return
    title, rebuilds = f"Compile as {standard.label}", "every file that had the old standard"
    if build.system in ("cmake", "meson"):
        by_option = plan_for(
            case,
            _ID,
            title,
            standard.setting,
            within=build,
            tweak=standard.tweak,
            rebuilds=rebuilds,
        )
    else:
        flags = (f"-std={standard.value}",)
        by_option = flag_plan(case, _ID, title, [standard.language], flags, recompile=True)
    # A wrapper script would do it too, but would force the standard on every other target.
    has_knob = by_option and not any(isinstance(step, Provide) for step in by_option.steps)
    edits = standard.edits(case)
    if edits and (not has_knob or scripts_decide(build, standard.language)):
        yield plan_of_edits(case, _ID, title, edits, standard.tweak, rebuilds)
    elif by_option:
        yield by_option
