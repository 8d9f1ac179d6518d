"""Hypothesis strategies for motifs and graphs, to test any model against the colouring.

Nearly every link of a random graph has a colour of its own, and then "equal colours give equal
scores" says nothing. So ``symmetric_graphs`` builds symmetry in.
"""

from itertools import product

from hypothesis import strategies as st

from motif_theory.graphs.graph import Graph, IdTriple
from motif_theory.motifs.catalogue import MOTIFS
from motif_theory.motifs.motif import MAX_ARITY, Motif
from motif_theory.motifs.sets import MotifSet, motif_set


@st.composite
def motifs(draw: st.DrawFn, max_facts: int = 4, max_arity: int = 4) -> Motif:
    """Any connected motif: with cycles, self-loops and repeated relations."""
    facts: list[IdTriple] = []
    entities, relations = 1, 0
    for _ in range(draw(st.integers(1, max_facts))):
        old = draw(st.integers(0, entities - 1))
        other = entities if draw(st.booleans()) else draw(st.integers(0, entities))
        newest = min(relations, max_arity - 1)
        relation = newest if draw(st.booleans()) else draw(st.integers(0, newest))
        facts.append((old, relation, other) if draw(st.booleans()) else (other, relation, old))
        entities, relations = max(entities, other + 1), max(relations, relation + 1)
    return Motif.from_triples((f"x{h}", f"r{r}", f"x{t}") for h, r, t in facts)


def motif_sets(
    max_motifs: int = 3, max_facts: int = 3, min_motifs: int = 0
) -> st.SearchStrategy[MotifSet]:
    """Sets of named and of arbitrary motifs."""
    named = [motif for motif in motif_set(MOTIFS) if len(motif.facts) <= max_facts]
    member = motifs(max_facts) | st.sampled_from(named) if named else motifs(max_facts)
    return st.lists(member, min_size=min_motifs, max_size=max_motifs).map(motif_set)


@st.composite
def graphs(
    draw: st.DrawFn, max_entities: int = 6, max_relations: int = 4, max_facts: int = 12
) -> Graph:
    """Any small graph. Some entities and relations may have no fact."""
    entities = draw(st.integers(1, max_entities))
    relations = draw(st.integers(1, max_relations))
    entity = st.integers(0, entities - 1)
    facts = st.lists(st.tuples(entity, st.integers(0, relations - 1), entity), max_size=max_facts)
    return _numbered(entities, relations, draw(facts))


@st.composite
def symmetric_graphs(draw: st.DrawFn, max_copies: int = 3) -> Graph:
    """Copies of a small graph that are wired and labelled across each other, and then disturbed.

    A fact may lead to another copy and use that copy's relation. Doing so by rotations gives
    automorphisms. Doing so by any permutations gives graphs that only look alike locally, where
    richer motifs matter. One more relation has no fact, to serve as a neutral query.
    """
    base = draw(graphs(max_entities=4, max_relations=2, max_facts=5).filter(len))
    copies = draw(st.integers(2, max_copies))
    rotations = [[(i + step) % copies for i in range(copies)] for step in range(copies)]
    shuffles = draw(st.sampled_from([st.sampled_from(rotations), st.permutations(range(copies))]))
    own_relations = [draw(st.booleans()) for _ in base.relations]
    facts = []
    for head, relation, tail in base.facts.tolist():
        leads_to = draw(shuffles)
        labels = draw(shuffles) if own_relations[relation] else [0] * copies
        facts += [
            (head * copies + i, relation * copies + labels[i], tail * copies + leads_to[i])
            for i in range(copies)
        ]
    if draw(st.booleans()):
        facts.pop(draw(st.integers(0, len(facts) - 1)))
    used = sorted({relation for _, relation, _ in facts})
    facts = [(head, used.index(relation), tail) for head, relation, tail in facts]
    return _numbered(len(base.entities) * copies, len(used) + 1, facts)


@st.composite
def twin_graphs(
    draw: st.DrawFn, shapes: MotifSet, saturated: MotifSet = (), max_relations: int = 3
) -> Graph:
    """Two halves with the same copies of the given motifs, and one more copy in the second.

    A motif set tells a relation from its twin only if it notices that copy. The ``saturated``
    motifs cannot, since they are copied with their relations named in every way. Each relation also
    has a lone fact, and one more relation has none.
    """
    count = draw(st.integers(1, max_relations))
    names = st.lists(st.integers(0, count - 1), min_size=MAX_ARITY, max_size=MAX_ARITY)
    copy = st.tuples(st.sampled_from(shapes), names)
    common = [(Motif.parse("a(x,y)"), [r]) for r in range(count)] + draw(st.lists(copy, max_size=2))
    common += [(m, list(rs)) for m in saturated for rs in product(range(count), repeat=m.arity)]
    halves = [*common, *((m, [count + r for r in rs]) for m, rs in [*common, draw(copy)])]
    facts, first = [], 0
    for motif, relations in halves:
        facts += [(first + h, relations[r], first + t) for h, r, t in motif.facts]
        first += len(motif.entities)
    return _numbered(first, 2 * count + 1, facts)


@st.composite
def renamings(draw: st.DrawFn, graph: Graph) -> tuple[Graph, dict[str, str]]:
    """The graph with other names, ids and order of facts, and the new name of each old one."""
    names = list(dict.fromkeys(graph.entities + graph.relations))
    new = {name: f"n{i}" for i, name in enumerate(draw(st.permutations(names)))}
    renamed = Graph.from_triples(
        ([new[name] for name in fact] for fact in draw(st.permutations(graph.triples()))),
        entities=sorted(new[name] for name in graph.entities),
        relations=sorted(new[name] for name in graph.relations),
    )
    return renamed, new


def _numbered(entities: int, relations: int, facts: list[IdTriple]) -> Graph:
    return Graph((f"e{i}" for i in range(entities)), (f"r{i}" for i in range(relations)), facts)
