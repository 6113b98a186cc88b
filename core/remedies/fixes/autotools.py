"""Mends what the autotools generated: by its times, by making it anew, or with older autotools."""

import os
import re
from collections.abc import Iterator

from ...base.units import first_few
from ...changes.actions.attributes import Touch
from ...changes.actions.autoreconf import Autoreconf
from ...changes.actions.install import Install, toolchain_prefix
from ...changes.actions.preserve import Preserve
from ...changes.actions.provide import provide
from ...project.autotools_edits import edited_inputs
from ...project.overrides import Override
from ..context import FixContext
from ..plan import Plan, Rank
from ..planning.autotools import CONFIGURE_INPUTS, generated_files, setting_aside_generated
from ..planning.settings import store

_OF_THE_SCRIPTS = ("build-script-error", "input-missing", "platform-unsupported", "unknown")
# autoconf 2.70 and automake 1.16.3 began to refuse much that their forerunners let pass.
_OLDER = ("autoconf=2.69", "automake=1.16.2", "libtool")
_PROGRAMS = "autoreconf autoconf autoheader autom4te aclocal automake libtoolize"


def _source(context: FixContext) -> str | None:
    """The folder with configure.ac, if the build is one that would run autoreconf there."""
    profile = context.profile
    if not (context.follows_profile and profile and profile.uses_configure_script):
        return None
    source = os.path.normpath(os.path.join(context.project_root, profile.source))
    return source if any(os.path.exists(f"{source}/{name}") for name in CONFIGURE_INPUTS) else None


def autotools_timestamps(context: FixContext) -> Iterator[Plan]:
    source = context.build.source_folder
    if paths := generated_files(source, ("stamp-h.in",)):
        edited = [os.path.relpath(path, source) for path, _ in edited_inputs(source)]
        yield Plan(
            "autotools-timestamps",
            "Use configure and Makefile.in as they came, although their times are out of order",
            (Touch(tuple(paths), "the files that the autotools generated"),),
            caution="If you have edited configure.ac or a Makefile.am, run autoreconf instead.",
            kind=Rank.USE_EXISTING,
        ).with_doubt(f"It would hide your edit of {first_few(edited, 3)}." if edited else "")


def run_autoreconf(context: FixContext) -> Iterator[Plan]:
    source = context.build.source_folder
    if any(edited_inputs(source)) and context.build.which("autoreconf"):
        title = "Run autoreconf, so that the build takes in your edit"
        steps = (Preserve(source), Autoreconf(source))
        yield Plan("run-autoreconf", title, steps, "what the new makefiles affect")


def regenerate_configure(context: FixContext) -> Iterator[Plan]:
    source = _source(context)
    if not source or os.path.exists(f"{source}/autom4te.cache"):
        return  # it was generated on this machine
    is_of_autotools = re.match("auto|aclocal", context.detail("tool") or "")
    if (context.cause_id in _OF_THE_SCRIPTS or is_of_autotools) and (
        steps := setting_aside_generated(source)
    ):
        title = "Generate the configure script anew, with autoreconf"
        first = (*steps, Preserve(source))
        yield Plan("regenerate-configure", title, first, "everything", starts_over=True)


def older_autotools(context: FixContext) -> Iterator[Plan]:
    source = _source(context)
    if not source or not os.path.exists(f"{source}/autom4te.cache"):
        return
    if context.cause_id not in _OF_THE_SCRIPTS or context.step.name == "build":
        return
    prefix = toolchain_prefix("autoconf-2.69")
    links = {name: f"{prefix}/bin/{name}" for name in _PROGRAMS.split()}
    programs = provide(source, "links to the older autotools", links=links)
    macros = ["/usr/share/aclocal", f"{prefix}/share/aclocal"]
    paths = [("PATH", programs.folder), *(("ACLOCAL_PATH", each) for each in macros)]
    yield Plan(
        "older-autotools",
        "Install autoconf 2.69 and automake 1.16.2 without root, and generate configure with them",
        (
            Install("older autotools", prefix, _OLDER, links["autoconf"]),
            programs,
            *setting_aside_generated(source),
            Preserve(source),
            store(context, tuple(Override("path", name, folder) for name, folder in paths)),
        ),
        rebuilds="everything",
        starts_over=True,
        kind=Rank.OLDER_TOOLCHAIN,
        download_bytes=20 << 20,
    )
