"""Folds the wrappers' complaints into one trail, such as pip > make > extern_x > nvcc."""

from .formats.format import Role
from .jobs import FailedJob
from .lazy import lazy
from .lines import Mark

# Outermost first. Wrappers complain in no fixed order, but they nest in one.
_NESTING = (
    "ci docker nix bitbake portage rpmbuild dpkg makepkg brew spack conan vcpkg colcon catkin"
    " gradle luarocks gem R node-gyp poetry uv pip cargo scikit-build setup.py python"
)
_BUILDERS = ("make", "ninja", "nmake", "msbuild", "bazel", "scons", "b2", "cmake", "meson", "ctest")
_EXTERNAL_PROJECT = lazy(r"-stamp[/\\](?:\w+[/\\])?(.+)-[a-z]+$")


def tool_of(job: FailedJob) -> str | None:
    error = job.error
    if error.format.tool != "compiler" or not error.file:
        return error.format.tool or None
    # Others use nvcc's front end, and so its way to name a place, but not on CUDA sources.
    is_cuda = error.file.endswith((".cu", ".cuh")) or ".cu." in (job.name or "")
    return "nvcc" if is_cuda and f"{error.file}(" in error.line.text else "compiler"


def breadcrumb(job: FailedJob, marks: list[Mark]) -> tuple[str, ...]:
    relays = [mark for mark in marks if mark.role is Role.RELAY]
    tools = {relay.format.tool for relay in relays}
    trail = [tool for tool in _NESTING.split() if tool in tools]
    # Builders that name a job beforehand do so from the outside in; the others from the inside out.
    above = [relay for relay in relays if relay.number < job.error.number and relay.format.opens]
    below = [relay for relay in relays if relay.number > job.error.number][::-1]
    for relay in above + below:
        if relay.format.tool in _BUILDERS:
            trail.append(relay.format.tool)
            if project := _EXTERNAL_PROJECT.search(relay.job or ""):
                trail.append(project[1])
    if tool := tool_of(job):
        trail = [step for step in trail if step != tool] + [tool]
    return tuple(dict.fromkeys(trail))
