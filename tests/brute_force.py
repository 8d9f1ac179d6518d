"""The colouring of any architecture without rules, written from its definition."""

from collections import Counter, defaultdict
from itertools import combinations

from oracles import _refined, matches, numbered


def labelled_tuples(motif, graph, weighted):
    """Each tuple, with its support, its confidences and its repeats if the lift is weighted."""

    def row_of(match, names=motif.relations):
        return tuple(match["relation", name] for name in names)

    by_row = defaultdict(list)
    for match in matches(motif.triples(), graph):
        by_row[row_of(match)].append(match)
    labels = {
        row: [len(found), *(a == b for a, b in combinations(row, 2))]
        for row, found in by_row.items()
    }
    for relation in motif.relations if weighted else ():
        body = [fact for fact in motif.triples() if fact[1] != relation]
        others = [name for name in motif.relations if name != relation]
        entities = sorted({("entity", entity) for fact in body for entity in fact[::2]})
        bodies = Counter(row_of(match, others) for match in matches(body, graph))
        for row, found in by_row.items():
            extended = {tuple(match[entity] for entity in entities) for match in found}
            labels[row].append(len(extended) / (bodies[row_of(found[0], others)] + 5))
    return {row: tuple(label) if weighted else () for row, label in labels.items()}


def colours(graph, model, links):
    count = len(graph.relations)
    graph = graph.with_inverses() if model.inverses else graph
    links = graph.ids(links).tolist()
    marked = {q: q % count if model.head_queries == "original" else q for _, q, _ in links}
    stands_in = defaultdict(list)
    for kind, motif in enumerate(model.motifs):
        for row, label in labelled_tuples(motif, graph, model.weighted).items():
            if not model.distinct or len(set(row)) == len(row):
                for position, relation in enumerate(row[:1] if model.directed else row):
                    stands_in[relation].append(((kind, position, label), row))
    relations = _refined(
        {(q, r): r == marked[q] for q in marked for r in range(len(graph.relations))},
        lambda c, q, r: [(label, tuple(c[q, s] for s in row)) for label, row in stands_in[r]],
        None,
    )
    incoming = defaultdict(list)
    for fact in graph.facts.tolist():
        sender, relation, receiver = fact if model.flow == "head-to-tail" else fact[::-1]
        incoming[receiver].append((sender, relation))

    def start(q, u, v):
        degrees = len(incoming[v]), sum(r == q for _, r in incoming[v])
        return relations[q, q] if u == v else None, degrees if model.degrees else None

    entities = _refined(
        {(q, u, v): start(q, u, v) for u, q, _ in links for v in range(len(graph.entities))},
        lambda c, q, u, v: [(c[q, u, w], relations[q, r]) for w, r in incoming[v]],
        None,
    )
    return numbered((entities[q, u, v], relations[q, q]) for u, q, v in links)


def assert_witness(witness, weaker, stronger):
    assert colours(witness.graph, weaker, witness.links) == [0, 0]
    assert colours(witness.graph, stronger, witness.links) == [0, 1]
