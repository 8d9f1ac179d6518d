"""Checks a witness that a user offers."""

from collections.abc import Sequence
from itertools import count, product
from typing import Any, NamedTuple

from motif_theory.architectures import ArchitectureLike
from motif_theory.errors import InputError, LimitError, counted
from motif_theory.graphs.graph import Graph
from motif_theory.refinement.decide import side_by_side
from motif_theory.refinement.search import separating_links
from motif_theory.refinement.witness import Witness

MAX_LINKS = 500_000


class CheckedWitness(NamedTuple):
    """It is true if the witness proves that the first does not refine the second.

    Attributes:
        witness: The graph with the two links. None if none were given, and no two will do.
        first_separates: Whether the first tells those links apart.
        second_separates: Whether the second does.
    """

    witness: Witness | None
    first_separates: bool | None = None
    second_separates: bool | None = None

    def __bool__(self) -> bool:
        return bool(self.second_separates and not self.first_separates)

    def to_dict(self) -> dict[str, Any]:
        links = self.witness and [list(link) for link in self.witness.links]
        sides = {key: getattr(self, key) for key in ("first_separates", "second_separates")}
        return {"is_witness": bool(self), "links": links, **sides}


def check_witness(
    first: ArchitectureLike,
    second: ArchitectureLike,
    graph: Graph,
    links: Sequence[Sequence[str]] | None = None,
    inverses: bool = False,
) -> CheckedWitness:
    """Check whether a graph of your own shows that ``first`` does not refine ``second``.

    Args:
        first: A motif set with any prefixes, or a model, as ``as_architecture`` reads them.
        second: The one that should tell the links apart.
        graph: The graph, without inverse facts.
        links: Two rows of a head, a relation and a tail, whose names need not be in the graph.
            By default all links are tried, also with a relation and an entity that have no fact.
        inverses: Whether to add the inverse of every fact, as in ``compare``.

    Returns:
        The ``witness``, and whether each of the two separates its links.

    >>> graph = Graph.from_triples(map(tuple, ["xay", "ybz"]))
    >>> bool(check_witness("ingram", "ultra", graph, [tuple("yax"), tuple("yaz")], inverses=True))
    True
    """
    weaker, stronger = side_by_side([first, second], inverses)
    if links is None:
        entity, relation = _unused("u", graph.entities), _unused("q", graph.relations)
        names = graph.with_names_of([(entity, relation, entity)])
        if (size := len(names.entities) ** 2 * len(names.relations)) > MAX_LINKS:
            raise LimitError(
                f"This graph has {size:,} links, and at most {MAX_LINKS:,} are tried. Give the two."
            )
        every = list(product(names.entities, names.relations, names.entities))
        new_names = [(h == entity) + (r == relation) + (t == entity) for h, r, t in every]
        if not (pair := separating_links(weaker, stronger, names, every, new_names)):
            return CheckedWitness(None)
        links = [every[place] for place in pair]
    if len(links) != 2:
        raise InputError(f"A witness has two links, and this has {counted(len(links), 'link')}.")
    one, other = Graph.from_triples(links[:1]).triples() + Graph.from_triples(links[1:]).triples()
    witness = Witness(graph.with_names_of([one, other]), (one, other))
    return CheckedWitness(witness, witness.separated_by(weaker), witness.separated_by(stronger))


def _unused(stem: str, names: Sequence[str]) -> str:
    return next(name for primes in count() if (name := stem + "'" * primes) not in names)
