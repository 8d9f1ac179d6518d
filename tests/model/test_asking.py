"""What a user can ask of the pretrained model."""

import csv
import json
from itertools import count, product
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch

import motif_model as mm
from motif_model.cli import app
from motif_model.models.storage import DEFAULT_MODEL
from motif_model.ops.sparse_product import cpu
from motif_model.tasks import missing, scorers
from motif_theory import InputError, compare, read_graph, read_triples, save_certificate
from motif_theory.rows import rows_among
from oracles import random_graph

FILE = Path(__file__).parents[2] / "examples/family.tsv"
FAMILY = read_graph(FILE)
LEFT_OUT = [("Ada", "grandparent of", "Gita"), ("Ada", "grandparent of", "Leo")]


@pytest.fixture(scope="module")
def model():
    return mm.load_model(device="cpu")


@pytest.fixture
def ask(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def ask(command, *arguments):
        status, text, errors = run(app, command, *arguments)
        assert status == 0, errors
        return text, json.loads(run(app, command, *arguments, "--json")[1])

    return ask


def links(rows):
    return [(row["head"], row["relation"], row["tail"]) for row in rows]


def test_the_default_model_is_small_and_needs_no_option(ask):
    assert sum(path.stat().st_size for path in DEFAULT_MODEL.iterdir()) < 5_000_000
    _, answers = ask("predict", FILE, "--head", "Ada", "--relation", "grandparent of", "--top", 2)
    assert sorted(links(answers)) == LEFT_OUT


def test_queries_from_a_file_equal_single_ones(ask, model):
    queries = [("Ada", "grandparent of", "?"), ("?", "parent of", "Leo"), ("Ada", "?", "Gita")]
    Path("queries.csv").write_text("".join(",".join(q) + "\n" for q in [*queries, queries[0]]))
    _, rows = ask("predict", FILE, "--queries", "queries.csv", "--top", 3)
    for number, query in enumerate([*queries, queries[0]], 1):
        given = {k: v for k, v in zip(("head", "relation", "tail"), query, strict=True) if v != "?"}
        alone = mm.predict(FAMILY, **given, model=model, top=3)
        own = [row for row in rows if row["query"] == number]
        assert [row["score"] for row in own] == pytest.approx([a.score for a in alone], abs=1e-4)
    assert links(rows)[6] == LEFT_OUT[0]
    with pytest.raises(InputError, match=r"\(\?, \?, Leo\) does not"):
        mm.predict_many(FAMILY, [("?", "?", "Leo")], model=model)


def test_scores_of_given_links(ask, run, model):
    answers = mm.predict(FAMILY, head="Ada", relation="grandparent of", model=model)[::-1]
    Path("links.tsv").write_text("".join("\t".join(answer[:3]) + "\n" for answer in answers))
    _, rows = ask("score", FILE, "links.tsv")
    assert links(rows) == [answer[:3] for answer in answers]
    assert [row["score"] for row in rows] == pytest.approx([a.score for a in answers], abs=1e-4)
    Path("links.tsv").write_text("=Adda\tparent of\tLeo\n")
    assert "Did you mean 'Ada'" in run(app, "score", FILE, "links.tsv")[2]
    text = run(app, "score", FILE, "links.tsv", "--new-names", "--csv")[1]
    assert list(csv.reader(text.splitlines()))[1][:3] == ["'=Adda", "parent of", "Leo"]


def test_a_saved_witness_is_scored_alike_by_the_weaker_model_only(ask):
    save_certificate(compare("h2h", "h2h+para"), "proof")
    gaps = []
    for motifs in "h2h", "h2h+para":
        mm.save_model(
            mm.MotifModel.seeded(mm.ModelConfig(motifs, width=16, inverses=False), 0), motifs
        )
        files = "proof/first-misses/graph.tsv", "proof/first-misses/links.tsv"
        first, second = ask("score", *files, "--new-names", "--model", motifs)[1]
        gaps.append(abs(first["score"] - second["score"]))
    assert gaps[0] < 1e-6 < 1e-4 < gaps[1]


@pytest.mark.parametrize("options", [[], ["--relation", "grandparent of"]])
def test_missing_facts(ask, options):
    found = links(ask("missing", FILE, "--top", 20, *options)[1])
    assert len(found) == len(set(found) - set(FAMILY.triples())) == 20
    assert set(LEFT_OUT) <= set(found)


def test_a_few_queries_reach_most_missing_facts(datasets, run):
    graph = read_graph(datasets / "FB-v1/fb237_v1_ind/train.txt")
    held_out = graph.ids(read_triples(datasets / "FB-v1/fb237_v1_ind/valid.txt"))
    most = len(graph.entities) * len(graph.relations) // 20
    queries = missing.likely_queries(graph, np.arange(len(graph.relations)), most)
    assert len(queries) == most
    assert rows_among(held_out[:, :2], queries).mean() > 0.5
    assert "60 most promising of 260" in run(app, "missing", FILE, "--max-queries", 60)[2]


def test_missing_stops_by_the_clock(model, monkeypatch):
    monkeypatch.setattr(missing, "time", SimpleNamespace(monotonic=count(step=4).__next__))
    found = mm.missing_facts(FAMILY, model=model, top=3)
    assert (len(found), 0 < found.asked < found.possible) == (3, True)
    monkeypatch.undo()
    assert mm.missing_facts(FAMILY, model=model).asked == found.possible


def test_a_few_targets_need_few_rows_and_get_the_same_scores(model):
    graph = random_graph(300, 3, 350)
    asked = [(h, r, t) for h in ("e1", "e2") for r in graph.relations for t in graph.entities]
    scores = {link[:3]: link.score for link in mm.score(graph, asked, model=model)}
    for link in asked[::97]:
        assert mm.score(graph, [link], model=model)[0].score == pytest.approx(
            scores[link], abs=1e-4
        )


def test_removing_the_paths_of_an_explanation_costs_more_than_removing_other_facts(model):
    random, own_drops, other_drops = np.random.default_rng(0), [], []
    for link in random.permutation(FAMILY.facts)[:12, None]:
        graph, (triple,) = FAMILY.without(link), FAMILY.triples(link)
        found = mm.explain(FAMILY, head=triple[0], relation=triple[1], tail=triple[2], model=model)
        assert found.score == pytest.approx(
            mm.score(graph, [triple], model=model)[0].score, abs=1e-4
        )
        assert all(found.route(path).endswith(triple[2]) for path in found.paths)
        own = {fact for path in found.paths for fact in path.facts}
        assert own <= set(graph.triples())
        # The rivals are no strangers: first come other facts of the link's two entities.
        rest = [fact for fact in graph.triples() if fact not in own]
        rest.sort(key=lambda fact: (not {*fact[::2]} & {*triple[::2]}, random.random()))
        for drops, facts in (own_drops, own), (other_drops, rest[: len(own)]):
            (after,) = mm.score(graph.without(graph.ids(facts)), [triple], model=model)
            drops.append(found.score - after.score)
    assert np.mean(np.greater(own_drops, other_drops)) >= 0.75
    assert np.mean(own_drops) > np.mean(other_drops) + 1


def test_explain_and_embed(ask, model):
    link = "--head", "Ada", "--relation", "grandparent of", "--tail", "Gita"
    text, found = ask("explain", FILE, *link)
    assert len(found["paths"][0]["facts"]) == 2
    assert "Ada -married to-> Ben -grandparent of-> Gita" in text
    text, states = ask("embed", FILE, "--relation", "parent of")
    assert list(states) == list(FAMILY.with_inverses().relations)
    query = torch.tensor([FAMILY.relation_id("parent of")])
    torch.testing.assert_close(
        torch.tensor([*states.values()]), model.relation_states(FAMILY, query)[0]
    )
    assert len(text.splitlines()) == 1 + len(states)


def test_evaluation_by_relation(ask, model):
    targets = [*LEFT_OUT, ("Ada", "parent of", "Leo")]
    Path("targets.tsv").write_text("".join("\t".join(t) + "\n" for t in targets))
    parts = ask("evaluate", FILE, "targets.tsv", "--by-relation")[1]["by_relation"]
    assert [(name, part["queries"]) for name, part in parts.items()] == [
        ("grandparent of", 4),
        ("parent of", 2),
    ]
    assert parts["parent of"]["mrr"] == mm.evaluate(FAMILY, targets[2:], model=model).mrr < 1


def test_batch_sizes_change_no_score(model, monkeypatch):
    asked = list(product(FAMILY.entities, FAMILY.relations[:3], FAMILY.entities[:2]))
    asked = sorted(set(asked) - set(FAMILY.triples()))
    with torch.no_grad():
        expected = mm.link_logits(model, FAMILY, asked).tolist()
    for size in scorers._CPU_BATCH_BYTES, 1:
        monkeypatch.setattr(scorers, "_CPU_BATCH_BYTES", size)
        scores = [link.score for link in mm.score(FAMILY, asked, model=model)]
        assert scores == pytest.approx(expected, abs=1e-4)


def test_doctor_notices_a_wrong_kernel(ask, run, monkeypatch):
    text, report = ask("doctor", "--device", "cpu")
    assert (report["ok"], report["backend"]) == (True, "numba")
    assert torch.__version__.split("+")[0] in text
    for name in "fill_product", "scatter_product":
        monkeypatch.setattr(cpu, name, lambda out, *_: out.zero_())
    status, text, _ = run(app, "doctor", "--device", "cpu")
    assert (status, text.count("FAILED")) == (1, 3)
