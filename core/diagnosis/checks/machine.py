"""Evidence from the machine's facts. These checks refuse no rule."""

from ...units import format_size
from ..scene import Scene
from .verdict import Details, Verdict, noted

_MOST_LISTED = 4


def free_disk(scene: Scene, details: Details) -> Verdict:
    if not scene.facts:
        return Verdict()
    limits = scene.facts.limits
    free = {"build": limits.disk_free, "temporary": limits.temporary_free}
    return noted(
        *(
            f"The {folder} folder's disk had {format_size(size)} free when the build began"
            for folder, size in free.items()
            if size is not None
        ),
        "The build folder's disk had no inodes left" if limits.inodes_free == 0 else None,
    )


def open_file_limit(scene: Scene, details: Details) -> Verdict:
    limits = scene.facts.limits if scene.facts else None
    if not (limits and limits.open_files):
        return Verdict()
    ceiling = f", and can be raised to {limits.open_files_ceiling}"
    return noted(f"The limit is {limits.open_files}{ceiling if limits.open_files_ceiling else ''}")


def installed_compilers(scene: Scene, details: Details) -> Verdict:
    compilers = scene.facts.compilers[:_MOST_LISTED] if scene.facts else ()
    return noted(*(f"{each.label} is installed as {each.path}" for each in compilers))


def installed_cmakes(scene: Scene, details: Details) -> Verdict:
    if not scene.facts:
        return Verdict()
    used = scene.facts.used.cmake
    others = [tool for tool in scene.facts.tools if tool.name == "cmake" and tool != used]
    return noted(
        f"The build uses CMake {used.version} ({used.path})" if used else None,
        *(f"CMake {each.version} is installed as {each.path}" for each in others[:_MOST_LISTED]),
    )


def python_in_use(scene: Scene, details: Details) -> Verdict:
    python = scene.facts.python if scene.facts else None
    return noted(f"The Python on PATH is {python.version} ({python.path})" if python else None)


def runtime_libraries(scene: Scene, details: Details) -> Verdict:
    prefix = scene.facts.session.conda_prefix if scene.facts else None
    return noted(
        f"A conda environment with its own libraries is active: {prefix}" if prefix else None
    )
