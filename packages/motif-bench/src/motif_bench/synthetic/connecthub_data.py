"""ConnectHub(k), the synthetic task of Section 7.1 and Appendix L."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from motif_theory import Graph, InputError
from motif_theory.graphs.graph import Triple

QUERY = "q"
GRAPH_COUNTS = {2: 10, 3: 10, 4: 6, 5: 2, 6: 2}
_TRAINING_SHARE = 0.7


@dataclass(frozen=True)
class Task:
    """Several graphs side by side. They share only the query relation, which has no facts.

    ``links`` lead from a hub to each community of its graph: a positive one, then its twin.
    """

    class_sizes: tuple[int, ...]
    graph: Graph
    links: list[Triple]

    @property
    def labels(self) -> list[bool]:
        return [True, False] * (len(self.links) // 2)


def split(k: int, seed: int) -> tuple[Task, Task]:
    """A random 70% of the graphs of ConnectHub(k) to train on, and the others to test on."""
    if k not in GRAPH_COUNTS:
        raise InputError(f"ConnectHub is defined for k from 2 to 6, not {k}.")
    sizes = np.random.default_rng(seed).permutation(GRAPH_COUNTS[k]) + k + 1
    count = round(_TRAINING_SHARE * len(sizes))
    return task(k, sorted(sizes[:count].tolist())), task(k, sorted(sizes[count:].tolist()))


def task(k: int, class_sizes: Sequence[int]) -> Task:
    """One graph for each size l > k of the positive and the negative class of relations."""
    facts: list[Triple] = []
    links: list[Triple] = []

    def star(centre: str, relations: list[str]) -> str:
        facts.extend((f"{centre} by {relation}", relation, centre) for relation in relations)
        return centre

    for size in class_sizes:
        hub = star(f"hub {size}", [f"{size}+{i}" for i in range(size)])
        for subset in (s for n in range(2, k + 1) for s in combinations(range(size), n)):
            for sign in "+-":
                relations = [f"{size}{sign}{i}" for i in subset]
                links.append((hub, QUERY, star(" ".join(relations), relations)))
    return Task(tuple(class_sizes), Graph.from_triples(facts, relations=[QUERY]), links)
