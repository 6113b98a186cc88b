"""Whether the state of the git checkout explains a failure."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from ...base.paths import vendored_project
from ..context import DiagnosisContext
from ..finding import Details, Finding, noted

if TYPE_CHECKING:
    from ...machine.facts import Submodule

_MADE_BY_THE_BUILD = r"(?:^|/)(?:build|install)[^/]*/|\.(?:a|o|so|lib|dylib)$"


def looks_vendored(context: DiagnosisContext, details: Details) -> Finding | None:
    """A guess from the path alone, so only for when the checkout cannot be asked."""
    path = details.get("path") or details.get("header") or f"{context.failure.directory}/Makefile"
    if context.facts or re.search(_MADE_BY_THE_BUILD, path):
        return None
    folder, _, name = path.rpartition("/")
    return noted(path=path) if vendored_project(folder if "." in name else path) else None


def in_unfetched_submodule(context: DiagnosisContext, details: Details) -> Finding | None:
    empty = _submodules(context, "never-fetched", "emptied")
    culprit = _named(empty, context, details)
    if culprit is None and "header" in details and empty:
        from ..packages import provider

        # A header is named without its include folder, so nothing may link it to the submodule.
        if provider(details) is None:
            culprit = next((each for each in empty if each.is_in_the_way), None)
    return _blame(culprit)


def submodule_at_wrong_commit(context: DiagnosisContext, details: Details) -> Finding | None:
    moved = _submodules(context, "wrong-commit")
    culprit = _named(moved, context, details)
    # A linker names only the symbol. Commits of the user's own are there on purpose.
    if culprit is None and context.failure.tool == "linker":
        culprit = next((each for each in moved if each.is_in_the_way), None)
    return _blame(culprit)


def submodules_in_place(context: DiagnosisContext, details: Details) -> Finding | None:
    checkout = context.checkout
    if not (checkout and checkout.commit) or any(each.broken for each in checkout.submodules):
        return None
    if context.facts and any(probe.subject == "git" for probe in context.facts.failed_probes):
        return None
    return noted("No git submodule of this checkout is missing")


def checkout_tags(context: DiagnosisContext, details: Details) -> Finding:
    checkout = context.checkout
    if checkout is None:
        return noted()
    return noted(
        "This is a shallow clone" if checkout.shallow else None,
        None if checkout.has_tags else "It has no tags",
        checkout.version_from_tags and f"{checkout.version_from_tags} runs `git describe`",
    )


def _submodules(context: DiagnosisContext, *states: str) -> list[Submodule]:
    checkout = context.checkout
    return [each for each in checkout.submodules if each.state in states] if checkout else []


def _named(
    submodules: list[Submodule], context: DiagnosisContext, details: Details
) -> Submodule | None:
    """The submodule whose path the diagnostic holds, else whose name is in what is missing."""
    places = f"{context.diagnostic.uniform} {context.failure.directory}"
    for each in submodules:
        if re.search(rf"(?<![\w.-]){re.escape(each.path)}(?![\w-])", places):
            return each
    keys = ("header", "path", "library", "module", "symbol", "package")
    missing = " ".join(details.get(key, "") for key in keys).lower()
    for each in submodules:
        name = each.path.rpartition("/")[2].lower().removeprefix("lib")
        if name and re.search(rf"(?<![a-z])(?:lib)?{re.escape(name)}(?![a-z])", missing):
            return each
    return None


def _blame(submodule: Submodule | None) -> Finding | None:
    if submodule is None:
        return None
    return noted(f"{submodule.path} {submodule.trouble}", submodule=submodule.path)
