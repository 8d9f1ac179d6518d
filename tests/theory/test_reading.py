import gzip

import pytest

from motif_theory import InputError, read_graph, read_triples

FACTS = [("Ada", "knows", "Bo"), ("Bo", "likes", "007"), ("NA", "knows", "東京")]
CLEAN = "".join("\t".join(fact) + "\n" for fact in FACTS)


@pytest.fixture
def read(tmp_path):
    def read(content, name="facts.txt"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_triples(tmp_path / name)

    return read


@pytest.mark.parametrize("separator", ["\t", ",", ";", " ", "|", ", ", "   ", " \t "])
@pytest.mark.parametrize(
    "change",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r").rstrip(),
        lambda text: "\n\t\t\n" + text.replace("\n", "\n\n"),
        lambda text: text.replace("\n", "\t\n"),
        lambda text: "# my facts\n" + text,
        lambda text: "Head\tRELATION\ttail\n" + text,
        lambda text: "Export\n\nsubject\tpredicate\tobject\n" + text,
        lambda text: "source\tinteraction\ttarget\n" + text,
        lambda text: "h\tr\tt\n" + text + "h\tr\tt\n",
        lambda text: "tail_id\thead_id\trel\n" + "".join(f"{t}\t{h}\t{r}\n" for h, r, t in FACTS),
        lambda text: "".join("\t".join(f'"{c}"' for c in fact) + "\n" for fact in FACTS),
    ],
)
def test_files_as_people_save_them(read, separator, change):
    assert read(change(CLEAN).replace("\t", separator)) == FACTS


@pytest.mark.parametrize("change", [str, lambda text: text.replace("\n", "\t\n", 1)])
def test_a_large_file_is_split_in_the_same_way(read, monkeypatch, change):
    monkeypatch.setattr("motif_theory.graphs.reading.delimited._LINES_WORTH_ARROW", 0)
    assert read(change(CLEAN)) == FACTS
    with pytest.raises(InputError, match="line 4: cell 2 is empty"):
        read(CLEAN + "x\t\tz\n")


def test_a_markdown_table(read):
    rows = [("head", "relation", "tail"), ("---", ":--", "--:"), *FACTS]
    assert read("".join(f"| {' | '.join(row)} |\n" for row in rows)) == FACTS


def test_gzip(read):
    assert read(gzip.compress(CLEAN.encode(), mtime=0), "facts.tsv.gz") == FACTS


@pytest.mark.parametrize(
    ("content", "fact"),
    [
        ("New York\tpart of\tUSA, East\n", ("New York", "part of", "USA, East")),
        ('"Smith, Jo",said,"""hi"""\n', ("Smith, Jo", "said", '"hi"')),
        ('"Weird Al" Y\tis\t6" tall\n', ('"Weird Al" Y', "is", '6" tall')),
        ('"New York" in USA\n', ("New York", "in", "USA")),
        ("New\xa0York,in,USA\n", ("New York", "in", "USA")),
        ("a,b r c\nd r e\n", ("a,b", "r", "c")),
        ("1,5;null;2,5\n", ("1,5", "null", "2,5")),
        ("e1 r e2\ne2 q e1\n", ("e1", "r", "e2")),
        ("arm,relation,head\nleg,relation,toe\n", ("arm", "relation", "head")),
        ("head,relation,tail\nhead,relation,arm\n", ("head", "relation", "arm")),
        ("#tag\tr\t#\n", ("#tag", "r", "#")),
        ("s\tr\tt\ns\tr\tu\n", ("s", "r", "t")),
    ],
)
def test_names_stay_text(read, content, fact):
    assert read(content)[0] == fact


def test_a_repeat_is_one_fact_but_two_targets(read, tmp_path):
    assert len(read(CLEAN * 2)) == 6
    assert read_graph(tmp_path / "facts.txt").triples() == FACTS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "\nx\ty\n", "line 5: found 2 cells"),
        (CLEAN + "w\tx\ty\tz\n", "line 4: found 4 cells"),
        (CLEAN + "x y z\n", "line 4: found 1 cell .*tabs"),
        (CLEAN + "x\t\tz\n", "line 4: cell 2 is empty"),
        ("a,b\nc,d\n", "two columns.*--columns 1,2"),
        ("a,r,b\nSmith, Jo,r,b\n", "line 2: found 4 cells .*double quotes"),
        ("drug,disease,relation\na,b,r\n", "which column is the head"),
        ("head relation tail\n1 a r b\n", "line 2: found 4 cells .*the header has 3"),
        ('a,r,b\n"two\nlines",r,b\nx,y\n', "line 4: found 2 cells"),
        ("(a, r, b)\n(b, r, c)\n", "line 1: .* is in brackets"),
        ("drug,interaction,target\nx,treats,y\nz,treats,w\n", "could be a header"),
        (b"PK\x03\x04\x14\x00", "a zip archive"),
        (gzip.compress(CLEAN.encode(), mtime=0), "packed with gzip"),
        ("<!DOCTYPE html>\n<html>", "a web page"),
        ("a,b,c,d,e\nf,g,h,i,j\n", "5 columns.*split at commas"),
        ("My own graph\nhead relation tail\na r b\n", "line 2: a header stands below"),
        (CLEAN.encode() + "Zürich\tr\tx".encode("latin-1"), "line 4: not UTF-8"),
        (CLEAN.encode("utf-16"), "line 1: not UTF-8"),
        ("a\tr\tb".encode("utf-16-le"), "line 1: not UTF-8"),
        ("head,relation,tail\n", "holds no facts"),
        ("", "holds no facts"),
    ],
)
def test_faults_name_the_file_the_line_and_the_cause(read, content, message):
    with pytest.raises(InputError, match=rf"facts\.txt.*{message}"):
        read(content)


def test_a_missing_file_suggests_its_neighbour(read, tmp_path):
    read(CLEAN)
    with pytest.raises(InputError, match=r"no such file\. Did you mean 'facts\.txt'"):
        read_triples(tmp_path / "fact.txt")
