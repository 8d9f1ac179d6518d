"""Generated data sets on which ``advise`` predicts a large gain from paths of three facts."""

from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path

from motif_bench.datasets.catalogue import DataSet
from motif_bench.synthetic.rule_graphs import rule_graphs
from motif_theory import Graph, advise, split_graph
from motif_theory.output.files import write_atomically

_FIRST_SEED = 10**6  # far from those of pretraining
_FACTS = range(1000, 10_000)
_LEAST_GAIN = 1 / 4  # of the relations


def advised_sets(number: int, folder: Path) -> list[DataSet]:
    """Write the first ones into the folder. They are the same on every call."""
    return list(islice(_advised_sets(folder), number))


def _advised_sets(folder: Path) -> Iterator[DataSet]:
    for place in count():
        world = rule_graphs(1, _FIRST_SEED + place)
        if len(world) not in _FACTS:
            continue
        train, _, test = split_graph(world, valid=0)
        advice = advise(Graph.from_triples(train), ["path3"], base="path2")
        if (advice.candidates[0].gain or 0) >= _LEAST_GAIN * advice.relations:
            name, parts = f"world-{place}", {"train.txt": train, "test.txt": test}
            files = {
                file: "".join("\t".join(fact) + "\n" for fact in facts).encode()
                for file, facts in parts.items()
            }
            write_atomically(folder / name, files)
            yield DataSet(name, folder / name, "generated", ["train.txt"], None, ["test.txt"])
