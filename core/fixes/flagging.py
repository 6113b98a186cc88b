"""Gets a compiler flag into a build, even one whose scripts overwrite the usual variables."""

import os
from collections.abc import Sequence
from functools import partial

from ..buildsystems.build import Build, Language
from .adjust import plan_for
from .case import Case
from .culprit import failed_invocation, owner
from .plan import Plan
from .scripts import mentions
from .settings import after_the_project, first_on_path, has_the_last_word
from .steps.provide import provide, stand_in

_FILES = {"c": "C", "cxx": "C++", "cuda": "CUDA"}


def flag_plan(
    case: Case,
    id: str,
    title: str,
    languages: Sequence[Language],
    flags: tuple[str, ...],
    *,
    within: Build | None = None,
    recompile: bool = False,
    contested: bool = False,
) -> Plan | None:
    """`contested` means that the project's own flags would undo these by coming later."""
    build = within or owner(case)
    job = failed_invocation(case)
    files = " and ".join(_FILES[language] for language in languages)
    only_the_rest = build.system in ("make", "autotools", "python") and not recompile
    plan = partial(
        plan_for,
        case,
        id,
        title,
        within=build,
        tweak=lambda failed: failed.adding(*flags),
        words=flags if job and not job.links else (),
        recompile=recompile,
        rebuilds="only what is left"
        if only_the_rest
        else f"every {files} file in {build.build_folder}",
    )
    hidden = build.system == "cmake" and (contested or _overwrites_flags(build, languages))
    if hidden and has_the_last_word(build):
        which = ",".join(language.upper() for language in languages)
        option = f"$<$<COMPILE_LANGUAGE:{which}>:SHELL:{' '.join(flags)}>"
        command = f'target_compile_options("${{target}}" PRIVATE "{option}")'
        include, setting = after_the_project(build, "adds the flag last", [command])
        return plan(lambda each: setting if each is build else None, first=[include])
    return plan(lambda each: each.add_flags(languages, flags)) or by_wrapper(case, plan, flags)


def by_wrapper(case: Case, plan: "partial[Plan | None]", words: Sequence[str]) -> Plan | None:
    """For a build that has no variable for it, and calls its compiler by a bare name."""
    job = failed_invocation(case)
    real = case.build.which(job.words[0]) if job and os.sep not in job.words[0] else None
    if job is None or real is None or not os.path.isabs(real):
        return None
    what = f"a {job.words[0]} that adds {' '.join(words)}"
    script = provide(case.build.build_folder, what, {job.words[0]: stand_in(real, words)})
    return plan(lambda build: first_on_path(build, script.folder), first=[script])


def for_host(language: Language, flags: Sequence[str]) -> tuple[str, ...]:
    """As nvcc must be given the flags that are meant for its host compiler."""
    return tuple(f"-Xcompiler={flag}" if language == "cuda" else flag for flag in flags)


def _overwrites_flags(build: Build, languages: Sequence[Language]) -> bool:
    which = "|".join(language.upper() for language in languages)
    return mentions(build, rf"(?i:set)\s*\(\s*(CMAKE_(?:{which})_FLAGS)\s(?![^)]*\$\{{\1\}})")
