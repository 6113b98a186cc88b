"""Every remedy, by the name that rules use for it. A remedy is one way of answering a cause."""

from collections.abc import Callable, Iterable
from importlib import import_module

from .context import FixContext
from .plan import Plan

Remedy = Callable[[FixContext], Iterable[Plan]]
"""It is quick, changes nothing, and yields the best plan first."""

# The module under fixes/, and the function in it.
REMEDIES = {
    "accept-old-code": "flags:accept_old_code",
    "autotools-timestamps": "autotools:autotools_timestamps",
    "build-isolation": "extension:build_isolation",
    "clashing-declaration": "declarations:clashing_declaration",
    "cmake-of-its-day": "cmake_version:cmake_of_its_day",
    "cmake-policy-minimum": "cmake_version:cmake_policy_minimum",
    "compiler-of-its-day": "compiler:compiler_of_its_day",
    "compiler-suggestion": "suggestion:suggestions",
    "correct-spelling": "spelling:correct_spelling",
    "cub": "cub:cub",
    "cuda-architecture": "architecture:cuda_architecture",
    "cuda-libraries": "cuda_libraries:cuda_libraries",
    "cuda-torch": "extension:cuda_torch",
    "cxx-runtime": "extension:cxx_runtime",
    "declare-function": "suggestion:for_undeclared_function",
    "fcommon": "flags:fcommon",
    "fetch-tags": "checkout:fetch_tags",
    "fewer-jobs": "jobs:fewer_jobs",
    "force-cuda": "extension:force_cuda",
    "forget-build-environment": "stale:forget_build_environment",
    "fresh-build-folder": "stale:fresh_build_folder",
    "gnu89-inline": "flags:gnu89_inline",
    "header-folder": "extension:header_folder",
    "include-cstdint": "include:include_header",
    "include-folder": "include:include_folder",
    "install-package": "packages:install_package",
    "install-unfound": "packages:install_unfound",
    "language-standard": "standard:language_standard",
    "link-library": "link:link_library",
    "make-executable": "scripts:make_executable",
    "misspelt-function": "suggestion:for_undefined_function",
    "older-autotools": "autotools:older_autotools",
    "other-build-system": "build_system:other_build_system",
    "other-dialect": "standard:other_dialect",
    "permissive": "flags:permissive",
    "platform-target": "build_system:platform_target",
    "port": "port:port",
    "position-independent-code": "flags:position_independent_code",
    "python-headers": "extension:python_headers",
    "regenerate-configure": "autotools:regenerate_configure",
    "run-autoreconf": "autotools:run_autoreconf",
    "regenerate-cython": "sdist:regenerate_cython",
    "relax-warning": "flags:relax_warning",
    "rebuild-stale": "stale:rebuild_stale",
    "remove-truncated": "stale:remove_truncated",
    "repair-submodules": "checkout:repair_submodules",
    "restore-from-metadata": "sdist:restore_from_metadata",
    "run-path": "link:run_path",
    "skip-tests": "skip_tests:skip_tests",
    "standard-headers": "include:standard_headers",
    "switch-cmake": "cmake_version:switch_cmake",
    "switch-compiler": "compiler:switch_compiler",
    "switch-toolkit": "toolkit:switch_toolkit",
    "torch-abi": "extension:torch_abi",
    "unix-line-ends": "scripts:unix_line_ends",
    "use-launcher": "launcher:use_launcher",
}
# Whatever a rule makes of these failures, their text or their logs may name something missing.
MAY_LACK_A_PACKAGE = (
    *("header-missing", "library-missing", "package-missing", "tool-missing"),
    *("python-module-missing", "build-script-error", "download-failed", "unknown"),
)


def remedy_named(name: str) -> Remedy:
    module, _, function = REMEDIES[name].partition(":")
    found: Remedy = getattr(import_module(f".fixes.{module}", __package__), function)
    return found
