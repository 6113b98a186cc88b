"""Makes a conda compiler fit for building against this machine's own libraries."""

import os
import re

from ..machine.compatibility import major
from ..machine.facts import Compiler
from .case import Case
from .culprit import inside
from .steps.provide import Provide, provide, wrapper

_USE_SPECS = 'set -- -specs="${0%/*}/specs" "$@"'
# A Python that has loaded the system's libstdc++ cannot load a newer one for an extension.
_STATIC = 'case " $* " in *" -shared "*) set -- "$@" -static-libstdc++ ;; esac'


def system_flags(case: Case, compiler: Compiler) -> tuple[str, ...]:
    """Its own sysroot hides the system's headers and libraries, and its linker may be too old
    to read them. In the active environment that is as the user wants it."""
    active = case.environment.get("CONDA_PREFIX")
    if compiler.origin != "conda" or compiler.family != "gcc":
        return ()
    if (active and inside(compiler.path, active)) or not os.path.exists("/usr/include/stdio.h"):
        return ()
    flags = ["--sysroot=/"]
    if os.path.exists("/usr/bin/ld"):
        flags.append("-B/usr/bin/")
    multiarch = _multiarch()
    if os.path.isdir(f"/usr/include/{multiarch}"):
        flags += [f"-B/usr/lib/{multiarch}", "-idirafter", f"/usr/include/{multiarch}"]
    return tuple(flags)


def wrappers(case: Case, compiler: Compiler) -> Provide | None:
    """`gcc` and `g++` scripts that add those flags, and so reach sub-builds and nvcc too."""
    flags = system_flags(case, compiler)
    if not flags or not compiler.cc or not compiler.cxx:
        return None
    gccs = (each for each in case.facts.compilers if each.origin == "path" and each.family == "gcc")
    is_newer = major(compiler.version) > max((major(each.version) for each in gccs), default=0)
    files = {
        "gcc": wrapper(compiler.cc, flags, first=_USE_SPECS),
        "g++": wrapper(
            compiler.cxx, flags, first=f"{_USE_SPECS}\n{_STATIC}" if is_newer else _USE_SPECS
        ),
        "specs": _specs(compiler.cxx, is_newer),
    }
    what = f"scripts that point {compiler.label} at the system's libraries"
    return provide(case.build.build_folder, what, files)


def _specs(cxx: str, is_newer: bool) -> str:
    """conda ends every run path with its lib/, whose zlib would then hide the system's. Just
    before that go the folders that hold only its C++ runtime, and the system's."""
    prefix = os.path.dirname(os.path.dirname(os.path.realpath(cxx)))
    target = os.path.basename(os.path.realpath(cxx)).rpartition("-")[0]
    prefix = re.sub(r"[\s%]", r"\\\g<0>", prefix)
    runtime = (
        [f"{prefix}/lib/gcc/{target}/%(version)", f"{prefix}/{target}/lib"] if is_newer else []
    )
    system = next(filter(os.path.isdir, (f"/usr/lib/{_multiarch()}", "/usr/lib64")), "/usr/lib")
    options = " ".join(f"-rpath {folder}" for folder in (*runtime, system))
    return f"*endfile:\n+ %{{!static:{options}}}\n"


def _multiarch() -> str:
    return f"{os.uname().machine}-linux-gnu"
