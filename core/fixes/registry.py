"""The fix builders, by the names that rules use."""

from collections.abc import Callable, Iterable
from importlib import import_module

from .case import Case
from .plan import Plan

Builder = Callable[[Case], Iterable[Plan]]

# name -> "module in remedies/:function". A builder is quick, changes nothing and yields best first.
BUILDERS = {
    "switch-compiler": "compiler:switch_compiler",
    "repair-submodules": "submodules:repair_submodules",
    "cuda-architecture": "architecture:cuda_architecture",
    "switch-toolkit": "toolkit:switch_toolkit",
    "cub": "cub:cub",
    "link-library": "link:link_library",
    "position-independent-code": "flags:position_independent_code",
    "fcommon": "flags:fcommon",
    "language-standard": "standard:language_standard",
    "include-cstdint": "flags:include_header",
    "relax-warning": "flags:relax_warning",
    "cmake-policy-minimum": "cmake_version:cmake_policy_minimum",
    "switch-cmake": "cmake_version:switch_cmake",
    "fresh-build-folder": "stale:fresh_build_folder",
    "remove-truncated": "stale:remove_truncated",
    "fewer-jobs": "memory:fewer_jobs",
    "fetch-tags": "tags:fetch_tags",
    "install-package": "packages:install_package",
    "use-launcher": "launcher:use_launcher",
}


def builder(name: str) -> Builder:
    module, _, function = BUILDERS[name].partition(":")
    found: Builder = getattr(import_module(f".remedies.{module}", __package__), function)
    return found
