"""Compiles with the language standard that the code needs."""

from collections.abc import Iterator

from ...machine.compatibility import takes_standard
from ..adjust import plan_for, plan_of_edits
from ..case import Case
from ..culprit import owner
from ..flagging import flag_plan
from ..plan import Plan
from ..standards import Standard, needed_standard, scripts_decide
from ..steps.provide import Provide

_ID = "language-standard"
_NEXT = {"11": 14, "14": 17, "17": 20, "20": 23}


def language_standard(case: Case) -> Iterator[Plan]:
    compiler = case.facts.used.cxx
    standard = needed_standard(case, compiler)
    if standard is None:
        return
    yield from _plans(case, standard)
    # The file's other errors may call for a later one still.
    errors = [line for line in case.failure.job_output if "error" in line] if case.failure else []
    later = _NEXT.get(standard.number)
    is_raised = compiler and standard.is_beyond(compiler) and len(errors) > 1
    if is_raised and compiler and later and takes_standard(compiler, later):
        yield from _plans(case, needed_standard(case, compiler, f"c++{later}") or standard)


def _plans(case: Case, standard: Standard) -> Iterator[Plan]:
    build = owner(case)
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
