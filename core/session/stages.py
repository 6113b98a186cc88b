"""A run's steps as a pipeline."""

import shlex
from typing import Literal

from ..runs.folder import Run, Status
from .snapshot import Stage

_LAST_STATE: dict[Status, Literal["running", "passed", "failed", "stopped"]] = {
    "running": "running",
    "passed": "passed",
    "failed": "failed",
}


def stages(run: Run, status: Status, elapsed: float) -> tuple[Stage, ...]:
    starts: dict[int, float] = {}
    for mark in run.marks() if len(run.steps) > 1 else ():
        starts.setdefault(mark.step, mark.time)
    starts.setdefault(0, run.started)
    current = max(starts)

    def stage(index: int) -> Stage:
        step = run.steps[index]
        if index > current:
            return Stage(step.name, shlex.join(step.command), "waiting")
        seconds = starts.get(index + 1, run.started + elapsed) - starts.get(index, run.started)
        state = "passed" if index < current else _LAST_STATE.get(status, "stopped")
        return Stage(step.name, shlex.join(step.command), state, max(0, seconds))

    return tuple(map(stage, range(len(run.steps))))
