import numpy as np
import pytest
import torch

from motif_model import ModelConfig, MotifModel, evaluate, predict
from motif_model.tasks import scorers, scoring
from motif_theory import Graph, InputError
from oracles import random_graph

GRAPH = random_graph(60, 3, 70)


def small_model(**options):
    torch.manual_seed(0)
    sizes = {"width": 16, "relation_layers": 2, "entity_layers": 3}
    return MotifModel(ModelConfig(**sizes | options)).eval()


@pytest.mark.parametrize(
    "options",
    [
        {"width": 64},
        {"width": 32, "flow": "tail-to-head"},
        {"message": "add", "inverses": False},
        {"entity_layers": 1},
        {"motifs": "para+triangle", "relation_encoder": "weighted", "degrees": True, "rules": True},
    ],
)
@pytest.mark.parametrize("source_count", [1, 60], ids=["every row", "twins"])
@torch.no_grad()
def test_the_kernel_gives_the_logits_of_the_modules(options, source_count):
    model = small_model(**options)
    hub = [(f"e{i}", "r0", "e1") for i in range(30)]
    twins = [(f"twin{i}", f"r{i % 2}", "e3") for i in range(9)]
    graph = Graph.from_triples(
        [*GRAPH.triples(), *hub, *twins, ("e2", "r1", "e2")], entities=GRAPH.entities
    )
    queries = np.column_stack([np.arange(69), np.ones(69, int)])
    scorer = scorers.scorer_for(model, graph, source_count)
    assert (len(scorer.adjacency.pointers) - 1 < 69) == (source_count > 1)
    assert isinstance(scorer, scorers.FusedScorer)
    balls = torch.cat(list(scorer.logits(queries)))
    lone = torch.cat([row for query in queries for row in scorer.logits(query[None])])
    expected = model(graph, torch.arange(69), torch.ones(69, dtype=int))
    torch.testing.assert_close((balls, lone), (expected, expected))


def naive_ranks(model, graph, targets, others):
    """Rank by the full table of scores, one link at a time."""
    known = set(graph.triples() + targets + others)
    count, names = len(graph.entities), graph.entities
    ranks = []
    for side in 2, 0:
        for target in targets:
            h, r, t = graph.ids([target])[0].tolist()
            if side == 0 and model.config.inverses:
                scores = model(graph, torch.tensor([t]), torch.tensor([r + len(graph.relations)]))[
                    0
                ]
            else:
                table = model(graph, torch.arange(count), torch.full((count,), r))
                scores = table[h] if side == 2 else table[:, t]
            own = scores[t if side == 2 else h]
            links = [(*target[:2], n) if side == 2 else (n, *target[1:]) for n in names]
            rivals = scores[[link not in known for link in links]]
            ranks.append((1 + (rivals > own + 1e-5).sum(), 1 + (rivals >= own - 1e-5).sum()))
    return np.array(ranks).T


@pytest.mark.parametrize("options", [{}, {"width": 5}, {"inverses": False}])
@pytest.mark.parametrize("tiny_batches", [False, True])
def test_ranks_are_filtered_and_over_all_entities(options, tiny_batches, monkeypatch):
    if tiny_batches:
        monkeypatch.setattr(scorers, "_CPU_BATCH_BYTES", 1)
        monkeypatch.setattr(scoring, "_LONGEST_PIECE", 3)
    model = small_model(**options)
    targets = random_graph(12, 3, 25, seed=1).triples()
    targets += [targets[0], ("new", "r0", "e1"), ("e1", "fresh", "e2")]
    others = [*random_graph(12, 3, 60, seed=2).triples(), ("e1", "r0", "no candidate")]
    seen = []
    result = evaluate(
        GRAPH, targets, filters=[others], progress=lambda *a: seen.append(a), model=model
    )
    whole = Graph([*GRAPH.entities, "new"], [*GRAPH.relations, "fresh"], GRAPH.facts)
    best, worst = naive_ranks(model, whole, targets, others)
    assert np.array_equal(result.ranks, (best, worst))
    assert max(seen) == (2 * len(targets),) * 2

    report = result.to_dict()
    assert report["mrr"] == np.mean(1 / worst) < np.mean(1 / best) == report["optimistic"]["mrr"]
    assert report["realistic"]["mr"] == pytest.approx(np.mean(best + worst) / 2)
    assert (report["hits@10"], report["queries"]) == (np.mean(worst <= 10), 2 * len(targets))
    assert report["targets_with_unknown_names"] == 2
    tails = evaluate(GRAPH, targets, filters=[others], tails_only=True, model=model)
    assert np.array_equal(tails.ranks.pessimistic, worst[: len(targets)])


def test_a_model_that_scores_everything_alike_ranks_last():
    model = small_model()
    model.decoder.output.weight.data.zero_()
    graph = Graph("abcde", "r", [[0, 0, 1]])
    assert np.array_equal(evaluate(graph, [("a", "r", "c")], model=model).ranks, [[1, 1], [4, 5]])


@pytest.mark.parametrize("width", [16, 5])
def test_a_nan_is_an_error_and_never_a_rank(width):
    model = small_model(width=width)
    model.entity_encoder.updates[1].linear.bias.data[0] = torch.nan
    with pytest.raises(InputError, match="not a finite number"):
        evaluate(GRAPH, GRAPH.triples(), model=model)


@pytest.mark.parametrize("side", ["head", "tail"])
def test_predictions_leave_out_known_facts_unless_asked(side):
    model = small_model().train()
    head, relation, tail = fact = GRAPH.triples()[0]
    query = {"relation": relation, side: head if side == "head" else tail}
    everything = predict(GRAPH, **query, top=None, keep_known=True, model=model)
    assert fact in [answer[:3] for answer in everything]
    assert [a.score for a in everything] == sorted((a.score for a in everything), reverse=True)
    new = [answer for answer in everything if answer[:3] not in GRAPH.triples()]
    assert predict(GRAPH, **query, top=None, model=model) == new
    assert predict(GRAPH.triples(), **query, top=3, model=model)[0][:3] in [a[:3] for a in new]
    assert predict(GRAPH, **query, model=model) == new[:10]
    assert model.training
