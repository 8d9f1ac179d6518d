"""Cores and refinement behave as the theory says, on whatever Hypothesis draws."""

from hypothesis import given, settings
from hypothesis import strategies as st

from motif_theory import (
    Motif,
    canonical_form,
    colour_links,
    core,
    find_homomorphism,
    lift,
    motif_set,
    refines,
    strategies,
)
from oracles import evaluations


@st.composite
def relatives(draw, motifs):
    """A set made from these motifs: in disguise, merged, folded or cut, to be often refined."""
    result = []
    for motif in draw(st.lists(st.sampled_from(motifs), min_size=1, max_size=3)):
        head, relation, _ = draw(st.sampled_from(motif.triples()))
        redundant = (head, relation, f"spare{len(motif.entities)}")
        disguised = Motif.from_triples(draw(st.permutations([*motif.triples(), redundant])))
        quotient = motif.quotient([draw(st.integers(0, 1)) for _ in motif.relations])
        glued = {draw(st.sampled_from(motif.entities)): head}
        folded = Motif.from_triples([glued.get(x, x) for x in fact] for fact in motif.triples())
        single = Motif.from_triples([draw(st.sampled_from(motif.triples()))])
        result.append(
            draw(st.sampled_from([disguised, disguised, motif.merged(), quotient, folded, single]))
        )
    return motif_set(result)


def test_cores_are_idempotent_and_unique(tally):
    @given(strategies.motifs(max_facts=7, max_arity=3), st.data())
    def check(motif, data):
        kernel = core(motif)
        tally["folds" if kernel != motif else "is a core"] += 1
        assert core(kernel) == kernel
        assert kernel.relations == motif.relations
        assert set(kernel.triples()) <= set(motif.triples())
        assert tuple(range(motif.arity)) in evaluations(motif, kernel.graph)
        for fact in kernel.graph.facts:
            rest = kernel.graph.without(fact[None])
            assert not find_homomorphism(kernel, rest, relation_preserving=True)
        shuffled = Motif.from_triples(data.draw(st.permutations(motif.triples())))
        assert canonical_form(core(shuffled)) == canonical_form(kernel)

    check()
    assert len(tally) == 2


def test_eval_depends_only_on_the_core(tally):
    foldable = strategies.motifs(max_facts=6, max_arity=3).filter(lambda m: core(m) != m)

    @given(foldable, st.data())
    def check(motif, data):
        graph = data.draw(strategies.symmetric_graphs() | strategies.twin_graphs((core(motif),)))
        whole, folded = (lift(graph, m).hyperedges[0].tuples() for m in (motif, core(motif)))
        tally["matches" if len(whole) else "no match"] += 1
        assert whole.tolist() == folded.tolist()

    check()
    assert tally["matches"] >= tally.total() / 4


def test_no_graph_contradicts_a_yes(tally):
    @settings(max_examples=max(300, settings().max_examples))
    @given(strategies.motif_sets(min_motifs=1), st.booleans(), st.data())
    def check(first, inverses, data):
        second = data.draw(relatives(first) | strategies.motif_sets(min_motifs=1))
        blind_to_first = strategies.twin_graphs(second, saturated=first, max_relations=2)
        others = strategies.twin_graphs(first + second), strategies.symmetric_graphs()
        graph = data.draw(st.one_of(blind_to_first, *others))
        verdict = refines(first, second, inverses)
        # Every relation as the query, between the ends of the first facts of each relation.
        facts = graph.triples()
        ends = [f[::2] for r in graph.relations for f in [f for f in facts if f[1] == r][:3]]
        links = [(h, query, t) for h, t in ends for query in graph.relations]
        coarse, fine = (colour_links(graph, s, links, inverses=inverses) for s in (first, second))
        contradicted = len(set(zip(coarse, fine, strict=True))) > len(set(coarse))
        tally[
            "yes" if verdict.holds else "no, as the graph shows" if contradicted else "other"
        ] += 1
        tally["yes by case 2"] += verdict.holds is True and any(
            f.case == 2 for f in verdict.findings
        )
        assert not (verdict.holds and contradicted)

    check()
    assert tally["yes by case 2"]
    assert tally["no, as the graph shows"]  # so these graphs can catch a wrong yes


def test_refinement_is_transitive(tally):
    @given(strategies.motif_sets(min_motifs=1), st.booleans(), st.data())
    def check(first, inverses, data):
        second = data.draw(relatives(first))
        third = data.draw(relatives(second))
        chain = refines(first, second, inverses).holds and refines(second, third, inverses).holds
        tally["a chain" if chain else "no chain"] += 1
        assert not chain or refines(first, third, inverses).holds

    check()
    assert tally["a chain"] >= tally.total() / 10


def test_refinement_agrees_with_theorem_6_4(tally):
    @given(strategies.motif_sets(min_motifs=1, max_facts=4), st.data())
    def check(first, data):
        verdict = refines(first, data.draw(relatives(first) | strategies.motif_sets(max_facts=4)))
        tally["ruled out" if verdict.ruled_out_by_theorem else f"allowed, {verdict.holds}"] += 1
        assert verdict.holds is False or not verdict.ruled_out_by_theorem

    check()
    assert {"ruled out", "allowed, True", "allowed, False"} <= set(tally)
