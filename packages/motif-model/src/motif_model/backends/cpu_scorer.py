"""The entity encoder and the decoder in one CPU kernel, for inference.

With no source at all, a query relation gives each layer a *background* of states. A source changes
layer l only within l hops, its *ball*, so only those rows are computed and the rest are read from
the background. A row goes through the same code either way, so its value is the same to the bit.

All states are rows of one table: first the background, layer by layer, then two layers a thread.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from llvmlite.binding import get_host_cpu_features

from motif_model.backends.cpu_reach import Messages, grow_ball
from motif_model.backends.lanes import (
    LOOKAHEAD,
    load,
    multiply_add,
    prefetch,
    relu,
    splat,
    store,
    total,
)
from motif_model.backends.threads import (
    Floats,
    Rows,
    helper,
    in_parallel,
    kernel,
    row_shares,
    threads_for,
)
from motif_theory.rows import Ints

LANES = 16  # the width must be a multiple of this
_BLOCK = 24  # rows that go through a layer together
_ROW_COST = 64  # a row's dense work, in messages
_WIDE_REGISTERS = bool(get_host_cpu_features().get("avx512f"))


class Network(NamedTuple):
    """The weights for one query relation. Matrices are (inputs, outputs)."""

    start: Floats
    relation_weights: Floats
    additive: bool
    matrices: Floats
    biases: Floats
    gains: Floats
    shifts: Floats
    epsilon: float
    decoder_matrix: Floats
    decoder_bias: Floats
    output_weights: Floats
    output_bias: float


class _Previous(NamedTuple):
    """Where a layer's input is: at ``ball + slots[v]`` if that slot is below ``size``."""

    background: int
    ball: int
    size: int
    slots: Rows


def allocate_states(entity_count: int, layers: int, width: int, threads: int) -> Floats:
    """The table of states, aligned to cache lines. Pages that stay untouched cost no memory."""
    size = (layers + 1 + 2 * threads) * entity_count * width
    memory = np.empty(size + LANES, np.float32)
    skip = -memory.ctypes.data % 64 // 4
    return memory[skip : skip + size].reshape(-1, width)


@helper
def _row_of(previous: _Previous, entity: int) -> int:
    slot = previous.slots[np.uint32(entity)]
    return previous.ball + slot if slot < previous.size else previous.background + entity


def _column_sweeps(lanes: int) -> tuple[Any, Any]:
    """Two helpers that go on from a column, ``lanes`` at a time, and return the first one left."""

    @helper
    def gather(
        task: Any, states: Floats, previous: _Previous, entity: int, at: int, column: int
    ) -> int:
        """Write an entity's state, and then the sum of its messages, at an offset of ``out``."""
        graph, weights, additive, out = task
        width = states.shape[1]
        start, stop = graph.pointers[entity], graph.pointers[entity + 1]
        while column + lanes <= width:
            sums = splat(0.0, lanes)
            for entry in range(start, stop):
                ahead = entry + LOOKAHEAD
                if ahead < stop:
                    coming = _row_of(previous, graph.senders[np.uint64(ahead)]) * width + column
                    for line in range(0, lanes, LANES):
                        prefetch(states, coming + line)
                place = np.uint64(entry)  # unsigned, so numba adds no test for a negative index
                weight = load(weights, graph.relations[place] * width + column, lanes)
                sent = load(states, _row_of(previous, graph.senders[place]) * width + column, lanes)
                sums = sums + (weight + sent) if additive else multiply_add(weight, sent, sums)
            store(out, at + column, load(states, _row_of(previous, entity) * width + column, lanes))
            store(out, at + width + column, sums)
            column += lanes
        return column

    @helper
    def multiply(
        out: Floats, inputs: Floats, count: int, matrix: Floats, bias: Floats, column: int
    ) -> int:
        """``out = inputs @ matrix + bias`` for ``count`` rows, rounded up to a multiple of 6."""
        depth, width = matrix.shape
        while column + lanes <= width:
            for row in range(0, count, 6):
                x = inputs[row * depth :]
                s0 = s1 = s2 = s3 = s4 = s5 = load(bias, column, lanes)
                for k in range(depth):
                    weights = load(matrix, k * width + column, lanes)
                    s0 = multiply_add(splat(x[k], lanes), weights, s0)
                    s1 = multiply_add(splat(x[np.uint64(k + depth)], lanes), weights, s1)
                    s2 = multiply_add(splat(x[np.uint64(k + 2 * depth)], lanes), weights, s2)
                    s3 = multiply_add(splat(x[np.uint64(k + 3 * depth)], lanes), weights, s3)
                    s4 = multiply_add(splat(x[np.uint64(k + 4 * depth)], lanes), weights, s4)
                    s5 = multiply_add(splat(x[np.uint64(k + 5 * depth)], lanes), weights, s5)
                for i, sums in enumerate((s0, s1, s2, s3, s4, s5)):
                    store(out, (row + i) * width + column, sums)
            column += lanes
        return column

    return gather, multiply


_gather_wide, _multiply_wide = _column_sweeps(64)
_gather_narrow, _multiply_narrow = _column_sweeps(LANES)


@helper
def _multiply(out: Floats, inputs: Floats, count: int, matrix: Floats, bias: Floats) -> None:
    column = np.int64(0)
    if _WIDE_REGISTERS:
        column = _multiply_wide(out, inputs, count, matrix, bias, column)
    _multiply_narrow(out, inputs, count, matrix, bias, column)


@helper
def _add_normalised(
    out: Floats, state: Floats, mixed: Floats, gain: Floats, shift: Floats, epsilon: float
) -> None:
    """``out = state + ReLU(LayerNorm(mixed))``."""
    width = len(out)
    share = np.float32(1) / np.float32(width)
    sums = squares = splat(0.0, LANES)
    for column in range(0, width, LANES):
        sums += load(mixed, column, LANES)
    mean = splat(total(sums) * share, LANES)
    for column in range(0, width, LANES):
        centred = load(mixed, column, LANES) - mean
        squares = multiply_add(centred, centred, squares)
    scale = splat(np.float32(1) / np.sqrt(total(squares) * share + np.float32(epsilon)), LANES)
    for column in range(0, width, LANES):
        normal = (load(mixed, column, LANES) - mean) * scale
        change = multiply_add(normal, load(gain, column, LANES), load(shift, column, LANES))
        store(out, column, load(state, column, LANES) + relu(change))


@helper
def _prefetch_rows(graph: Messages, entities: Rows, states: Floats, previous: _Previous) -> None:
    """Start loading what these entities will read, while others are being multiplied."""
    width = states.shape[1]
    for entity in entities:
        start = graph.pointers[entity]
        for entry in range(start - 1, min(graph.pointers[entity + 1], start + LOOKAHEAD)):
            row = _row_of(previous, entity if entry < start else graph.senders[entry])
            for column in range(0, width, LANES):
                prefetch(states, row * width + column)


@helper
def _decode(net: Network, states: Floats, entities: Rows, logits: Floats, scratch: Floats) -> None:
    """Put the logits of ``entities``, whose final states are the first rows of ``states``."""
    width, hidden_width = net.decoder_matrix.shape
    inputs, hidden = scratch[0], scratch[1]
    for first in range(0, len(entities), _BLOCK):
        count = min(_BLOCK, len(entities) - first)
        for at in range(0, count * width, LANES):
            store(inputs, at, load(states, first * width + at, LANES))
        _multiply(hidden, inputs, count, net.decoder_matrix, net.decoder_bias)
        for i in range(count):
            sums = splat(0.0, LANES)
            for column in range(0, hidden_width, LANES):
                active = relu(load(hidden, i * hidden_width + column, LANES))
                sums = multiply_add(active, load(net.output_weights, column, LANES), sums)
            logits[entities[first + i]] = total(sums) + np.float32(net.output_bias)


@kernel
def _advance(
    net: Network,
    graph: Messages,
    layer: int,
    source: int,
    entities: Rows,
    states: Floats,
    previous: _Previous,
    out_row: int,
    logits: Floats,
) -> None:
    """Put the next states of ``entities`` in the rows from ``out_row`` on. Decode the last."""
    width = states.shape[1]
    scratch = np.zeros((2, _BLOCK * 2 * width), np.float32)
    inputs, mixed = scratch[0], scratch[1]
    task = graph, net.relation_weights[layer], net.additive, inputs
    for first in range(0, len(entities), _BLOCK):
        count = min(_BLOCK, len(entities) - first)
        for i in range(count):
            entity, at = entities[first + i], 2 * width * i
            column = _gather_wide(task, states, previous, entity, at, np.int64(0))
            _gather_narrow(task, states, previous, entity, at, column)
            if entity == source:
                for column in range(width):
                    inputs[at + width + column] += net.start[column]
        _prefetch_rows(graph, entities[first + _BLOCK : first + 2 * _BLOCK], states, previous)
        _multiply(mixed, inputs, count, net.matrices[layer], net.biases[layer])
        for i in range(count):
            _add_normalised(
                states[out_row + first + i],
                inputs[2 * width * i :],
                mixed[width * i :],
                net.gains[layer],
                net.shifts[layer],
                net.epsilon,
            )
    if layer == len(net.matrices) - 1:
        _decode(net, states[out_row:], entities, logits, scratch)


@kernel
def _score_balls(
    net: Network, graph: Messages, sources: Ints, states: Floats, own_row: int, logits: Floats
) -> None:
    entity_count = len(graph.pointers) - 1
    slots = np.full(entity_count, entity_count, np.int32)
    ball = np.empty(entity_count, np.int32)
    for item, source in enumerate(sources):
        ball[0], slots[source] = source, 0
        explored, size = 0, 1
        now, then = own_row, own_row + entity_count
        for column in range(states.shape[1]):
            states[now, column] = net.start[column]
        for layer in range(len(net.matrices)):
            previous = _Previous(layer * entity_count, now, size, slots)
            explored, size = size, grow_ball(graph, ball, slots, explored, size)
            _advance(net, graph, layer, source, ball[:size], states, previous, then, logits[item])
            now, then = then, now
        for entity in ball[:size]:
            slots[entity] = entity_count


def score_everyone(net: Network, graph: Messages, source: int, states: Floats) -> Floats:
    """Compute every row for one source. With the source -1, this makes the background."""
    count = len(graph.pointers) - 1
    everyone, logits = np.arange(count, dtype=np.int32), np.empty(count, np.float32)
    states[:count] = 0
    if source >= 0:
        states[source] = net.start

    def advance(layer: int, rows: tuple[int, int]) -> None:
        previous, out_row = _Previous(layer * count, 0, 0, everyone), (layer + 1) * count + rows[0]
        entities = everyone[slice(*rows)]
        _advance(net, graph, layer, source, entities, states, previous, out_row, logits)

    threads = threads_for(len(graph.senders) + _ROW_COST * count)
    shares = row_shares(graph.pointers, threads, _ROW_COST)
    for layer in range(len(net.matrices)):
        in_parallel(partial(advance, layer), shares, threads)
    return logits


def score_sources(
    net: Network, graph: Messages, sources: Ints, states: Floats, background: Floats
) -> Floats:
    """A row of logits for each source, given the background's states and logits."""
    count = len(background)
    logits = np.tile(background, (len(sources), 1))
    first_own = len(net.matrices) + 1
    threads = (len(states) // count - first_own) // 2

    def score(thread: int) -> None:
        share = slice(len(sources) * thread // threads, len(sources) * (thread + 1) // threads)
        own_row = (first_own + 2 * thread) * count
        _score_balls(net, graph, np.array(sources[share]), states, own_row, logits[share])

    in_parallel(score, range(threads), threads)
    return logits
