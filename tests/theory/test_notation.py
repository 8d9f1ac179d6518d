import re

import pytest
from hypothesis import given

from motif_theory import InputError, LimitError, Motif, canonical_form, motif_set, strategies


@given(strategies.motifs(max_facts=6))
def test_the_printed_form_parses_back(motif):
    assert Motif.parse(str(motif)) == motif


@pytest.mark.parametrize(("length", "count"), [(2, 3), (3, 7), (4, 17), (5, 33)])
def test_paths_hold_each_orientation_once(length, count):
    motifs = motif_set(f"path{length}")
    assert len(motifs) == len(set(map(canonical_form, motifs))) == count


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("none", []),
        ("ULTRA", ["h2h", "t2t", "h2t", "t2h"]),
        ("rmpi + ingram", ["h2h", "t2t", "h2t", "t2h", "para", "loop"]),
        ("star4", ["2-star", "3-star", "4-star"]),
        (" 3-star+ r( 1 , 2 ),s(2,1), ", ["3-star", "[r(1,2), s(2,1)]"]),
    ],
)
def test_sets(text, labels):
    assert [motif.label for motif in motif_set(text)] == labels


def test_a_file_as_windows_saves_it(tmp_path):
    path = tmp_path / "my (new) set+1.motifs"
    path.write_bytes("\ufeff# mine\r\n\r\ningram\r\nfork: a(x,y), a(y,z)  # chain".encode())
    for source in path, str(path):
        assert [motif.label for motif in motif_set(source)] == ["h2h", "t2t", "fork"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ultar", "Did you mean 'ultra'?"),
        ("ultra+paht3", "'paht3' in 'ultra+paht3'. Did you mean 'path3'?"),
        ("ultra,para", "Did you mean 'ultra+para'?"),
        ("ultra+", "empty part"),
        ("a(x,y), b(z,w)", "not connected: no chain of facts joins x to z"),
        ("a(x,y), b(y", "at character 9"),
        ("a(x,y) b(y,z)", "at character 8: expected a comma"),
        ("a(x,y,z)", "at character 1"),
        ("star1", "start at 2"),
        ("missing.motifs", "no such file"),
    ],
)
def test_mistakes_say_where_and_why(text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        motif_set(text)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("ultra\n\ntriangel\n", r"line 3: .*Did you mean 'triangle'"),
        ("a(x,y),\nb(y,z)\n", "line 1: The line ends in a comma"),
        ("# nothing\n", "holds no motif"),
    ],
)
def test_a_mistake_in_a_file_names_the_line(tmp_path, content, message):
    (tmp_path / "set.motifs").write_text(content)
    with pytest.raises(InputError, match=message):
        motif_set(tmp_path / "set.motifs")


@pytest.mark.parametrize(
    "text", ["path99", "11-star", ",".join(f"a({i},{i + 1})" for i in range(17))]
)
def test_oversized_motifs_are_refused(text):
    with pytest.raises(LimitError):
        motif_set(text)
