"""The knowledge graph: named entities, named relations, and facts between them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from motif_theory.errors import InputError
from motif_theory.graphs.nodes import Directory, Nodes
from motif_theory.rows import Ints, first_occurrences, rows_among
from motif_theory.text import normalised

Triple = tuple[str, str, str]
IdTriple = tuple[int, int, int]
Features = NDArray[np.float64]


class Graph:
    """An immutable set of facts ``(head, relation, tail)``.

    ``facts`` holds one row of ids for each distinct fact, in order of first appearance.
    An entity or a relation may have no fact. ``nodes`` has any labels and types, and a label can
    stand for a name wherever one is looked up.

    >>> graph = Graph.from_triples([("Ada", "knows", "Bo"), ("Ada", "knows", "Bo")])
    >>> graph
    Graph(2 entities, 1 relations, 1 facts)
    >>> graph.with_inverses().triples()
    [('Ada', 'knows', 'Bo'), ('Bo', 'knows⁻', 'Ada')]
    """

    def __init__(
        self,
        entities: Iterable[str],
        relations: Iterable[str],
        facts: ArrayLike,
        nodes: Nodes | None = None,
    ) -> None:
        self.nodes = nodes or Nodes()
        self.entities = _normal_names(entities)
        self.relations = _normal_names(relations)
        for kind, names in ("entity", self.entities), ("relation", self.relations):
            if len(set(names)) != len(names):
                raise InputError(f"Every {kind} needs a name of its own.")
        table = np.asarray(facts)
        if table.size and (table.shape[1:] != (3,) or table.dtype.kind not in "iu"):
            raise InputError("Facts must be rows of three integers: head, relation and tail.")
        table = table.astype(np.int64, copy=False).reshape(-1, 3)
        sizes = len(self.entities), len(self.relations), len(self.entities)
        if (outside := (table < 0) | (table >= sizes)).any():
            raise InputError(
                f"The fact {table[outside.any(axis=1)][0].tolist()} has an id outside the graph's "
                f"{sizes[0]} entities and {sizes[1]} relations."
            )
        self.facts: Ints = table[first_occurrences(table)]
        self.facts.flags.writeable = False
        self.has_inverses = False  # whether with_inverses() made it
        self.entity_features: Features | None = None
        self.relation_features: Features | None = None
        self.counted_on: Graph | None = None  # see without()
        self.derived: dict[Hashable, Any] = {}  # what a PreparedGraph has computed from it

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"derived": {}}

    @classmethod
    def from_triples(
        cls,
        triples: Iterable[Sequence[str]],
        *,
        entities: Iterable[str] = (),
        relations: Iterable[str] = (),
    ) -> Graph:
        """Build a graph from names. ``entities`` and ``relations`` take the first ids."""
        entity_ids, relation_ids = _numbering(entities), _numbering(relations)
        ids: list[int] = []
        for triple in triples:
            if isinstance(triple, str) or len(triple) != 3:
                raise InputError(
                    f"Fact {len(ids) // 3 + 1} is {triple!r}, not a head, a relation and a tail."
                )
            head, relation, tail = triple
            ids += entity_ids[head], relation_ids[relation], entity_ids[tail]
        facts = np.array(ids, np.int64).reshape(-1, 3)
        names = []
        for columns, spelled in (slice(0, 3, 2), entity_ids), (slice(1, 2), relation_ids):
            merged = _numbering(())
            new = np.fromiter(map(merged.__getitem__, _normal_names(spelled)), np.int64)
            facts[:, columns] = new[facts[:, columns]]
            names.append(merged)
        return cls(names[0], names[1], facts)

    def __len__(self) -> int:
        return len(self.facts)

    def __repr__(self) -> str:
        sizes = len(self.entities), len(self.relations), len(self)
        return "Graph({} entities, {} relations, {} facts)".format(*sizes)

    @cached_property
    def entity_ids(self) -> dict[str, int]:
        return {name: i for i, name in enumerate(self.entities)}

    @cached_property
    def relation_ids(self) -> dict[str, int]:
        return {name: i for i, name in enumerate(self.relations)}

    @cached_property
    def _entity_directory(self) -> Directory:
        return Directory("entity", self.entities, self.nodes)

    @cached_property
    def _relation_directory(self) -> Directory:
        return Directory("relation", self.relations, self.nodes)

    @cached_property
    def takes_literals(self) -> NDArray[np.bool_]:
        """For each relation, whether some of its tails are RDF literals."""
        relations = self.facts[self.is_literal[self.facts[:, 2]], 1]
        return np.bincount(relations, minlength=len(self.relations)) > 0

    @cached_property
    def is_literal(self) -> NDArray[np.bool_]:
        """For each entity, whether it is an RDF literal."""
        return np.fromiter(map(self.nodes.literals.__contains__, self.entities), np.bool_)

    def entity_id(self, name: str, tail_of: int | None = None) -> int:
        """The id of an entity. An unknown name is an error that suggests the nearest one.

        A label in RDF is also a literal. It stands for that only as the tail of a relation, given
        by its id in ``tail_of``, that takes literals.
        """
        directory = self._entity_directory
        if (
            name in self.nodes.literals
            and (tail_of is None or not self.takes_literals[tail_of])
            and directory.meanings(name)
        ):
            name = directory.find(name, ())
        return _look_up(name, self.entity_ids, directory)

    def relation_id(self, name: str) -> int:
        """The id of a relation. An unknown name is an error that suggests the nearest one."""
        return _look_up(name, self.relation_ids, self._relation_directory)

    def label(self, entity: str) -> str:
        """What to call an entity: its label if it has one, with its name if that is shared."""
        return self._entity_directory.shown(entity)

    def relation_label(self, relation: str) -> str:
        """The same for a relation."""
        return self._relation_directory.shown(relation)

    def has_entity(self, name: str) -> bool:
        """Whether an entity has this name or label."""
        return _has(name, self.entity_ids, self._entity_directory)

    def has_relation(self, name: str) -> bool:
        """Whether a relation has this name or label."""
        return _has(name, self.relation_ids, self._relation_directory)

    def has_names(self, triple: Sequence[str]) -> bool:
        """Whether the graph has the triple's entities and relation. It need not be a fact."""
        head, relation, tail = triple
        return self.has_entity(head) and self.has_entity(tail) and self.has_relation(relation)

    def known_shares(self, triples: Sequence[Sequence[str]]) -> tuple[float, float]:
        """The shares of the triples' heads and tails, and of their relations, that it has."""
        ends = sum(self.has_entity(name) for triple in triples for name in triple[::2])
        middles = sum(self.has_relation(triple[1]) for triple in triples)
        return ends / max(2 * len(triples), 1), middles / max(len(triples), 1)

    def ids(self, triples: Iterable[Sequence[str]]) -> Ints:
        """One row of ids for each named triple, which need not be a fact."""
        rows = [
            (
                self.entity_id(head),
                middle := self.relation_id(relation),
                self.entity_id(tail, middle),
            )
            for head, relation, tail in triples
        ]
        return np.array(rows, dtype=np.int64).reshape(-1, 3)

    def spelled(self, triple: Sequence[str]) -> Triple:
        """A triple with names in place of any labels. What the graph lacks stays as it is."""
        head, relation, tail = triple
        middle = self.relation_id(relation) if self.has_relation(relation) else None
        return (
            self.entities[self.entity_id(head)] if self.has_entity(head) else head,
            relation if middle is None else self.relations[middle],
            self.entities[self.entity_id(tail, middle)] if self.has_entity(tail) else tail,
        )

    def triples(self, links: Ints | None = None) -> list[Triple]:
        """The facts, or other rows of ids, by name."""
        names = self.entities, self.relations, self.entities
        columns = zip(names, (self.facts if links is None else links).T.tolist(), strict=True)
        return list(zip(*(map(kind.__getitem__, ids) for kind, ids in columns), strict=True))

    def without(self, facts: Ints, *, keep_counts: bool = False) -> Graph:
        """This graph less the given rows of ids, with the same entities and relations.

        With ``keep_counts``, a model still reads the motifs and the rules of this graph.
        """
        suspects = np.flatnonzero(np.isin(self.facts[:, 0], facts[:, 0]))
        gone = suspects[rows_among(self.facts[suspects], facts)]
        graph = self._changed(self.relations, np.delete(self.facts, gone, axis=0))
        if keep_counts:
            graph.counted_on = self if self.counted_on is None else self.counted_on
        return graph

    def with_names_of(self, triples: Iterable[Sequence[str]]) -> Graph:
        """This graph with every entity and relation of the triples, but none of their facts."""
        if not (new := [self.spelled(t) for t in triples if not self.has_names(t)]):
            return self
        names = Graph.from_triples(new, entities=self.entities, relations=self.relations)
        graph = names._changed(names.relations, self.facts).with_nodes(self.nodes)
        return graph.with_features(self.entity_features, self.relation_features)

    def with_nodes(self, nodes: Nodes) -> Graph:
        """This graph with more labels and types."""
        graph = self._changed(self.relations, self.facts)
        graph.nodes = self.nodes | nodes if self.nodes else nodes
        return graph

    def with_features(
        self, entities: ArrayLike | None = None, relations: ArrayLike | None = None
    ) -> Graph:
        """This graph with a row of numbers for each entity, for each relation, or for both.

        Only a model that is configured for features reads them. The theory never does.
        """
        graph = self._changed(self.relations, self.facts)
        if entities is not None:
            graph.entity_features = _features("entity", entities, len(self.entities))
        if relations is not None:
            graph.relation_features = _features("relation", relations, len(self.relations))
        return graph

    def _changed(self, relations: tuple[str, ...], facts: Ints) -> Graph:
        """A graph on the same entities, from facts that are known to be valid and distinct."""
        graph = Graph((), relations, (), self.nodes)
        graph.entities, graph.facts = self.entities, facts
        graph.entity_features, graph.relation_features = (
            self.entity_features,
            self.relation_features,
        )
        facts.flags.writeable = False
        return graph

    def with_inverses(self) -> Graph:
        """Add ``r⁻(t,h)`` for every fact ``r(h,t)``. Of R relations, ``r⁻`` has the id r + R."""
        return self._with_inverses

    @cached_property
    def _with_inverses(self) -> Graph:
        mark = "⁻"
        while any(name + mark in self.relation_ids for name in self.relations):
            mark += "⁻"
        graph = self._changed(
            self.relations + tuple(name + mark for name in self.relations),
            self.both_ways(self.facts),
        )
        graph.has_inverses = True
        if self.counted_on is not None:
            graph.counted_on = self.counted_on.with_inverses()
        if self.relation_features is not None:
            graph.relation_features = np.tile(self.relation_features, (2, 1))
        return graph

    def both_ways(self, links: Ints) -> Ints:
        """Rows of ids, followed by their inverses."""
        return np.concatenate([links, self.inverted(links)])

    def inverted(self, links: Ints) -> Ints:
        """The inverses of rows of ids, numbered as in ``with_inverses()``."""
        return np.column_stack([links[:, 2], links[:, 1] + len(self.relations), links[:, 0]])


def _normal_names(names: Iterable[str]) -> tuple[str, ...]:
    names = tuple(names)
    try:
        return names if "".join(names).isascii() else tuple(map(normalised, names))
    except TypeError:
        odd = next(name for name in names if not isinstance(name, str))
        raise InputError(f"Names must be text, and {odd!r} is not.") from None


def _numbering(first_names: Iterable[str]) -> dict[str, int]:
    """Gives a new name the next id."""
    ids = {name: i for i, name in enumerate(dict.fromkeys(first_names))}
    return defaultdict(count(len(ids)).__next__, ids)


def _features(kind: str, values: ArrayLike, size: int) -> Features:
    table = np.array(values, np.float64)
    if table.ndim != 2 or len(table) != size or not np.isfinite(table).all():
        raise InputError(
            f"The {kind} features must be one row of finite numbers for each {kind}, {size} in "
            f"all. These have the shape {table.shape}."
        )
    return table


def _has(name: str, ids: dict[str, int], directory: Directory) -> bool:
    return name in ids or normalised(name) in ids or bool(directory.meanings(name))


def _look_up(name: str, ids: dict[str, int], directory: Directory) -> int:
    if name in ids:
        return ids[name]
    if not isinstance(name, str):
        raise InputError(f"Names must be text, and {name!r} is not.")
    return ids[name if (name := normalised(name)) in ids else directory.find(name, ids)]
