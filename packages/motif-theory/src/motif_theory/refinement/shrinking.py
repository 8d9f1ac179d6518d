"""Makes a witness as small as leaving out facts can."""

import re
from collections import defaultdict
from collections.abc import Iterable

from motif_theory.architectures import Architecture
from motif_theory.graphs.graph import Triple
from motif_theory.lifting import lift
from motif_theory.output.progress import stage
from motif_theory.refinement.pieces import connected_pieces
from motif_theory.refinement.witness import Witness

MAX_FACTS = 600
MAX_HYPEREDGES = 50_000


@stage("Shrinking the witness")
def shrink(witness: Witness, weaker: Architecture, stronger: Architecture) -> Witness:
    """Leave out connected parts, and then facts, until no fact can go.

    A witness past the limits of this module is returned as it is.
    """
    if len(witness.graph) > MAX_FACTS or any(
        len(lift(witness.graph, model)) > MAX_HYPEREDGES for model in (weaker, stronger)
    ):
        return witness
    facts = witness.graph.triples()

    def can_go(group: Iterable[Triple]) -> bool:
        nonlocal facts
        gone = set(group)
        rest = [fact for fact in facts if fact not in gone]
        if holds := Witness.of(rest, witness.links).proves(weaker, stronger):
            facts = rest
        return holds

    for part in connected_pieces(facts):
        if len(part) > 1:
            can_go(part)
    place = failures = 0
    while failures < len(facts):  # round and round, as one fact's going can free another
        place %= len(facts)
        place, failures = (place, 0) if can_go([facts[place]]) else (place + 1, failures + 1)
    return _renumbered(facts, witness.links)


def _renumbered(facts: list[Triple], links: Iterable[Triple]) -> Witness:
    """Close the gaps in the numbers of names."""
    numbers: dict[str, dict[str, int]] = defaultdict(dict)

    def renamed(name: str) -> str:
        if (stem := re.sub(r"[\d.]+$", "", name)) == name:
            return name
        return f"{stem}{numbers[stem].setdefault(name, len(numbers[stem]) + 1)}"

    def rows(triples: Iterable[Triple]) -> list[Triple]:
        return [
            (renamed(head), renamed(relation), renamed(tail)) for head, relation, tail in triples
        ]

    return Witness.of(rows(facts), rows(links))
