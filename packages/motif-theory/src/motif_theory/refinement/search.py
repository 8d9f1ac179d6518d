"""Seeded and bounded searches for a witness, where no construction gives one."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise, permutations, product
from random import Random
from typing import NamedTuple

import numpy as np

from motif_theory.architectures import Architecture
from motif_theory.colouring import colour_links
from motif_theory.errors import LimitError
from motif_theory.graphs.graph import Graph, IdTriple, Triple
from motif_theory.motifs.sets import MotifSet, motif_set
from motif_theory.refinement.collisions import cheapest_pair, find_collision
from motif_theory.refinement.pairings import paired_graphs
from motif_theory.refinement.pieces import Piece, joined, named_facts, placed
from motif_theory.refinement.theorems import merges_into
from motif_theory.refinement.witness import Witness

_FILLERS = motif_set("a(x,y) + a(x,x) + para + h2h")
_TWO_FACTS: list[Piece] = [
    ((0, 0, 1), (head, relation, tail))
    for head, tail in [*permutations(range(3), 2), (2, 3)]
    for relation in range(2)
    if (head, relation, tail) != (0, 0, 1)
]
_MOST_TUPLES = 5_000  # that one motif could have on a drawn graph
_MOST_POSSIBLE_TUPLES = 200_000  # on all relations of a pairing, few of which match
_LINK_BATCH = 12
_PAIRING_BATCH = 12
# In order of the size of their witnesses. Pairings have a number of relations and of seeds.
_STEPS: tuple[tuple[str, int, int], ...] = (
    ("pairs", 0, 0),
    ("links", 2, 0),
    ("collisions", 40, 0),
    *(("pairings", *sizes) for sizes in [(4, 1), (4, 2), (8, 1), (8, 2), (8, 3), (8, 3)]),
    ("collisions", 300, 0),
    *(("pairings", *sizes) for sizes in [(8, 4), (12, 3), (12, 4), (12, 4), (16, 4), (20, 5)]),
    ("links", 30, 0),
    ("layers", 10, 0),
)
_NOUNS = {
    "links": "all links of {:,} small graphs",
    "pairs": "{:,} graphs of two facts",
    "layers": "all links of {:,} graphs whose entities look alike",
    "collisions": "the relations of {:,} graphs made of the motifs",
    "pairings": "{:,} graphs that pair the inverses of one lift in two ways",
}


class Search(NamedTuple):
    """The witness if there is one, and what was ``searched``, in words."""

    witness: Witness | None
    searched: str


def search(weaker: Architecture, stronger: Architecture, targets: MotifSet) -> Search:
    """Look for a witness. The graphs are drawn around ``targets``, the motifs that are open."""
    random, tried, was_refused = Random(0), Counter[str](), False
    widest = max((motif.arity for motif in weaker.motifs + stronger.motifs), default=1)
    most_relations = min(4, int(_MOST_TUPLES ** (1 / widest)) // (1 + weaker.inverses)) or 1
    links_only = not targets or weaker.inverses != stronger.inverses
    can_pair = weaker.inverses and not weaker.weighted and bool(weaker.motifs)
    for kind, size, seeds in _STEPS:
        by_links = kind in ("links", "layers")
        if (links_only and not by_links) or (kind == "pairings" and not can_pair):
            continue
        if {"pairings": size, "layers": 8}.get(kind, 1) ** widest > _MOST_POSSIBLE_TUPLES:
            was_refused = True
            continue
        if kind == "links":
            fewer = max(1, size // max(1, widest - 3) ** 2)  # wide motifs cost more on each
            batches = _small_graphs(random, fewer, min(3, most_relations))
        elif kind == "pairs":
            batches = iter([_TWO_FACTS])
        elif kind == "layers":
            batches = ([_layers(random) for _ in range(_LINK_BATCH // 2)] for _ in range(2 * size))
        elif kind == "collisions":
            shapes = weaker.motifs + targets
            batches = iter([[_copies(random, shapes, most_relations) for _ in range(size)]])
        else:
            batches = _pairings(random, weaker, targets, size, seeds)
        try:
            for graphs in filter(None, batches):
                find = _among_links if by_links else find_collision
                witness = find(weaker, stronger, graphs)
                if witness and witness.proves(weaker, stronger):
                    return Search(witness, "")
                tried[kind] += len(graphs)
        except LimitError:
            was_refused = True
    words = ", ".join(_NOUNS[kind].format(count) for kind, count in tried.items())
    return Search(None, (words or "nothing") + ". Other graphs were too large" * was_refused)


def separating_links(
    weaker: Architecture,
    stronger: Architecture,
    graph: Graph,
    links: Sequence[Triple],
    costs: Sequence[int],
) -> tuple[int, int] | None:
    """The places of the cheapest two links that only ``stronger`` tells apart."""
    coarse, fine = (np.array(colour_links(graph, model, links)) for model in (weaker, stronger))
    return cheapest_pair(coarse, fine, np.array(costs))


def _among_links(
    weaker: Architecture, stronger: Architecture, graphs: Sequence[Piece]
) -> Witness | None:
    parts = [named_facts([graph], f"r{i}.", f"x{i}.") for i, graph in enumerate(graphs)]
    links: list[Triple] = []
    owners: list[int] = []
    for owner, facts in enumerate(parts):
        names = Graph.from_triples(facts, entities=["u"], relations=["q"])
        every = product(names.entities, names.relations, names.entities)
        links += [link for link in every if link not in facts]  # a fact is hidden to be scored
        owners += [owner] * (len(links) - len(owners))
    union = Graph.from_triples((f for facts in parts for f in facts), entities="u", relations="q")
    pair = separating_links(weaker, stronger, union, links, [len(parts[i]) for i in owners])
    if not pair:
        return None
    facts = [fact for owner in dict.fromkeys(owners[i] for i in pair) for fact in parts[owner]]
    return Witness.of(facts, [links[i] for i in pair])


def _small_graphs(random: Random, batches: int, most_relations: int) -> Iterator[list[Piece]]:
    """Random facts on a few entities. Half of the graphs have a mirror image laid over them."""

    def drawn() -> Piece:
        entities, relations = random.randint(2, 5), random.randint(1, most_relations)
        facts = [
            (random.randrange(entities), random.randrange(relations), random.randrange(entities))
            for _ in range(random.randint(1, 4))
        ]
        if random.random() < 0.5:
            moved = random.sample(range(entities), entities)
            renamed = random.sample(range(relations), relations)
            facts += [(moved[h], renamed[r], moved[t]) for h, r, t in facts]
        return tuple(dict.fromkeys(facts))

    return ([drawn() for _ in range(_LINK_BATCH)] for _ in range(batches))


def _layers(random: Random) -> Piece:
    """A root and three layers of four entities, which random matchings join. Messages from the
    root reach all entities of a layer alike, though some lie on shorter cycles than others.
    """
    layers = [[0] * 4, *([*range(first, first + 4)] for first in (1, 5, 9))]
    facts: list[IdTriple] = []
    for depth, (lower, upper) in enumerate(pairwise(layers)):
        relation, is_turned = int(random.random() < 0.2), random.random() < 0.5
        for turn in range(1 + bool(depth)):  # the two matchings share no fact
            moved = random.choice([(1, 0, 3, 2), (2, 3, 0, 1), (1, 2, 3, 0)]) if turn else range(4)
            pairs = zip(lower, (upper[i] for i in moved), strict=True)
            facts += [(y, relation, x) if is_turned else (x, relation, y) for x, y in pairs]
        random.shuffle(upper)
    return tuple(dict.fromkeys(facts))


def _copies(random: Random, own: MotifSet, most: int) -> Piece:
    """A few copies of motifs, with each role filled by a relation or an inverse."""
    count = random.randint(1, most)
    shapes = [
        random.choice(own if random.random() < 0.7 else _FILLERS)
        for _ in range(random.randint(1, 4))
    ]
    return joined(
        placed(motif, [random.randrange(-count, count) for _ in motif.relations])
        for motif in shapes
    )


def _pairings(
    random: Random, weaker: Architecture, targets: MotifSet, relations: int, seeds: int
) -> Iterator[list[Piece]]:
    """The seeds are tuples of the motifs that are reversals of a target, if there are any."""
    kinds = [
        kind
        for kind, motif in enumerate(weaker.motifs)
        if any(motif.arity == t.arity and merges_into(motif, t, inverses=True) for t in targets)
    ]

    def seed() -> tuple[int, tuple[int, ...]]:
        kind = random.choice(kinds or range(len(weaker.motifs)))
        motif = weaker.motifs[kind]
        # On a large lift, all seeds share one further relation where reversing changes nothing.
        shared = [relations > 8 and motif.reversed([r]) == motif for r in range(motif.arity)]
        return kind, tuple(relations if one else random.randrange(relations) for one in shared)

    lifts = ([seed() for _ in range(seeds)] for _ in range(_PAIRING_BATCH))
    yield [graph for edges in lifts for graph in paired_graphs(weaker, edges) if graph]
