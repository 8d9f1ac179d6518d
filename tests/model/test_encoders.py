import gc
import math
import weakref
from itertools import permutations, product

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
    WeightedEncoder,
    as_graph,
    to_pyg,
    use_backend,
)
from motif_model.nn.messages import Attend, Inbox
from motif_theory import InputError, PreparedGraph, lift, strategies
from motif_theory.rules import find_evidence, rule_kinds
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


def test_the_weighted_encoder_computes_its_formula():
    encoder = WeightedEncoder(width=3).double()
    count, query = 6, 4
    # By sender and receiver: the pair's description, and its sums of confidences.
    described = {pair: [0.0] for pair in product(range(count), repeat=2)}
    shares = {pair: [] for pair in described}
    for edges in lift(GRAPH.with_inverses(), encoder.motifs, weighted=True).hyperedges:
        rows = list(zip(edges.tuples().tolist(), *edges.weights, strict=True))
        for (i, j), pair in product(permutations(range(edges.motif.arity), 2), described):
            own = [(support, sure) for row, support, sure in rows if (row[j], row[i]) == pair]
            columns = [[sure[k] for _, sure in own] for k in range(edges.motif.arity)]
            described[pair][0] = max(described[pair][0], bool(own))
            described[pair].append(math.log1p(sum(support for support, _ in own)) / 4)
            described[pair] += [math.sqrt(max(column, default=0)) for column in columns]
            shares[pair] += map(sum, columns)
    described, shares = (
        torch.tensor(list(table.values())).double().view(count, count, -1)
        for table in (described, shares)
    )
    as_receiver, as_query = encoder.with_itself(described.diagonal().T).chunk(2, dim=1)
    hidden = encoder.with_query(described[query]) + as_receiver + as_query[query]
    states = start_states([query], count, 3)[0] + encoder.first(hidden.relu())
    shares /= shares.sum(dim=(0, 2), keepdim=True)
    for vectors, update in zip(encoder.pair_vectors, encoder.updates, strict=True):
        states = update(states, torch.einsum("bac,cw,bw->aw", shares, vectors, states))
    actual = encoder(GRAPH, torch.tensor([query]))[0]
    torch.testing.assert_close(actual, encoder.output(states), rtol=0, atol=1e-6)  # float32 tables


def test_the_rule_head_computes_its_formula():
    head = MotifModel(ModelConfig.named("weighted", width=4)).double().evidence
    graph, logits, state = (
        random_graph(30, 3, 50),
        torch.randn(30).double(),
        torch.randn(4).double(),
    )
    source, query, _ = graph.facts[3].tolist()
    found = find_evidence(PreparedGraph(graph), rule_kinds(True), [source], [query])
    assert 0 < len(found.entities) < 30
    confidences, expected = torch.tensor(found.confidences).flatten(1).double(), logits.clone()
    for entity, sure in zip(found.entities, confidences, strict=True):
        scales = 2 * sure.log1p(), (256 * sure).log1p() / 2, 3 * sure / (confidences.amax(0) + 1e-3)
        inputs = torch.cat([*scales, logits[entity, None] / 4])
        expected[entity] += head.output((head.hidden(inputs) + head.query(state)).relu())[0]
    actual = head(graph, logits[None], state[None], torch.tensor([source]), torch.tensor([query]))
    torch.testing.assert_close(actual[0], expected)


def rotate(vector, state):
    product = torch.complex(*vector.chunk(2, dim=1)) * torch.complex(*state.chunk(2, dim=1))
    return torch.cat([product.real, product.imag], dim=1)


@pytest.mark.parametrize(("inverses", "degrees"), [(False, False), (True, True)])
@pytest.mark.parametrize("aggregation", ["sum", "mean"])
@pytest.mark.parametrize(
    ("message", "combine"), [("multiply", torch.mul), ("add", torch.add), ("rotate", rotate)]
)
def test_messages_go_along_facts_from_head_to_tail(
    inverses, degrees, aggregation, message, combine
):
    options = {"message": message, "aggregation": aggregation, "inverses": inverses}
    encoder = EntityEncoder(width=4, layers=3, degrees=degrees, **options).double()
    graph = GRAPH.with_inverses() if inverses else GRAPH
    relations = torch.randn(2, len(graph.relations), 4).double()
    states = start = torch.zeros(2, 9, 4).double()
    start[0, 5], start[1, 0] = relations[0, 1], relations[1, 2]
    counts = torch.zeros(len(graph.relations), 9).double()
    for _, relation, tail in graph.facts.tolist():
        counts[relation, tail] += 1
    if degrees:
        numbers = counts.sum(0).expand(2, -1), counts[1:3], counts[1:3].sign()
        states = start + encoder.degrees(torch.stack(numbers, dim=2).log1p())
    for projection, update in zip(encoder.projections, encoder.updates, strict=True):
        messages, weights = start.clone(), projection(relations)
        for head, relation, tail in graph.facts.tolist():
            divisor = counts[:, tail].sum() if aggregation == "mean" else 1
            messages[:, tail] += combine(weights[:, relation], states[:, head]) / divisor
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


@pytest.mark.parametrize("message", ["multiply", "add", "attend", "rotate"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"inverses": False},
        {"aggregation": "mean"},
        {"degrees": True, "head_queries": "original"},
    ],
)
def test_computing_only_what_candidates_need_changes_nothing(message, options):
    config = ModelConfig(width=8, entity_layers=4, message=message, **options)
    model = MotifModel.seeded(config, 0).double().eval()
    generator = torch.Generator().manual_seed(0)
    sources, queries = (
        torch.randint(n, (8,), generator=generator) for n in (40, 3 + 3 * config.inverses)
    )
    candidates = torch.column_stack([sources, torch.randint(40, (8, 9), generator=generator)])
    arguments = random_graph(40, 3, 55), sources, queries
    results = [
        (logits, torch.autograd.grad(logits.square().sum(), list(model.parameters())))
        for logits in (model(*arguments, candidates), model(*arguments).gather(1, candidates))
    ]
    torch.testing.assert_close(*results)


def test_attention_computes_its_formula():
    attention = Attend(3).double()
    edges, states = torch.randn(1, 2, 3).double(), torch.randn(1, 3, 3).double()
    index = SparseIndex([0, 0, 2], [0, 1, 1], [1, 2, 2], (3, 2, 3))
    values = attention.sender(states[0, [1, 2]]) + edges[0]
    scores = attention.score(torch.nn.LeakyReLU(0.2)(values + attention.receiver(states[0, 0])))
    weights = torch.cat([scores, torch.zeros(1, 1)]).softmax(0)[:2]
    actual = Inbox(attention, index, edges, states, states).sum()[0]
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


@pytest.mark.parametrize("architecture", ["motif", "ultra", "weighted"])
def test_a_graph_is_lifted_once_and_frees_all_that_it_owns(architecture, monkeypatch):
    graph, model = random_graph(5, 2, 8), MotifModel(ModelConfig.named(architecture, width=4))
    model(graph, torch.tensor([0]), torch.tensor([0]))
    monkeypatch.setattr("motif_theory.lifting.hypergraph.Tables", None)
    model(graph, torch.tensor([1]), torch.tensor([1]))
    model(graph.without(graph.facts[:1], keep_counts=True), torch.tensor([1]), torch.tensor([1]))
    alive = [weakref.ref(graph), weakref.ref(model.entity_encoder.index(graph))]
    gc.collect()  # compiling a kernel can leave garbage that holds its arguments
    gc.disable()
    del graph
    freed = [reference() for reference in alive]
    gc.enable()
    assert freed == [None, None]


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
