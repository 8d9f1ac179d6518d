"""Makes a witness small enough to read."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

from motif_theory.architectures import Architecture
from motif_theory.graphs.graph import Triple
from motif_theory.lifting import lift
from motif_theory.output.progress import stage
from motif_theory.refinement.pieces import connected_pieces
from motif_theory.refinement.witness import Witness

MAX_FACTS = 600
MAX_HYPEREDGES = 50_000
_MOST_HUBS = 3  # to try for one star


@stage("Shrinking the witness")
def shrink(witness: Witness, weaker: Architecture, stronger: Architecture) -> Witness:
    """Leave out connected parts, join stars, and then leave out facts until none can go.

    A witness past the limits of this module is returned as it is.
    """
    if len(witness.graph) > MAX_FACTS or any(
        len(lift(witness.graph, model)) > MAX_HYPEREDGES for model in (weaker, stronger)
    ):
        return witness
    facts = witness.graph.triples()

    def take(smaller: list[Triple]) -> bool:
        nonlocal facts
        if holds := Witness.of(smaller, witness.links).proves(weaker, stronger):
            facts = smaller
        return holds

    def can_go(gone: Collection[Triple]) -> bool:
        return take([fact for fact in facts if fact not in gone])

    hubs: list[tuple[str, set[tuple[str, bool]]]] = []
    for part in connected_pieces(facts):
        if len(part) == 1 or can_go(part) or not (centre := _centre(part)):
            continue
        # A star needs only its new arms, if it may share the centre of an earlier one.
        arms = {(relation, head == centre): (head, relation, tail) for head, relation, tail in part}
        for hub, held in [(hub, held) for hub, held in hubs if held & arms.keys()][-_MOST_HUBS:]:
            new = (fact for arm, fact in arms.items() if arm not in held)
            moved = [(hub, r, t) if h == centre else (h, r, hub) for h, r, t in new]
            if take([fact for fact in facts if fact not in part] + moved):
                held.update(arms)
                break
        else:
            hubs.append((centre, set(arms)))
    place = failures = 0
    while failures < len(facts):  # round and round, as one fact's going can free another
        place %= len(facts)
        place, failures = (place, 0) if can_go([facts[place]]) else (place + 1, failures + 1)
    return _renumbered(facts, witness.links)


def _centre(part: list[Triple]) -> str | None:
    """The entity that stands once in every fact, if the others stand in one each."""
    uses = Counter(entity for fact in part for entity in fact[::2])
    ((centre, count),) = uses.most_common(1)
    return centre if count == len(part) == len(uses) - 1 else None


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
