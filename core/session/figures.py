"""What can only be worked out once a run has ended. It reads files, so it runs in a thread."""

from typing import NamedTuple

from ..launchers.cache import CacheUse, cache_use
from ..timings.rebuilt import Rebuilt, rebuilt
from .replay import Replay
from .snapshot import Problem


class Figures(NamedTuple):
    rebuilt: Rebuilt | None
    cache: CacheUse | None
    unrepeated: Problem | None  # the failure that a serial recheck did not meet


def figures(replay: Replay) -> Figures:
    run, unrepeated = replay.run, None
    if run.request.recheck_of and run.status() == "passed":
        from .recheck import unrepeated_problem

        unrepeated = unrepeated_problem(run)
    return Figures(rebuilt(run), cache_use(run), unrepeated)
