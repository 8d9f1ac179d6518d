"""What inverse facts add: a motif then also matches with any of its relations turned round."""

from collections.abc import Iterator
from itertools import combinations, product

from motif_theory.colouring import colour_links
from motif_theory.graphs.graph import Graph
from motif_theory.motifs.canonical import class_of
from motif_theory.motifs.motif import Motif
from motif_theory.motifs.sets import MotifSet
from motif_theory.refinement.witness import Witness, placed_facts


def reversals(motif: Motif, fixed: int | None = None) -> Iterator[tuple[tuple[int, ...], Motif]]:
    """Each choice of relations, other than ``fixed``, with the motif that reversing them gives."""
    free = [r for r in range(motif.arity) if r != fixed]
    for size in range(len(free) + 1):
        for chosen in combinations(free, size):
            yield chosen, motif.reversed(chosen)


def reversal_closure(motifs: MotifSet) -> MotifSet:
    """One motif from each class that reversing relations can reach."""
    return tuple(dict.fromkeys(class_of(m) for motif in motifs for _, m in reversals(motif)))


def reversal_witness(motifs: MotifSet, target: Motif) -> Witness | None:
    """Search for a witness where ``motifs`` sees the target, but only on inverse relations.

    The colour of a relation need not tell that of its inverse. So the candidates set the target
    beside another copy or beside nothing, and try every relation as the query.
    """
    copy = (target, range(target.arity))
    for other_side in [copy], []:
        facts = [*placed_facts([copy], "a", "x"), *placed_facts(other_side, "b", "y")]
        relations = ["q", *(f"{side}{i + 1}" for side in "ab" for i in range(target.arity))]
        probes = [(f"u{i}", name, f"v{i}") for i, name in enumerate(relations[1:], 1)]
        graph = Graph.from_triples(facts + probes, relations=relations)
        links = [(u, query, v) for query, (u, _, v) in product(relations, probes)]
        coarse = colour_links(graph, motifs, links, inverses=True)
        fine = colour_links(graph, target, links, inverses=True)
        for i, j in combinations(range(len(links)), 2):
            if coarse[i] == coarse[j] and fine[i] != fine[j]:
                return Witness(graph, (links[i], links[j]))
    return None
