import hashlib
import io
import json
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from motif_bench.cli import app
from motif_bench.datasets.catalogue import PRETRAINING, DataSet, Source, data_sets, published
from motif_bench.datasets.downloads import facts_digest
from motif_bench.datasets.splits import Splits
from motif_bench.experiments.bench import overlap
from motif_theory import InputError, read_triples

DACKGR_COMMIT = "2a0fe7c8140a31bd2467aa442128df480aae9bb9"
FACTS = b"a\tr\tb\nb\tr\tc\n"


def test_the_table_follows_the_authors(shared):
    described = json.loads((shared / "datasets.json").read_text("utf-8"))
    for ours, theirs in zip(data_sets(), described, strict=True):
        graph = [ours.inference] if ours.inference else ours.train
        one_graph = ours.validates_on_inference or not ours.inference
        context = graph if one_graph else ours.train
        assert list(theirs["roles"].values()) == [
            ours.train,
            context,
            [ours.valid],
            graph,
            ours.test,
        ]
        assert {*theirs["filter"]["test"]} == {*graph, *ours.test, *[ours.valid] * one_graph}
        assert {*theirs["filter"]["valid"]} == {*context, ours.valid, *ours.test * one_graph}
        assert [theirs["column_order"][i] for i in ours.columns] == ["head", "relation", "tail"]
        keys = "name", "group", "tail_only", "drop_valid_targets_with_unknown_names"
        flags = ours.name, ours.group, ours.tails_only, ours.drops_unknown_validation
        assert flags == tuple(theirs[key] for key in keys)
        assert {name: replace(own, facts_sha256=None) for name, own in ours.sources.items()} == {
            name: Source(
                file["url"].replace("DacKGR/master", f"DacKGR/{DACKGR_COMMIT}"),
                file.get("archive_member"),
                file.get("sha256"),
            )
            for name, file in theirs["files"].items()
        }


@pytest.mark.parametrize(
    ("experiment", "model", "mean"),
    [("zero-shot", "motif", 0.378), ("zero-shot", "ultra", 0.374), ("finetune", "motif", 0.419)],
)
def test_the_published_figures_average_to_table_2(experiment, model, mean):
    sets = data_sets(["inductive", "transductive"])
    total = sum(published(experiment, data_set.name, model, "mrr") for data_set in sets)
    assert total / 51 == pytest.approx(mean, abs=1e-3)


def test_every_set_of_the_archive_has_the_counts_of_the_paper(datasets, monkeypatch, run):
    monkeypatch.setenv("MOTIF_DATA", str(datasets))
    rows = json.loads(run(app, "datasets", "--json")[1])
    counted = [row for row in rows if row["counts"]]
    assert (len(rows), len(counted)) == (54, 45)
    assert [row["counts"] for row in counted] == [row["paper_counts"] for row in counted]


def test_the_digests_of_facts_are_those_of_the_files(datasets, monkeypatch):
    monkeypatch.setenv("MOTIF_DATA", str(datasets))
    unchecked = []
    for data_set in data_sets(["on-disk"]):
        for file, source in data_set.sources.items():
            if source.facts_sha256:
                assert facts_digest(data_set.folder / file, data_set) == source.facts_sha256
            elif not source.sha256:
                unchecked.append(file)
    assert unchecked == ["FBNELL_v1-ind/test.txt"]


def test_overlap_is_counted_or_listed(datasets, monkeypatch):
    monkeypatch.setenv("MOTIF_DATA", str(datasets))
    (listed,) = data_sets(["WK-25"])
    unlisted = Splits(replace(listed, seen_in_pretraining=None))
    assert overlap(unlisted, list(PRETRAINING)) == overlap(Splits(listed), list(PRETRAINING)) > 0
    assert overlap(unlisted, ["WN18RR_v1/train.txt"]) == 0
    assert overlap(unlisted, ["WN18RR", "unknown"]) is None


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A data set whose training file comes from the given path of a server on loopback."""
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as opened:
        opened.writestr("inside/facts", FACTS)
    bodies, requests = {"/facts": FACTS, "/cut": FACTS, "/all.zip": archive.getvalue()}, []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            if self.path not in bodies:
                return self.send_error(404)
            self.send_response(200)
            self.send_header("Content-Length", str(len(bodies[self.path])))
            self.end_headers()
            return self.wfile.write(bodies[self.path][: 6 if self.path == "/cut" else None])

        def log_message(self, *_):
            pass

    def data_set(path, **source):
        sources = {"a/train": Source(f"http://127.0.0.1:{server.server_port}{path}", **source)}
        return DataSet("set", tmp_path / "set", "own", ["a/train"], None, [], sources=sources)

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield data_set, requests
        server.shutdown()


@pytest.mark.parametrize(
    "source", [{"path": "/facts"}, {"path": "/all.zip", "member": "inside/facts"}]
)
def test_a_file_is_downloaded_once(served, source):
    data_set, requests = served
    for _ in range(2):
        digest = hashlib.sha256(FACTS).hexdigest()  # its lines are sorted
        splits = Splits(data_set(**source, sha256=digest, facts_sha256=digest))
        assert splits.training.facts == [("a", "r", "b"), ("b", "r", "c")]
    assert len(requests) == 1


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ({"path": "/cut"}, "6 bytes read, 6 more expected"),
        ({"path": "/facts", "sha256": "0" * 64}, "SHA256 hash"),
        ({"path": "/all.zip", "member": "inside/facts", "sha256": "0" * 64}, "SHA256 hash"),
        ({"path": "/facts", "facts_sha256": "0" * 64}, "other facts"),
        ({"path": "/gone"}, "404"),
        ({"path": "/facts", "member": "x"}, "archive is damaged"),
    ],
)
def test_a_failed_download_leaves_nothing(served, tmp_path, source, message):
    with pytest.raises(InputError, match=f"{message}.*MOTIF_DATA"):
        Splits(served[0](**source))
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and path.suffix != ".zip"]


def test_a_generated_set_has_relations_between_two_types(run, tmp_path):
    assert run(app, "generate", "many-relations", "--out", tmp_path)[0] == 2
    assert run(app, "generate", "many-relations", "--out", tmp_path / "new")[0] == 0
    facts = read_triples(tmp_path / "new/train.txt")
    assert len({(int(h[1:]) // 500, r, int(t[1:]) // 500) for h, r, t in facts}) == 2000


def test_a_folder_of_ones_own(own_set):
    (data_set,) = data_sets([own_set("mine", files=("Train.tsv", "dev.csv", "test.txt"))])
    test = Splits(data_set).test
    assert (len(test.targets), len(test.filters)) == (10, 10)
    Path("mine/inference.txt").write_text("x\tr\ty\n")
    splits = Splits(*data_sets(["mine"]))
    assert (splits.test.facts, splits.validation.facts) == ([("x", "r", "y")], test.facts)
    Path("mine/valid.txt").touch()
    with pytest.raises(InputError, match=r"both dev\.csv and valid\.txt"):
        data_sets(["mine"])
    with pytest.raises(InputError, match="Did you mean 'WN-v1'"):
        data_sets(["WN_v1"])
