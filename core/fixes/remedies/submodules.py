"""Repairs the submodules that the build needs."""

import os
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
from ..steps.submodule_repair import MOVE, clashes

_ID = "repair-submodules"


def repair_submodules(case: Case) -> Iterator[Plan]:
    checkout = case.facts.checkout
    if checkout is None:
        return
    blamed = case.detail("submodule")
    faulty = [each for each in checkout.submodules if each.broken or each.locks]
    chosen = [each for each in faulty if each.path == blamed or _is_in_the_way(each)]
    if not chosen and case.cause_id == "submodule-missing":
        chosen = faulty
    # Repairing one repairs those inside it.
    inner = tuple(f"{each.path}/" for each in chosen)
    chosen = [each for each in chosen if not each.path.startswith(inner)]
    if chosen and not checkout.is_repository:
        text = "These sources came from an archive, which has no submodules: clone the project"
        advice = Advice(text, ("$ git clone --recursive ADDRESS",))
        yield Plan(_ID, "Clone the project with its submodules", (advice,))
        return
    obstacles = {each: _edits_in_the_way(case, checkout, each) for each in chosen}
    if free := [each for each in chosen if not obstacles[each]]:
        yield _repairing(case, checkout, free, blamed)
    for each in filter(obstacles.get, chosen):
        yield _stashing(checkout, each, obstacles[each])


def _is_in_the_way(submodule: Submodule) -> bool:
    """Whether it would stop the build next. The user's own commits are there on purpose."""
    if submodule.state == "emptied":
        return True
    may_be_needed = submodule.needed or (submodule.needed is None and not submodule.optional)
    return may_be_needed and not submodule.own_commits


def _edits_in_the_way(case: Case, checkout: Checkout, submodule: Submodule) -> list[str]:
    if submodule.state != "wrong-commit":
        return []
    git = Git(os.path.join(checkout.root, submodule.path), patient_probes(case.variables))
    return clashes(git, "HEAD", submodule.pinned)


def _repairing(case: Case, checkout: Checkout, chosen: list[Submodule], blamed: str | None) -> Plan:
    required = [each for each in chosen if each.path == blamed or each.needed] or chosen
    repairs = (RepairSubmodule(checkout.root, each, each in required) for each in chosen)
    own = ", ".join(each.path for each in chosen if each.own_commits)
    subject = f"the submodule {chosen[0].path}" if len(chosen) == 1 else f"{len(chosen)} submodules"
    return Plan(
        _ID,
        f"Repair {subject}",
        (*repairs, *regenerating(case)),
        rebuilds=f"what uses {subject}",
        caution=own and f"Your commits in {own} stay on a branch, but will not be built.",
        trial_note="a repair is made in the checkout itself",
    )


def _stashing(checkout: Checkout, submodule: Submodule, edited: list[str]) -> Plan:
    folder = os.path.join(checkout.root, submodule.path)
    commands = (
        ("stash", "--include-untracked"),
        (*MOVE, "--detach", submodule.pinned),
        ("stash", "pop"),
    )
    text = (
        f"{submodule.path} {submodule.trouble}, and the pinned commit changes what you have edited "
        f"({', '.join(edited[:5])}). Merge by hand"
    )
    lines = tuple(shown(("git", *words), folder) for words in commands)
    return Plan(_ID, f"Move {submodule.path} to its pinned commit", (Advice(text, lines),))
