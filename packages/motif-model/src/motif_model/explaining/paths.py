"""Short paths between two entities."""

import heapq
from collections.abc import Iterator

import numpy as np

from motif_theory import Graph

MOST_TRIED = 64
_MOST_EXPANSIONS = 20_000


def specific_paths(graph: Graph, source: int, target: int, longest: int) -> Iterator[list[int]]:
    """Simple paths as rows of the graph with inverses, by rising product of their degrees."""
    starts, _, ends = graph.both_ways(graph.facts).T
    order = np.argsort(starts, kind="stable")
    degrees = np.bincount(starts, minlength=len(graph.entities))
    pointers, costs = np.append(0, degrees.cumsum()), np.log(2 + degrees)
    costs[target] = 0
    # The least cost from each entity to the target, with so many facts left.
    ahead = [np.where(np.arange(len(degrees)) == target, 0, np.inf)]
    for _ in range(longest - 1):
        ahead.append(ahead[0].copy())
        np.minimum.at(ahead[-1], starts, (costs + ahead[-2])[ends])
    queue: list[tuple[float, float, list[int], list[int]]] = [(0.0, 0.0, [source], [])]
    for _ in range(_MOST_EXPANSIONS):
        if not queue:
            return
        _, cost, entities, rows = heapq.heappop(queue)
        if rows and entities[-1] == target:
            yield rows
            continue
        steps = order[pointers[entities[-1]] : pointers[entities[-1] + 1]]
        totals = cost + costs[ends[steps]] + ahead[longest - len(rows) - 1][ends[steps]]
        for place in np.argsort(totals, kind="stable")[:MOST_TRIED]:
            entity, row = int(ends[steps[place]]), int(steps[place])
            is_unused = all((row - other) % len(graph) for other in rows)
            is_new = (entity == target or entity not in entities) and is_unused
            if is_new and totals[place] < np.inf:
                entry = totals[place], cost + costs[entity], [*entities, entity], [*rows, row]
                heapq.heappush(queue, entry)
