"""Folds the wrappers' complaints into one trail, such as pip > make > extern_x > nvcc."""

from .formats.format import Role
from .jobs import FailedJob
from .lazy import lazy
from .lines import Mark

# Outermost first. Wrappers complain in no fixed order, but they nest in one.
_NESTING = (
    "ci docker nix bitbake portage rpmbuild dpkg makepkg brew spack conan vcpkg colcon catkin"
    " gradle luarocks R node-gyp uv pip cargo scikit-build setup.py python"
).split()
_BUILDERS = ("make", "ninja", "nmake", "msbuild", "bazel", "scons", "b2", "cmake", "meson", "ctest")
_EXTERNAL_PROJECT = lazy(r"-stamp[/\\](?:\w+[/\\])?(.+)-[a-z]+$")


def tool_of(job: FailedJob) -> str | None:
    error = job.error
    if error.format.tool == "compiler" and error.file and f"{error.file}(" in error.line.text:
        if error.file.endswith((".cu", ".cuh")) or ".cu." in (job.name or ""):
            return "nvcc"
    return error.format.tool or None


def breadcrumb(job: FailedJob, marks: list[Mark]) -> tuple[str, ...]:
    relays = [mark for mark in marks if mark.role is Role.RELAY]
    tools = {relay.format.tool for relay in relays}
    trail = [tool for tool in _NESTING if tool in tools]
    # Builders that name a job beforehand do so from the outside in; the others from the inside out.
    above = [relay for relay in relays if relay.number < job.error.number and relay.format.opens]
    below = [relay for relay in relays if relay.number > job.error.number][::-1]
    for relay in above + below:
        if relay.format.tool in _BUILDERS and (
            relay in above or not relay.format.opens or relay.job
        ):
            trail.append(relay.format.tool)
            if project := _EXTERNAL_PROJECT.search(relay.job or ""):
                trail.append(project[1])
    if tool := tool_of(job):
        trail = [step for step in trail if step != tool] + [tool]
    return tuple(dict.fromkeys(trail))
