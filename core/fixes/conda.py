"""Makes a conda compiler fit for building against this machine's own libraries."""

import os
import sysconfig

from ..machine.compatibility import major
from ..machine.facts import Compiler
from .case import Case
from .culprit import inside
from .steps.provide import Provide, provide, wrapper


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
    multiarch = sysconfig.get_config_var("MULTIARCH") or f"{os.uname().machine}-linux-gnu"
    if os.path.isdir(f"/usr/include/{multiarch}"):
        flags += [f"-B/usr/lib/{multiarch}", "-idirafter", f"/usr/include/{multiarch}"]
    return tuple(flags)


def wrappers(case: Case, compiler: Compiler) -> Provide | None:
    """`gcc` and `g++` scripts that add those flags, and so reach sub-builds and nvcc too."""
    flags = system_flags(case, compiler)
    if not flags or not compiler.cc or not compiler.cxx:
        return None
    cxx = wrapper(compiler.cxx, flags)
    system = (
        each for each in case.facts.compilers if each.origin == "path" and each.family == "gcc"
    )
    if major(compiler.version) > max((major(each.version) for each in system), default=0):
        # A Python that has loaded the system's libstdc++ cannot load a newer one for an extension.
        static = 'case " $* " in *" -shared "*) set -- "$@" -static-libstdc++ ;; esac'
        cxx = wrapper(compiler.cxx, flags, first=static)
    what = f"scripts that point {compiler.label} at the system's libraries"
    return provide(case.build.build_folder, what, {"gcc": wrapper(compiler.cc, flags), "g++": cxx})
