"""CPU kernels that find what a source reaches, and what a result depends on."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from motif_model.ops.sparse_product.index import SparseIndex
from motif_model.ops.threads import Rows
from motif_theory.compiling import helper, kernel
from motif_theory.rows import Ints


class Adjacency(NamedTuple):
    """A graph's messages by receiver and within that by relation, and again by sender."""

    pointers: Ints
    relations: Rows
    senders: Rows
    sent_pointers: Ints
    receivers: Rows
    sent_relations: Rows

    @classmethod
    def of(cls, index: SparseIndex) -> Adjacency:
        cpu = torch.device("cpu")
        tensors = index.by_row(cpu) + index.rotated(2).by_row(cpu)
        return cls(*(tensor.numpy() for tensor in tensors))

    def reversed(self) -> Adjacency:
        sent = self.sent_pointers, self.sent_relations, self.receivers
        return Adjacency(*sent, self.pointers, self.senders, self.relations)


@helper
def _grow_ball(graph: Adjacency, ball: Rows, slots: Rows, explored: int, size: int) -> int:
    """Add whatever the entities ``ball[explored:size]`` send to, and return the new size.

    ``slots`` has each entity's place in the ball, or the number of entities if it has none.
    """
    everyone = len(ball)
    for entity in ball[explored:size]:
        if size == everyone:
            break
        start, stop = graph.sent_pointers[entity], graph.sent_pointers[entity + 1]
        for receiver in graph.receivers[start:stop]:
            if slots[np.uint32(receiver)] == everyone:
                slots[receiver], ball[size] = size, receiver
                size += 1
    return size


@kernel
def count_hops(graph: Adjacency, sources: Ints, limit: int) -> NDArray[np.int8]:
    """The distance from each source to each entity, or ``limit + 1`` for any past the limit."""
    count = len(graph.pointers) - 1
    hops = np.full((len(sources), count), limit + 1, np.int8)
    ball = np.empty(count, np.int32)
    for item, source in enumerate(sources):
        slots = np.full(count, count, np.int32)
        ball[0], slots[source] = source, 0
        explored, size = 0, 1
        for distance in range(limit + 1):
            for entity in ball[explored:size]:
                hops[item, entity] = distance
            if distance < limit:
                explored, size = size, _grow_ball(graph, ball, slots, explored, size)
    return hops


class Layer(NamedTuple):
    """Numbers the rows (copy, entity) of one layer as they are asked for.

    The first copies are the items of a batch, and the others their backgrounds. Where
    ``blank``, all of a background's rows are equal, and one entity past the last stands for them.
    """

    depth: int
    blank: bool
    hops: NDArray[np.int8]
    background_of: Ints
    group_of: Ints
    slots: Rows
    rows: Rows
    size: Ints


@helper
def _row(layer: Layer, copy: int, entity: int) -> int:
    items, entity_count = layer.hops.shape
    if copy < items and layer.hops[copy, entity] > layer.depth:
        copy = items + layer.background_of[copy]
    if layer.blank and copy >= items:
        entity = entity_count
    if layer.slots[copy, entity] == 0:
        layer.rows[layer.size[0], 0], layer.rows[layer.size[0], 1] = copy, entity
        layer.size[0] += 1
        layer.slots[copy, entity] = layer.size[0]
    row: int = layer.slots[copy, entity] - 1
    return row


@kernel
def find_rows(layer: Layer, wanted: Rows) -> Ints:
    """The row of ``layer`` that holds each (copy, entity)."""
    found = np.empty(len(wanted), np.int64)
    for i in range(len(wanted)):
        found[i] = _row(layer, wanted[i, 0], wanted[i, 1])
    return found


@kernel
def trace_messages(
    graph: Adjacency, relation_count: int, layer: Layer, receivers: Rows
) -> tuple[Rows, Rows, Rows]:
    """The messages to each (copy, entity), as its number, a group's relation and a layer's row."""
    entity_count, total = len(graph.pointers) - 1, 0
    for entity in receivers[:, 1]:
        total += graph.pointers[min(entity + 1, entity_count)] - graph.pointers[entity]
    received, relations = np.empty(total, np.int32), np.empty(total, np.int32)
    senders, at = np.empty(total, np.int32), 0
    for i in range(len(receivers)):
        copy, entity = receivers[i, 0], receivers[i, 1]
        first_relation = layer.group_of[copy] * relation_count
        for entry in range(graph.pointers[entity], graph.pointers[min(entity + 1, entity_count)]):
            received[at], relations[at] = i, first_relation + graph.relations[entry]
            senders[at] = _row(layer, copy, graph.senders[entry])
            at += 1
    return received, relations, senders
