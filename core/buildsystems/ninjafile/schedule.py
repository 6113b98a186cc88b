"""The order in which `ninja -j1` runs the edges of a clean build.

Up to 1.11 ninja starts the ready edge that stands first in the manifest. From 1.12 it starts the
one with the longest chain of commands after it, and the first of those. Pools, which can hold an
edge back behind others of its pool, are left out of account.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterator

from .manifest import Edge, Manifest


def serial_edges(manifest: Manifest, wanted: list[Edge], critical_path: bool) -> Iterator[Edge]:
    """`wanted` has each edge after its inputs."""
    consumers: dict[Edge, list[Edge]] = defaultdict(list)
    waiting = {}
    for edge in wanted:
        producers = set(filter(None, map(manifest.producers.get, edge.inputs)))
        waiting[edge] = len(producers)
        for producer in producers:
            consumers[producer].append(edge)
    weights: dict[Edge, int] = defaultdict(int)
    for edge in reversed(wanted) if critical_path else ():
        after = max((weights[consumer] for consumer in consumers[edge]), default=0)
        weights[edge] = after + (edge.rule != "phony")

    def place(edge: Edge) -> tuple[bool, int, int]:
        # A phony edge that only orders others has nothing to do, and is never queued.
        queued = edge.rule != "phony" or edge.needed_inputs > 0
        return queued, -weights[edge], edge.number

    ready = [place(edge) for edge in wanted if not waiting[edge]]
    heapq.heapify(ready)
    while ready:
        edge = manifest.edges[heapq.heappop(ready)[-1]]
        if edge.rule != "phony":
            yield edge
        for consumer in consumers[edge]:
            waiting[consumer] -= 1
            if not waiting[consumer]:
                heapq.heappush(ready, place(consumer))
