"""Models, random and trained, against the colouring and against `compare`. All in float64."""

from dataclasses import replace

import pytest
import torch
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from motif_model import ModelConfig, MotifModel, architecture_of, fit_links, link_logits, train
from motif_model.training.folder import STATE_FILE
from motif_model.training.state import TrainingState
from motif_theory import colour_links, refines, strategies
from motif_theory.graphs.mirrors import mirror_groups
from oracles import all_links

ROUNDING = 1e-9
with_training = settings(max_examples=max(10, settings().max_examples * 3 // 100))
seeds = st.integers(0, 2**32)


@st.composite
def configs(draw):
    """Every model within the theory: any that reads no features."""
    encoder = draw(
        st.sampled_from(["hcnet", "hcnet", "weighted", "weighted", "ultra", "attention"])
    )
    any_arity, inverses = encoder in ("hcnet", "weighted"), draw(st.booleans())
    rules = any_arity and inverses and draw(st.booleans())
    motifs = [motif for motif in draw(strategies.motif_sets()) if any_arity or motif.arity == 2]
    return ModelConfig(
        motifs + ["para", "triangle"] * rules,
        encoder,
        width=8,
        relation_layers=draw(st.integers(1, 3)),
        entity_layers=draw(st.integers(1, 3)),
        message=draw(st.sampled_from(["multiply", "add", "attend", "rotate"])),
        aggregation=draw(st.sampled_from(["sum", "mean"])),
        inverses=inverses,
        degrees=draw(st.booleans()),
        rules=rules,
        distinct=draw(st.booleans()),
        flow=draw(st.sampled_from(["head-to-tail", "tail-to-head"])),
        head_queries=draw(st.sampled_from(["inverse", "original"])),
    )


def random_model(config, seed):
    model = MotifModel.seeded(config, seed).double().eval()
    noise = torch.Generator().manual_seed(seed)
    for weights in model.parameters():  # also those that start at a constant
        weights.data += torch.randn(weights.shape, generator=noise) / 10
    return model


@torch.no_grad()
def assert_equal_colours_score_alike(model, graph, tally):
    config = model.config
    links = all_links(graph.with_inverses() if config.inverses else graph)
    bound = architecture_of(model)
    colours = colour_links(
        graph, bound, links, relation_rounds=bound.rounds[0], entity_rounds=bound.rounds[1]
    )
    queries = torch.cartesian_prod(
        torch.arange(len(graph.entities)),
        torch.arange(len(graph.relations) * (1 + config.inverses)),
    )
    scores = model(graph, *queries.T).flatten()
    leaders = {}
    twins = [leaders.setdefault(colour, i) for i, colour in enumerate(colours)]
    torch.testing.assert_close(scores, scores[twins], rtol=0, atol=ROUNDING)
    facts = set(graph.triples())
    tally["examples"] += 1
    tally["with twin facts"] += any(i != j and links[i] in facts for i, j in enumerate(twins))
    tally["with scores apart"] += bool(scores.std() > 1e-4)


def assert_both_sides_were_exercised(tally):
    assert min(tally["with twin facts"], tally["with scores apart"]) >= tally["examples"] / 4


def like_the_default(config):
    return replace(
        config,
        motifs=[*config.motifs, "para", "triangle"],
        relation_encoder="weighted",
        inverses=True,
        rules=True,
    )


any_or_weighted = pytest.mark.parametrize(
    "models", [configs(), configs().map(like_the_default)], ids=["any", "weighted"]
)


@any_or_weighted
def test_equal_colours_get_equal_scores(tally, models):
    @given(strategies.symmetric_graphs(), models, seeds)
    def check(graph, config, seed):
        assert_equal_colours_score_alike(random_model(config, seed), graph, tally)

    check()
    assert_both_sides_were_exercised(tally)


@any_or_weighted
def test_equal_colours_get_equal_scores_after_training(tally, models, tmp_path_factory):
    splittable = strategies.symmetric_graphs().filter(lambda g: len({*mirror_groups(g)}) > 1)

    @with_training
    @given(splittable, models, seeds)
    def check(graph, config, seed):
        folder = tmp_path_factory.mktemp("run")
        options = {"steps": 20, "batch_size": 4, "negatives": 4, "learning_rate": 0.02}
        start = random_model(config, seed)
        train(graph, folder, init=start, seed=seed, device="cpu", **options)
        # The last weights, since the best by validation may be the untrained ones.
        start.load_state_dict(TrainingState.load(folder / STATE_FILE).weights)
        assert_equal_colours_score_alike(start, graph, tally)

    check()
    assert_both_sides_were_exercised(tally)


@any_or_weighted
def test_names_and_order_change_no_score(tally, models):
    @given(strategies.symmetric_graphs() | strategies.graphs(), models, seeds, st.data())
    def check(graph, config, seed, data):
        renamed, new = data.draw(strategies.renamings(graph))
        model, links = random_model(config, seed), all_links(graph)
        with torch.no_grad():
            before = link_logits(model, graph, links)
            after = link_logits(model, renamed, [[new[name] for name in link] for link in links])
        moved = sorted(renamed.facts.tolist()) != sorted(graph.facts.tolist())
        tally["ids moved" if moved else "ids stayed"] += 1
        torch.testing.assert_close(before, after, rtol=0, atol=ROUNDING)

    check()
    assert tally["ids moved"] >= tally.total() / 4


def trained_gap(motifs, witness, inverses, seed, steps):
    """Train for yes on one link and no on the other. Returns their logits and the steps."""
    config = ModelConfig(
        motifs, width=32, relation_layers=1, entity_layers=1, dropout=0.0, inverses=inverses
    )
    model = MotifModel.seeded(config, seed).double()
    arguments = model, witness.graph, witness.links
    losses = fit_links(*arguments, [True, False], steps=steps, until_loss=0.1)
    return link_logits(*arguments).tolist(), len(losses)


def assert_training_agrees(weaker, finding, inverses, seed, tally):
    witness = finding.witness
    (yes, no), steps = trained_gap([*weaker, finding.motif], witness, inverses, seed, steps=2000)
    assert yes > 0 > no
    (yes, no), _ = trained_gap(weaker, witness, inverses, seed, steps)
    assert abs(yes - no) <= ROUNDING
    tally[f"case {finding.case}"] += 1
    tally["most steps"] = max(tally["most steps"], steps)


def test_only_the_stronger_model_learns_a_free_witness(tally):
    @with_training
    @given(strategies.motif_sets(), strategies.motifs(max_facts=3), st.booleans(), seeds)
    def check(weaker, target, inverses, seed):
        (finding,) = refines(weaker, target, inverses).findings
        assume(finding.case in (3, 4))
        assert_training_agrees(weaker, finding, inverses, seed, tally)

    check()
    assert tally["case 4"]


def test_only_the_stronger_model_learns_a_ring_witness(tally):
    @with_training
    @given(strategies.motifs(max_facts=3).filter(lambda motif: motif.arity > 1), st.data(), seeds)
    def check(motif, data, seed):
        merged = data.draw(st.integers(1, motif.arity - 1))
        target = motif.quotient([0 if r == merged else r for r in range(motif.arity)])
        (finding,) = refines(motif, target).findings
        assume(finding.case in (5, 6) and finding.witness)
        assert_training_agrees([motif], finding, False, seed, tally)

    check()
    assert tally["case 5"] + tally["case 6"]
