"""Runs join plans on one graph, and computes each table once."""

from __future__ import annotations

import sys
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from motif_theory.errors import LimitError
from motif_theory.graphs.graph import Graph
from motif_theory.lifting import estimates, kernel
from motif_theory.lifting.kernel import Counts
from motif_theory.lifting.plan import Facts, Join
from motif_theory.rows import Bits, Ints, row_keys

MAX_TABLE_BYTES = 2**31
MAX_STEPS = 2**33
_TRIAL_SHARE = 256
_BRIEF_STEPS = 200_000  # a join that ends within these is not worth a thread
_FACTS_WORTH_SIFTING = 100_000

_Fields = dict[int, tuple[int, int, int]]
_Arrays = tuple[Ints, Ints, NDArray[np.bool_], Ints, Ints, Bits, Counts]

# A process that has not loaded numba interprets this many steps, about what loading it costs.
_interpreted_steps_left = 10_000


@dataclass
class Table:
    """Columns of ids below ``sizes``.

    Row i has the bit set ``sets[set_ids[i]]``, and ``counts[i]`` matches, if there are any.
    """

    columns: list[Ints]
    sizes: list[int]
    length: int
    set_ids: Ints | None
    sets: Bits
    counts: Counts = field(default_factory=lambda: np.empty(0))
    _sorted: dict[tuple[int, ...], Table] = field(default_factory=dict)

    def sorted_by(self, positions: tuple[int, ...]) -> Table:
        if not positions:
            return self
        if positions not in self._sorted:
            keys = row_keys([*(self.columns[i] for i in positions), np.arange(self.length)])
            self._sorted[positions] = self.take(np.sort(keys) % self.length)  # faster than argsort
        return self._sorted[positions]

    def take(self, rows: Ints) -> Table:
        return Table(
            [column[rows] for column in self.columns],
            self.sizes,
            len(rows),
            None if self.set_ids is None else self.set_ids[rows],
            self.sets,
            self.counts[rows] if len(self.counts) else self.counts,
        )


class Tables:
    """The table of any plan on a graph."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._set_width = -(-len(graph.relations) // 64)
        self._known: dict[Facts | Join, Table] = {}

    def __getitem__(self, plan: Facts | Join) -> Table:
        return self.get(plan, copies=1)

    def get(self, plan: Facts | Join, copies: int) -> Table:
        """A table that must fit in memory that many times over."""
        if plan not in self._known:
            self._known[plan] = (
                self._facts(plan) if isinstance(plan, Facts) else self._join(plan, copies)
            )
        return self._known[plan]

    @cached_property
    def _facts_on_triangles(self) -> Ints:
        from motif_theory.lifting.triangles import on_triangles

        return self._graph.facts[on_triangles(self._graph.facts, len(self._graph.entities))]

    def _facts(self, plan: Facts) -> Table:
        sifted = plan.on_triangle and len(self._graph) >= _FACTS_WORTH_SIFTING
        facts = self._facts_on_triangles if sifted else self._graph.facts
        entity_count, relation_count = len(self._graph.entities), len(self._graph.relations)
        heads, relations, tails = (facts[facts[:, 0] == facts[:, 2]] if plan.loops else facts).T
        columns = [heads] if plan.loops else [heads, tails]
        sizes = [entity_count] * len(columns)
        if not plan.packed:
            no_sets = np.empty((0, 0), np.uint64)
            return Table([*columns, relations], [*sizes, relation_count], len(heads), None, no_sets)
        check_table_size(8 * relation_count * self._set_width)
        ids = np.arange(relation_count)
        singletons = np.zeros((relation_count, self._set_width), np.uint64)
        singletons[ids, ids // 64] = np.uint64(1) << (ids % 64).astype(np.uint64)
        return Table(columns, sizes, len(heads), relations, singletons)

    def _join(self, plan: Join, copies: int) -> Table:
        inputs = [
            self[source].sorted_by(tuple(variables.index(v) for v in plan.shared if v in variables))
            for source, variables in zip(plan.inputs, plan.variables, strict=True)
        ]
        size_of = {
            variable: size
            for table, variables in zip(inputs, plan.variables, strict=True)
            for variable, size in zip(variables, table.sizes, strict=True)
        }
        fields = _key_fields({variable: size_of[variable] for variable in plan.kept})
        key_width = 1 + max((word for word, _, _ in fields.values()), default=0)
        set_count = sum(table.set_ids is not None for table in inputs)
        # The hash table is up to twice as large as its rows.
        row_bytes = (
            8 * max(2, copies) * (key_width + len(fields) + self._set_width * bool(set_count) + 2)
        )
        is_simple = len(plan.shared) == 1 and all(plan.shared[0] in v for v in plan.variables)
        if plan.shared and not is_simple and inputs[0].length > 16 * _TRIAL_SHARE:
            _try_a_share(plan, inputs)
        arrays = _arrays(plan, inputs, fields)
        if is_simple and set_count < 2:
            _refuse_early(arrays, row_bytes)
        keys, unions, totals = _run(arrays, row_bytes)
        return Table(
            [(keys[:, word] >> shift) & mask for word, shift, mask in fields.values()],
            [size_of[variable] for variable in plan.kept],
            len(keys),
            np.arange(len(keys)) if set_count else None,
            unions,
            totals if plan.counted else totals[:0],
        )


def _arrays(plan: Join, inputs: list[Table], fields: _Fields) -> _Arrays:
    """The inputs one after another, as the kernel takes them."""
    starts = np.cumsum([0] + [table.length for table in inputs])
    shared = np.empty((len(plan.shared), starts[-1]), np.int64)
    has_shared = np.zeros((len(plan.shared), len(inputs)), np.bool_)
    key_width = 1 + max((word for word, _, _ in fields.values()), default=0)
    key_parts = np.zeros((starts[-1], key_width), np.int64)
    set_ids, counts = np.full(starts[-1], -1, np.int64), np.ones(starts[-1] * plan.counted)
    sets: list[Bits] = []
    unplaced = dict(fields)
    for i, (table, variables) in enumerate(zip(inputs, plan.variables, strict=True)):
        rows = slice(starts[i], starts[i + 1])
        for variable, column in zip(variables, table.columns, strict=True):
            if variable in plan.shared:
                shared[plan.shared.index(variable), rows] = column
                has_shared[plan.shared.index(variable), i] = True
            if variable in unplaced:
                word, shift, _ = unplaced.pop(variable)
                key_parts[rows, word] |= column << shift
        if table.set_ids is not None:
            set_ids[rows] = table.set_ids + sum(map(len, sets))
            sets.append(table.sets)
        if len(table.counts):
            counts[rows] = table.counts
    all_sets = sets[0] if len(sets) == 1 else np.concatenate(sets or [inputs[0].sets])
    return starts, shared, has_shared, key_parts, set_ids, all_sets, counts


def _try_a_share(plan: Join, inputs: list[Table]) -> None:
    """Refuse a join if a random share of its first table already takes that share of the steps."""
    first, random = inputs[0], np.random.default_rng(0)
    sample = first.take(np.sort(random.choice(first.length, first.length // _TRIAL_SHARE, False)))
    budget = MAX_STEPS // _TRIAL_SHARE
    arrays = _arrays(plan, [sample, *inputs[1:]], {})
    if kernel.compiled_join_rows()(*arrays, budget, budget)[0] == kernel.OUT_OF_STEPS:
        raise _too_many_steps()


def _too_many_steps() -> LimitError:
    return LimitError(f"it takes more than {MAX_STEPS:,} join steps")


def _refuse_early(arrays: _Arrays, row_bytes: int) -> None:
    """Estimate a join on one variable, in which every match gives a result."""
    starts, shared, _, key_parts, *_ = arrays
    matches, rows = estimates.matches_by_value(shared[0], starts)
    size = float(matches.sum()) * row_bytes
    for samples, worrying in (300_000, MAX_TABLE_BYTES), (4_000_000, MAX_TABLE_BYTES / 8):
        if size > worrying and matches.sum() > samples:
            size = estimates.distinct_keys(matches, rows, starts, key_parts, samples) * row_bytes
            check_table_size(size)
        else:
            break
    if matches.sum() > MAX_STEPS:
        raise LimitError(
            f"it takes {matches.sum():,.0f} join steps, and the limit is {MAX_STEPS:,}"
        )


def _key_fields(sizes: dict[int, int]) -> _Fields:
    """The word, shift and mask of each variable in a key of 63-bit words."""
    fields, word, shift = {}, 0, 0
    for variable, size in sizes.items():
        bits = size.bit_length()
        if shift + bits > 63:
            word, shift = word + 1, 0
        fields[variable] = word, shift, (1 << bits) - 1
        shift += bits
    return fields


def _run(arrays: _Arrays, row_bytes: int) -> tuple[Ints, Bits, Counts]:
    global _interpreted_steps_left
    status, rows = kernel.OUT_OF_STEPS, MAX_TABLE_BYTES // row_bytes
    if arrays[0][-1] < _interpreted_steps_left and "numba" not in sys.modules:
        status, steps, keys, sets, counts = kernel.join_rows(*arrays, _interpreted_steps_left, rows)
        _interpreted_steps_left -= steps
    if status == kernel.OUT_OF_STEPS and arrays[0][-1] < _BRIEF_STEPS // 10:
        status, _, keys, sets, counts = kernel.compiled_join_rows()(*arrays, _BRIEF_STEPS, rows)
    if status == kernel.OUT_OF_STEPS:
        from motif_theory.compiling import interruptibly

        status, _, keys, sets, counts = interruptibly(
            kernel.compiled_join_rows(), *arrays, MAX_STEPS, rows
        )
    if status == kernel.OUT_OF_STEPS:
        raise _too_many_steps()
    check_table_size(len(keys) * row_bytes, "at least")
    return keys, sets, counts


def check_table_size(size: float, how_well_known: str = "about") -> None:
    if size > MAX_TABLE_BYTES:
        raise LimitError(
            f"it needs {how_well_known} {size / 2**30:,.1f} GiB, and the limit is "
            f"{MAX_TABLE_BYTES / 2**30:g} GiB"
        )
