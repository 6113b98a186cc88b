"""Works out from a command line alone in which folder it builds."""

import os
from collections.abc import Sequence

from ..base.paths import CMAKE_CACHE
from .calls import Call, calls

_MESON_BUILDS = ("compile", "install", "test")
_DRY_RUN = (
    *("-n", "--dry-run", "--just-print", "--recon", "-q", "--question", "-t", "--touch"),
    *("-h", "--help", "--version"),
)


def build_folder(command: Sequence[str], cwd: str) -> str:
    return folder_of(main_call(command, cwd))


def main_call(command: Sequence[str], cwd: str) -> Call:
    """The first call that builds, unless a later one builds the folder around it. Else the last
    of any tool we know, else the command itself."""
    known = [call for call in calls(command, cwd) if call.tool]
    whole = Call(command[0] if command else "", tuple(command[1:]), cwd)
    main, *later = list(filter(builds, known)) or known[-1:] or [whole]
    for call in (call for call in later if call.tool == main.tool == "make"):
        if folder_of(main).startswith(f"{folder_of(call)}/") and not call.values(""):
            main = call
    return main


def configures(call: Call) -> bool:
    if call.tool == "cmake":
        return not call.values("--build", "--install", "--workflow", "-E", "-P", "--version")
    if call.tool == "meson":
        operands = call.values("")
        return bool(operands) and operands[0] not in (*_MESON_BUILDS, "dist", "subprojects")
    return call.tool == "configure"


def builds(call: Call) -> bool:
    if call.tool == "cmake":
        return bool(call.values("--build", "--workflow"))
    if call.tool == "meson":
        return any(operand in _MESON_BUILDS for operand in call.values("")[:1])
    return call.tool in ("make", "ninja") or python_project(call) is not None


def runs_no_recipe(call: Call) -> bool:
    """Whether make or ninja is told only to print, ask or pretend."""
    return call.tool in ("make", "ninja") and bool(call.values(*_DRY_RUN))


def folder_of(call: Call) -> str:
    if call.tool in ("cmake", "ctest"):
        return _cmake_folder(call)
    if call.tool == "meson" and configures(call):
        return meson_folders(call)[1]
    if call.tool in ("make", "ninja", "meson"):
        folders = call.values("-C", "--directory")
        return call.path(*(folders if call.tool == "make" else folders[-1:]))
    return python_project(call) or call.cwd


def cmake_source(call: Call) -> str:
    """Where a configure command looks for CMakeLists.txt and presets."""
    return call.path(call.value("-S", "-H") or call.value("") or "")


def cmake_preset(call: Call) -> tuple[str, str] | None:
    """The kind and name of the preset that the call uses."""
    if (name := call.value("--preset")) is None:
        # `--build` would otherwise take `--preset` for its folder.
        built = call.value("--build") or ""
        if built.startswith("--preset"):
            return "build", built.partition("=")[2] or next(iter(call.values("")), "")
        return ("workflow", call.value("") or "") if call.values("--workflow") else None
    if call.tool == "ctest":
        return "test", name
    kinds = (kind for kind in ("build", "workflow") if call.values(f"--{kind}"))
    return next(kinds, "configure"), name


def _cmake_folder(call: Call) -> str:
    named = call.value("-B", "--build", "--install", "--test-dir")
    if named and not named.startswith("-"):
        return call.path(named)
    if preset := cmake_preset(call):
        from .presets import Presets

        presets = Presets(cmake_source(call) if preset[0] == "configure" else call.cwd)
        return presets.binary_folder(presets.configure_preset(*preset)) or call.cwd
    existing = call.path(call.value("") or "")
    return existing if os.path.isfile(os.path.join(existing, CMAKE_CACHE)) else call.cwd


def meson_folders(call: Call) -> tuple[str, str]:
    """Source and build folder of `meson setup`, which takes them in either order."""
    operands = call.values("")
    named = operands[1:] if operands[0] in ("setup", "configure") else operands
    first, second, *_ = (*map(call.path, named), call.cwd, call.cwd)
    if os.path.isfile(os.path.join(first, "meson.build")):
        return first, second
    return second, first


def python_project(call: Call) -> str | None:
    """The local project that pip, uv, build or setup.py is asked to build."""
    if call.tool != "python":
        return None
    words = (call.program, *call.values(""))
    for word in words:
        if os.path.basename(word) == "setup.py":
            return call.path(os.path.dirname(word))
    frontend = call.value("-m") or os.path.basename(call.program)
    if not frontend.startswith(("pip", "uv", "build", "pyproject-build")):
        return None
    verbs = words[1:2] if frontend == "uv" else ()
    defaults = ["."] if "build" in frontend or verbs in (("build",), ("sync",)) else []
    local = [word.partition("[")[0] for word in words[1:] if word.startswith(".") or "/" in word]
    return next(filter(os.path.isdir, map(call.path, local + defaults)), None)
