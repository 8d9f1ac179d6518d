"""The entity encoder and the decoder in one CPU kernel, for inference.

With no source at all, a query relation gives each layer a *background* of states. A source changes
layer l only within l hops, its *ball*. Messages and the linear layer are linear in the states, so
only the changes are sent and multiplied, until the ball holds most of the graph.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from motif_model.ops.dense import BLOCK, Shape, activated, add_product, aligned_empty
from motif_model.ops.lanes import (
    CACHED_ELEMENTS,
    LINE,
    LOOKAHEAD,
    load,
    multiply_add,
    prefetch,
    splat,
    store,
    total,
    zero_unless_positive,
)
from motif_model.ops.propagation.reach import Adjacency
from motif_model.ops.threads import Floats, Rows, in_parallel, row_shares, threads_for
from motif_theory.compiling import helper, kernel
from motif_theory.rows import Ints


class Network(NamedTuple):
    """The weights for one query relation. Matrices are (inputs, outputs).

    The source adds ``start`` to its first state, and to its messages in every layer.
    """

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
    shape: Shape


class Memory(NamedTuple):
    """The background's inputs and linear outputs by layer, and each thread's tables and blocks."""

    states: Floats
    mixed: Floats
    tables: Floats
    blocks: Floats

    @classmethod
    def allocate(cls, rows: int, layers: int, width: int, threads: int) -> "Memory":
        blocks = aligned_empty(threads, 2, 2 * BLOCK * width)
        blocks[:] = 0
        states, mixed = aligned_empty(2, layers, rows, width)
        return cls(states, mixed, aligned_empty(threads, 2, (rows + 4) * width), blocks)


@helper
def _prefetch_row(table: Floats, row: int, width: int) -> None:
    for line in range(0, width, LINE):
        prefetch(table, row * width + line)


@helper
def _decode(net: Network, blocks: Floats, entities: Rows, logits: Floats) -> None:
    """Put the logits of the entities whose final states are in the second block."""
    hidden, states = blocks[0], blocks[1]
    row, width = net.shape.row, LINE * len(net.shape.row)
    for half in range(2 * len(entities)):
        store(hidden, half * width, load(net.decoder_bias, half % 2 * width, row))
    add_product(hidden, states, (width, 1), net.decoder_matrix, len(entities), net.shape.strip)
    for i in range(len(entities)):
        sums = splat(0.0, row)
        for column in 0, width:
            inputs = load(hidden, 2 * i * width + column, row)
            weights = load(net.output_weights, column, row)
            sums = multiply_add(zero_unless_positive(inputs, inputs), weights, sums)
        logits[entities[i]] = total(sums) + np.float32(net.output_bias)


@helper
def _received(net: Network, graph: Adjacency, entity: int, weights: Floats, states: Floats) -> Any:
    """The sum of an entity's messages."""
    row, width = net.shape.row, LINE * len(net.shape.row)
    relations, senders, sums = graph.relations, graph.senders, splat(0.0, row)
    at, stop = np.uint64(graph.pointers[entity]), np.uint64(graph.pointers[entity + 1])
    one, two, three = np.uint64(1), np.uint64(2), np.uint64(3)
    if net.additive:
        for entry in range(at, stop):
            sent = load(states, senders[entry] * width, row)
            sums += load(weights, relations[entry] * width, row) + sent
        return sums
    if states.size > CACHED_ELEMENTS:
        last = np.uint64(len(senders) - 1)
        for entry in range(at, stop):
            _prefetch_row(states, senders[min(entry + np.uint64(LOOKAHEAD), last)], width)
            sent = load(states, senders[entry] * width, row)
            sums = multiply_add(load(weights, relations[entry] * width, row), sent, sums)
        return sums
    while at < stop:  # a small, dense graph has long runs of one relation, which share a product
        weight, sent = (
            load(weights, relations[at] * width, row),
            load(states, senders[at] * width, row),
        )
        if at + three < stop and relations[at + three] == relations[at]:
            sent += load(states, senders[at + one] * width, row)
            third = load(states, senders[at + two] * width, row)
            sent += third + load(states, senders[at + three] * width, row)
            at += three
        sums, at = multiply_add(weight, sent, sums), at + one
    return sums


@kernel
def _advance(
    net: Network,
    graph: Adjacency,
    layer: int,
    source: int,
    entities: Rows,
    tables: tuple[Floats, Floats, Floats],
    blocks: Floats,
    logits: Floats,
) -> None:
    """Take some entities through a layer, from the first table into the second, or into
    the logits if it is the last. The third table gets the linear outputs, unless it is empty.
    """
    states, out, linear_outputs = tables
    row, width = net.shape.row, LINE * len(net.shape.row)
    inputs, mixed, weights = blocks[0], blocks[1], net.relation_weights[layer]
    final = layer == len(net.matrices) - 1
    for first in range(0, len(entities), BLOCK):
        block = entities[first : first + BLOCK]
        for i in range(len(block)):
            entity = block[i]
            sums = _received(net, graph, entity, weights, states)
            if entity == source:
                sums += load(net.start, 0, row)
            store(inputs, 2 * i * width, load(states, entity * width, row))
            store(inputs, (2 * i + 1) * width, sums)
            store(mixed, i * width, load(net.biases, layer * width, row))
        add_product(mixed, inputs, (2 * width, 1), net.matrices[layer], len(block), net.shape.strip)
        gain, shift = load(net.gains, layer * width, row), load(net.shifts, layer * width, row)
        for i in range(len(block)):
            linear = load(mixed, i * width, row)
            if len(linear_outputs):
                store(linear_outputs, block[i] * width, linear)
            state = load(inputs, 2 * i * width, row)
            state += activated(linear, gain, shift, net.epsilon, row)
            if final:
                store(mixed, i * width, state)
            else:
                store(out, block[i] * width, state)
        if final:
            _decode(net, blocks, block, logits)


@helper
def _send_changes(
    net: Network,
    graph: Adjacency,
    layer: int,
    ball: Any,
    size: int,
    changes: Floats,
    received: Floats,
) -> int:
    """Sum what the ball's changes add to each message, and return the size of the grown ball.

    ``slots`` has each entity's place in the ball and in both tables, or -1.
    """
    members, slots = ball
    row, width = net.shape.row, LINE * len(net.shape.row)
    weights, grown = net.relation_weights[layer], size
    store(received, 0, load(net.start, 0, row))
    for slot in range(1, size):
        store(received, slot * width, splat(0.0, row))
    for slot in range(size):
        sender, change = members[slot], load(changes, slot * width, row)
        start, stop = graph.sent_pointers[sender], graph.sent_pointers[sender + 1]
        for entry in range(np.uint64(start), np.uint64(stop)):
            receiver = np.uint32(graph.receivers[entry])
            weight = load(weights, graph.sent_relations[entry] * width, row)
            sent = change if net.additive else weight * change
            if slots[receiver] < 0:
                slots[receiver], members[grown] = grown, receiver
                store(received, grown * width, sent)
                grown += 1
            else:
                at = slots[receiver] * width
                store(received, at, load(received, at, row) + sent)
    return grown


@helper
def _update_changes(
    net: Network, layer: int, members: Rows, changed: int, work: Any, logits: Floats
) -> None:
    """Take the ball through a layer. Only its first ``changed`` members had changed before."""
    states, linear_outputs, changes, received, blocks = work
    row, width, strip = net.shape.row, LINE * len(net.shape.row), net.shape.strip
    matrix, mixed, final = net.matrices[layer], blocks[1], layer == len(net.matrices) - 1
    for first in range(0, len(members), BLOCK):
        block, at = members[first : first + BLOCK], first * width
        for slot in range(max(first, changed), first + len(block)):
            store(changes, slot * width, splat(0.0, row))
        for i in range(0, len(block), 4):  # loading the background overlaps with multiplying
            for entity in block[i : i + 4]:
                _prefetch_row(linear_outputs, entity, width)
                if final:
                    _prefetch_row(states, entity, width)
            for offset in range(i * width, (i + 4) * width, width):
                store(mixed, offset, splat(0.0, row))
            sums, here = mixed[i * width :], at + i * width
            add_product(sums, received[here:], (width, 1), matrix[width:], 4, strip)
            if first + i < changed:
                add_product(sums, changes[here:], (width, 1), matrix[:width], 4, strip)
        gain, shift = load(net.gains, layer * width, row), load(net.shifts, layer * width, row)
        for i in range(len(block)):
            before = load(linear_outputs, block[i] * width, row)
            change = load(changes, at + i * width, row)
            change += activated(before + load(mixed, i * width, row), gain, shift, net.epsilon, row)
            if final:
                store(mixed, i * width, change + load(states, block[i] * width, row))
            else:
                change = change - activated(before, gain, shift, net.epsilon, row)
                store(changes, at + i * width, change)
        if final:
            _decode(net, blocks, block, logits)


@kernel
def _score_balls(
    net: Network, graph: Adjacency, sources: Ints, memory: Memory, thread: int, logits: Floats
) -> None:
    row, width = net.shape.row, LINE * len(net.shape.row)
    count, layers, blocks = len(graph.pointers) - 1, len(net.matrices), memory.blocks[thread]
    everyone = np.arange(count).astype(np.int32)
    members, slots = np.empty(count, np.int32), np.full(count, -1, np.int32)
    for item, source in enumerate(sources):
        changes, received = memory.tables[thread, 0], memory.tables[thread, 1]
        members[0], slots[source] = source, 0
        store(changes, 0, load(net.start, 0, row))
        layer, counted, size, sent = np.int64(0), 0, 1, 0
        while layer < layers:
            for entity in members[counted:size]:
                sent += graph.sent_pointers[entity + 1] - graph.sent_pointers[entity]
            if 2 * sent + width * size > len(graph.senders) + width * count:
                break
            counted = size
            size = _send_changes(net, graph, layer, (members, slots), size, changes, received)
            work = memory.states[layer], memory.mixed[layer], changes, received, blocks
            _update_changes(net, layer, members[:size], counted, work, logits[item])
            layer += 1
        if layer < layers:  # from here on, whole layers are cheaper
            for entity in range(count):
                state = load(memory.states[layer], entity * width, row)
                if slots[entity] >= 0:
                    state += load(changes, slots[entity] * width, row)
                store(received, entity * width, state)
        while layer < layers:
            tables = received, changes, received[:0]
            _advance(net, graph, layer, source, everyone, tables, blocks, logits[item])
            received, changes, layer = changes, received, layer + 1
        for entity in members[:size]:
            slots[entity] = -1


def score_everyone(
    net: Network,
    graph: Adjacency,
    first_states: Floats,
    source: int,
    memory: Memory,
    hops: np.ndarray | None = None,
) -> Floats:
    """Compute every row for one source. With the source -1, this fills the background.

    Given each row's ``hops`` to the nearest target, only what the targets need is computed, and the
    other logits are 0.
    """
    count, layers, width = len(graph.pointers) - 1, len(net.matrices), len(net.start)
    everyone, logits = np.arange(count, dtype=np.int32), np.zeros(count, np.float32)
    if source < 0:
        states, mixed = memory.states.reshape(layers, -1), memory.mixed.reshape(layers, -1)
    else:
        states, mixed = memory.tables[0], np.empty((layers, 0), np.float32)
    first = states[0, : count * width].reshape(count, width)
    first[:] = first_states
    if source >= 0:
        first[source] += net.start
    threads = min(len(memory.blocks), threads_for(len(graph.senders) + width * count))
    shares = row_shares(graph.pointers, threads, width)

    def advance(layer: int, thread: int) -> None:
        tables = states[layer % len(states)], states[(layer + 1) % len(states)], mixed[layer]
        entities, blocks = everyone[slice(*shares[thread])], memory.blocks[thread]
        if hops is not None:
            entities = entities[hops[entities] < layers - layer]
        _advance(net, graph, layer, source, entities, tables, blocks, logits)

    for layer in range(layers):
        in_parallel(partial(advance, layer), range(threads), threads)
    return logits


def score_sources(
    net: Network, graph: Adjacency, sources: Ints, memory: Memory, background: Floats
) -> Floats:
    """A row of logits for each source, given the filled background and its logits."""
    logits, threads = np.tile(background, (len(sources), 1)), len(memory.blocks)

    def score(thread: int) -> None:
        share = slice(len(sources) * thread // threads, len(sources) * (thread + 1) // threads)
        _score_balls(net, graph, np.array(sources[share]), memory, thread, logits[share])

    in_parallel(score, range(threads), threads)
    return logits
