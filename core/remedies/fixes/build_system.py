"""Another way to build the same project: a second build system, or a target of its makefile."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from ...base.units import first_few
from ...changes.actions.move import MoveAside
from ...changes.actions.preserve import Preserve
from ...changes.actions.store import Store
from ...changes.products import is_binary
from ...project.dependencies.needs import sought
from ...project.overrides import Override
from ...project.overwritten import overwritten_by_configuring
from ...project.recognise import bundled, ways_to_build
from ...project.systems.make.reader import Makefile
from ...project.systems.make.side_effects import destroyed, installed_outside
from ...project.systems.make.targets import Targets
from ...project.systems.make.variables import REJECTED
from ..context import FixContext, configurable
from ..plan import Plan
from ..planning.autotools import setting_aside_generated
from ..planning.settings import store

_MOST_OFFERED = 3
# No other build system would get past these.
_OF_THE_MACHINE = ("disk-full", "out-of-memory", "test-failed", "gpu-unavailable")
# The likeliest first.
_PLATFORM_TARGETS = (
    rf"linux[-_]?({os.uname().machine.replace('_', '[-_]')}|(x|amd)?64)",
    r"linux([-_](gnu|gcc|glibc|elf|generic))?|gnu[-_]linux|lnx",
    r"unix|posix|gcc|gnu|generic",
    r"all|release|build",
)


def other_build_system(context: FixContext) -> Iterator[Plan]:
    """Builds another way, unless the command is the user's own, which runs as it was typed."""
    root, profile = context.project_root, context.profile
    if not context.follows_profile or not profile or profile.signs:
        return
    if context.cause_id in _OF_THE_MACHINE or context.step.name in ("install", "test", "then"):
        return
    current = profile.name, os.path.relpath(context.build.source_folder, root)
    ways = [
        way for way in ways_to_build(root) if way not in (current, (profile.name, profile.source))
    ]
    if profile.uses_configure_script and _lacks_a_module(context):
        # A script that is generated anew makes the same check.
        ways = [way for way in ways if way != ("autogen", current[1])]
    for name, source in ways[:_MOST_OFFERED]:
        folder = os.path.normpath(os.path.join(root, source))
        first = setting_aside_generated(folder) if name == "autogen" else ()
        if bundled(name).uses_configure_script:
            first += _setting_aside_overwritten(folder)
        place = "" if source == "." else f", from {source}/"
        yield Plan(
            "other-build-system",
            f"Build with {bundled(name).title}{place}",
            (*first, Preserve(folder), Store(root, (Override("profile", name, source),))),
            rebuilds="everything",
            starts_over=True,
            # With other definitions, it may pass only by leaving the faulty code out.
            is_guess=context.cause_id == "source-error",
            caution="Its options and defaults may differ from those of the build that failed.",
        )


def _lacks_a_module(context: FixContext) -> bool:
    if not (context.failure and context.cause_id == "package-missing"):
        return False
    return any(need.kind == "pkg-config" for need in sought(context.build, context.failure))


def _setting_aside_overwritten(folder: str) -> tuple[MoveAside, ...]:
    """So that undo brings back a makefile or config.h that was written by hand."""
    names = (n for n in overwritten_by_configuring(folder) if not n.endswith((".in", ".m4")))
    paths = tuple(os.path.join(folder, name) for name in names)
    what = "the files that configuring writes over"
    return (MoveAside(folder, paths, what, products=True),) if paths else ()


def platform_target(context: FixContext) -> Iterator[Plan]:
    """Names a target where the default one only prints a list, or is for another platform."""
    build = context.build
    has_goal = any("=" not in word for word in build.call.values(""))
    if build.call.tool != "make" or has_goal or configurable(build):
        return
    try:
        makefile = Makefile(build.call, build.build_folder, build.environment)
    except REJECTED:
        return
    parts = [name for goal in makefile.goals for name in Targets(makefile).rule(goal).prerequisites]
    if context.cause_id == "permission-denied" and "install" in parts[1:]:
        rest = " ".join(name for name in parts if name != "install")
        step = store(context, (Override("goal", "make", rest),))
        yield Plan("platform-target", f"Build {rest}, without installing for the machine", (step,))
    patterns = _PLATFORM_TARGETS if build.builds_nothing() else _PLATFORM_TARGETS[:-1]
    names = (n for pattern in patterns for n in makefile.rules if re.fullmatch(pattern, n, re.I))
    for name in [each for each in names if each not in makefile.goals][:_MOST_OFFERED]:
        step = store(context, (Override("goal", "make", name),))
        title = f"Build the makefile's target {name}"
        doubt = _side_effect(Targets(makefile), name, context.project_root)
        yield Plan("platform-target", title, (step,)).with_doubt(doubt)


def _side_effect(targets: Targets, goal: str, root: str) -> str:
    """What the goal does that the user has not asked for, and undo could not take back."""
    try:
        places = installed_outside(targets, goal, root)
        deleted = [path for path in destroyed(targets, goal) if not is_binary(Path(path))]
    except REJECTED:
        return "Its recipes could not be read, so it may install or delete files."
    if places:
        return f"That target also installs, to {first_few(places, 1)}."
    names = [os.path.relpath(path, root) for path in deleted]
    return f"That target also deletes or replaces {first_few(names, 3)}." if names else ""
