"""Finds the files that make has passed over because a wrong clock dated them in the future."""

import os

from ...base.files import read_end, read_start
from ...runs.folder import Run
from ..file_times import SLACK_SECONDS, both_times
from .commands import RunCommands

_END = 1 << 16


def left_stale(run: Run) -> list[str]:
    """Those with an input that was edited after them, and the others that are dated wrongly."""
    said = read_start(str(run.log_path)).encode(errors="replace") + read_end(run.log_path, _END)
    if b"Clock skew detected" not in said and b" s in the future" not in said:
        return []
    misdated, is_stale = [], False
    for _, build in RunCommands(run).builds:
        for name, inputs in build.graph.items():
            path, *sources = (os.path.join(build.build_folder, x) for x in (name, *inputs))
            claimed, changed = both_times(path)
            # A server whose clock is ahead gives both times alike, and make is right there.
            if inputs and claimed > changed + SLACK_SECONDS and os.path.isfile(path):
                misdated.append(path)
                is_stale |= any(changed < _written(source) <= claimed for source in sources)
    return misdated if is_stale else []


def _written(path: str) -> float:
    """0 if the file's own date is in the future, and so says nothing."""
    claimed, changed = both_times(path)
    return claimed if claimed <= changed + SLACK_SECONDS else 0
