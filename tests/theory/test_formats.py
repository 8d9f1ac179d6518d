import gzip
import io
import json
import sys
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from motif_theory import InputError, read_graph, read_links, read_triples

FACTS = [("New York", "in", "007"), ("NA", "near", "null"), ("Zürich", "in", "東京, 日本")]
FRAME = pd.DataFrame(FACTS, columns=["Head", "RELATION", "tail"])


@pytest.mark.parametrize(
    "source",
    [
        FRAME,
        FRAME[["tail", "Head", "RELATION"]].assign(weight=0.5),
        FRAME.astype("category"),
        pd.DataFrame(FACTS),
        pd.DataFrame([("subject", "predicate", "object"), *FACTS]),
        pd.DataFrame(FACTS, columns=["drug", "relation", "disease"]),
        pa.table(FRAME),
        FRAME.to_dict("records"),
        np.array(FACTS),
        [("tail", "head", "relation"), *((t, h, r) for h, r, t in FACTS)],
        [(), *([f" {name} " for name in fact] for fact in FACTS), ("", None, "")],
        SimpleNamespace(mapped_triples=None, entity_to_id={}, triples=np.array(FACTS)),
    ],
)
def test_tables_in_memory(source):
    assert read_triples(source) == read_graph(source).triples() == FACTS


def test_a_short_list_is_no_header():
    assert read_triples([("s", "r", "t")]) == [("s", "r", "t")]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (FRAME.replace("NA", np.nan), "row 2: cell 1 .* is empty.*keep_default_na"),
        (FRAME.assign(tail=7.0), "row 1: names must be text or integers"),
        (FRAME.set_axis(["a", "b", "relation"], axis=1), "does not say which"),
        (FRAME.drop(columns="tail"), "two columns"),
        (pd.DataFrame(FACTS[1:], columns=FACTS[0]), "read as a header"),
        ([*FACTS, ("a", "b")], "row 4: found 2 cells"),
        (["abc"], "row 1: 'abc' is not"),
        (7, "type int"),
    ],
)
def test_faulty_tables(source, message):
    with pytest.raises(InputError, match=message):
        read_triples(source)


def test_parquet(tmp_path, monkeypatch):
    path = tmp_path / "facts.parquet"
    for frame in FRAME[["RELATION", "tail", "Head"]], FRAME.set_axis([*"abc"], axis=1):
        frame.set_axis([5, 3, 9]).to_parquet(path)
        assert read_triples(path) == FACTS
    path.write_text("a\tb\tc\n")
    with pytest.raises(InputError, match="not a Parquet file"):
        read_triples(path)
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(InputError, match=r"needs the package pyarrow.*\[parquet\]"):
        read_triples(path)


def test_rdf(tmp_path):
    expected = [
        ("ex:Ada", "ex:code", "007"),
        ("ex:Ada", "ex:in", "東京"),
        ("_:b", "ex:in", "ex:Ada"),
    ]
    triples = (
        '<ex:Ada> <ex:code> "007"^^<http://www.w3.org/2001/XMLSchema#integer> .\r\n\r\n'
        '<ex:Ada> <ex:in> "東京"@ja .\r\n_:b <ex:in> <ex:Ada> .'
    )
    (tmp_path / "a.nt.gz").write_bytes(gzip.compress(triples.encode("utf-8-sig")))
    turtle = '@prefix : <ex:> .\n:Ada :code 007 ; :in "東京" .\n_:b :in :Ada .\n[] <p> <Bo> .\n'
    (tmp_path / "a.TTL").write_text(turtle, "utf-8")
    assert read_triples(tmp_path / "a.nt.gz") == expected
    assert read_triples(tmp_path / "a.TTL") == [*expected, ("_:[1]", "p", "Bo")]
    (tmp_path / "a.TTL").write_text(turtle + ":Ada :in .\n", "utf-8")
    with pytest.raises(InputError, match=r"a\.TTL, line 5"):
        read_triples(tmp_path / "a.TTL")


@pytest.mark.parametrize("odd", ["# a,b,c", "tail,head,relation", "", ' "x" ,y,z', "x,y"])
def test_an_odd_line_far_into_a_file(tmp_path, odd):
    lines = ["tail,head,relation", *(f"t{i},h{i},r" for i in range(5000))]
    (tmp_path / "f.csv").write_text("\n".join([*lines[:4000], odd, *lines[4000:]]))
    if odd == "x,y":
        with pytest.raises(InputError, match="line 4001"):
            read_triples(tmp_path / "f.csv")
    else:
        facts = [(f"h{i}", "r", f"t{i}") for i in range(5000)]
        facts[3999:3999] = [("y", "z", "x")] * ("x" in odd)
        assert read_triples(tmp_path / "f.csv") == facts


@pytest.mark.parametrize("orient", ["records", "columns", "index", "split", "table", "values"])
def test_json_as_pandas_writes_it(tmp_path, orient):
    FRAME.to_json(tmp_path / "f.json", orient=orient, indent=2)
    assert read_triples(tmp_path / "f.json") == FACTS


@pytest.mark.parametrize("name", ["f.jsonl", "f.txt"])
@pytest.mark.parametrize(
    "text",
    [
        FRAME.assign(notes=[[1], {}, None]).to_json(orient="records", lines=True),
        "\n".join(map(json.dumps, FACTS)),
        json.dumps(FACTS),
        json.dumps({"data": {"triples": FACTS}}),
        json.dumps({"entities": [{"id": 1}], "triples": FACTS}, indent=1),
    ],
)
def test_other_json(tmp_path, text, name):
    (tmp_path / name).write_text(text, "utf-8")
    assert read_triples(tmp_path / name) == FACTS


def test_json_numbers_are_names_and_faults_have_a_line(tmp_path):
    path = tmp_path / "f.jsonl"
    path.write_text('{"head": 7, "relation": "r", "tail": 1.50}\n')
    assert read_triples(path) == [("7", "r", "1.50")]
    path.write_text('["a", "r", "b"]\n["a", "r" "c"]\n')
    with pytest.raises(InputError, match="line 2: not valid JSON"):
        read_triples(path)


def test_workbooks(tmp_path):
    path, numbers = tmp_path / "f.xlsx", pd.DataFrame([(7, "r", 1.5)], columns=FRAME.columns)
    with pd.ExcelWriter(path) as writer:
        pd.DataFrame({"id": ["NA"], "kind": ["x"], "size": [3]}).to_excel(
            writer, sheet_name="nodes"
        )
        FRAME.to_excel(writer, sheet_name="edges", startrow=2, startcol=1)
    assert read_triples(path) == FACTS
    with pd.ExcelWriter(path, mode="a") as writer:
        numbers.to_excel(writer, sheet_name="more", index=False)
    with pytest.raises(InputError, match=r"nodes, edges, more.*--sheet"):
        read_triples(path)
    assert read_triples(path, sheet="more") == [("7", "r", "1.5")]
    path.write_text("a,r,b\n")
    with pytest.raises(InputError, match="not a workbook"):
        read_triples(path)


@pytest.mark.parametrize("attribute", ["relation", "kind", "key"])
def test_networkx_and_graphml(tmp_path, attribute):
    network, facts = nx.MultiDiGraph(), [*FACTS, ("NA", "far from", "null")]
    network.add_node("alone")
    for head, relation, tail in facts:
        network.add_edge(head, tail, **{attribute: relation}, weight=0.5)
    nx.write_graphml(network, tmp_path / "f.graphml")
    for graph in read_graph(network), read_graph(tmp_path / "f.graphml"):
        assert (sorted(graph.triples()), "alone" in graph.entities) == (sorted(facts), True)


def test_an_undirected_network_has_each_edge_both_ways():
    assert read_triples(nx.path_graph(2)) == [("0", "linked to", "1"), ("1", "linked to", "0")]


@pytest.mark.parametrize(
    "text",
    [FRAME.to_csv(), FRAME.to_json(orient="records"), FRAME.to_csv(sep="\t", index=False)],
)
def test_standard_input(monkeypatch, text):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode()), "cp1252"))
    assert read_triples("-") == FACTS


def test_relative_iris(tmp_path):
    (tmp_path / "f.ttl").write_text("@prefix : <#> .\n:Ada :knows <people/Bo>, <> .\n")
    assert read_triples(tmp_path / "f.ttl") == [
        ("#Ada", "#knows", "people/Bo"),
        ("#Ada", "#knows", "<>"),
    ]


def test_blank_nodes_belong_to_their_file(tmp_path):
    one, other = tmp_path / "one.ttl", tmp_path / "other.ttl"
    one.write_text("_:b <p> <Ada> .\n[] <p> <Bo> .\n")
    other.write_text("_:b <p> <Bo> .\n[] <p> <Ada> .\n")
    graph = read_graph(one)
    assert graph.known_shares(read_links(other, graph)) == (0.5, 1)
    assert read_links(one, graph) == graph.triples()
