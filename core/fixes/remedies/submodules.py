"""Repairs the submodules that the build needs."""

import os
import re
from collections.abc import Iterator

from ...machine.facts import Checkout, Submodule
from ...machine.git import Git
from ..case import Case
from ..change import Advice
from ..commands import shown
from ..git import patient_probes
from ..plan import Plan
from ..steps.regenerate import regenerating
from ..steps.submodule import RepairSubmodule
from ..steps.submodule_repair import clashes

_ID = "repair-submodules"


def repair_submodules(case: Case) -> Iterator[Plan]:
    checkout = case.facts.checkout
    if checkout is None:
        return
    named = _named_in_failure(case, checkout)
    chosen = _chosen(
        checkout, named, is_the_cause=bool(case.cause and case.cause.id == "submodule-missing")
    )
    if chosen and not checkout.is_repository:
        text = "These sources came from an archive, which has no submodules: clone the project"
        yield Plan(
            _ID,
            "Clone the project with its submodules",
            (Advice(text, ("$ git clone --recursive ADDRESS",)),),
        )
        return
    obstacles = {each: _edits_in_the_way(case, checkout, each) for each in chosen}
    if free := [each for each in chosen if not obstacles[each]]:
        yield _repairing(case, checkout, free, named)
    for each in filter(obstacles.get, chosen):
        yield _stashing(checkout, each, obstacles[each])


def _chosen(checkout: Checkout, named: list[Submodule], is_the_cause: bool) -> list[Submodule]:
    def is_wanted(each: Submodule) -> bool:
        if each in named or each.needed:
            return each.broken or (
                is_the_cause and each in named and bool(each.locks or each.state == "copied")
            )
        return each.broken and (
            each.state != "never-fetched" or (each.needed is None and not each.optional)
        )

    chosen = list(filter(is_wanted, checkout.submodules))
    if not chosen and is_the_cause:
        chosen = [each for each in checkout.submodules if each.broken or each.locks]
    # Repairing one repairs those inside it.
    return [each for each in chosen if not any(each.path.startswith(f"{o.path}/") for o in chosen)]


def _named_in_failure(case: Case, checkout: Checkout) -> list[Submodule]:
    failure = case.failure
    text = "\n".join((failure.text, *failure.context, case.detail("path") or "")) if failure else ""
    return [
        each
        for each in checkout.submodules
        if re.search(rf"(?<![\w.-]){re.escape(each.path)}(?![\w-])", text)
    ]


def _edits_in_the_way(case: Case, checkout: Checkout, submodule: Submodule) -> list[str]:
    if submodule.state != "wrong-commit":
        return []
    git = Git(os.path.join(checkout.root, submodule.path), patient_probes(case.variables))
    return clashes(git, "HEAD", submodule.pinned)


def _repairing(
    case: Case, checkout: Checkout, chosen: list[Submodule], named: list[Submodule]
) -> Plan:
    required = [each for each in chosen if each in named or each.needed] or chosen
    repairs = (RepairSubmodule(checkout.root, each, each in required) for each in chosen)
    own = [each.path for each in chosen if each.own_commits]
    return Plan(
        _ID,
        f"Repair the submodule {chosen[0].path}"
        if len(chosen) == 1
        else f"Repair {len(chosen)} submodules",
        (*repairs, *regenerating(case)),
        rebuilds="what uses " + ("it" if len(chosen) == 1 else "them"),
        caution=f"Your commits in {', '.join(own)} stay on a branch, but will not be built."
        if own
        else "",
        trial_note="a repair is made in the checkout itself",
    )


def _stashing(checkout: Checkout, submodule: Submodule, edited: list[str]) -> Plan:
    folder = os.path.join(checkout.root, submodule.path)
    commands = (
        ("stash", "--include-untracked"),
        ("checkout", "--detach", submodule.pinned),
        ("stash", "pop"),
    )
    text = (
        f"{submodule.path} {submodule.trouble}, and the pinned commit changes what you have edited "
        f"({', '.join(edited[:5])}). Merge by hand"
    )
    lines = tuple(shown(("git", *words), folder) for words in commands)
    return Plan(_ID, f"Move {submodule.path} to its pinned commit", (Advice(text, lines),))
