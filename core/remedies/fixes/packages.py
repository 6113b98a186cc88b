"""Gets a missing header, library, tool or module without root, or says who can."""

import os
import shutil
import sys
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from ...base.units import first_few, format_size
from ...base.walk import listing
from ...changes.action import Action, Advice
from ...changes.actions.autoreconf import Autoreconf
from ...changes.actions.install import InstallModules, InstallPackages
from ...diagnosis.packages import missing_thing
from ...packages import advice, private, python
from ...packages.cuda.libraries import library_for
from ...packages.debian import index
from ...packages.debian.apt import installed
from ...packages.files import locate, python_package_prefix, sought_files, unsearched_prefix
from ...packages.need import Need
from ...packages.prefix import Prefix
from ...packages.selection import (
    SOURCE_VARIABLE,
    PackageRequest,
    download_size,
    select,
    uses_debian,
)
from ...packages.store import environment_for
from ...packages.table import Provider, provider
from ...project.build_folder import MARKERS, BuildFolder
from ...project.dependencies import needs as reading
from ...project.dependencies.autoconf import skipped_macros
from ...project.dependencies.cuda import site_packages
from ...project.dependencies.includes import OwnFiles
from ...project.dependencies.python import declared
from ...project.systems.answers import Setting
from ...project.systems.build import Build
from ...project.systems.prefixes import search_variables
from ..context import FixContext, generated
from ..package_advice import managers_of, package_plans
from ..plan import Plan, Rank
from ..planning.python_builds import without_isolation
from ..planning.settings import plan_for
from ..registry import MAY_LACK_A_PACKAGE

_MAY_LACK_A_PART = ("source-error", "input-missing", "submodule-missing", "link-undefined-symbol")
_GENERATED = "generated-header"
# These have fixes of their own, which keep them in step with the rest of the toolchain.
_TOOLCHAIN = ("gcc", "g++", "libc6-dev", "gcc-multilib")


def install_package(context: FixContext) -> Iterator[Plan]:
    if context.cause is None:
        return
    sought = _sought(context)
    folders = site_packages(context.facts, context.variables)
    if sought and (prefix := python_package_prefix(sought[0], folders)):
        # Nothing else is offered: a second copy of the library would clash with it in Python.
        title = f"Use the {sought[0].name} that is in {prefix.root}"
        yield from _using(context, "use-installed", title, prefix, (), Rank.USE_EXISTING)
        return
    plans = [*_from_the_machine(context, sought), *_with_pip(context, sought)]
    plans += (*_from_the_prefix(context, sought), *_into_the_prefix(context, sought))
    yield from plans
    if not plans and "install-package" in context.cause.fixes and not _is_cudas(context):
        by_hand = package_plans(context.cause, context.facts.session)
        yield from list(_unpackaged(context, sought)) or by_hand


def _unpackaged(context: FixContext, sought: Sequence[Need]) -> Iterator[Plan]:
    """Once the distribution's index of files has been searched, a search by hand finds no more."""
    environment = context.variables
    if not (uses_debian(environment) and index.has_index()):
        return
    lacking = tuple(need for need in sought if not locate(need, environment))
    # A search of the packages' names may still help with a loose name.
    exact = tuple(n for n in lacking if n.kind in ("header", "library", "pkg-config"))
    for need in select(PackageRequest(exact), environment).unavailable[:1]:
        if not provider(need):
            file = sought_files(need)[0].name
            text = (
                f"No package in this machine's apt sources has {file} where a build looks for it. "
                "Build it from its own sources, or turn off the option that needs it"
            )
            yield Plan("install-package", f"Get {need} from elsewhere", (Advice(text),))


def install_unfound(context: FixContext) -> Iterator[Plan]:
    """Only the distribution's own index of files can tell which of these names mean anything."""
    if context.failure is None or context.cause_id not in (*MAY_LACK_A_PACKAGE, *_MAY_LACK_A_PART):
        return
    if context.rule == _GENERATED:
        return
    environment, own = context.variables, OwnFiles(context.project_root)
    root = private.root_for(context.project_root, context.build.build_folder)
    if context.cause_id != "source-error":
        needs = reading.unfound(context.owner, context.failure, context.failed_configuring)
    else:
        symbol = context.detail("symbol")
        needs = reading.unfound_for_symbol(context.owner, context.failure, symbol) if symbol else []
    named = missing_thing(context.cause.details) if context.cause else None
    needs += [named] if named and named.is_valid else []
    # A message may quote the project's own name, and the distribution may have a copy of it.
    project = os.path.basename(context.project_root).lower()
    names = {need: need.name.lower().removeprefix("lib") for need in needs}
    needs = [need for need, name in names.items() if len(name) < 3 or name not in project]
    needs = [need for need in needs if _is_ours(need) and need not in own]
    lacking = tuple(n for n in needs if not locate(n, environment, private.usr_like_folders(root)))
    if lacking:
        yield from _into_the_prefix(context, (), PackageRequest(likely=lacking))


def _is_cudas(context: FixContext) -> bool:
    """Then the remedies for CUDA have the fix, and no advice is needed."""
    need = missing_thing(context.cause.details) if context.cause else None
    return sys.platform == "linux" and bool(need and (need.name == "nvcc" or library_for(need)))


def _sought(context: FixContext) -> list[Need]:
    if context.failure is None or context.cause is None:
        return []
    needs = reading.sought(context.owner, context.failure)
    # A rule's loose name for it is a last resort.
    if (named := missing_thing(context.cause.details)) and named.is_valid and not needs:
        needs.append(named)
    own = OwnFiles(context.project_root)
    if context.rule == _GENERATED:
        needs = list(filter(provider, needs))
    return [need for need in needs if (provider(need) or need not in own) and _is_ours(need)]


def _is_ours(need: Need) -> bool:
    is_cudas = need.name == "nvcc" or need.name.startswith(("cub/", "thrust/")) or library_for(need)
    # A distribution's Python headers may be of another version than the build's Python.
    return (
        not is_cudas
        and need.name != "Python.h"
        and (provider(need) or Provider()).apt not in _TOOLCHAIN
    )


def _from_the_machine(context: FixContext, sought: Sequence[Need]) -> Iterator[Plan]:
    for need in sought[:1]:
        is_lacking = not locate(need, context.variables)
        if is_lacking and (prefix := unsearched_prefix(need, context.variables)):
            title = f"Use the {need.name} that is in {(*prefix.program, *prefix.include)[0]}"
            yield from _using(context, "use-installed", title, prefix, (), Rank.USE_EXISTING)


def _from_the_prefix(context: FixContext, sought: Sequence[Need]) -> Iterator[Plan]:
    """A header that has been installed, in a folder that the build expects under /usr."""
    root = private.root_for(context.project_root, context.build.build_folder)
    job = context.failed_job
    if not (job and sought and sought[0].kind == "header"):
        return
    named = [root + each for each in job.include_folders if each.startswith("/usr/")]
    tops = (f"{top}/include" for top in private.usr_like_folders(root))
    inner = [f"{top}/{name}" for top in tops for name in listing(top)]
    having = [each for each in (*named, *inner) if os.path.exists(f"{each}/{sought[0].name}")]
    if having and (having[0] in named or len(having) == 1):
        prefix = Prefix(
            root, include=tuple(dict.fromkeys((having[0], *filter(os.path.isdir, named))))
        )
        title = f"Use the {sought[0].name} that is in {having[0]}"
        yield from _using(context, "use-installed", title, prefix, (), Rank.USE_EXISTING)


def _python(context: FixContext) -> str:
    named = context.owner.configuration().python or "python3"
    return shutil.which(named, path=context.variables.get("PATH")) or ""


def _takes_debians_modules(context: FixContext) -> bool:
    return _python(context).startswith("/usr/bin/python3") and uses_debian(context.variables)


def _with_pip(context: FixContext, sought: Sequence[Need]) -> Iterator[Plan]:
    modules = [need for need in sought if need.kind == "python"]
    lines = declared(context.project_root) if modules else []
    names = tuple(dict.fromkeys(filter(None, (python.requirement_for(n, lines) for n in modules))))
    if not names or not (interpreter := _python(context)):
        return
    size = sum((provider(need) or Provider()).megabytes << 20 for need in modules)
    title = f"Install {', '.join(names)} with pip"
    if python.own_environment(interpreter):
        plans = [Plan("install-module", title, (InstallModules(interpreter, names),))]
    else:
        folder = environment_for(("python", os.path.realpath(interpreter), *names))
        step, prefix = InstallModules(interpreter, names, folder), Prefix(folder, python=(folder,))
        plans = list(_using(context, "install-module", title, prefix, [step], Rank.PRIVATE_INSTALL))
    plans = [without_isolation(context, plan) or plan for plan in plans]
    yield from (replace(plan, download_bytes=size) for plan in plans)


def _request(context: FixContext, sought: Sequence[Need], root: str) -> PackageRequest:
    """Everything that the build files plainly require comes in the same round."""
    environment, roots, own = (
        context.variables,
        private.usr_like_folders(root),
        OwnFiles(context.project_root),
    )
    roots = roots if any(root in value for value in environment.values()) else []

    def lacking(needs: Sequence[Need]) -> list[Need]:
        return [need for need in needs if not locate(need, environment, roots) and _is_ours(need)]

    if not _takes_debians_modules(context):
        # What is compiled against another NumPy's headers may refuse to load.
        sought = [x for x in sought if x.kind != "python" and not x.name.startswith("numpy/")]
    said = " ".join((context.message, *(context.failure.context if context.failure else ())))
    is_about_versions = not lacking(sought) and "version" in said.lower()
    refused = [need for need in sought if (need.minimum or need.below) and is_about_versions][:1]
    # What is there for a search of ours may still lack the part that the build wants.
    needs = lacking(sought) or ([] if refused else list(sought))
    if not (needs or refused) and context.cause_id not in ("package-missing", "header-missing"):
        return PackageRequest()
    required = [need for need in lacking(reading.required(context.owner)) if need not in own]
    likely = reading.likely(context.owner, context.failure) if context.failure else []
    likely = [need for need in lacking(likely) if need not in own and need.kind != "python"]
    certain = tuple(dict.fromkeys(needs + required))
    return PackageRequest(
        certain, tuple(need for need in likely if need not in certain), tuple(refused)
    )


def _into_the_prefix(
    context: FixContext, sought: Sequence[Need], request: PackageRequest | None = None
) -> Iterator[Plan]:
    environment, folder = context.variables, context.build.build_folder
    root = private.root_for(context.project_root, folder)
    request = request or _request(context, sought, root)
    contents = private.contents_of(root)
    selection = select(request, environment, contents.debian)
    have = {*contents.debian, *contents.conda_libraries, *sum(contents.conda_tools, ())}
    have = have if any(root in value for value in environment.values()) else set()
    have |= installed(environment).keys() if selection.debian or selection.undecided else set()
    names = [name for name in selection.names if name not in have]
    for need in (need for need in selection.undecided if need not in request.likely):
        # Until the index has been fetched, only our table can name a package.
        usual = [name for name in (provider(need) or Provider()).apt.split() if name not in have]
        names += usual or [f"what has {need}"]
    exposed = [each[1] for each in selection.exposed if each not in contents.exposed]
    if not (listed := list(dict.fromkeys(names)) or exposed):
        return
    size, is_exact = download_size(selection, environment)
    debian = uses_debian(environment)
    from_conda = selection.conda_libraries or contents.conda_libraries
    prefix = private.layout(root, debian, bool(from_conda))
    if any(need.kind == "python" for need in request.needs):
        prefix = replace(prefix, python=(f"{root}/usr/lib/python3/dist-packages",))
    source = tuple(each for each in environment.items() if each[0] == SOURCE_VARIABLE)
    steps: list[Action] = [InstallPackages(root, request, folder, source)]
    source_folder = context.owner.source_folder
    macros = [need for need in sought if need.kind == "m4"] or skipped_macros(source_folder)
    if macros and os.path.exists(f"{source_folder}/configure"):
        steps.append(Autoreconf(source_folder, search_variables(prefix, environment)))
    purpose = f", {'for' if size == index.USUAL_SIZE else 'with'} Debian's file index"
    purpose *= bool(selection.undecided)
    amount = f" ({'about ' * (not is_exact)}{format_size(size)}{purpose})" * bool(size)
    title = f"Install {first_few(listed, 4)} without root{amount}"
    dnf = advice.dnf_names((*request.needs, *request.other_version))
    dnf = dnf if "dnf" in managers_of(context.facts.session) else []
    for plan in _using(context, "install-package", title, prefix, steps, Rank.PRIVATE_INSTALL):
        yield replace(plan, download_bytes=size, dnf_packages=tuple(dnf))


def _using(
    context: FixContext, id: str, title: str, prefix: Prefix, first: Sequence[Action], kind: Rank
) -> Iterator[Plan]:
    def means(build: Build) -> Setting:
        setting = build.use_prefix(prefix)
        # The next build configures such a folder anyway, and its tool may be what is missing.
        is_untouched = not generated(build) and not BuildFolder(build.build_folder).has(*MARKERS)
        return replace(setting, fresh=False, forget=()) if is_untouched else setting

    # With its macros, configure defines other things, which make does not notice.
    recompile = any(isinstance(step, Autoreconf) for step in first)
    if plan := plan_for(context, id, title, first=first, means=means, recompile=recompile):
        yield replace(plan, kind=kind, trial_kind=None)
