"""Sums up the fixes that a repair kept."""

import os
import re
import time
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from ...base.files import write_atomically
from ...base.units import first_few
from ...changes import journal
from ...changes.action import Action
from ...changes.actions.edit import EditFile
from ...changes.actions.store import Store
from ...packages import private
from ...packages.advice import install_line
from ...remedies.plan import Plan, Rank
from ...remedies.receipt import receipt
from ...runs.folder import Run
from ...runs.secrets import conceal, secrets_in
from ..file_times import modified_time
from ..repair_state import Receipt, RepairFolder

_MOST_NAMED = 12


def receipt_of(
    plans: Sequence[Plan],
    overwritten: Iterable[str],
    left_behind: Collection[str],
    repair: RepairFolder,
    secrets: Mapping[str, str],
    notes: Iterable[str] = (),
) -> Receipt:
    """`overwritten` are sentences about the files that the builds wrote over.
    `left_behind` are the files that appeared while a fix was in force which was not kept.
    `notes` say what the build that passed has not done."""
    overwritten = (*overwritten, *_replaced(plans, repair.project_root))
    plans = _with_final_make_command(plans)
    edits = _net_edits(plans, repair.project_root)
    patch = b"".join(_patch(name, edit, secrets) for name, edit in edits.items())
    made = [(plan, receipt(plan, secrets)) for plan in plans]
    installing = [plan for plan in plans if plan.downloads or plan.kind is Rank.PRIVATE_INSTALL]
    # A private prefix's own settings are of no use to someone who installs for the whole machine.
    portable = [own for plan, own in made if not (plan in installing and own.packages)]
    others = (plan for plan, own in made if not (plan in installing or own.options or own.diff))
    cautions = [plan.caution for plan in plans if not plan.failed_before]
    cautions += (*notes, *overwritten)
    return Receipt(
        installed=_distinct(plan.title for plan in installing),
        settings=_in_force(option for own in portable for option in own.options),
        other_changes=_distinct(plan.title for plan in others),
        edited=tuple(edits),
        diff=tuple(patch.decode(errors="replace").splitlines()),
        cautions=_distinct((*cautions, _left_behind(left_behind, repair.project_root))),
        system_wide=_install_lines(package for _, own in made for package in own.packages),
        commands=_fullest(line for own in portable for line in own.commands),
        patch=None if _has_secret(patch, secrets) else _saved(patch, repair),
    )


def not_done(run: Run, missed: Sequence[str]) -> Iterator[str]:
    """`missed` are the packages that configuring went on without."""
    if missed:
        yield (
            f"Configuring did not find {first_few(missed, _MOST_NAMED)}, and went on. "
            "Optional features may therefore be left out."
        )
    prefix = Path(private.root_for(run.request.project_root, run.request.build_folder))
    for plugins in prefix.glob("usr/lib/*/qt[56]/plugins/platforms"):
        yield (
            "Qt looks for its plugins only under /usr. Before you start a program that opens a "
            f"window, run: export QT_PLUGIN_PATH={plugins.parent} "
            f"QML2_IMPORT_PATH={plugins.parent.with_name('qml')}"
        )
    if run.request.profile and all(step.name != "install" for step in run.steps):
        for wheel in Path(run.request.project_root).glob("dist/*.whl"):
            if modified_time(str(wheel)) > run.started:
                yield f"This only made dist/{wheel.name}. To use it, install it with pip."


def _replaced(plans: Sequence[Plan], root: str) -> list[str]:
    """Another way of building may replace a hand-written makefile, or a patched script."""
    keys = {plan.key for plan in plans if plan.starts_over}
    entries = [x for x in journal.applied_fixes(root) if x.plan_key in keys] if keys else []
    return [sentence for entry in entries for sentence in journal.replaced_files(entry)]


def _left_behind(paths: Collection[str], root: str) -> str:
    """They are named and not removed, since they may be the user's."""
    names = [os.path.relpath(path, root) for path in paths if os.path.lexists(path)]
    names.sort(key=lambda name: (name.count(os.sep), name))
    listed = first_few(names, _MOST_NAMED)
    return listed and f"A way of building that did not work has left new files: {listed}."


def _distinct(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, texts)))


def _with_final_make_command(plans: Sequence[Plan]) -> list[Plan]:
    """Each stored make command holds the earlier fixes too, though not always in their words."""

    def is_make(step: Store) -> bool:
        return bool(step.command) and os.path.basename(step.command[0]) in ("make", "gmake")

    stores = [step for plan in plans for step in plan.steps_of(Store) if is_make(step)]
    final = {step.build_folder: step.command for step in stores}

    def updated(step: Action) -> Action:
        if isinstance(step, Store) and is_make(step):
            return replace(step, command=final[step.build_folder])
        return step

    return [replace(plan, steps=tuple(map(updated, plan.steps))) for plan in plans]


def _fullest(commands: Iterable[str]) -> tuple[str, ...]:
    """Leaves out a build command to which a later fix has added an argument."""
    lines = _distinct(reversed([*commands]))[::-1]  # a repeated one comes after the exports for it
    return tuple(
        x for at, x in enumerate(lines) if not any(y.startswith(f"{x} ") for y in lines[at:])
    )


def _in_force(options: Iterable[str]) -> tuple[str, ...]:
    """Leaves out a value that a later fix has replaced. A search path only ever grows."""

    def subject(option: str) -> str:
        found = re.match(r"(?:-D)?(\w+)=", option)
        return found[0] if found and not option.endswith(f"${found[1]}") else option

    return tuple({subject(option): option for option in options}.values())


def _install_lines(packages: Iterable[tuple[str, str]]) -> tuple[str, ...]:
    """One line for each package manager."""
    names: dict[str, list[str]] = {}
    for manager, name in packages:
        names.setdefault(manager, []).append(name)
    return tuple(install_line(manager, each) for manager, each in names.items())


def _net_edits(plans: Sequence[Plan], root: str) -> dict[str, EditFile]:
    """All the edits of each file as one, by the file's path from the root."""
    edits: dict[str, EditFile] = {}
    for edit in (edit for plan in plans for edit in plan.steps_of(EditFile)):
        name = os.path.relpath(os.path.realpath(edit.path), os.path.realpath(root))
        edits[name] = replace(edits.get(name, edit), after=edit.after)
    return edits


def _patch(name: str, edit: EditFile, secrets: Mapping[str, str]) -> bytes:
    """The patch has fewer lines of context if one of them holds a secret."""
    patches = (edit.as_patch(name, lines) for lines in (3, 2, 1))
    text = os.fsdecode(edit.before)
    own = {*text.splitlines()} - {*conceal(text, ()).splitlines()}
    secrets = {**secrets, **{line: line for line in own}}
    safe = (patch for patch in patches if not _has_secret(patch, secrets))
    return next(safe, None) or edit.as_patch(name, 0)


def _has_secret(patch: bytes, secrets: Mapping[str, str]) -> bool:
    text = os.fsdecode(patch)
    definitions = " ".join(re.findall(r"-D\S+", text))
    return conceal(text, secrets.values()) != text or any(secrets_in(definitions))


def _saved(patch: bytes, repair: RepairFolder) -> str | None:
    if not patch:
        return None
    path = repair.folder / time.strftime("%Y%m%d-%H%M%S.patch")
    try:
        write_atomically(path, patch)
    except OSError:
        return None
    return str(path)
