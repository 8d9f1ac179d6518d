import pytest

from oracles import random_graph


@pytest.fixture
def own_set(tmp_path, monkeypatch):
    """Makes folders of splits in the current folder. No listed set is on disk."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MOTIF_DATA", str(tmp_path / "data"))

    def own_set(name, seed=0, files=("train.txt", "valid.txt", "test.txt")):
        facts = random_graph(20, 3, 90, seed).triples()
        (tmp_path / name).mkdir()
        parts = [facts[20:], facts[:10], facts[10:20]]
        for file, part in zip(files, parts, strict=False):
            (tmp_path / name / file).write_text("".join("\t".join(fact) + "\n" for fact in part))
        return name

    return own_set
