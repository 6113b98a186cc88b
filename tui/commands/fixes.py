"""`buildmedic fixes` and `undo`: what is in force, what is kept for undo, and taking it back."""

import os
from argparse import Namespace
from collections.abc import Iterator

from ...core.app import applied
from ...core.app.listing import chosen_run
from ...core.app.running.stopping import undo_when_idle
from ...core.base.errors import UserError
from ...core.base.units import format_size
from ..text.output import Line, agrees, is_interactive, say, write_lines


def run(options: Namespace) -> int:
    root, *others = applied.projects_here(os.getcwd())
    scope = None if options.all else root
    if options.shell:
        print(*applied.shell_lines(chosen_run(None, say)), sep="\n", flush=True)
    elif options.drop:
        say(applied.drop_settings(root, options.drop))
    elif options.clean:
        return _clean(scope, options.yes)
    else:
        more = ((f"Fixes are also in force in {x}. `undo --all` includes them.",) for x in others)
        write_lines([*_in_force(root), *more, *_set_aside(scope)])
    return 0


def undo(options: Namespace) -> int:
    roots = applied.projects_here(os.getcwd())
    chosen = applied.fixes_to_undo(roots, options.fix, options.all)
    titles = ", ".join(f'"{title}"' for title in chosen.values())
    if not options.yes:
        if not is_interactive():
            raise UserError(f"nothing was changed; --yes takes back {titles}", exit_code=1)
        if not agrees(f"Take back {titles}?"):
            return 1
    for name in chosen:
        say(f'took back "{undo_when_idle(roots[0], say, name)}"')
    return 0


def _in_force(root: str) -> Iterator[Line]:
    entries = list(applied.fixes_in_force(root))
    yield (
        (f"Fixes in force in {root}, newest first" if entries else "No fix is in force.", "bold"),
    )
    for fix in entries:
        yield (f"  {fix.number}  {fix.title}",)
        for stored in fix.stored:
            for setting in stored.settings:
                yield (f"     stored for {stored.build_folder}: ", "dim"), setting
            if stored.lapse:
                yield ((f"     skipped for now: {stored.lapse}", "yellow"),)
    if entries:
        how = "`buildmedic undo N` takes one back; `fixes --drop N` drops only what it stored."
        yield ((how, "dim"),)


def _set_aside(scope: str | None) -> Iterator[Line]:
    if kept := applied.set_aside(scope):
        hint = "  `buildmedic fixes --clean` deletes what the build made"
        yield ("Set aside for undo", "bold"), (hint, "dim")
        yield from ((f"  {format_size(one.size):>7}  {one.path}  ({one.title})",) for one in kept)
    if (packages := applied.package_space()).used:
        hint = f"  `buildmedic fixes --clean` frees {format_size(packages.unneeded)}"
        yield ("Installed packages", "bold"), (hint * bool(packages.unneeded), "dim")
        yield (f"  {format_size(packages.used):>7}  {packages.folder}",)


def _clean(scope: str | None, is_agreed: bool) -> int:
    if (lines := list(_set_aside(scope))) and not is_agreed:
        write_lines(lines)
        if not is_interactive():
            raise UserError("nothing was deleted; --yes deletes it", exit_code=1)
        if not agrees("Delete it? Those fixes can then no longer be undone in full."):
            return 1
    cleaned = applied.clean(scope)
    say(f"freed {format_size(sum(one.size for one in cleaned) + applied.clean_packages())}")
    for one in cleaned:
        if one.unproven:
            say(f"kept {one.unproven} of the files in {one.path}: they may be yours")
    return 0
