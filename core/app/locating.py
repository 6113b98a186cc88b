"""The profile and the build system behind a request."""

from collections.abc import Mapping

from ..project.profile import Profile
from ..project.recognise import recognise
from ..project.systems.build import Build
from ..project.systems.locate import locate
from ..runs.folder import Run
from ..runs.request import Request, Step, building_step
from .replay import Replay


def build_of(request: Request, step: Step, environment: Mapping[str, str]) -> tuple[Profile, Build]:
    profile = recognise(request.project_root, request.profile)
    return profile, locate(step, environment, profile.knobs)


def build_of_run(replay: Replay) -> tuple[Profile, Build]:
    """The profile, and the build of the step that ran last."""
    return build_of(replay.run.request, replay.steps_left()[0], replay.environment)


def recorded_build(run: Run) -> Build:
    """The build of the run's building step as it was stored, so it needs no secret or profile."""
    return locate(building_step(run.steps), run.environment)
