"""Walks a dependency graph the way make does, however deep it is."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import TypeVar

Node = TypeVar("Node", bound=Hashable)


def prerequisites_first(
    goals: Iterable[Node], prerequisites: Callable[[Node], Iterable[Node]]
) -> Iterator[Node]:
    """Each node once, left to right and after all that it needs. Cycles are dropped."""
    seen: set[Node] = set()
    path: list[Node] = []
    pending = [iter(goals)]
    while pending:
        for node in pending[-1]:
            if node not in seen:
                seen.add(node)
                path.append(node)
                pending.append(iter(prerequisites(node)))
                break
        else:
            pending.pop()
            if path:
                yield path.pop()
