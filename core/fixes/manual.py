"""The fixes as things to do by hand, for a log whose machine and build folder we cannot see."""

from collections.abc import Iterator
from string import Formatter

from ..diagnosis.cause import Cause
from .change import Advice
from .plan import Plan

# A builder's name -> a title, what to do, and commands. Those that lack a detail are left out.
_BY_HAND = {
    "switch-compiler": (
        "Build with another compiler",
        "Set all three compilers, and configure in an empty build folder with the same options",
        "export CC=/path/to/gcc CXX=/path/to/g++ CUDAHOSTCXX=/path/to/g++",
    ),
    "repair-submodules": (
        "Fetch the submodules",
        "Update them. In one that holds only .git, run `git read-tree HEAD; git checkout-index -a`",
        "git submodule update --init --recursive",
    ),
    "cuda-architecture": (
        "Build for an architecture that this nvcc knows",
        "Choose one that both commands list, and change only the setting or -gencode at fault",
        "nvcc --list-gpu-arch",
        "nvidia-smi --query-gpu=compute_cap --format=csv",
    ),
    "switch-toolkit": (
        "Build with another CUDA toolkit",
        "Name it, and configure in an empty build folder with the same options",
        "export CUDACXX=/path/to/cuda/bin/nvcc CUDA_HOME=/path/to/cuda",
    ),
    "cub": (
        "Use only the toolkit's CUB",
        "Move any bundled cub/ folder away; replace cub::Sum with a functor of your own",
    ),
    "link-library": (
        "Link with lib{library}",
        "Add it after the objects that need it; linker flags and LDFLAGS come too early",
        "cmake -DCMAKE_{{C,CXX}}_STANDARD_LIBRARIES=-l{library} .",
    ),
    "position-independent-code": (
        "Compile position-independent code",
        "Build the static library again with -fPIC",
        "cmake -DCMAKE_POSITION_INDEPENDENT_CODE=ON .",
    ),
    "fcommon": (
        "Compile C with -fcommon",
        "Add -fcommon to the C flags, and compile everything again",
    ),
    "language-standard": (
        "Compile with -std={standard}",
        "Change the standard where the project sets it: CMAKE_CXX_STANDARD, cpp_std or a -std flag",
    ),
    "include-cstdint": (
        "Include <{include}>",
        "Add the #include to that file, or `-include {include}` to the flags",
    ),
    "relax-warning": (
        "Let -W{warning} warn without stopping the build",
        "Add -Wno-error={warning} after the project's own flags",
    ),
    "cmake-policy-minimum": (
        "Let CMake 4 take projects written for versions before 3.5",
        "Set this in the environment, which reaches sub-builds as -D does not",
        "export CMAKE_POLICY_VERSION_MINIMUM=3.5",
    ),
    "switch-cmake": (
        "Configure with another CMake",
        "Install a version that the project takes; `pip install cmake==VERSION` needs no root",
    ),
    "fresh-build-folder": (
        "Start the build folder afresh",
        "Note its options, which `cmake -N -L .` lists, and configure an empty folder with them",
    ),
    "remove-truncated": ("Make {object} again", "Delete that file, and build again"),
    "fewer-jobs": (
        "Build with fewer jobs",
        "Lower the -j on the command line, which beats MAKEFLAGS; under pip, set MAX_JOBS",
    ),
    "fetch-tags": (
        "Fetch the tags",
        "Fetch them, without --unshallow if the clone is complete; then configure again",
        "git fetch --unshallow --tags",
    ),
}


def manual_plans(cause: Cause) -> Iterator[Plan]:
    from .remedies.packages import package_plans

    for name in cause.fixes:
        if name == "install-package":
            yield from package_plans(cause)
        elif name in _BY_HAND and _details_of(_BY_HAND[name]) <= cause.details.keys():
            title, text, *commands = (each.format_map(cause.details) for each in _BY_HAND[name])
            yield Plan(name, title, (Advice(text, tuple(f"$ {each}" for each in commands)),))


def _details_of(texts: tuple[str, ...]) -> set[str]:
    return {name for text in texts for _, name, _, _ in Formatter().parse(text) if name}
