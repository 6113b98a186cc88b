"""The fixes that are in force in a project: what `fixes` lists and `undo` chooses among."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..base.errors import UserError
from ..base.paths import inside
from ..changes import journal, space
from ..changes.space import SetAside
from ..packages import space as packages
from ..project import overlay, overrides
from ..project.root import project_root
from ..runs.folder import Run
from ..runs.store import all_runs, runs_of
from .replay import Replay


class StoredSettings(NamedTuple):
    build_folder: str
    settings: tuple[str, ...]
    lapse: str | None  # why they are not laid over builds just now


class AppliedFix(NamedTuple):
    number: int  # the oldest is 1
    name: str  # of its entry in the journal
    title: str
    stored: tuple[StoredSettings, ...]


def projects_here(cwd: str) -> list[str]:
    """The projects whose fixes belong to this folder, the one that was fixed last first; or else
    the folder's own. `make -C ../other` builds another, and a new file above may move the root."""
    root = project_root(cwd)
    started = [run for run in runs_of(cwd, root, lambda _: None) if run.request.cwd == cwd]
    above = (str(x) for x in (Path(cwd), *Path(cwd).parents) if inside(x, root))
    latest = {x: fix.applied for x in (root, *above) if (fix := journal.last_fix(x))}
    for other in {run.request.project_root for run in started} - latest.keys():
        fix = journal.last_fix(other)
        runs = (run for run in all_runs() if run.request.project_root == other)
        answered = next((run for run in runs if fix and run.started < fix.applied), None)
        if fix and answered and answered.request.cwd == cwd:
            latest[other] = fix.applied
    return sorted(latest, key=latest.__getitem__, reverse=True) or [root]


def fixes_in_force(root: str) -> Iterator[AppliedFix]:
    """The fixes, newest first."""
    entries = journal.applied_fixes(root)
    for number, entry in zip(range(len(entries), 0, -1), entries, strict=True):
        records = filter(None, map(overrides.read_record, journal.stored_records(entry)))
        stored = tuple(
            StoredSettings(one.build_folder, overrides.short_summary(one.overrides), one.lapse())
            for one in records
        )
        yield AppliedFix(number, entry.name, entry.title, stored)


def fixes_to_undo(roots: list[str], word: str | None, every: bool) -> dict[str, str]:
    """The titles of the fix that `word` names, of all, or of the last, by their entries' names."""
    if every and word:
        raise UserError("give either a fix or --all")
    entries = (entry for root in roots for entry in journal.applied_fixes(root))
    found = sorted(entries, key=lambda entry: entry.applied, reverse=True)
    found = [journal.find_fix(roots[0], word)] if word else found
    if not found:
        raise UserError(f"no fix to undo in {roots[0]}", exit_code=0 if every else 1)
    return {entry.name: entry.title for entry in (found if every else found[:1])}


def drop_settings(root: str, word: str) -> str:
    """Stops laying a fix's stored settings over builds, and says what was done."""
    entry = journal.find_fix(root, word)
    if journal.drop(entry):
        return f'dropped the stored settings of "{entry.title}"'
    return f'forgot "{entry.title}", which cannot be undone; what it changed stays'


def shell_lines(run: Run) -> tuple[str, ...]:
    """What to type to repeat the run, with its stored fixes, without buildmedic."""
    replay = Replay.of(run)
    return overlay.shell_lines(replay.request(), replay.environment)


def set_aside(root: str | None) -> tuple[SetAside, ...]:
    """What is kept for undo in one project, or in all."""
    return space.held_aside(root)


def clean(root: str | None) -> tuple[SetAside, ...]:
    return space.clean(root)


def package_space() -> packages.Space:
    """Installed packages belong to no one project."""
    return packages.space()


def clean_packages() -> int:
    return packages.clean()
