import pytest
import torch
from torch_geometric.data import Batch, Data, HeteroData
from torch_geometric.transforms import ToUndirected

from motif_model import as_graph, predict, to_pyg
from motif_theory import InputError
from oracles import random_graph

GRAPH = random_graph(9, 2, 20)


def data_of(graph=GRAPH, **more):
    facts = torch.tensor(graph.facts)
    return Data(edge_index=facts[:, ::2].T, edge_type=facts[:, 1], num_nodes=9, **more)


@pytest.mark.parametrize(
    "x", [torch.eye(9).to_sparse(), torch.arange(9), torch.full((9, 2), torch.nan), ["a"] * 9]
)
def test_features_that_the_model_does_not_read_are_no_error(x):
    query = {"head": "0", "relation": "1"}
    assert predict(data_of(x=x), **query) == predict(data_of(), **query)


def test_edges_that_are_held_out_are_never_taken_as_facts():
    mask = torch.arange(len(GRAPH)) < 5
    data = data_of(train_mask=~mask, test_mask=mask)
    with pytest.raises(InputError, match="edge_subgraph"):
        as_graph(data)
    assert as_graph(data.edge_subgraph(data.train_mask)).facts.tolist() == GRAPH.facts[5:].tolist()
    assert len(as_graph(data_of(test_mask=torch.arange(9) < 2))) == len(GRAPH)  # on the nodes


def test_inverses_that_are_there_already():
    data = data_of(GRAPH.with_inverses())
    with pytest.raises(InputError, match=r"edge_subgraph\(data.edge_type < 2\)"):
        as_graph(data)
    assert as_graph(data.edge_subgraph(data.edge_type < 2)).facts.tolist() == GRAPH.facts.tolist()
    assert len(as_graph(to_pyg(GRAPH.with_inverses()))) == 2 * len(GRAPH)  # they have names


def test_a_batch():
    assert len(as_graph(Batch.from_data_list([data_of()]))) == len(GRAPH)
    with pytest.raises(InputError, match="holds 2 graphs"):
        as_graph(Batch.from_data_list([data_of(), data_of()]))


def test_hetero_data():
    data = HeteroData()
    data["author"].num_nodes, data["paper"].num_nodes = 2, 2
    data["paper"].entity_names = ["007", "NA"]
    data["author", "writes", "paper"].edge_index = torch.tensor([[1], [0]])
    assert as_graph(ToUndirected()(data)).relations == ("writes",)
    data["paper", "to", "paper"].edge_index = torch.tensor([[0], [1]])
    data["paper", "to", "author"].edge_index = torch.tensor([[1], [0]])
    assert as_graph(data).triples() == [
        ("author:1", "writes", "007"),
        ("007", "paper:to:paper", "NA"),
        ("NA", "paper:to:author", "author:0"),
    ]
    data["author", "writes", "paper"].edge_index = torch.tensor([[2], [0]])
    with pytest.raises(InputError, match="within the num_nodes"):
        as_graph(data)
