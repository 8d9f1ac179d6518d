"""Among many small graphs, two relations that one architecture confuses and another does not.

A link between two entities with no fact has just the colour of its relation given itself. So two
graphs side by side are a witness if a relation of each collide in that colour.
"""

from collections.abc import Sequence

import numpy as np

from motif_theory.architectures import Architecture
from motif_theory.colouring.refining import Edges, check_size, refine
from motif_theory.colouring.stages import message_edges
from motif_theory.graphs.graph import Graph
from motif_theory.lifting import lift
from motif_theory.refinement.pieces import Piece, disjoint_union, named_facts, signed
from motif_theory.refinement.witness import Witness
from motif_theory.rows import Ints, ranks, spans

MAX_MESSAGES = 6_000_000


def find_collision(
    weaker: Architecture, stronger: Architecture, graphs: Sequence[Piece]
) -> Witness | None:
    """The collision with the fewest facts. Both architectures have inverses, or neither."""
    counts = [1 + max(r for _, r, _ in graph) for graph in graphs]
    union, owners = disjoint_union(graphs, counts)
    ids = np.arange(len(owners) * (1 + weaker.inverses))
    graph_of = owners[ids % len(owners)]
    coarse, fine = (_own_colours(union, graph_of, model) for model in (weaker, stronger))
    sizes = np.array(list(map(len, graphs)))[graph_of]
    if not (pair := cheapest_pair(coarse, fine, sizes)):
        return None
    facts, links = [], []
    for relation, stem, entity_stem in zip(pair, "ab", "xy", strict=True):
        owner = graph_of[relation]
        query = relation % len(owners) - sum(counts[:owner])
        # An inverse relation becomes an ordinary one when its facts are turned round.
        turn = signed(ids, len(owners))[relation] < 0
        graph = tuple((t, r, h) if turn and r == query else (h, r, t) for h, r, t in graphs[owner])
        facts += named_facts([graph], stem, entity_stem)
        links.append(("u", f"{stem}{query + 1}", "v"))
    return Witness.of(facts, links)


def cheapest_pair(coarse: Ints, fine: Ints, costs: Ints) -> tuple[int, int] | None:
    """Two places with one coarse colour and two fine ones, and of those the cheapest."""
    order = np.argsort(costs, kind="stable")
    coarse = ranks(coarse)
    leaders = order[np.unique(coarse[order], return_index=True)[1]][coarse]
    if not len(split := np.flatnonzero(fine != fine[leaders])):
        return None
    other = split[np.argmin(costs[split] + costs[leaders[split]])]
    return int(leaders[other]), int(other)


def _own_colours(union: Graph, graph_of: Ints, model: Architecture) -> Ints:
    """The colour of each relation given itself. Each query gets a copy of its own graph alone."""
    hypergraph = lift(union, model)
    by_graph, sizes = np.argsort(graph_of, kind="stable"), np.bincount(graph_of)
    stops = sizes.cumsum()
    place = np.argsort(by_graph) - (stops - sizes)[graph_of]
    first_node = sizes[graph_of].cumsum() - sizes[graph_of]
    check_size(len(hypergraph) * int(sizes.mean()), MAX_MESSAGES)
    kinds = []
    for edges in message_edges(hypergraph, model.directed):
        graphs = graph_of[edges.members[:, 0]]
        rows, queries = spans((stops - sizes)[graphs], stops[graphs])
        members = first_node[by_graph[queries], None] + place[edges.members[rows]]
        kinds.append(Edges(members, edges.labels[rows], edges.first))
    start = np.zeros((1, sizes[graph_of].sum()), np.int64)
    start[0, first_node + place] = 1
    colours: Ints = refine(start, kinds, None)[0, first_node + place]
    return colours
