"""Puts together what any build requires, and what a failed one was looking for."""

import os
import re
from collections.abc import Iterable

from ...analysis.findings import Failure
from ...base.files import read_text
from ...base.paths import MAKEFILES
from ...packages.need import Need, NeedKind, any_of
from ...packages.table import provider
from ..build_folder import BuildFolder
from ..systems.build import Build
from . import autoconf, make, meson
from .cmake import CMakeProject
from .includes import conditions_around, included_by, sources_in
from .messages import named_in, words_in

# No build fails for want of these, and some are very large.
_EXTRAS = r"doxygen|dot|.*tex|dvi.*|clang.*|valgrind|cppcheck|[gl]cov.*|java.*|rpm.*|wine.*"
_FOR_PYTHON_2 = r"SyntaxError: (Missing parentheses in call to|multiple exception types must)"
_TOP_FILES = {
    "cmake": ("CMakeLists.txt",),
    "meson": ("meson.build",),
    "autoconf": ("configure.ac", "configure.in"),
    "make": MAKEFILES,
}


def script_kind(build: Build) -> str | None:
    """Which of the project's build files we can read for this build; None if there are none."""
    kinds = [build.script_language] if build.script_language in ("cmake", "meson") else _TOP_FILES
    if build.has_own_makefiles:
        kinds = ["autoconf", "make"]
    elif build.script_language == "python":
        return None
    folder = BuildFolder(build.source_folder)
    return next((kind for kind in kinds if folder.has(*_TOP_FILES[kind])), None)


def required(build: Build) -> list[Need]:
    """What the build files plainly require, whether or not the machine has it."""
    source = build.source_folder
    match script_kind(build):
        case "cmake":
            return _valid(_cmake(build).required())
        case "meson":
            return _valid(
                (Need("program", "meson"), Need("program", "ninja"), *meson.required(source))
            )
        case "autoconf":
            macros = (*autoconf.generators(source), *autoconf.skipped_macros(source))
            return _valid((*macros, *autoconf.required(source)))
        case "make":
            text = make.makefile_text(source)
            stems = (
                (path, os.path.basename(path).partition(".")[0]) for path in sources_in(source)
            )
            named = (path for path, stem in stems if f"{stem}." in text or "wildcard" in text)
            return _valid((*make.required(source), *filter(provider, included_by(named))))
    return []


def sought(build: Build, failure: Failure) -> list[Need]:
    """What the failure says or implies was not found. The likeliest comes first."""
    message = "\n".join(dict.fromkeys((failure.text, *failure.context)))
    needs = list(named_in(f"{message}\n{failure.message}"))
    # A makefile may name the library's own folder, as in -I/usr/include/freetype2.
    folders = re.findall(r"-I ?/usr/include/([\w.+-]+)", failure.command or "")
    for at, need in enumerate(needs):
        if need.kind == "header" and folders:
            below = (Need("header", f"{folder}/{need.name}") for folder in folders)
            needs[at : at + 1] = any_of([need, *below])
    kind = script_kind(build)
    if "CMake Error" in message:
        is_summary = "feature_summary" in message
        needs += _cmake(build).sought("\n".join(failure.job_output) if is_summary else message)
    elif kind == "cmake" and (names := re.findall(r"(\w+)-NOTFOUND", message)):
        needs = [*_cmake(build).searched_for(names)] or needs
    elif "meson.build:" in message:
        needs += meson.sought(build.source_folder, message)
    elif "configure: error" in message and not needs:
        needs += autoconf.sought(failure.directory or build.build_folder)
    # A Python package must build for the user's Python, but a generator may run with any.
    if kind and re.search(_FOR_PYTHON_2, message):
        needs.append(Need("program", "python2"))
    if kind == "autoconf" and any(need.kind == "m4" for need in needs):
        needs += autoconf.generators(build.source_folder, regenerate=True)
        needs += autoconf.unexpanded_macros(build.source_folder)
    return _valid(needs)


def likely(build: Build, failure: Failure) -> list[Need]:
    """What the build will probably ask for next."""
    needs = list(named_in("\n".join((*failure.job_output, *failure.warnings))))
    needs = [need for need in needs if need.kind != "header"]
    if failure.tool in ("compiler", "linker"):
        needs += make.libraries_in(failure.command or "")
        folder = failure.directory or build.build_folder
        if failure.file and failure.tool == "compiler":
            needs += included_by(sources_in(os.path.dirname(os.path.join(folder, failure.file))))
        if script_kind(build) == "make":
            needs += make.required(folder, also_conditional=True)
    return _valid(needs)


def unfound(build: Build, failure: Failure, failed_configuring: bool) -> list[Need]:
    """What configuring looked for in vain and went on without, or names only in its own words.
    One of these may be behind a failure that says nothing plainer."""
    message = "\n".join(dict.fromkeys((failure.text, failure.message, *failure.context)))
    needs: list[Need] = []
    match script_kind(build):
        case "cmake":
            project = _cmake(build)
            needs += project.unfound("\n".join(failure.job_output))
            if not failed_configuring:
                needs += (need for need in project.failed_checks() if need.kind == "pkg-config")
        case "autoconf":
            needs += autoconf.programs(build.source_folder)
            needs += _in_config_log(build, "pkg-config")
        case "meson":
            log = _meson_log(build)
            needs += (Need("program", x) for x in re.findall(r"Program (\S+) found: NO", log))
            needs += (Need("package", x) for x in re.findall(r"ependency (\S+) found: NO", log))
    if failed_configuring:
        said = message.lower()
        needs = [need for need in needs if need.kind != "program" or need.name.lower() in said]
        needs += words_in(message)
    else:
        needs = [
            need
            for need in needs
            if (need.kind == "program") != (failure.tool in ("compiler", "linker"))
        ]
    return _valid(need for need in needs if not re.fullmatch(_EXTRAS, need.name, re.I))


def unfound_for_symbol(build: Build, failure: Failure, symbol: str) -> list[Need]:
    """What configuring took for optional, and may declare a name that the code uses anyway."""
    folder = failure.directory or build.build_folder
    conditions = conditions_around(read_text(folder, failure.file or ""), symbol)
    hints = f"{symbol} {conditions}".lower()
    packages = unfound(build, failure, failed_configuring=False)
    needs = [need for need in packages if need.name.lower().removeprefix("lib")[:5] in hints]
    # Such as security/pam_appl.h for pam_handle_t.
    for need in _unfound_headers(build):
        word = _first_word(os.path.basename(need.name))
        needs += [need] if len(word) > 2 and word == _first_word(symbol) else []
    return _valid(needs)


def missed_packages(build: Build, output: str) -> list[str]:
    """The packages that a configure step which passed has looked for in vain."""
    names: list[str] = []
    match script_kind(build):
        case "cmake":
            names += _cmake(build).missed_packages(output)
        case "autoconf":
            names += (need.name for need in _in_config_log(build, "pkg-config"))
        case "meson":
            # A fallback may supply it after all, so the last word on each counts.
            found = dict(re.findall(r"ependency (\S+) (?:.* )?found: (YES|NO)", _meson_log(build)))
            names += (name for name, answer in found.items() if answer == "NO")
    return list({x.lower(): x for x in names if not re.fullmatch(_EXTRAS, x, re.I)}.values())


def _unfound_headers(build: Build) -> list[Need]:
    names: list[str] = []
    match script_kind(build):
        case "cmake":
            return [need for need in _cmake(build).failed_checks() if need.kind == "header"]
        case "autoconf":
            return _in_config_log(build, "header")
        case "meson":
            names = re.findall(r'Has header "([^"]+)".*: NO', _meson_log(build))
    return [Need("header", name) for name in names]


def _first_word(name: str) -> str:
    return re.split(r"[\W_]", name.lower())[0]


def _in_config_log(build: Build, kind: NeedKind) -> list[Need]:
    checked = named_in(read_text(build.build_folder, "config.log"))
    return [need for need in checked if need.kind == kind]


def _meson_log(build: Build) -> str:
    return read_text(build.build_folder, "meson-logs/meson-log.txt")


def _cmake(build: Build) -> CMakeProject:
    roots = build.environment.get("CMAKE_PREFIX_PATH", "").split(os.pathsep)
    cache = BuildFolder(build.build_folder).cache
    return CMakeProject(build.source_folder, cache, [root for root in roots if root])


def _valid(needs: Iterable[Need]) -> list[Need]:
    return [need for need in dict.fromkeys(needs) if need.is_valid]
