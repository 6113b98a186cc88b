"""How many targets a run rebuilt, and why."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

from msgspec import Struct

from .. import jsonfile
from ..jobs.journal import Journal, read_journal
from ..jobs.names import printable
from ..runs.folder import Run
from ..runs.store import earlier_runs
from ..units import counted
from .targets import build_of, count_targets, left_no_trace, modified_between

_INPUT = r"(?is).*\.([ch](|c|h|pp|xx)|cuh?|in[cl]|[it]pp|f(90)?|s|proto|pyx|mk)|(GNU)?makefile"
_FOREIGN = ("CMakeFiles", "site-packages", "node_modules")
_BUILD_FOLDER_SIGNS = frozenset({"CMakeCache.txt", "build.ninja", "config.status"})
_MOST_FOLDERS = 5000


class Rebuilt(Struct, frozen=True):
    targets: int
    reason: str | None = None  # "enforce.h changed", "flags changed from -O2 to -O3"
    sampled: bool = False  # counted by sampling, which misses the shortest jobs

    def describe(self) -> str:
        count = f"{'about ' * self.sampled}{counted(self.targets, 'target')}"
        count = count if self.targets else "nothing to rebuild"
        return f"{self.reason}: {count}" if self.reason else count


def rebuilt(run: Run) -> Rebuilt | None:
    """None if unknown. The first answer is kept, since later edits and builds change file times."""
    path = run.folder / "rebuilt.json"
    if kept := jsonfile.load(path, Rebuilt):
        return kept
    journal = read_journal(run)
    if not (count := count_targets(run, journal)):
        return None
    found = Rebuilt(count.targets, _reason(run, journal, count.targets), count.sampled)
    if run.ending():
        jsonfile.save(path, found)
    return found


def _reason(run: Run, journal: Journal, targets: int) -> str | None:
    files = list(run.request.triggers) or (_changed_inputs(run) if targets else [])
    reasons = [_listed(files)] if files else []
    new_commands = sum(job.command_changed for job in journal.logged)
    # Of several compiles to one output, the history remembers the last.
    compiles = {job.output: job for job in journal.sampled}.values()
    changed = (job for job in compiles if job.change and not left_no_trace(job, run))
    if changes := Counter(job.change for job in changed):
        reasons.append(changes.most_common(1)[0][0])
    # A new source file changes the link command too, which is not worth a mention.
    elif new_commands > (targets / 2 if files else 0):
        reasons.append("the command line changed")
    return " and ".join(reasons) or None


def _changed_inputs(run: Run) -> list[str]:
    previous = next(earlier_runs(run), None)
    if not previous or not run.is_local:
        return []
    build, since = build_of(run), previous.started
    inputs: Iterable[str] | None = build.inputs()
    if inputs is None:
        if [step.command for step in previous.steps] != [step.command for step in run.steps]:
            return []  # it may have had other inputs altogether
        # What the previous run generated cannot be told from sources, except by its time.
        inputs, since = _likely_inputs(build.source_folder), since + previous.duration()
    return sorted(path for path in inputs if modified_between(path, since, run.started))


def _likely_inputs(source_folder: str) -> Iterator[str]:
    for folder, inner, names in islice(os.walk(source_folder), _MOST_FOLDERS):
        if folder != source_folder and not _BUILD_FOLDER_SIGNS.isdisjoint(names):
            inner.clear()
            continue
        inner[:] = (name for name in inner if name[0] != "." and name not in _FOREIGN)
        yield from (os.path.join(folder, name) for name in names if re.fullmatch(_INPUT, name))


def _listed(files: list[str]) -> str:
    names = [printable(os.path.basename(file)) for file in files[:2]]
    if len(files) > 2:
        names[1] = counted(len(files) - 1, "other file")
    elif len(set(names)) < len(names):
        names = [printable("/".join(file.split("/")[-2:])) for file in files]
    return f"{' and '.join(names)} changed"
