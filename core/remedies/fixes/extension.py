"""The traps of building a Python extension, above all one for PyTorch."""

import os
import sys
from collections.abc import Iterator
from glob import escape, glob

from msgspec.structs import replace

from ...base.paths import inside
from ...base.walk import project_files
from ...changes.actions.edit import EditFile
from ...changes.actions.install import Install, InstallModules
from ...changes.actions.move import MoveAside
from ...changes.actions.rebuild import Recompile
from ...command.architectures import dotted, parse
from ...command.compiler import LANGUAGES
from ...command.folder import python_project
from ...machine.facts import Toolkit
from ...machine.prefixes import program_folders
from ...packages import python
from ...packages.need import Need
from ...packages.prefix import Prefix
from ...packages.store import environment_for
from ...packages.table import Provider, provider
from ...project.dependencies.cuda import site_packages
from ...project.dependencies.python import GpuGuard, gpu_guard
from ...project.systems.answers import Setting, combined
from ...project.systems.build import Build
from ..adjustments import AddLibraries
from ..advice import advice_of
from ..context import FixContext
from ..plan import Plan, Rank
from ..planning.architectures import NO_GPU, SetArchitectures, without_a_gpu
from ..planning.flags import flag_plan
from ..planning.python_builds import left_to_ninja, without_isolation
from ..planning.scripts import edits, mentions, replaced
from ..planning.settings import plan_for

_PYTHON_BYTES = 45 << 20
_CAPABILITY = r"(?<![\w.])(?:\w+\.)?cuda\.get_device_capability\((?:[^()]|\([^()]*\))*\)"
_HEADERS_OF_MODULES = ("numpy/_core/include", "numpy/core/include", "pybind11/include")


def build_isolation(context: FixContext) -> Iterator[Plan]:
    """An isolated build has no torch, or the newest in place of the one that it must run with."""
    is_about_cuda = context.cause_id == "cuda-version-mismatch"
    module = "torch" if is_about_cuda else (context.detail("module") or "").partition(".")[0]
    folders = site_packages(context.facts, context.variables) if module else []
    if any(glob(f"{escape(each)}/{module}{end}") for each in folders for end in ("/", ".py")):
        title = f"Build without isolation, with the {module} that you have installed"
        if plan := without_isolation(context, Plan("build-isolation", title, ())):
            yield replace(plan, kind=Rank.USE_EXISTING)


def force_cuda(context: FixContext) -> Iterator[Plan]:
    """Gets past a setup.py that asks about a GPU where there is none, as on a login node."""
    facts, build = context.facts, context.build
    toolkit = context.toolkit
    if toolkit is None or facts.gpus.capabilities or not python_project(build.call):
        return
    if context.failure and "get_device_capability" in "".join(context.failure.context):
        yield from _state_capability(context, toolkit)
    elif guard := gpu_guard(build.source_folder, context.variables):
        yield from _past_the_guard(context, toolkit, guard)


def _past_the_guard(context: FixContext, toolkit: Toolkit, guard: GpuGuard) -> Iterator[Plan]:
    build = context.build

    def means(each: Build) -> Setting | None:
        is_named = "TORCH_CUDA_ARCH_LIST" in context.variables
        named = None if is_named else SetArchitectures(without_a_gpu(toolkit), ()).setting(each)
        forced = Setting(variables=((guard.variable, "1"),) if guard.variable else ())
        return combined(forced, named) or Setting(variables=(("FORCE_CUDA", "1"),))

    torch = "torch" if mentions(build, r"(?m)^\s*import torch\s*$") else '__import__("torch")'
    edit = "ask for CUDA, not a GPU", guard.pattern, f"{torch}.backends.cuda.is_built()"
    own = [] if guard.variable else _in_setup(build, *edit)
    how = f"with {guard.variable}=1" if guard.variable else "by an edit"
    title = f"Compile the CUDA code although no GPU is visible, {how}"
    plan = plan_for(
        context, "force-cuda", title, within=build, means=means, first=own, recompile=True
    )
    if plan:
        yield replace(left_to_ninja(plan, build), trial_kind=None, caution=NO_GPU)


def _state_capability(context: FixContext, toolkit: Toolkit) -> Iterator[Plan]:
    """It is a guess unless the user has named their GPU, or the script also builds PTX."""
    has_ptx = mentions(context.build, r"-arch[= ]\W*(sm|compute)_|code=\S*compute_|\+PTX")
    named = parse(context.variables.get("TORCH_CUDA_ARCH_LIST", ""))
    for chosen in (named or parse(without_a_gpu(toolkit)))[-1:]:
        value = str(divmod(chosen.number, 10))
        if steps := _in_setup(context.build, "state the GPU's capability", _CAPABILITY, value):
            title = f"Build for a GPU of capability {dotted(chosen.number)}, by an edit"
            is_guess = len(named) != 1 and not has_ptx
            yield Plan("force-cuda", title, (*steps,), caution=NO_GPU, is_guess=is_guess)


def _in_setup(build: Build, purpose: str, pattern: str, new: str) -> list[EditFile]:
    found = edits(build, purpose, lambda _: (), lambda text: replaced(text, pattern, lambda _: new))
    return [each for each in found if os.path.basename(each.path) == "setup.py"][:1]


def cuda_torch(context: FixContext) -> Iterator[Plan]:
    """Other work may depend on the user's torch, so only they can choose this."""
    interpreter = context.facts.python
    root = python.own_environment(interpreter.path) if interpreter else None
    frameworks = interpreter.frameworks if interpreter else ()
    torch = next((each for each in frameworks if each.name == "torch" and not each.cuda), None)
    if not (interpreter and root and torch and sys.platform == "linux"):
        yield from advice_of("cuda-torch", context.cause) if context.cause else ()
        return
    names = ("torch", "torchgen", "functorch", "torch-*.dist-info")
    old = tuple(str(path) for name in names for path in root.glob(f"lib/*/site-packages/{name}"))
    version = torch.version.partition("+")[0]
    yield Plan(
        "cuda-torch",
        f"Replace torch {torch.version}, which has no CUDA, by its CUDA build",
        (InstallModules(interpreter.path, (f"torch=={version}",), replaced=old),),
        caution="This changes the virtual environment for all that uses it, until you undo it.",
        download_bytes=(provider(Need("python", "torch")) or Provider()).megabytes << 20,
        is_guess=True,
    )


def python_headers(context: FixContext) -> Iterator[Plan]:
    """Any installation of the same minor version has the same interface."""
    if (interpreter := context.facts.python) is None:
        return
    version = ".".join(interpreter.version.split(".")[:2])
    specs, inner = (f"python={version}",), f"include/python{version}"
    download = environment_for(specs)
    home = escape(context.variables.get("HOME", "/"))
    roots = [
        os.path.dirname(os.path.dirname(os.path.realpath(interpreter.path))),
        *map(os.path.dirname, program_folders(context.variables)),
        *glob(f"{home}/.pyenv/versions/*"),
        *glob(f"{home}/.local/share/uv/python/cpython-*"),
        download,
    ]
    found = next((root for root in roots if os.path.exists(f"{root}/{inner}/Python.h")), None)
    prefix = Prefix(found or download, include=(f"{found or download}/{inner}",))
    what = f"the headers of Python {version}"
    plan = plan_for(
        context,
        "python-headers",
        f"Use {what} in {prefix.include[0]}" if found else f"Install {what} without root",
        first=[] if found else [Install(f"Python {version}", download, specs)],
        means=lambda build: build.use_prefix(prefix),
    )
    if plan:
        size = 0 if found else _PYTHON_BYTES
        yield replace(plan, kind=Rank.USE_EXISTING, download_bytes=size, trial_kind=None)


def header_folder(context: FixContext) -> Iterator[Plan]:
    """PyTorch now compiles with ninja in another folder, where a relative -I leads nowhere. And
    NumPy 2 has moved the headers to which some scripts spell the way."""
    header, job, build = context.detail("header"), context.failed_job, context.build
    if not (header and job and python_project(build.call)) or context.owner is not build:
        return
    source = build.source_folder
    relative = [each for each in job.include_folders if not os.path.isabs(each)]
    named = [os.path.normpath(os.path.join(source, each)) for each in relative]
    packages = site_packages(context.facts, context.variables)
    of_modules = [f"{folder}/{each}" for folder in packages for each in _HEADERS_OF_MODULES]
    paths = (path for path in project_files(source) if path.endswith(f"/{header}"))
    own = [x.removesuffix(f"/{header}") for x in paths if not inside(x, f"{source}/build")]
    # Of several headers by one name, only the script can tell which is meant.
    candidates = (*named, *(own if len(own) == 1 else ()), *of_modules)
    if found := next((x for x in candidates if os.path.isfile(f"{x}/{header}")), None):
        folders = filter(os.path.isdir, named) if found in named else (found,)
        title, flags = f"Use the {header} that is in {found}", tuple(f"-I{x}" for x in folders)
        if plan := flag_plan(context, "header-folder", title, LANGUAGES, flags):
            yield replace(plan, kind=Rank.USE_EXISTING)


def cxx_runtime(context: FixContext) -> Iterator[Plan]:
    """setuptools does not take a .cu file for C++, and so links with the C compiler."""
    build, libraries = context.build, (context.detail("programs") or "").splitlines()
    relinking = MoveAside(build.build_folder, tuple(libraries), "what does not load", products=True)
    title, runtime = "Link with the C++ runtime", AddLibraries(("-lstdc++",))
    if plan := plan_for(context, "cxx-runtime", title, runtime, first=[relinking]):
        yield replace(plan, trial_kind=None)


def torch_abi(context: FixContext) -> Iterator[Plan]:
    """PyTorch's wheels took libstdc++'s new strings in 2.7, and some scripts ask for the old."""
    build, old = context.build, r"(?<=_GLIBCXX_USE_CXX11_ABI=)0"
    if steps := _in_setup(build, "use the C++ strings that PyTorch has", old, "1"):
        again = Recompile(build.build_folder, context.project_root, everything=True)
        yield Plan("torch-abi", "Compile with PyTorch's C++ ABI, by an edit", (*steps, again))
