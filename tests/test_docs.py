"""The manual's examples run as written."""

import inspect
import json
import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest

from motif_bench.cli import app as bench_app
from motif_model.cli import app as model_app
from motif_theory.cli import app as theory_app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *ROOT.glob("packages/**/README.md")]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


@pytest.fixture(autouse=True)
def in_a_clone(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MOTIF_DATA", str(tmp_path / "data"))


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_python_examples(page):
    for code in blocks(page, "python"):
        Path("example.py").write_text(code, encoding="utf-8")
        runpy.run_path("example.py")


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "sh")], ids=lambda p: p.name)
def test_commands(page, run):
    apps = {"motif-theory": theory_app, "motif-model": model_app, "motif-bench": bench_app}
    for line in "".join(blocks(page, "sh")).splitlines():
        _, _, command, *arguments = shlex.split(line)
        if command != "pytest":
            status, _, errors = run(apps[command], *arguments)
            assert status == 0, errors
        # what the example leaves out, and what is planted in it
        firsts = {"predict": ["D12", "treats", "I03"], "audit": ["D32", "has class", "C03"]}
        if "examples/drugs/facts.tsv" in arguments and arguments[0] in firsts:
            first = json.loads(run(apps[command], *arguments, "--json")[1])[0]
            assert [*first.values()][:3] == firsts[arguments[0]]


def test_the_api_reference_is_made_from_complete_docstrings():
    api = runpy.run_path(ROOT / "docs/make_api.py")
    assert api["reference"]() == (ROOT / "docs/api.md").read_text("utf-8")
    for members in api["PUBLIC"].values():
        for function in filter(inspect.isfunction, members.values()):
            text, signature = function.__doc__, inspect.signature(function)
            described = re.findall(r"^ +\**(\w+): ", text.partition("Returns:")[0], re.MULTILINE)
            assert described == list(signature.parameters), function
            assert "Returns:" in text or signature.return_annotation in (None, "None"), function


def test_links_lead_somewhere():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            text = (page.parent / path if path else page).read_bytes().lower()
            heading = f"# {anchor.replace('-', ' ')}\n".encode()
            assert not anchor or heading in text.replace(b"-", b" "), (page, anchor)
