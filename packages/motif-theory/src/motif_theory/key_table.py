"""A hash table for kernels, which numbers integer keys in the order in which they come."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from motif_theory.compiling import helper, kernel
from motif_theory.rows import Ints


class KeyTable(NamedTuple):
    """``keys[: size[0]]`` are the keys so far. ``slots`` has their numbers from 1, or 0.

    With a ``shift`` of 0, every possible key has a slot of its own.
    """

    slots: NDArray[np.uint32]
    keys: Ints
    size: Ints
    shift: np.uint64

    @classmethod
    def of(cls, key_range: int, most: int) -> KeyTable:
        """With room for ``most`` keys below ``key_range``, and one more to show that it is full."""
        bits = (2 * most + 2).bit_length()
        shift = 0 if key_range <= 2**bits else 64 - bits
        slots = np.zeros(min(key_range, 2**bits), np.uint32)  # untouched pages cost no memory
        keys = np.empty(min(most, key_range) + 1, np.int64)
        return cls(slots, keys, np.zeros(1, np.int64), np.uint64(shift))

    def found(self) -> Ints:
        return self.keys[: self.size[0]]


@helper
def is_full(table: KeyTable) -> bool:
    return bool(table.size[0] == len(table.keys))


@helper
def number_of(table: KeyTable, key: int) -> np.uint64:
    """The key's number, from 0. A new key is added, so the table must not be full."""
    slot = _slot(table, key)
    if table.slots[slot] == 0:
        table.keys[table.size[0]] = key
        table.size[0] += 1
        table.slots[slot] = table.size[0]
    return np.uint64(table.slots[slot] - 1)


@helper
def known_number(table: KeyTable, key: int) -> np.int64:
    """The key's number, or -1 if it has none."""
    return np.int64(table.slots[_slot(table, key)]) - 1


@kernel
def number_keys(table: KeyTable, keys: Ints) -> NDArray[np.uint32]:
    """``number_of`` each key, until the table is full."""
    numbers = np.zeros(len(keys), np.uint32)
    for i in range(len(keys)):
        if is_full(table):
            break
        numbers[i] = number_of(table, keys[i])
    return numbers


@helper
def clear(table: KeyTable) -> None:
    for number in range(table.size[0] - 1, -1, -1):  # backwards, so that no probe meets a gap
        table.slots[_slot(table, table.keys[number])] = 0
    table.size[0] = 0


@helper
def _slot(table: KeyTable, key: int) -> np.uint64:
    if table.shift == 0:
        return np.uint64(key)
    slot = (np.uint64(key) * np.uint64(0x9E3779B97F4A7C15)) >> table.shift
    while table.slots[slot] and table.keys[table.slots[slot] - 1] != key:
        slot = (slot + np.uint64(1)) & np.uint64(len(table.slots) - 1)
    return slot
