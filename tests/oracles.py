"""The definitions, written as plainly as possible and sharing no logic with the product."""

from collections import Counter, defaultdict
from itertools import product

import numpy as np

from motif_theory import Graph


def matches(triples, graph):
    partial = [{}]
    for head, relation, tail in triples:
        variables = ("entity", head), ("relation", relation), ("entity", tail)
        grown = []
        for known, fact in product(partial, graph.facts.tolist()):
            new = dict(known)
            if all(new.setdefault(v, x) == x for v, x in zip(variables, fact, strict=True)):
                grown.append(new)
        partial = grown
    return partial


def weights(motif, graph, row):
    """The support of a tuple, and its confidence at each position."""
    named = {("relation", name): r for name, r in zip(motif.relations, row, strict=True)}

    def of_row(triples):
        return [
            m for m in matches(triples, graph) if all(m.get(v, r) == r for v, r in named.items())
        ]

    whole, confidences = of_row(motif.triples()), []
    for relation in motif.relations:
        bodies = of_row([triple for triple in motif.triples() if triple[1] != relation])
        extended = sum(any(body.items() <= match.items() for match in whole) for body in bodies)
        confidences.append(extended / (len(bodies) + 5))
    return len(whole), *confidences


def evaluations(motif, graph, distinct=False):
    """Eval(P, G), by listing every homomorphism."""
    found = matches(motif.triples(), graph)
    tuples = {tuple(known["relation", name] for name in motif.relations) for known in found}
    return {row for row in tuples if not distinct or len(set(row)) == len(row)}


def link_colours(graph, motifs, links, distinct=False, relation_rounds=None, entity_rounds=None):
    """Appendix C, one node at a time."""
    links = graph.ids(links).tolist()
    stands_in = defaultdict(list)
    for kind, motif in enumerate(motifs):
        for row in evaluations(motif, graph, distinct):
            for position, relation in enumerate(row):
                stands_in[relation].append((kind, position, row[:position] + row[position + 1 :]))
    relations = _refined(
        {(q, r): r == q for _, q, _ in links for r in range(len(graph.relations))},
        lambda c, q, r: [(k, i, tuple(c[q, s] for s in others)) for k, i, others in stands_in[r]],
        relation_rounds,
    )
    incoming = defaultdict(list)
    for head, relation, tail in graph.facts.tolist():
        incoming[tail].append((head, relation))
    entities = _refined(
        {
            (q, u, v): relations[q, q] if u == v else None
            for u, q, _ in links
            for v in range(len(graph.entities))
        },
        lambda c, q, u, v: [(c[q, u, w], relations[q, r]) for w, r in incoming[v]],
        entity_rounds,
    )
    return numbered((entities[q, u, v], relations[q, q]) for u, q, v in links)


def _refined(colours, messages, rounds):
    done = 0
    while done != rounds:
        signatures = [
            (c, frozenset(Counter(messages(colours, *n)).items())) for n, c in colours.items()
        ]
        if len(set(signatures)) == len(set(colours.values())):
            break
        colours, done = dict(zip(colours, numbered(signatures), strict=True)), done + 1
    return colours


def numbered(values):
    numbers = {}
    return [numbers.setdefault(value, len(numbers)) for value in values]


def all_links(graph):
    return list(product(graph.entities, graph.relations, graph.entities))


def maps_facts_into(homomorphism, source, target):
    return {homomorphism(fact) for fact in source.triples()} <= set(target.triples())


def random_graph(entities, relations, facts, seed=0):
    rows = np.random.default_rng(seed).integers(0, [entities, relations, entities], (facts, 3))
    return Graph([f"e{i}" for i in range(entities)], [f"r{i}" for i in range(relations)], rows)


def mirrored_graph(people, pairs):
    """Random friendships stored both ways, and random parents stored as children too."""
    friends, parents = (random_graph(people, 1, pairs, seed).triples() for seed in (1, 2))
    facts = [[(a, "friend", b), (b, "friend", a)] for a, _, b in friends if a != b]
    facts += [[(a, "parent", b), (b, "child", a)] for a, _, b in parents if a != b]
    return Graph.from_triples(fact for pair in facts for fact in pair)
