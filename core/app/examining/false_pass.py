"""Notices a build that exited with 0 without building the project, or without testing it."""

import os
import re

from ...analysis.findings import Failure
from ...analysis.formats.builders import UP_TO_DATE
from ...base.files import read_end
from ...base.paths import CXX_SUFFIXES, source_names
from ...base.units import first_few
from ...base.walk import QUICK_ENTRIES, project_files
from ...command.folder import python_project
from ...diagnosis.finding import Finding
from ...logs.index import LogIndex
from ...project.build_folder import BuildFolder
from ...project.gather import gather
from ...project.overrides import records_of
from ...project.systems.build import Build
from ...runs.folder import Run
from ..locating import recorded_build
from ..snapshot import NO_TEST_RAN, Diagnosis
from .outputs import compiled_nothing, unloadable
from .overlooked import overlooked_changes
from .runner_output import no_test_ran
from .silenced import silenced_failure
from .stale_products import stale_product

_MOST_TARGETS = 20
_LAST_WORDS = 1 << 16


def false_pass(run: Run) -> Diagnosis | None:
    """What is wrong with a run that exited with 0, if anything is."""
    if not run.is_local:
        return None
    build = recorded_build(run)
    checks = (
        *(_built_the_original, _built_nothing, silenced_failure, _skipped_macro, stale_product),
        *(_unloadable_program, _hidden_by_a_fix, _cuda_left_out, _unloadable_module),
    )
    cause = next(filter(None, (check(run, build) for check in checks)), None)
    return _at_the_end(run, cause, cause.summary, is_false_pass=True) if cause else None


def doubtful_pass(run: Run) -> Diagnosis | None:
    """The remark on a run that may have left old products, which only a full build would show."""
    if not (run.is_local and (names := overlooked_changes(run, recorded_build(run)))):
        return None
    cause = Finding(
        "stale-build-dir",
        f"Nothing was compiled after the change of {first_few(names, 3)}.",
        "If the build uses that, its rules do not say so, and its products are out of date.",
        fixes=("rebuild-stale",),
        rule="edit-overlooked",
    )
    return _at_the_end(run, cause, cause.summary, is_false_pass=False)


def untested(run: Run) -> Diagnosis | None:
    """The remark on a run whose test runner found nothing to run. The build itself is sound."""
    if not (said := no_test_ran(run)):
        return None
    advice = (
        "The failed tests have been renamed or removed. Run them all."
        if run.request.only_failed_tests
        else "Check the filter on their names, and that the build was configured with its tests."
    )
    cause = Finding("test-failed", "No test ran.", advice, evidence=(said,), rule=NO_TEST_RAN)
    return _at_the_end(run, cause, said, is_false_pass=False)


def _at_the_end(run: Run, cause: Finding, text: str, is_false_pass: bool) -> Diagnosis:
    log = LogIndex(str(run.log_path))
    log.catch_up()
    line = max(log.line_count, 1)
    failure = Failure(line, text, text)
    return Diagnosis(failure, cause, line, is_false_pass=is_false_pass)


def _built_the_original(run: Run, build: Build) -> Finding | None:
    if not (original := build.original_source()):
        return None
    return Finding(
        "stale-build-dir",
        f"This built the sources in {original}, from where the build folder was copied.",
        "Configure this copy in an empty build folder.",
        fixes=("fresh-build-folder",),
        rule="built-the-original",
    )


def _built_nothing(run: Run, build: Build) -> Finding | None:
    if build.builds_nothing():
        return Finding(
            "build-script-error",
            "Nothing was built: the makefile's default target only prints a message.",
            "Name the target that you want, as in `buildmedic make TARGET`.",
            fixes=("platform-target",),
            rule="nothing-built",
        )
    if _lacks_products(run, build):
        return Finding(
            "build-script-error",
            "Nothing was compiled: the project has sources, but no object, library or program.",
            "See whether configuring left a part out, or name the target that you want.",
            fixes=("platform-target",),
            rule="nothing-compiled",
        )
    return None


def _unloadable_program(run: Run, build: Build) -> Finding | None:
    if not (programs := unloadable(build)):
        return None
    path, library = next(iter(programs.items()))
    return Finding(
        "build-script-error",
        f"{os.path.basename(path)} was built, but does not start: it cannot find {library}.",
        "Its link command gives a run path of its own. Add that library's folder to it.",
        fixes=("run-path",),
        rule="does-not-load",
        details={"programs": "\n".join(programs)},
    )


def _hidden_by_a_fix(run: Run, build: Build) -> Finding | None:
    records = [x for x in records_of(run.request.build_folder) if x.relaxations and not x.lapse()]
    if not records:
        return None
    from .relaxed import hidden_by  # an ordinary good build loads no remedy

    return hidden_by(records, run, build)


def _skipped_macro(run: Run, build: Build) -> Finding | None:
    if not (build.has_own_makefiles and BuildFolder(build.source_folder).has("autom4te.cache")):
        return None
    from ...project.dependencies.autoconf import skipped_macros

    if not (macro := next((need.name for need in skipped_macros(build.source_folder)), None)):
        return None
    return Finding(
        "package-missing",
        f"configure skips the check {macro}, because autoconf did not have that macro.",
        "Install the package that has it, run `autoreconf --force --install`, and configure.",
        fixes=("install-package",),
        rule="macro-skipped",
    )


def _lacks_products(run: Run, build: Build) -> bool:
    """A profile's command is to build everything. The user's own may be meant to clean."""
    if build.script_language not in ("cmake", "meson", "make"):
        return False
    if run.request.profile is not None:
        return compiled_nothing(build, run.request.project_root)
    # An ordinary good build is spared the reading of its makefile.
    is_idle = build.has_own_makefiles and re.search(UP_TO_DATE, read_end(run.log_path, _LAST_WORDS))
    return bool(
        is_idle and compiled_nothing(build, run.request.project_root) and _skips_compiles(build)
    )


def _skips_compiles(build: Build) -> bool:
    """Whether make has a compile to run, and a target that is not phony has a folder's name."""
    is_folder = any(os.path.isdir(os.path.join(build.build_folder, x)) for x in build.targets())
    return is_folder and any(map(build.compile_command, build.targets()[:_MOST_TARGETS]))


def _unloadable_module(run: Run, build: Build) -> Finding | None:
    if not (python_project(build.call) or BuildFolder(build.build_folder).has("setup.py")):
        return None
    from .extensions import load_failure, python_builds

    return next(filter(None, map(load_failure, python_builds(run, build))), None)


def _cuda_left_out(run: Run, build: Build) -> Finding | None:
    if not _skips_its_kernels(build):
        return None
    return Finding(
        "gpu-unavailable",
        "The CUDA code was left out: setup.py compiles it only where it sees a GPU.",
        "Build where a GPU is visible, or force it and name the GPU's architecture.",
        fixes=("force-cuda",),
        rule="cuda-left-out",
    )


def _skips_its_kernels(build: Build) -> bool:
    """Only on a machine that is set up to compile it, such as a cluster's login node."""
    if not python_project(build.call):
        return False
    from ...project.dependencies.python import gpu_guard

    source = build.source_folder
    if not gpu_guard(source, build.environment):
        return False
    paths = list(project_files(source, QUICK_ENTRIES))
    names = [os.path.splitext(os.path.basename(path)) for path in paths]
    hosts = {stem for stem, suffix in names if suffix in CXX_SUFFIXES}
    kernels = {stem for stem, suffix in names if suffix == ".cu"}
    compiled = {name for path in paths for name in source_names(path)}
    if not kernels or compiled & {*(kernels - hosts), *(f"{stem}.cu" for stem in kernels)}:
        return False
    facts = gather(build, build.environment)
    framework, report = facts.used.framework, facts.gpus
    has_no_gpu = not report.capabilities and not os.path.exists("/dev/nvidiactl")
    return bool(framework and framework.cuda and facts.toolkits and has_no_gpu)
