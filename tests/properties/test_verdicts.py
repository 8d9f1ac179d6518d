"""Verdicts about inverses, lifts and models, against trained models and the released ones."""

from dataclasses import replace
from itertools import permutations
from random import Random

import pytest
import torch
from hypothesis import given, settings

from motif_model import (
    ModelConfig,
    MotifModel,
    architecture_of,
    compare_models,
    find_counterexample,
    fit_links,
    link_logits,
    load_model,
)
from motif_model.cli import app
from motif_model.tasks.comparison import config_for
from motif_theory import (
    Graph,
    InputError,
    as_architecture,
    colour_links,
    refines,
    separate,
    strategies,
)
from motif_theory.refinement.pairings import paired_graphs
from motif_theory.refinement.pieces import named_facts
from oracles import all_links

ROUNDING = 1e-9
CHECKPOINTS = ["motif_3g.pth", "ultra_3g.pth", "ultra_50g.pth"]
SHIPPED_LIKE = as_architecture("weighted:para+triangle", inverses=True)


def trained(architecture, witness, depths, steps):
    """Train for yes on one link and no on the other. Returns the model and its steps."""
    layers = dict(zip(("relation_layers", "entity_layers"), depths, strict=True))
    config = config_for(architecture, width=32, dropout=0.0, message="add", **layers)
    model = MotifModel.seeded(config, 0).double()
    options = {"steps": steps, "until_loss": 0.2, "learning_rate": 3e-3}
    return model, len(fit_links(model, witness.graph, witness.links, [True, False], **options))


@pytest.mark.parametrize(
    ("first", "second", "inverses"),
    [
        pytest.param("ingram", "ultra", True, id="collision"),
        pytest.param("ultra+para", "rmpi", True, id="two pairings"),
        pytest.param("path3", "weighted:path2", True, id="case 12"),
        pytest.param("weighted:path2", "path3", True, id="case 13"),
        pytest.param("weighted:path2", "weighted:para", False, id="case 13, weighted"),
        pytest.param("distinct:star2", "distinct:star3", False, id="case 4, distinct"),
        pytest.param("distinct:h2t", "h2t", False, id="case 14"),
        pytest.param("h2t", "distinct:h2t", False, id="case 14, distinct"),
        pytest.param("directed:path2", "directed:ultra", False, id="directed"),
        pytest.param("path2", "tail-to-head:path2", True, id="flow"),
        pytest.param("path2", as_architecture("path2", inverses=True), False, id="inverses"),
        pytest.param(SHIPPED_LIKE, replace(SHIPPED_LIKE, rules=True), True, id="rules"),
    ],
)
def test_only_the_stronger_model_learns_the_witness(first, second, inverses):
    verdict = refines(first, second, inverses)
    witness = verdict.witness
    rounds = separate(witness.graph, verdict.second, *witness.links)[1:]
    depths = [count + 1 for count in rounds]  # ULTRA's first layer multiplies states of zero
    model, steps = trained(verdict.second, witness, depths, steps=1000)
    yes, no = link_logits(model, witness.graph, witness.links).tolist()
    assert yes > 0 > no
    model, _ = trained(verdict.first, witness, depths, min(steps, 30))
    yes, no = link_logits(model, witness.graph, witness.links).tolist()
    assert abs(yes - no) <= ROUNDING


def hard_graphs(verdict):
    """The witnesses against each part of the first set, and graphs with two pairings."""
    first = verdict.first
    parts = [first.only(*(m for m in first.motifs if m != gone)) for gone in first.motifs]
    bare = replace(first, weighted=False, distinct=False)
    graphs = [w.graph for part in {*parts, bare} if (w := refines(part, verdict.second).witness)]
    random, arity = Random(0), first.motifs[0].arity
    for _ in range(2 * first.inverses):
        seeds = [(0, tuple(random.randrange(4) for _ in range(arity)))]
        sides = zip(paired_graphs(bare, seeds), "ab", "xy", strict=True)
        graphs.append(Graph.from_triples(f for g, r, e in sides for f in named_facts([g], r, e)))
    return graphs


@pytest.mark.parametrize(
    ("first", "second", "inverses", "case"),
    [
        ("directed:ultra", "path2", False, 1),
        ("weighted:3-star", "2-star", False, 7),
        ("h2h+h2t", "t2t", True, 8),
        ("triangle", "3-cycle", True, 8),
        ("weighted:h2h+loop", "tail-to-head:h2t", True, 9),
        ("star3", "distinct:3-star", False, 10),
        ("weighted:h2h", "weighted:a(x,y)", False, 11),
        ("a(x,y), b(x,z), c(w,x)", "3-outstar", True, 15),
    ],
)
def test_no_trained_model_contradicts_a_yes(first, second, inverses, case, tally):
    """Links of one colour under the first get one score from a trained model of the second."""
    verdict = refines(first, second, inverses)
    assert (verdict.holds, verdict.findings[-1].case) == (True, case)
    witness = refines(verdict.second.only(), verdict.second).witness
    model, _ = trained(verdict.second, witness, (3, 2), steps=15)
    for graph in hard_graphs(verdict):
        ends = [fact[::2] for fact in graph.triples()[-4:]] + [("new", "other")]
        links = [(head, query, tail) for head, tail in ends for query in graph.relations]
        assert_bounded(model, verdict.first, graph.with_names_of(links), links, tally)
    assert min(tally["twins"], tally["scores apart"]) > 0


@torch.no_grad()
def assert_bounded(model, architecture, graph, links, tally):
    seen = model.seen(graph)
    ids = torch.from_numpy(seen.ids(links))
    scores = model(graph, ids[:, 0], ids[:, 1], ids[:, 2:]).flatten()
    leaders = {}
    colours = colour_links(graph, architecture, links)
    twins = [leaders.setdefault(colour, i) for i, colour in enumerate(colours)]
    torch.testing.assert_close(scores, scores[twins], rtol=0, atol=ROUNDING)
    tally["twins"] += sum(i != j for i, j in enumerate(twins))
    tally["scores apart"] += bool(scores.std() > 1e-4)


def source_of(name, request):
    return name if name == "default" else request.getfixturevalue("shared") / "checkpoints" / name


@pytest.mark.parametrize("name", ["default", *CHECKPOINTS])
def test_a_released_model_keeps_to_the_colouring_of_its_files(name, request, tally):
    source = source_of(name, request)
    model, architecture = load_model(source, "cpu").double(), as_architecture(source)
    assert (architecture, architecture.rounds) == (own := architecture_of(model), own.rounds)

    @settings(max_examples=max(8, settings().max_examples // 100))
    @given(strategies.symmetric_graphs(max_copies=2))
    def check(graph):
        links = [link for link in all_links(model.seen(graph)) if link[0] in graph.entities[:2]]
        assert_bounded(model, architecture, graph, links[:: 1 + len(links) // 100], tally)

    check()
    assert min(tally["twins"], tally["scores apart"]) > 0


@pytest.mark.parametrize(
    ("first", "second", "relation"),
    [
        ("default", "motif_3g.pth", "incomparable"),
        ("default", "ultra_3g.pth", "first-stronger"),
        ("motif_3g.pth", "ultra_50g.pth", "first-stronger"),
    ],
)
def test_released_models_on_each_others_witnesses(first, second, relation, request):
    result = compare_models(source_of(first, request), source_of(second, request))
    assert (result.comparison.relation, result.untrained) == (relation, (False, False))
    for found, sides in zip(
        (result.first_misses, result.second_misses), permutations((1, 2)), strict=True
    ):
        if found:
            missed, seen = (abs(found[side][0] - found[side][1]) for side in sides)
            assert missed <= ROUNDING < 1e-4 < seen


def test_the_direction_of_messages_is_part_of_the_bound(shared):
    path = shared / "checkpoints/motif_3g.pth"
    graph = Graph.from_triples(map(tuple, ["uav", "vqw", "wax", "xqu"]))
    one, other = link_logits(load_model(path, "cpu"), graph, ["uqv", "uqx"]).tolist()
    assert abs(one - other) > 1
    assert separate(graph, path, "uqv", "uqx")
    assert not separate(graph, "path3", "uqv", "uqx", inverses=True)


def test_models_in_memory_and_the_command(run):
    ultra = MotifModel(ModelConfig.named("ultra", width=8))
    assert compare_models(ultra, "path2").comparison.relation == "equivalent"
    assert find_counterexample(ultra, "directed:path2", examples=1)
    ultra.decoder = torch.nn.Identity()
    with pytest.raises(InputError, match="parts of your own"):
        architecture_of(ultra)
    status, out, _ = run(app, "compare", "default", "path3")
    assert status == 0
    assert out.startswith("default and path3 are incomparable on graphs with inverse facts.")
    assert out.count("path3 (untrained)") == 2
