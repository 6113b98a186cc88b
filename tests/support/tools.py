"""Finds the tools that a test needs. A missing one skips the test, except in CI, where it fails."""

import os
import shutil
from pathlib import Path

import pytest

# Read at import, before the fixtures give each test its own home.
_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
TOOLCHAINS = Path(os.environ.get("BUILDMEDIC_TOOLCHAINS") or _CACHE / "buildmedic-toolchains")


def lacking(what):
    reason = f"needs {what}; .ci/toolchains installs it"
    if os.environ.get("BUILDMEDIC_REQUIRE_TOOLS"):
        pytest.fail(reason)
    pytest.skip(reason)


def program(name):
    """The path of a program on PATH or among the system's daemons."""
    return shutil.which(name) or shutil.which(name, path="/usr/sbin") or lacking(name)


def toolchain(name):
    """The prefix of gcc7, gcc14, cuda121, cuda122, cmake3 or cmake4."""
    if not (TOOLCHAINS / name / ".complete").exists():
        lacking(f"the {name} toolchain")
    return TOOLCHAINS / name
