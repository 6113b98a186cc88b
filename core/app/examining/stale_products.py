"""Notices a product that a good build has left as it was before an edit."""

import os
from collections.abc import Iterable

from ...base.walk import QUICK_ENTRIES, project_files
from ...changes.includers import Includers
from ...diagnosis.finding import Finding
from ...project.systems.build import Build
from ...runs.folder import Run
from .archives import former_members
from .autotools import ignored_by_the_autotools
from .clock_skew import left_stale
from .half_written import passed_over
from .orphans import orphan
from .precompiled import behind_precompiled
from .sub_makes import skipped_by_make


def stale_product(run: Run, build: Build) -> Finding | None:
    if ignored := ignored_by_the_autotools(run, build):
        return Finding(
            "stale-build-dir",
            f"The build has not taken in the edit of {ignored}: the autotools did not run.",
            "Run `autoreconf --install`, and build again.",
            fixes=("run-autoreconf",),
            rule="autotools-edit-ignored",
        )
    if misdated := left_stale(run):
        return _stale(
            "clock-skew",
            f"{os.path.basename(misdated[0])} was not built again after an edit, because it is "
            "dated in the future.",
            "Delete it and build again. Check the clock of the machine that made it.",
            products=misdated,
        )
    if unfinished := passed_over(run):
        return _stale(
            "unfinished-target",
            f"{os.path.basename(unfinished[0])} was left by a recipe that failed, and make took "
            "it for finished.",
            "Delete it and build again. With `.DELETE_ON_ERROR:` in the makefile, make does that.",
            products=unfinished,
        )
    if behind := Includers(build, run.request.project_root).left_behind(run.started):
        product, header = map(os.path.basename, min(behind.items()))
        return _stale(
            "unlisted-header",
            f"{product} was not built again after the edit of {header}, which it is made from.",
            "The build does not list that file. Build clean, or have it track its headers.",
            products=sorted(behind),
        )
    return _under_make(run, build) if build.has_own_makefiles else None


def _stale(rule: str, summary: str, advice: str, **paths: Iterable[str]) -> Finding:
    """The fix dates the `products` back, or sets aside what has to be made `afresh`."""
    details = {name: "\n".join(each) for name, each in paths.items()}
    return Finding(
        "stale-build-dir", summary, advice, fixes=("rebuild-stale",), rule=rule, details=details
    )


def _under_make(run: Run, build: Build) -> Finding | None:
    files = list(project_files(build.build_folder, QUICK_ENTRIES))
    if skipped := skipped_by_make(build, files, run.started):
        target, product = map(os.path.basename, min(skipped.items()))
        return _stale(
            "sub-make-skipped",
            f"{product} is out of date, but make did not run the sub-make that builds {target}.",
            "Delete that file and build again, or list its sources in the rule that calls make.",
            afresh=skipped,
        )
    if archives := former_members(build, files):
        path, members = min(archives.items())
        return _stale(
            "former-member",
            f"{os.path.basename(path)} still holds {members[0]}, which the makefile no longer "
            "lists, so programs may be linked with its old code.",
            "Delete the library and build again: `ar` never drops a member by itself.",
            afresh=archives,
        )
    if kept := behind_precompiled(run, build, files):
        stray, product = map(os.path.basename, kept[:2])
        return _stale(
            "stray-precompiled-header",
            f"{product} was compiled with an old {stray}, which gcc takes in place of the header.",
            "Delete both and build again. Do not pass headers to the compiler, as `$^` may.",
            afresh=kept,
        )
    if left := orphan(run, build, files):
        return Finding(
            "input-missing",
            f"{os.path.basename(left)} is still linked, but its source is gone.",
            "A clean build would fail. Put the source back, or change the makefile.",
            rule="source-gone",
        )
    return None
