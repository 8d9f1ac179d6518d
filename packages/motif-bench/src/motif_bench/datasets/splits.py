"""The one loader: from a data set's files to graphs, targets and filters."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from motif_bench.datasets.catalogue import DataSet
from motif_bench.datasets.downloads import fetch_missing
from motif_theory import Graph, read_links, read_triples
from motif_theory.graphs.graph import Triple

COUNT_NAMES = {
    "inductive-e-r": (
        "train entities, train relations, train facts, valid entities, valid relations, "
        "valid facts, valid targets, test entities, test relations, test facts, test targets"
    ),
    "inductive-e": (
        "train relations, train entities, train facts, valid entities, valid facts, "
        "valid targets, test entities, test facts, test targets"
    ),
    "transductive": "test entities, test relations, train facts, valid targets, test targets",
}
COUNT_NAMES |= {"pretraining": COUNT_NAMES["transductive"], "own": COUNT_NAMES["inductive-e-r"]}


class Stage(NamedTuple):
    """Targets to predict from facts, and further true facts to filter. Repeated lines are kept."""

    facts: list[Triple]
    targets: list[Triple]
    filters: list[Triple]

    def graph(self) -> Graph:
        """The facts, with the entities and relations of the targets and filters too."""
        return Graph.from_triples(self.facts).with_names_of(self.targets + self.filters)


class Splits:
    """A data set's files, downloaded if need be and read on first use."""

    def __init__(self, data_set: DataSet) -> None:
        fetch_missing(data_set)
        self.data_set = data_set
        self._files: dict[str, list[Triple]] = {}

    @cached_property
    def sha256(self) -> str:
        digest = hashlib.sha256()
        for file in self.data_set.files:
            digest.update((self.data_set.folder / file).read_bytes() + b"\0")
        if self.data_set.reading:
            digest.update(repr(sorted(self.data_set.reading.items())).encode())
        return digest.hexdigest()

    @property
    def training(self) -> Stage:
        return Stage(self._read(self.data_set.train), [], [])

    @property
    def validation(self) -> Stage:
        facts = self._test_facts() if self._share_a_graph() else self.training.facts
        targets = self._read([self.data_set.valid])
        if self.data_set.drops_unknown_validation:
            graph = Graph.from_triples(facts)
            targets = [triple for triple in targets if graph.has_names(triple)]
        return Stage(
            facts, targets, self._read(self.data_set.test if self._share_a_graph() else [])
        )

    @property
    def test(self) -> Stage:
        filters = self._read([self.data_set.valid] if self._share_a_graph() else [])
        return Stage(self._test_facts(), self._read(self.data_set.test), filters)

    def counts(self) -> dict[str, int]:
        """The columns of the paper's table for the set's group. As there, facts count lines."""
        found: dict[str, int] = {}
        for name, stage in (
            ("train", self.training),
            ("valid", self.validation),
            ("test", self.test),
        ):
            graph = Graph.from_triples(chain(*stage))
            sizes = map(len, (graph.entities, graph.relations, stage.facts, stage.targets))
            kinds = "entities", "relations", "facts", "targets"
            found |= {f"{name} {kind}": size for kind, size in zip(kinds, sizes, strict=True)}
        return {name: found[name] for name in COUNT_NAMES[self.data_set.group].split(", ")}

    def _share_a_graph(self) -> bool:
        """Whether validation and test targets are predicted from the same facts."""
        data_set = self.data_set
        if data_set.group == "own" and data_set.inference:  # no table says, so the names do
            asked = _entities(self._read([data_set.valid]))
            graphs = self._test_facts(), self.training.facts
            on_inference, on_training = (len(asked & _entities(facts)) for facts in graphs)
            return on_inference >= on_training
        return data_set.validates_on_inference or not data_set.inference

    def _test_facts(self) -> list[Triple]:
        return self._read([self.data_set.inference]) or self.training.facts

    def _read(self, files: Iterable[str | None]) -> list[Triple]:
        triples: list[Triple] = []
        for file in filter(None, files):
            if file not in self._files:
                self._files[file] = self._read_file(file)
            triples += self._files[file]
        return triples

    def _read_file(self, file: str) -> list[Triple]:
        data_set, path = self.data_set, self.data_set.folder / file
        if data_set.group != "own":
            return read_triples(path, columns=[c + 1 for c in data_set.columns], header=False)
        graphs = [*data_set.train, *filter(None, [data_set.inference])]
        if file in graphs:
            return read_triples(path, **data_set.reading)
        return read_links(path, Graph.from_triples(self._read(graphs)), **data_set.reading)


def _entities(triples: list[Triple]) -> set[str]:
    return {name for triple in triples for name in triple[::2]}
