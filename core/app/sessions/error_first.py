"""Has a rebuild compile what failed last time, and what was just edited, before the rest.

The tool would have compiled these objects anyway, and afterwards finds them up to date. If one
fails, only the objects that a serial build reaches before it are still compiled, so the first
error is the one that `-j1` would give.
"""

import os
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import cache, partial

from ...base.files import modified
from ...base.paths import HEADER_SUFFIXES, file_stem, is_object
from ...project.systems.build import Build
from ...runs.request import Prelude

# Of one command line; Linux allows about 2 MB.
_MOST_BYTES = 500_000


def prelude(build: Build, failed: Collection[str], since: float) -> Prelude | None:
    """`failed` are the last build's failed jobs, and what was written after `since`
    counts as just edited. None if the build begins with those anyway."""
    jobs, graph = build.jobs(), build.graph
    time_of = cache(partial(modified, build.build_folder))
    outdated = {
        target
        for target, inputs in graph.items()
        if is_object(target) and inputs and time_of(target) < max(map(time_of, inputs))
    }
    if not jobs or len(outdated) <= jobs:
        return None
    order = [target for target in build.serial_order() if target in outdated]
    # A source that is gone or not yet generated changes what there is to build.
    if not all(time_of(graph[target][0]) or graph[target][0] in graph for target in order):
        return None
    suspects = _suspects(build, order, failed, lambda name: time_of(name) > since * 1e9, jobs)
    if set(suspects) <= set(order[:jobs]):
        return None
    first = list(build.compiled_together(suspects[0], suspects))
    earlier = [t for t in order[: max(map(order.index, first))] if t not in first]
    first += _companions(build, first, earlier)[: jobs - len(first)]
    earlier = [target for target in earlier if target not in first]
    commands = build.steps_making(first)
    if not commands or not earlier:
        return Prelude(commands, ()) if commands else None
    fits = sum(map(len, earlier)) < _MOST_BYTES
    return Prelude(commands, (build.steps_making(earlier) if fits else ()) or (build.step,))


def _suspects(
    build: Build,
    order: Sequence[str],
    failed: Collection[str],
    is_edited: Callable[[str], bool],
    most: int,
) -> list[str]:
    """The objects that failed; those whose source was edited; those named like an edited header."""

    def has_edited_header(target: str) -> bool:
        source, *others = build.graph[target]
        endings = tuple(f"/{file_stem(source)}{suffix}" for suffix in HEADER_SUFFIXES)
        return any(f"/{name}".endswith(endings) and is_edited(name) for name in others)

    edited = [target for target in order if is_edited(build.graph[target][0])]
    edited += filter(has_edited_header, order) if len(edited) < most else ()
    edited = list(dict.fromkeys(edited))
    # So many come from a checkout, and none of them is likelier to fail than the others.
    chosen = [*(t for t in order if t in failed), *(edited if len(edited) <= most else ())]
    return list(dict.fromkeys(chosen))[:most]


def _companions(build: Build, first: Sequence[str], others: Sequence[str]) -> list[str]:
    """To keep the other cores busy meanwhile. The build waits for the slowest, so those come first
    whose size, which stands for their time, is closest to that of `first`."""

    def size(target: str) -> int:
        with suppress(OSError):
            return os.path.getsize(os.path.join(build.build_folder, target))
        return 0

    largest = max(map(size, first))
    return sorted(build.compiled_together(first[0], others), key=lambda t: abs(size(t) - largest))
