"""The steps that bring a setting into a configured build folder."""

import os

from msgspec.structs import replace

from ..buildsystems.answers import Setting
from ..buildsystems.build import Build
from ..buildsystems.cmake import CMakeBuild
from ..buildsystems.cmakefolder.fetched import fetched_sources
from ..runs.request import Step
from .case import Case
from .change import Change
from .culprit import configurable, failed_configuring, generated, inner_builds
from .steps.afresh import StartAfresh
from .steps.configure import Configure
from .steps.pending import PendingOptions
from .steps.redo import Redo


def configure_again(case: Case) -> tuple[Change, ...]:
    """With nothing changed, so that values such as the version are worked out anew."""
    builds = outermost_configurable(case)
    return tuple(step for build in builds for step in configuring(case, build, Setting()))


def outermost_configurable(case: Case) -> list[Build]:
    """The build itself; or, if it is a script, the builds that the script drives."""
    if configurable(case.build):
        return [case.build]
    inner = [build for build in inner_builds(case) if configurable(build)]
    nested = {sub.build_folder for build in inner for sub in build.sub_builds()}
    return [build for build in inner if build.build_folder not in nested]


def configuring(
    case: Case, build: Build, setting: Setting, words: tuple[str, ...] = ()
) -> tuple[Change, ...]:
    """`words` must be in the failed job's command afterwards."""
    redo = redoing(case, build)
    # A folder that never configured is started afresh too: that is the only exact way back.
    fresh = build.system != "autotools" and (setting.fresh or not (redo or generated(build)))
    step = configure_step(build, replace(setting, fresh=fresh))
    if step is None:
        is_pending = build.system == "cmake" and setting.entries
        return (PendingOptions(build.build_folder, setting.entries),) if is_pending else ()
    failure, cxx = case.failure, dict(setting.variables).get("CXX", "")
    may_fail = failure and (failed_configuring(case) or not configurable(case.build))
    configure = Configure(
        build.build_folder,
        step,
        setting.entries,
        fresh,
        kept=build.configuration().options if fresh else (),
        cxx=cxx if fresh and os.path.isfile(cxx) else None,
        job=(failure.job or "") if failure else "",
        words=words,
        old_error=failure.message or failure.text if failure and may_fail else None,
        fetched=fetched_sources(build.build_folder, build.source_folder),
    )
    if not fresh:
        return configure, *redo
    former = build.configure_step(Setting(fresh=True))
    afresh = StartAfresh(build.build_folder, build.source_folder, build.in_source, former)
    return afresh, configure, *redo


def configure_step(build: Build, setting: Setting) -> Step | None:
    """For a build that is configured, a setting's program is the one that configures it."""
    step = build.configure_step(setting)
    if step and setting.program:
        return step._replace(command=(setting.program, *step.command[1:]))
    return step


def redoing(case: Case, build: Build) -> tuple[Redo, ...]:
    """If it is an ExternalProject, which its parent builds only while it has no stamp."""
    return tuple(
        Redo(f"the sub-build {project.name}", f"{project.stamp_folder}/{project.name}-build")
        for parent in (case.build, *inner_builds(case))
        if isinstance(parent, CMakeBuild)
        for project in parent.external_projects
        if project.build_folder == build.build_folder != parent.build_folder
    )
