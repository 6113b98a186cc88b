"""A build folder that no longer fits its place, and files that were left half written."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from ...base.paths import inside
from ...base.units import first_few
from ...changes.action import Action
from ...changes.actions.move import MoveAside
from ...changes.actions.rebuild import Recompile, Redo
from ...changes.products import is_binary, objects, walk_without_aside
from ...project.systems.answers import Setting
from ..context import FixContext
from ..plan import Plan, Rank
from ..planning.reconfigure import configuring

_REBUILDS = "those files, and what is linked from them"
_PRODUCT = r"\.(o|obj|a|so[.\d]*|[gp]ch)"


def fresh_build_folder(context: FixContext) -> Iterator[Plan]:
    build = context.owner
    if not build.entries() or not build.can_start_afresh:
        return
    # Another generator has another build program, and the old one may be what has gone.
    setting = Setting(fresh=True, forget=("CMAKE_MAKE_PROGRAM",))
    if steps := configuring(context, build, setting):
        yield Plan(
            "fresh-build-folder",
            "Start the build folder afresh, keeping its options",
            steps,
            rebuilds="everything",
            trial_kind="configure",
        )


def forget_build_environment(context: FixContext) -> Iterator[Plan]:
    """Only the isolated build can configure its folder, and it passes its options every time."""
    if caches := context.build.stale_caches():
        what = "the CMake cache that names the last build's environment"
        step = MoveAside(context.build.build_folder, caches, what, products=True)
        title = "Let CMake look for its tools in the new build environment"
        yield Plan("forget-build-environment", title, (step,), "what the new paths affect")


def rebuild_stale(context: FixContext) -> Iterator[Plan]:
    step: Action
    if paths := tuple((context.detail("afresh") or "").splitlines()):
        what = "the files that are up to date only when they are made afresh"
        step = MoveAside(context.build.build_folder, paths, what, products=True)
    elif paths := tuple((context.detail("products") or "").splitlines()):
        step = Redo("what the build has passed over", paths[0], paths[1:])
    else:
        step = Recompile(context.build.build_folder, context.project_root, everything=True)
        yield Plan("rebuild-stale", "Compile everything again", (step,), "everything")
        return
    names = first_few([os.path.basename(path) for path in paths], 3)
    yield Plan("rebuild-stale", f"Make {names} again", (step,), _REBUILDS)


def remove_truncated(context: FixContext) -> Iterator[Plan]:
    if step := setting_aside_truncated(context):
        names = first_few([os.path.basename(path) for path in step.paths], 3)
        title = f"Make {names} again"
        yield Plan("remove-truncated", title, (step,), _REBUILDS, kind=Rank.USE_EXISTING)


def setting_aside_truncated(context: FixContext) -> MoveAside | None:
    """The file that the linker names, and others like it that it has not got to yet."""
    build = context.build
    if build.in_source:
        compiled = objects(build.build_folder, context.project_root)
    else:
        top = Path(os.path.realpath(build.build_folder))
        compiled = [
            str(p / name)
            for p, _, files in walk_without_aside(top)
            for name in files
            if name.endswith(".o")
        ]
    paths = [*_named(context, compiled)]
    # Other link errors name an archive's member too, as the one that needs something.
    damage = (
        context.failure.text if context.failure and context.cause_id == "stale-build-dir" else ""
    )
    members = re.findall(r"\.a\(([^()/]+)\)", damage)
    paths += (p for p in compiled if os.path.basename(p) in members or _is_blank(p))
    found = tuple(dict.fromkeys(paths))
    what = "the files that were left half written"
    return MoveAside(build.build_folder, found, what, products=True) if found else None


def _is_blank(path: str) -> bool:
    """Whether a file is empty, or zeros after a power cut. Bitcode is no ELF, but is sound."""
    if not os.path.isfile(path) or is_binary(Path(path)):
        return False
    with open(path, "rb") as file:
        return not file.read(4).strip(b"\0")


def _named(context: FixContext, compiled: list[str]) -> Iterator[str]:
    """Only what the build can make again: a log's word is not enough to move a file."""
    failure, job, build = context.failure, context.failed_job, context.build
    if failure is None:
        return
    cwd = context.failed_folder
    killed = context.cause_id == "out-of-memory"
    # A linker that is killed leaves an empty output, which make then takes for finished.
    name = failure.job if killed else context.detail("object")
    path = os.path.realpath(
        os.path.join(build.build_folder if killed and not job else cwd, name or "")
    )
    if name and not os.path.exists(path):
        # A sub-make need not say which folder it runs in.
        alike = [each for each in compiled if each.endswith(f"/{os.path.normpath(name)}")]
        path = alike[0] if len(alike) == 1 else path
    if not os.path.isfile(path) or not inside(path, build.build_folder):
        return
    is_made = (
        not build.in_source
        or path in compiled
        or build.job_command(os.path.relpath(path, cwd), cwd)
    )
    if is_made and (_is_blank(path) if killed else re.search(f"{_PRODUCT}$", path)):
        yield path
