"""Works out how to give the failed job the language standard that its code needs."""

import os
import re
from functools import partial
from typing import NamedTuple

from ..buildsystems.answers import Setting
from ..buildsystems.build import Build, Language
from ..machine.compatibility import standard_number, standard_spelling, standard_year
from ..machine.facts import Compiler
from .case import Case
from .culprit import Invocation, failed_invocation, failed_language, inside, owner
from .products import SOURCE_SUFFIXES
from .scripts import edits, mentions, replaced
from .steps.edit import EditFile

_FLAG = r"(?<![\w-])--?std[= ](c|gnu)(\+\+)?(\d\w)\b"


class Standard(NamedTuple):
    language: Language
    number: str  # 17
    value: str  # gnu++17, or gnu++1z for a compiler that knows only the draft
    old: str | None  # the number in the failed command

    @property
    def label(self) -> str:
        return f"C{'' if self.language == 'c' else '++'}{self.number}"

    def is_beyond(self, compiler: Compiler) -> bool:
        """Whether the failed command would still fall short of it under that compiler."""
        had = standard_number(f"c++{self.old}") if self.old else compiler.default_standard
        if self.language == "c" or had is None or not self.number.isdigit():
            return False
        return standard_year(had) < standard_year(int(self.number))

    def tweak(self, job: Invocation) -> Invocation:
        kept = (word for word in job.words if not re.fullmatch(_FLAG, word))
        return job._replace(words=(*kept, f"-std={self.value}"))

    def setting(self, build: Build) -> Setting | None:
        if build.system == "meson":
            name = "cpp" if self.language == "cxx" else self.language
            return Setting(entries=((f"{name}_std", self.value),))
        if build.system != "cmake":
            return build.add_flags([self.language], [f"-std={self.value}"])
        prefix, entries = f"CMAKE_{self.language.upper()}", build.entries()
        flags = entries.get(f"{prefix}_FLAGS", "")
        changed = {}
        if re.search(_FLAG, flags):
            changed[f"{prefix}_FLAGS"] = re.sub(_FLAG, f"-std={self.value}", flags)
        if not changed or f"{prefix}_STANDARD" in entries:
            changed[f"{prefix}_STANDARD"] = "90" if self.number == "89" else self.number
        return Setting(entries=tuple(changed.items()))

    def edits(self, case: Case) -> tuple[EditFile, ...]:
        rewrite = partial(_in_script, language=self.language, old=self.old, number=self.number)
        changes = edits(owner(case), f"ask for {self.label}", rewrite)
        return _nearest(changes, failed_invocation(case))


def needed_standard(case: Case, compiler: Compiler | None, name: str = "") -> Standard | None:
    """The one called `name`, or else the one that the cause names."""
    needed = re.fullmatch(
        r"(?:c|gnu)(\+\+)?(\d\w)", (name or case.detail("standard") or "").lower()
    )
    if needed is None:
        return None
    job, is_cuda = failed_invocation(case), failed_language(case) == "cuda"
    old = next(reversed(re.findall(_FLAG, " ".join(job.words) if job else "")), None)
    # Extensions stay on or off, as they were; nvcc has none.
    dialect, had = old[0] if old else "gnu", old[2] if old else None
    if not needed[1]:
        return Standard("c", needed[2], dialect + needed[2], had)
    number = standard_number(f"c++{needed[2]}")
    if number is None:
        return None
    if is_cuda:
        return Standard("cuda", f"{number:02}", f"c++{number:02}", had)
    spelt = (compiler and standard_spelling(compiler, number)) or f"c++{number:02}"
    return Standard("cxx", f"{number:02}", dialect + spelt.removeprefix("c"), had)


def _nearest(changes: tuple[EditFile, ...], job: Invocation | None) -> tuple[EditFile, ...]:
    """Those above the failed source, if any: vendored projects keep their own standards."""
    words = job.words if job else ()
    sources = [os.path.join(job.cwd, w) for w in words if job and w.endswith(SOURCE_SUFFIXES)]
    above = (c for c in changes if any(inside(s, os.path.dirname(c.path)) for s in sources))
    return tuple(above) or changes


def scripts_decide(build: Build, language: Language) -> bool:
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
