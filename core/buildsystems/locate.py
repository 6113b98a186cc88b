"""Tells which build system a step uses."""

import os
from collections.abc import Mapping

from ..runs.request import Step
from .answers import Knobs
from .build import Build
from .folder import folder_of, main_call

SYSTEMS: tuple[type[Build], ...] = ()


def locate(step: Step, environment: Mapping[str, str], knobs: Knobs | None = None) -> Build:
    """`knobs` are the project's own, from its profile."""
    call = main_call(step.command, step.cwd)
    return Build(step, environment, knobs or Knobs())
