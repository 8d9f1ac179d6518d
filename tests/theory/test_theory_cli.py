import json

import pytest

from motif_theory import compare
from motif_theory.cli import app


def test_plain_output(run):
    status, out, _ = run(app, "compare", "ultra", "path3")
    assert (status, out.splitlines()[0]) == (0, "path3 is stronger than ultra.")
    assert "cannot express tfh, tft, hft, hfh" in out
    assert "Theorem 6.4 alone: no" in out
    assert len(out.splitlines()) < 20


@pytest.mark.parametrize("inverses", [False, True])
def test_json_is_the_python_result(run, inverses):
    _, out, _ = run(app, "compare", "3-star", "2-star", "--json", *["--inverses"] * inverses)
    result = json.loads(out)
    assert result == compare("3-star", "2-star", inverses=inverses).to_dict()
    assert set(result["first_refines_second"]["witness"]) == {"facts", "relations", "links"}
    assert "⁻" not in str(result)


def test_bad_input_is_one_message(run):
    assert run(app, "compare", "ultra", "pth3", "--json") == (
        2,
        "",
        "Error: Unknown motif or motif set 'pth3'. Did you mean 'path3'?\n",
    )


def test_the_first_command_loads_nothing_slow(python):
    script = """
import sys, motif_theory.cli.commands
print(motif_theory.compare("ultra", "path3").to_dict()["relation"])
print({"torch", "numba", "sympy", "igraph", "highspy"} & set(sys.modules))
"""
    assert python("-c", script).split() == ["second-stronger", "set()"]
