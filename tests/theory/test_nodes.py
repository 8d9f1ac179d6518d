"""Labels and types."""

import json

import pytest

from motif_theory import Graph, InputError, read_graph

FACTS = [("Q1", "P6", "Q2"), ("Q3", "P6", "Q2"), ("Q4", "P6", "Q2")]
ROWS = [
    ("Q1", "Paris", "city"),
    ("Q2", "France, la", "land"),
    ("Q3", "Lyon", "city"),
    ("Q4", "Nice", "city"),
]


def table(header, order=(0, 1, 2), sign=",", first=""):
    rows = [first.format(n) + sign.join(f'"{row[i]}"' for i in order) for n, row in enumerate(ROWS)]
    return "\n".join([header] * bool(header) + rows)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("plain.csv", table("id,label,type")),
        ("bare.csv", table("")),
        ("turned.tsv", table("", (2, 1, 0), "\t")),
        ("excel.csv", "\ufeff" + table("Category;Name;ID", (2, 1, 0), ";").replace("\n", "\r\n")),
        ("neo4j.csv", table("placeId:ID(Place),name:string,:LABEL")),
        ("name-and-label.csv", table("id,name,label")),
        ("primekg.csv", table("node_index,node_id,node_type,node_name", (0, 2, 1), first="{},")),
        ("pandas.csv", table(",id,title,kind", first="{},")),
        ("german.csv", table("Kennung,Bezeichnung,Art")),
        (
            "rows.json",
            json.dumps([dict(zip(("id", "name", "type"), r, strict=True)) for r in ROWS]),
        ),
    ],
)
def test_tables_as_people_have_them(tmp_path, name, text):
    (tmp_path / name).write_text(text, "utf-8", newline="")
    nodes = read_graph(FACTS, nodes=tmp_path / name).nodes
    assert nodes.labels == {row[0]: (row[1],) for row in ROWS}
    assert nodes.types == {row[0]: (row[2],) for row in ROWS}


def test_other_forms():
    assert read_graph(FACTS, nodes={"Q1": "Paris", "P6": "in"}).relation_id("in") == 0
    only_types = read_graph(FACTS, nodes=[("name", "type"), ("Q1", "city; capital")]).nodes
    assert (only_types.labels, only_types.types) == ({}, {"Q1": ("city", "capital")})
    numbers = read_graph([(1, "r", 2)], nodes=[("id", "name"), (1, "one"), (2, 2.5)])
    assert [numbers.label(name) for name in numbers.entities] == ["one", "2.5"]
    wide = [("a", "b", "c", "d"), *((*row, f"text {row[0]}") for row in ROWS)]
    with pytest.raises(InputError, match="--node-columns"):
        read_graph(FACTS, nodes=wide)
    assert read_graph(FACTS, nodes=wide, node_columns="a,d").label("Q1") == "text Q1"
    with pytest.raises(InputError, match="none of its ids is in the graph"):
        read_graph(FACTS, nodes=[("id", "name"), ("7", "seven")])


def test_an_ambiguous_label_lists_its_ids():
    graph = read_graph(FACTS, nodes=[*ROWS[:2], ("Q3", "Paris", "person"), ("Q4", "Q1", "city")])
    with pytest.raises(InputError, match=r"2 ids: Q1 \(city\), Q3 \(person\)"):
        graph.ids([("Paris", "P6", "Q2")])
    assert graph.entities[graph.entity_id(graph.label("Q3"))] == "Q3"
    assert graph.entities[graph.entity_id("Q1")] == "Q1"  # an id wins over a label
    with pytest.raises(InputError, match="Did you mean 'France, la'"):
        graph.entity_id("Frankreich, la")
    assert graph.with_names_of([("france, LA", "P6", "Q9")]).entities == (*graph.entities, "Q9")


def test_rdf_brings_its_own(tmp_path):
    (tmp_path / "g.ttl").write_text(
        "@prefix ex: <http://example.org/> ."
        "@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> ."
        'ex:de a ex:Land; rdfs:label "Allemagne"@fr, "Germany"@en; ex:near ex:fr .'
    )
    graph = read_graph(tmp_path / "g.ttl")
    de, fr, label = (
        "http://example.org/de",
        "http://example.org/fr",
        graph.relation_id("rdfs:label"),
    )
    assert [graph.label(de), graph.label(fr)] == ["Germany", "ex:fr"]
    assert {graph.entities[graph.entity_id(n)] for n in ("Germany", "allemagne", "ex:de")} == {de}
    assert graph.entities[graph.entity_id("Germany", tail_of=label)] == "Germany"
    assert graph.nodes.types == {de: ("http://example.org/Land",)}
    assert graph.triples(graph.ids(graph.triples())) == graph.triples()
    assert not Graph.from_triples(graph.triples()).nodes
