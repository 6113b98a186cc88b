"""Compiles with the language standard that the code needs."""

import os
import re
from collections.abc import Iterator
from functools import partial

from ...buildsystems.answers import Change as Setting
from ...buildsystems.build import Build, Language
from ...machine.compatibility import standard_number, standard_spelling
from ..adjust import plan_for, plan_of_edits
from ..case import Case
from ..culprit import Invocation, failed_invocation, failed_language, inside, owner
from ..flagging import flag_plan
from ..plan import Plan
from ..products import SOURCE_SUFFIXES
from ..scripts import edits, mentions, replaced
from ..steps.edit import EditFile
from ..steps.provide import Provide

_FLAG = r"(?<![\w-])--?std[= ](c|gnu)(\+\+)?(\d\w)\b"


def language_standard(case: Case) -> Iterator[Plan]:
    needed = re.fullmatch(r"(?:c|gnu)(\+\+)?(\d\w)", (case.detail("standard") or "").lower())
    if needed is None:
        return
    language, job, build = failed_language(case), failed_invocation(case), owner(case)
    plus = needed[1] or ""
    language = ("cuda" if language == "cuda" else "cxx") if plus else "c"
    number = str(standard_number(f"c++{needed[2]}") or needed[2]) if plus else needed[2]
    old = next(reversed(re.findall(_FLAG, " ".join(job.words) if job else "")), None)
    # Extensions stay on or off, as they were; nvcc has none.
    dialect = "c" if language == "cuda" else old[0] if old else "gnu"
    value = f"{dialect}{plus}{_spelling(case, number) if plus else number}"
    title = f"Compile as C{plus}{number}"

    def tweak(failed: Invocation) -> Invocation:
        kept = (word for word in failed.words if not re.fullmatch(_FLAG, word))
        return failed._replace(words=(*kept, f"-std={value}"))

    if build.system in ("cmake", "meson"):
        turn = partial(_setting, language=language, number=number, value=value)
        rebuilds = f"every file of that language in {build.build_folder}"
        id = "language-standard"
        by_option = plan_for(case, id, title, turn, within=build, tweak=tweak, rebuilds=rebuilds)
    else:
        flags = (f"-std={value}",)
        by_option = flag_plan(case, "language-standard", title, [language], flags, recompile=True)
    rewrite = partial(_in_script, language=language, old=old[2] if old else None, number=number)
    changes = _nearest(edits(build, f"ask for C{plus}{number}", rewrite), job)
    # A wrapper script would do it too, but would force the standard on every other target.
    has_knob = by_option and not any(isinstance(step, Provide) for step in by_option.steps)
    if changes and (not has_knob or _scripts_decide(build, language)):
        yield plan_of_edits(
            case, "language-standard", title, changes, tweak, "what uses that setting"
        )
    elif by_option:
        yield by_option


def _nearest(changes: tuple[EditFile, ...], job: Invocation | None) -> tuple[EditFile, ...]:
    """Those above the failed source, if any: vendored projects keep their own standards."""
    words = job.words if job else ()
    sources = [os.path.join(job.cwd, w) for w in words if job and w.endswith(SOURCE_SUFFIXES)]
    above = (c for c in changes if any(inside(s, os.path.dirname(c.path)) for s in sources))
    return tuple(above) or changes


def _spelling(case: Case, number: str) -> str:
    """An older compiler knows a standard only by its draft name."""
    compiler = case.facts.used.cxx
    spelt = standard_spelling(compiler, int(number)) if compiler and number.isdigit() else None
    return spelt.removeprefix("c++") if spelt else number


def _setting(build: Build, language: Language, number: str, value: str) -> Setting | None:
    if build.system == "meson":
        return Setting(entries=((f"{'cpp' if language == 'cxx' else language}_std", value),))
    if build.system != "cmake":
        return None
    prefix, entries = f"CMAKE_{language.upper()}", build.entries()
    flags = entries.get(f"{prefix}_FLAGS", "")
    changed = {}
    if re.search(_FLAG, flags):
        changed[f"{prefix}_FLAGS"] = re.sub(_FLAG, f"-std={value}", flags)
    if not changed or f"{prefix}_STANDARD" in entries:
        changed[f"{prefix}_STANDARD"] = "90" if number == "89" else number
    return Setting(entries=tuple(changed.items()))


def _scripts_decide(build: Build, language: Language) -> bool:
    """Whether a standard written in the scripts beats any that the user can give."""
    if build.system == "cmake":
        name = f"CMAKE_{language.upper()}_STANDARD"
        is_default = mentions(build, rf"{name}\s[^)]*CACHE|NOT (DEFINED )?{name}\b")
        return not is_default or mentions(build, _FLAG)
    if build.system == "meson":
        return mentions(build, _FLAG)
    return build.system not in ("make", "autotools")


def _in_script(text: str, language: Language, old: str | None, number: str) -> str:
    """Only the standard that the failed command had: other targets may rightly use others."""

    def same(found: str) -> bool:
        if old is None:  # CMake passes no flag for the compiler's own default
            return found != number
        return found in (old, str(standard_number(f"c++{old}")))

    def flag(found: re.Match[str]) -> str:
        wanted = old is not None and bool(found[2]) == (language != "c") and same(found[3])
        return found[0][:-2] + number if wanted else found[0]

    # nvcc's standard follows C++'s unless the project sets it.
    names = {"c": "C", "cxx": "CXX", "cuda": "CUDA" if "CUDA_STANDARD" in text else "CXX"}
    variable = rf'\b((?:CMAKE_)?{names[language]}_STANDARD\s+"?)(\d\d)\b'
    text = replaced(text, variable, lambda found: found[1] + number if same(found[2]) else found[0])
    return replaced(text, _FLAG, flag)
