"""Hashes of the messages that nodes receive. Different hashes prove different multisets."""

import numpy as np

from motif_theory.compiling import helper, kernel
from motif_theory.rows import Bits, Ints


@helper
def _mixed(value: np.uint64) -> np.uint64:
    value = (value ^ value >> np.uint64(31)) * np.uint64(0x9E3779B97F4A7C15)
    return value ^ value >> np.uint64(29)


@kernel
def add_hashes(
    sums: Bits, colours: Ints, members: Ints, labels: Ints, first: int, kind: int
) -> None:
    """For one copy, add the hash of each message to the sum of its receiver."""
    for edge in range(len(members)):
        state = _mixed(np.uint64(kind << 40 | labels[edge]) + np.uint64(1))
        for position in range(members.shape[1]):
            state = _mixed(state + np.uint64(colours[np.uint64(members[edge, position])]))
        for position in range(first, members.shape[1]):
            sums[np.uint64(members[edge, position])] += _mixed(state + np.uint64(position))
