"""Generated graphs of sizes that the paper leaves out, to time the model on."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from motif_theory.output.files import write_atomically
from motif_theory.rows import Ints


def _many_relations(random: np.random.Generator) -> Ints:
    """500,000 facts on 100,000 entities of 200 types. Each of 2,000 relations joins two types."""
    relations = random.integers(2000, size=500_000)
    heads, tails = (random.integers(200, size=(2, 2000))[:, relations] * 500) + random.integers(
        500, size=(2, 500_000)
    )
    return np.column_stack([heads, relations, tails])


def _million_entities(random: np.random.Generator) -> Ints:
    """Ten million facts of 50 relations. The entity of rank k is a tail in proportion to k^-0.8."""
    heads = random.permutation(10**7) % 10**6
    tails = random.permutation(10**6)[(10**6 * random.random(10**7) ** 5).astype(np.int64)]
    return np.column_stack([heads, random.integers(50, size=10**7), tails])


GENERATORS: dict[str, Callable[[np.random.Generator], Ints]] = {
    "many-relations": _many_relations,
    "million-entities": _million_entities,
}


def write_large_graph(name: str, folder: Path) -> None:
    """As a data set, with ten test facts."""
    facts = GENERATORS[name](np.random.default_rng(0))
    files = {"train.txt": facts[10:], "test.txt": facts[:10]}
    write_atomically(folder, {file: as_lines(rows) for file, rows in files.items()})


def as_lines(facts: Ints) -> bytes:
    return "".join(map("e{}\tr{}\te{}\n".format, *facts.T.tolist())).encode()
