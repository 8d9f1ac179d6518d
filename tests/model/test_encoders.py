import gc
import weakref

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from motif_model import (
    EntityEncoder,
    HCNetEncoder,
    ModelConfig,
    MotifModel,
    SparseIndex,
    UltraEncoder,
    as_graph,
    to_pyg,
    use_backend,
)
from motif_model.encoders.attention import Attention
from motif_theory import InputError, strategies
from oracles import evaluations, random_graph

GRAPH = random_graph(9, 3, 20)


def start_states(queries, count, width):
    return torch.eye(count).double()[queries, :, None].expand(-1, -1, width)


@given(strategies.graphs(), strategies.motif_sets(max_facts=4), st.booleans())
def test_hcnet_computes_its_formula(graph, motifs, distinct):
    torch.manual_seed(0)
    encoder = HCNetEncoder(motifs, width=3, layers=2, inverses=False, distinct=distinct)
    encoder.double().eval()
    queries = torch.arange(len(graph.relations))
    states = start_states(queries, len(queries), 3)
    for layer in encoder.layers:
        layer.alpha.data.fill_(0.3)
        messages = torch.zeros_like(states)
        for vector, motif in zip(layer.motif_vectors, motifs, strict=True):
            for row in evaluations(motif, graph, distinct):
                factors = 0.3 * states[:, row] + 0.7 * layer.positions[: len(row)]
                for i, relation in enumerate(row):
                    others = [j for j in range(len(row)) if j != i]
                    messages[:, relation] += vector * factors[:, others].prod(dim=1)
        states = layer.update(states, messages)
    torch.testing.assert_close(encoder(graph, queries), encoder.output(states))


def test_ultra_computes_its_formula():
    encoder = UltraEncoder("rmpi", width=3, layers=2).double()
    states = start = start_states([0, 4], 6, 3)
    for vectors, update in zip(encoder.motif_vectors, encoder.updates, strict=True):
        messages = start.clone()
        for vector, motif in zip(vectors, encoder.motifs, strict=True):
            for a, b in evaluations(motif, GRAPH.with_inverses()):
                messages[:, a] += vector * states[:, b]
        states = update(states, messages)
    torch.testing.assert_close(encoder(GRAPH, torch.tensor([0, 4])), states)


@pytest.mark.parametrize("inverses", [False, True])
@pytest.mark.parametrize(("message", "combine"), [("multiply", torch.mul), ("add", torch.add)])
def test_entities_hear_along_facts_from_head_to_tail(inverses, message, combine):
    encoder = EntityEncoder(width=3, layers=3, message=message, inverses=inverses).double()
    graph = GRAPH.with_inverses() if inverses else GRAPH
    relations = torch.randn(2, len(graph.relations), 3).double()
    states = start = torch.zeros(2, 9, 3).double()
    start[0, 5], start[1, 0] = relations[0, 1], relations[1, 2]
    for projection, update in zip(encoder.projections, encoder.updates, strict=True):
        messages, weights = start.clone(), projection(relations)
        for head, relation, tail in graph.facts.tolist():
            messages[:, tail] += combine(weights[:, relation], states[:, head])
        states = update(states, messages)
    actual = encoder(GRAPH, relations, torch.tensor([5, 0]), torch.tensor([1, 2]))
    torch.testing.assert_close(actual, states)


@pytest.mark.parametrize("device", ["cpu", "cuda"])
@pytest.mark.parametrize(
    "options",
    [
        {"motifs": "path3+4-star+a(x,y)"},
        {"motifs": "ultra", "relation_encoder": "ultra", "message": "add"},
    ],
)
def test_compiled_gradients_match_the_reference(options, device):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs a GPU")
    torch.manual_seed(0)
    model = MotifModel(ModelConfig(width=20, relation_layers=2, entity_layers=3, **options)).eval()
    arguments = GRAPH, torch.tensor([0, 3, 3]), torch.tensor([1, 5, 1])

    def gradients():
        return torch.autograd.grad(model(*arguments).square().sum(), list(model.parameters()))

    model.to(device)
    compiled = gradients()
    model.double()
    with use_backend("reference"):
        for ours, exact in zip(compiled, gradients(), strict=True):
            assert exact.norm() > 0
            assert (ours - exact).norm() <= 1e-4 * exact.norm()


@pytest.mark.parametrize("message", ["multiply", "add", "attend"])
@pytest.mark.parametrize("inverses", [False, True])
def test_computing_only_what_candidates_need_changes_nothing(message, inverses):
    config = ModelConfig(width=8, entity_layers=4, message=message, inverses=inverses)
    model = MotifModel.seeded(config, 0).double().eval()
    generator = torch.Generator().manual_seed(0)
    sources, queries = (torch.randint(n, (8,), generator=generator) for n in (40, 3))
    candidates = torch.column_stack([sources, torch.randint(40, (8, 9), generator=generator)])
    arguments = random_graph(40, 3, 55), sources, queries
    results = [
        (logits, torch.autograd.grad(logits.square().sum(), list(model.parameters())))
        for logits in (model(*arguments, candidates), model(*arguments).gather(1, candidates))
    ]
    torch.testing.assert_close(*results)


def test_attention_computes_its_formula():
    attention = Attention(3).double()
    edges, states = torch.randn(1, 2, 3).double(), torch.randn(1, 3, 3).double()
    index = SparseIndex([0, 0, 2], [0, 1, 1], [1, 2, 2], (3, 2, 3))
    values = attention.sender(states[0, [1, 2]]) + edges[0]
    scores = attention.score(torch.nn.LeakyReLU(0.2)(values + attention.receiver(states[0, 0])))
    weights = torch.cat([scores, torch.zeros(1, 1)]).softmax(0)[:2]
    actual = attention(index, edges, states, states)[0]
    torch.testing.assert_close(actual[0], (weights * values).sum(0))
    assert not actual[1].any()


def test_every_module_takes_a_pyg_graph():
    from torch_geometric.data import Data

    facts = torch.tensor(GRAPH.facts)
    data = Data(edge_index=facts[:, ::2].T, edge_type=facts[:, 1], num_nodes=9)
    ids = torch.tensor([0, 2])
    for module, arguments in (
        (HCNetEncoder(width=4), [ids]),
        (UltraEncoder(width=4), [ids]),
        (EntityEncoder(width=4), [torch.randn(2, 6, 4), ids, ids]),
        (MotifModel(ModelConfig(width=4)), [ids, ids]),
    ):
        assert torch.equal(module.eval()(data, *arguments), module(GRAPH, *arguments))
    assert as_graph(to_pyg(GRAPH)).triples() == GRAPH.triples()
    with pytest.raises(InputError, match="edge_type"):
        as_graph(Data(edge_index=data.edge_index))


def test_indices_do_not_keep_their_graph_alive():
    graph, model = random_graph(5, 2, 8), MotifModel(ModelConfig(width=4))
    model(graph, torch.tensor([0]), torch.tensor([0]))
    alive = [weakref.ref(graph), weakref.ref(graph.with_inverses())]
    del graph
    gc.collect()
    assert [reference() for reference in alive] == [None, None]


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: ModelConfig(message="multply"), "Did you mean 'multiply'"),
        (lambda: ModelConfig(width=0), "at least 1"),
        (lambda: ModelConfig(inverses="no"), "type bool"),
        (lambda: UltraEncoder("path3"), "tfh has 3"),
        (lambda: MotifModel()(GRAPH, torch.tensor([9]), torch.tensor([0])), "entity id"),
        (lambda: MotifModel()(GRAPH, torch.tensor([0]), torch.tensor([-1])), "relation id"),
    ],
)
def test_bad_arguments(build, message):
    with pytest.raises(InputError, match=message):
        build()
