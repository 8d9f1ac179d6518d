"""A link has one probability, and such links are true that often."""

import json
from pathlib import Path

import numpy as np
import pytest

import motif_model as mm
from motif_model.calibration import lookup
from motif_model.calibration.calibration import Calibration
from motif_model.calibration.fit import fit, sigmoid
from motif_model.calibration.samples import sampled_non_facts, sampled_queries
from motif_model.calibration.signals import scores_of
from motif_model.cli import app
from motif_model.data.hiding import AsIfMissing
from motif_theory import Graph, InputError, read_graph
from motif_theory.rows import rows_among
from oracles import random_graph

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="module")
def drugs():
    return read_graph(EXAMPLES / "drugs/facts.tsv", nodes=EXAMPLES / "drugs/nodes.csv")


def clubs(seed, both_ways=False):
    """Members of a club know each other with the chance .7, and each has one club and one town."""
    random, facts = np.random.default_rng(seed), []
    for a in range(160):
        facts += [(f"p{a}", "in", f"club{a // 8}"), (f"p{a}", "from", f"town{a // 16}")]
        for b in range(a // 8 * 8, a):
            if random.random() < 0.7:
                facts += [(f"p{a}", "knows", f"p{b}"), (f"p{b}", "knows", f"p{a}")][: 1 + both_ways]
    return Graph.from_triples(facts)


def test_every_way_of_asking_gives_one_probability(drugs):
    found = mm.missing_facts(drugs, top=5)
    assert [link.probability for link in found] == sorted(
        (x.probability for x in found), reverse=True
    )
    for link in found[0], found[-1], mm.score(drugs, drugs.triples()[:1])[0]:
        names = dict(zip(("head", "relation", "tail"), link, strict=False))
        ways = [mm.score(drugs, [link[:3]])[0], mm.explain(drugs, **names)]
        for asked in names:
            answers = mm.predict(drugs, **names | {asked: None}, keep_known=True, top=20)
            ways += [answer for answer in answers if answer[:3] == link[:3]]
        assert [way.probability for way in ways] == pytest.approx([link.probability] * 5, abs=1e-4)
    assert (
        mm.predict(drugs, head="D01", relation="treats", probabilities=False)[0].probability is None
    )


@pytest.mark.parametrize(("both_ways", "share"), [(False, 0.1), (False, 0.25), (True, 0.1)])
def test_the_best_links_are_true_as_often_as_they_say(both_ways, share):
    is_true, chances = np.empty(0, bool), np.empty(0)
    for seed in range(3):
        graph = clubs(seed, both_ways)
        aside = np.random.default_rng(seed).permutation(graph.facts)[: int(share * len(graph))]
        if both_ways:  # such a graph lacks both facts of a pair
            aside = aside[(aside[:, 1] != 2) | (aside[:, 0] < aside[:, 2])]
            aside = np.vstack([aside, aside[aside[:, 1] == 2, ::-1]])
        found = mm.missing_facts(graph.without(aside), top=3 * len(aside), missing_share=share)
        is_true = np.append(is_true, rows_among(graph.ids(link[:3] for link in found), aside))
        chances = np.append(chances, [link.probability for link in found])
    assert is_true[chances > 0.7].mean() > 0.8 > 0.4 > is_true[chances < 0.3].mean()
    assert chances.mean() == pytest.approx(is_true.mean(), abs=0.1)


def test_a_graph_that_lacks_more_makes_an_unsure_link_likelier():
    graph = clubs(0)
    unsure = [link[:3] for link in mm.missing_facts(graph, relation="knows", top=200)]
    low, high = (
        np.mean([link.probability for link in mm.score(graph, unsure, missing_share=share)])
        for share in (0.02, 0.1)
    )
    assert high / low == pytest.approx((0.1 / 0.9) / (0.02 / 0.98), rel=0.25)


def test_the_fit_recovers_known_odds():
    random = np.random.default_rng(0)
    table = np.column_stack([np.ones(60_000), random.normal(size=60_000)])
    chances = sigmoid(table @ [-3.0, 2.0])
    hidden = table[random.random(60_000) < chances / 2]
    rows, is_hidden = np.vstack([hidden, table]), np.arange(len(hidden) + 60_000) < len(hidden)
    shared, own = fit(rows, np.zeros(len(rows), int), is_hidden, np.ones(len(rows)), 0.5)
    assert shared + own[0] == pytest.approx([-3, 2], abs=0.15)


def test_a_sample_stands_for_all_non_facts():
    graph, model, random = clubs(0), mm.load_model(), np.random.default_rng(0)
    links = np.indices((190, 3, 190)).reshape(3, -1).T
    totals, everything = [], scores_of(model, graph, links[~rows_among(links, graph.facts)])
    for _ in range(8):
        queries = sampled_queries(graph, 300, random)
        links, scores, weights = sampled_non_facts(model, graph, *queries, 1000, random)
        assert not rows_among(links, graph.facts).any()
        totals.append(weights @ sigmoid(scores.logits))
    assert np.mean(totals) == pytest.approx(sigmoid(everything.logits).sum(), rel=0.1)


def test_an_image_is_hidden_too_only_where_none_is_missing():
    whole, random = clubs(0, both_ways=True), np.random.default_rng(0)
    for graph, stays in (whole, 0), (whole.without(random.permutation(whole.facts)[:160]), 1):
        facts = graph.facts[graph.facts[:, 1] == 2][::10]
        facts = facts[rows_among(facts[:, ::-1], graph.without(facts).facts)]
        left = AsIfMissing(graph, 0.1).without(facts, random)
        assert rows_among(facts[:, ::-1], left.facts).mean() == pytest.approx(stays, abs=0.1)


def test_a_full_query_competes_and_is_unlikely():
    graph = clubs(0)
    graph = graph.without(graph.ids([("p0", "from", "town0")]))
    found = mm.missing_facts(graph, relation="from", top=40)
    assert (*found[0][:3], found[0].status) == ("p0", "from", "town0", "gap")
    others = [link for link in found if link.head != "p0" and link.head[0] == "p"]
    assert others
    assert all(link.probability < 0.1 for link in others)
    for link in others:
        assert (link.status, link.competes_with) == (
            "competes",
            (f"town{int(link.head[1:]) // 16}",),
        )
    assert mm.missing_facts(graph, relation="knows", top=1)[0].status in ("further", "gap")


def test_lists_are_cut(drugs):
    relations = [link.relation for link in mm.missing_facts(drugs, per_relation=2, top=6)]
    assert max(map(relations.count, relations)) == 2
    assert len(relations) == 6
    every = mm.missing_facts(drugs, top=90)
    cut = mm.missing_facts(drugs, top=90, min_probability=0.5)
    assert 0 < len(cut) < 90
    assert cut == [link for link in every if link.probability >= 0.5]
    sure = mm.predict(drugs, head="Nordilol", relation="treats", min_probability=0.5)
    assert [drugs.label(link.tail) for link in sure] == ["High blood pressure"]


def test_a_small_graph_says_so_and_gives_no_number(run):
    family = EXAMPLES / "family.tsv"
    for command in ("missing",), ("predict", "--head", "Ada", "--relation", "parent of"):
        _, out, errors = run(app, *command, family, "--json")
        assert {row["probability"] for row in json.loads(out)} == {None}
        assert "too small" in errors
        status, out, errors = run(app, *command, family, "--min-probability", 0.5)
        assert (status, out) == (2, "")
        assert "too small" in errors


def test_dear_probabilities_wait_for_a_request_and_a_fine_tuned_model_has_them(
    tmp_path, monkeypatch
):
    query = {"head": "p9", "relation": "knows"}
    mm.train(clubs(0), tmp_path, init="default", steps=2)
    asked = mm.predict(clubs(0), **query, model=tmp_path, missing_share=0.1 + 1e-9)
    plan = lookup.plan_for
    monkeypatch.setattr(lookup, "plan_for", lambda *given: plan(*given)._replace(seconds=60))
    assert mm.predict(clubs(0), **query)[0].probability is None
    assert mm.predict(clubs(0), **query, probabilities=True)[0].probability > 0

    monkeypatch.setattr(Calibration, "of", None)
    stored = mm.predict(clubs(0), **query, model=tmp_path)
    assert [x.probability for x in stored] == pytest.approx(
        [x.probability for x in asked], abs=1e-3
    )
    assert mm.predict(clubs(1), **query, model=tmp_path)[0].probability is None
    changed = mm.load_model(tmp_path)
    changed.decoder.output.bias.data += 1
    assert mm.predict(clubs(0), **query, model=changed)[0].probability is None

    live = mm.Predictor(clubs(0), tmp_path)
    live.add([("p9", "knows", "p100")])
    assert live.predict(**query)[0].probability > 0
    live.add([(f"p{i}", "knows", "p159") for i in range(30)])
    assert live.predict(**query)[0].probability is None


def test_nothing_is_likely_in_a_random_graph():
    assert mm.missing_facts(random_graph(150, 3, 1200))[0].probability < 0.1


def test_the_reliability_plot(run, tmp_path):
    (tmp_path / "clubs").write_text("".join("\t".join(f) + "\n" for f in clubs(0).triples()))
    given = "evaluate", tmp_path / "clubs", "--reliability", tmp_path / "plot.svg", "--json"
    bins = json.loads(run(app, *given)[1])["reliability"]
    assert bins[0]["true_share"] < 0.01 < 0.7 < bins[-1]["true_share"]
    assert sum(own["true_share"] * own["links"] for own in bins) == pytest.approx(71, abs=5)
    assert "share that is true" in (tmp_path / "plot.svg").read_text()
    assert "exists already" in run(app, *given)[2]


@pytest.mark.parametrize("options", [{"missing_share": 0}, {"min_probability": 2}])
def test_bad_numbers(drugs, options):
    with pytest.raises(InputError, match="must be"):
        mm.predict(drugs, head="D01", relation="treats", **options)
