"""Checks a project without building it."""

from collections.abc import Mapping
from typing import NamedTuple

from msgspec.structs import replace

from ..doctor.check import Check
from ..doctor.checks import run_checks
from ..fixes.overlay import overlay
from ..machine.facts import Facts
from ..machine.overview import Entry, overview
from ..projects.pipeline import pipeline
from ..projects.profile import Profile
from ..projects.recognise import recognise
from ..projects.root import project_root
from ..runs.store import runs_in
from ..settings import load_settings
from .locating import build_of, building_step
from .starting import command_request
from .survey import last_good_facts, present_case


class Checkup(NamedTuple):
    project_root: str
    profile: Profile
    facts: Facts
    overview: tuple[Entry, ...]
    checks: tuple[Check, ...]


def check_up(
    cwd: str, profile_name: str | None, configure: tuple[str, ...], environment: Mapping[str, str]
) -> Checkup:
    """Looks at the build that a bare `buildmedic` would run there."""
    root = project_root(cwd)
    load_settings(root)  # a bad file would refuse every build, so it is reported here too
    profile = recognise(root, profile_name, cwd)
    # With no project to build, there is still the machine to check.
    request = command_request(["true"], cwd)
    if profile.steps or configure:
        request = pipeline(profile, root, cwd, environment, configure=configure)
    steps = overlay(request, environment)
    step = steps[0] if steps[0].name == "configure" else building_step(steps)
    case = present_case(request, step, environment)
    # Configuring runs one job, but the memory must do for the build that follows it.
    jobs = build_of(request, building_step(steps), environment)[1].jobs()
    facts = replace(case.facts, used=replace(case.facts.used, jobs=jobs))
    rows = overview(facts, last_good_facts(runs_in(request.build_folder)))
    return Checkup(root, profile, facts, rows, run_checks(facts, case.build, profile))
