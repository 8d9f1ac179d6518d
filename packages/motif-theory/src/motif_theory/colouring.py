"""The two-stage colouring of Appendix C, which separates exactly what some model can.

Colours are exact numbers, never hashes. They can be compared within one call only.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import count

import numpy as np

from motif_theory.errors import InputError, LimitError
from motif_theory.graph import Graph
from motif_theory.lifting import Lift, lift
from motif_theory.motif_sets import MotifSetLike
from motif_theory.rows import Ints, number_segments, ranks, row_keys

MAX_MESSAGES = 100_000_000


def colour_relations(hypergraph: Lift, queries: Ints, rounds: int | None = None) -> Ints:
    """Stage one: entry ``[i, r]`` is the colour of relation r given the relation ``queries[i]``."""
    check_message_count(hypergraph, len(queries))
    start = np.zeros((len(queries), len(hypergraph.relations)), np.int64)
    start[np.arange(len(queries)), queries] = 1
    tables = [edges.tuples() for edges in hypergraph.hyperedges if len(edges)]
    if not tables:
        return start

    def messages(colours: Ints) -> Ints:
        # A tuple's colours include the receiver's own, which its new colour holds anyway.
        parts, used = [], 0
        for table in tables:
            patterns = ranks(row_keys(colours[:, column] for column in table.T))
            pattern_count = int(patterns.max(initial=0)) + 1
            for _position in table.T:
                parts.append(patterns + used)
                used += pattern_count
        return np.concatenate(parts, axis=1)

    return _refine(start, np.concatenate([t.T.ravel() for t in tables]), messages, rounds)


def colour_links(
    graph: Graph,
    motifs: MotifSetLike,
    links: Iterable[Sequence[str]],
    *,
    inverses: bool = False,
    distinct: bool = False,
    relation_rounds: int | None = None,
    entity_rounds: int | None = None,
) -> list[int]:
    """A colour for each link ``(head, relation, tail)``, which need not be a fact.

    Each stage runs to its fixed point unless it is given a number of rounds.

    >>> graph = Graph.from_triples([("x", "r", "y"), ("x", "r", "z"), ("z", "s", "w")])
    >>> colour_links(graph, "ultra", [("x", "s", "y"), ("x", "s", "z"), ("x", "s", "w")])
    [0, 0, 1]
    """
    if min(relation_rounds or 0, entity_rounds or 0) < 0:
        raise InputError("A number of rounds cannot be negative.")
    graph = graph.with_inverses() if inverses else graph
    sources, relations, targets = graph.ids(links).T
    queries, query_of_link = np.unique(relations, return_inverse=True)
    given_query = colour_relations(lift(graph, motifs, distinct=distinct), queries, relation_rounds)

    # Stage two colours one copy of the entities for each pair of a query relation and a source.
    _, leaders, copy_of_link = np.unique(
        row_keys([relations, sources]), return_index=True, return_inverse=True
    )
    _check_size(len(leaders) * (len(graph) + len(graph.entities)))
    own_colours = given_query[query_of_link, relations]
    start = np.zeros((len(leaders), len(graph.entities)), np.int64)
    start[np.arange(len(leaders)), sources[leaders]] = 1 + own_colours[leaders]
    heads, fact_relations, tails = graph.facts.T
    fact_colours = given_query[query_of_link[leaders]][:, fact_relations]
    entity_colours = _refine(
        start,
        tails,
        lambda colours: ranks(row_keys([colours[:, heads], fact_colours])),
        entity_rounds,
    )
    pairs = zip(entity_colours[copy_of_link, targets].tolist(), own_colours.tolist(), strict=True)
    numbers: dict[tuple[int, int], int] = {}
    return [numbers.setdefault(pair, len(numbers)) for pair in pairs]


def _refine(
    colours: Ints, receivers: Ints, messages: Callable[[Ints], Ints], rounds: int | None
) -> Ints:
    """Recolour the nodes of all copies together, by old colour and multiset of messages."""
    copies, nodes = colours.shape
    inbox_sizes = np.tile(np.bincount(receivers, minlength=nodes), copies)
    for _ in count() if rounds is None else range(rounds):
        sent = messages(colours)
        bits = int(sent.max(initial=0)).bit_length()
        sent |= receivers << bits
        sent.sort(axis=1)
        sent &= (1 << bits) - 1
        refined = ranks(row_keys([colours.ravel(), number_segments(sent, inbox_sizes)]))
        if refined.max(initial=-1) + 1 == len(np.unique(colours)):
            break
        colours = refined.reshape(copies, nodes)
    return colours


def check_message_count(hypergraph: Lift, copies: int) -> None:
    """Refuse a hypergraph that is too large to colour that many times over."""
    _check_size(copies * sum(len(edges) * edges.motif.arity for edges in hypergraph.hyperedges))


def _check_size(message_count: int) -> None:
    if message_count > MAX_MESSAGES:
        raise LimitError(
            f"The colouring would pass {message_count:,} messages a round, and the limit is "
            f"{MAX_MESSAGES:,}. Use fewer links, or motifs with fewer relations."
        )
