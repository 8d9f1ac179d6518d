"""Finding a table's header and columns, or asking for them."""

import io
import json
import unicodedata

import numpy as np
import pandas as pd
import pytest

from motif_theory import Graph, InputError, read_graph, read_links, read_triples
from motif_theory.graphs.reading import read_facts
from motif_theory.output.tables import Number, Table, facts_as_tsv

PEOPLE = ["Ines", "Joao", "Kofi", "Lena", "Milo", "Noor"]
FACTS = [
    (PEOPLE[i], relation, PEOPLE[(i + step) % 6])
    for step, relation in enumerate(["mentors", "trusts"], 1)
    for i in range(6)
]


def table(header, pattern, facts=FACTS):
    """CSV with a line for each fact, in which h, r and t stand for its names and i for its row."""
    lines = [pattern.format(h=h, r=r, t=t, i=i) for i, (h, r, t) in enumerate(facts)]
    return "\n".join([header] * bool(header) + lines) + "\n"


@pytest.fixture
def saved(tmp_path):
    def saved(text, name="facts.csv"):
        (tmp_path / name).write_text(text, "utf-8")
        return tmp_path / name

    return saved


@pytest.mark.parametrize(
    ("header", "pattern"),
    [
        ("source,target,interaction", "{h},{t},{r}"),
        ("from,to,kind", "{h},{t},{r}"),
        ("head_id,head,label,relation,tail,tail_id", "{i},{h},x,{r},{t},{i}"),
        ("source_id,source_type,target_id,target_type,rel", "{h},person,{t},person,{r}"),
        ("entity1,relation,entity2,source,start,end", "{h},{r},{t},web,2001,2002"),
        ("relation,subject,predicate,object", "RO:1,{h},{r},{t}"),
        (":START_ID(P),label,:END_ID(P),:TYPE", "{h},x,{t},{r}"),
        ("mentor,relation,pupil", "{h},{r},{t}"),
        ("relation,mentor,pupil", "{r},{h},{t}"),
        ("a_name,b_name,tie_name", "{h},{t},{r}"),
        (",0,1,2", "{i},{h},{r},{t}"),
        ("head,relation,tail,note", '{h},{r},{t},"two\nlines, {i}"'),
        ("", "{h},{t},{r}"),
        ("", "{r},{h},{t}"),
    ],
)
def test_a_file_and_its_data_frame_give_the_same_facts(saved, header, pattern):
    text = table(header, pattern)
    frame = pd.read_csv(io.StringIO(text), header=0 if header else None)
    assert read_triples(saved(text)) == read_triples(frame) == FACTS


@pytest.mark.parametrize(
    ("text", "hint", "options"),
    [
        (table("wer,wie,wen", "{h},{r},{t}"), "--header", {"header": True}),
        (table("", "{h},{r},{t},0.{i}"), "--columns 1,2,3", {"columns": "1,2,3"}),
        (table("who,how,whom,when", "{h},{r},{t},{i}"), "--header", {"columns": "who,HOW,whom"}),
        (
            table("head_id,head_name,relation,tail_id,tail_name", "{i},{h},{r},{i},{t}"),
            "--columns 1,3,4",
            {"columns": [2, 3, 5]},
        ),
        (
            table("person,relation,other,start,end", "{h},{r},{t},2001,2002"),
            "--columns 1,2,3",
            {"columns": ["person", "relation", "other"]},
        ),
        (table("12", "{h},{t},{r}"), "--columns 1,3,2", {"columns": "1,3,2"}),
        (table("", "{h}::{r}::{t}"), "--separator", {"separator": "::"}),
        (table("", "{h};{r};{t};a,b,c"), "--separator", {"separator": ";", "columns": "1,2,3"}),
    ],
)
def test_two_readings_are_a_question_that_an_option_settles(saved, text, hint, options):
    with pytest.raises(InputError, match=f"Ines.*{hint}"):
        read_triples(saved(text))
    assert read_triples(saved(text), **options) == FACTS


@pytest.mark.parametrize(
    "text",
    [
        table("source,target,weight", "{h},{t},1.5"),
        table("source,target,since", "{h},{t},2020-01-0{i}"),
        table("", "{h},{t},0.{i}"),
        table("", "{h},{t}"),
    ],
)
def test_two_columns_are_one_relation_once_the_user_says_so(saved, text):
    with pytest.raises(InputError, match="--columns 1,2 for a graph with one relation"):
        read_triples(saved(text))
    assert read_triples(saved(text), columns=[1, 2]) == [(h, "linked to", t) for h, _, t in FACTS]


@pytest.mark.parametrize("pattern", ["{h} {t} {r}", "u{h} m{t} r{r}", "{h} 1{t:03} {r}"])
def test_a_relation_in_the_last_column_of_ids_is_noticed(saved, pattern):
    facts = np.random.default_rng(0).integers(0, (40, 3, 40), (200, 3)).tolist()
    with pytest.raises(InputError, match="--columns 1,3,2"):
        read_triples(saved(table("", pattern, facts)))


@pytest.mark.parametrize("pattern", ["e{h},r{r},e{t}", "{h},{r},{t}", "u{h},r{r},m{t}"])
@pytest.mark.parametrize(("entities", "relations"), [(3, 1), (4, 30), (30, 4), (500, 500)])
def test_clean_files_are_never_questioned(saved, pattern, entities, relations):
    random = np.random.default_rng(0)
    for count in [1, 2, 3, 4, 6, 10, 40, 300] * 5:
        text = table("", pattern, random.integers(0, (entities, relations, entities), (count, 3)))
        assert read_triples(saved(text)) == [tuple(line.split(",")) for line in text.split()]


def test_the_data_sets_are_never_questioned(datasets):
    paths = [path for path in datasets.rglob("*.t*") if path.stat().st_size < 1_000_000]
    assert len(paths) > 100
    for path in paths:
        reading = read_facts(path)
        order = [0, 2, 1] if path.suffix == ".triples" else [0, 1, 2]
        assert (reading.labels, reading.columns) == ([], order), path


def test_files_in_the_forms_that_users_have(shared):
    for name, expected in json.loads((shared / "files/expected.json").read_text("utf-8")).items():
        path, facts = shared / "files" / name, [tuple(fact) for fact in expected.get("facts", ())]
        try:
            found = read_triples(path)
        except InputError as error:
            found = facts if "may_ask" in expected and "Add --" in str(error) else error
        assert found == facts, name
        assert "columns" not in expected or read_triples(path, columns=expected["columns"]) == facts


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ("1", "takes the head"),
        ("0,1,2", "from 1 to 3"),
        ("1,2,4", "from 1 to 3"),
        ("1,1,2", "twice"),
        ("head,relaton,tail", "Did you mean 'relation'"),
    ],
)
def test_wrong_columns(saved, columns, message):
    with pytest.raises(InputError, match=message):
        read_triples(saved(table("head,relation,tail", "{h},{r},{t}")), columns=columns)


def test_the_integer_labels_of_a_frame_are_names():
    frame = pd.DataFrame([(7, h, t, r) for h, r, t in FACTS])
    assert read_triples(frame, columns=[1, 3, 2]) == read_triples(frame, columns="2,4,3") == FACTS


def test_quotes(saved):
    path = saved('"Hey"\tby\tAl\nHey\ton\tTV\n')
    with pytest.raises(InputError, match="--no-quotes"):
        read_triples(path)
    assert [read_triples(path, quotes=choice)[0][0] for choice in (True, False)] == ["Hey", '"Hey"']
    with pytest.raises(InputError, match="closed only on a later line"):
        read_triples(saved('a\tr\t"b\nc\tr\t12"\n'))


def test_links_are_read_with_the_help_of_their_graph(saved):
    graph = Graph.from_triples(FACTS)
    assert read_links(saved("Ines,Noor,trusts\n"), graph) == [("Ines", "trusts", "Noor")]
    for options in {"columns": "3,2,1"}, {"columns": "a,b,c"}, {"separator": ";"}:
        ours = saved(table("head,relation,tail,score", "{h},{r},{t},0.5"))
        assert read_links(ours, graph, **options) == FACTS


def test_our_own_output_is_read_back(saved):
    odd = ["=1+1", "'=x", "-5", "# 1", "a,b", '"q"', '12" x', "two\nlines", "a\tb", "x\x1by", "é;|"]
    facts = [(name, "is a", other) for name, other in zip(odd, odd[::-1], strict=True)]
    header, rows = ["head", "relation", "tail", "score"], [[*f, Number("-1.5")] for f in facts]
    assert read_triples(saved(Table(header, rows).csv())) == facts
    assert read_triples(saved(facts_as_tsv(facts).decode())) == facts
    plain = [[f"{h}, Jr.", r, "New York", Number(i)] for i, (h, r, _) in enumerate(FACTS)]
    assert read_triples(saved(Table(header, plain).terminal())) == [tuple(p[:3]) for p in plain]


def test_two_encodings_of_an_accent_are_one_name(saved):
    composed, apart = (unicodedata.normalize(form, "Zoë") for form in ("NFC", "NFD"))
    facts = [(composed, "r", "a"), (apart, "r", "b")]
    for graph in read_graph(saved(table("", "{h},{r},{t}", facts))), Graph.from_triples(facts):
        assert graph.entities == (composed, "a", "b")
        assert graph.entity_id(apart) == 0
