"""The inner loop of the lift: a many-way join that keeps each result once.

The code is plain Python that numba can compile. Small joins are interpreted, because loading numba
takes longer than they do.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from motif_theory.rows import Bits, Ints

DONE, OUT_OF_STEPS, OUT_OF_ROWS = range(3)
Counts = NDArray[np.float64]
Result = tuple[int, int, Ints, Bits, Counts]


def join_rows(
    starts: Ints,
    shared: Ints,
    has_shared: NDArray[np.bool_],
    key_parts: Ints,
    set_ids: Ints,
    sets: Bits,
    counts: Counts,
    max_steps: int,
    max_rows: int,
) -> Result:
    """Join tables that lie one after another. Table f is the rows ``starts[f]:starts[f + 1]``.

    It has shared variable v if ``has_shared[v, f]``, and is sorted by those, whose values are in
    ``shared[v]``. A match takes one row from each table. Its key is the sum of their ``key_parts``,
    and its set the intersection of their ``sets[set_ids[row]]``, where -1 stands for everything.
    It counts as the product of the rows' ``counts``, unless there are none. Returns a status, the
    steps taken, the distinct keys, and the union of the sets and the total count of each.
    """
    depth_count, table_count = has_shared.shape
    key_width, set_width = key_parts.shape[1], sets.shape[1]
    keys, unions = np.empty((64, key_width), np.int64), np.empty((64, set_width), np.uint64)
    totals, slots = np.empty(64, np.float64), np.full(128, -1, np.int32)
    match = (
        np.full(table_count, -1, np.int64),
        np.empty(key_width, np.int64),
        np.empty(set_width, np.uint64),
    )
    # At each depth, the rows of every table that agree with the variables before and are not done.
    low = np.empty((depth_count + 1, table_count), np.int64)
    high = np.empty_like(low)
    for table in range(table_count):
        low[0, table], high[0, table] = starts[table], starts[table + 1]
        if starts[table] == starts[table + 1]:
            return DONE, 0, keys[:0], unions[:0], totals[:0]
    search, values = (shared, has_shared, low, high), (key_parts, set_ids, sets, counts)
    depth = count = steps = np.int64(0)
    while True:
        depth, count, steps = _fill(
            search,
            values,
            match,
            (keys[: max_rows + 1], unions, totals, slots),
            (depth, count, steps),
            max_steps,
        )
        if depth < 0 or steps > max_steps or count > max_rows:
            status = DONE if depth < 0 else OUT_OF_STEPS if steps > max_steps else OUT_OF_ROWS
            return status, int(steps), keys[:count], unions[:count], totals[:count]
        keys, unions, totals, slots = _doubled(keys, unions, totals)


def _fill(search: Any, values: Any, match: Any, results: Any, state: Any, max_steps: int) -> Any:
    """Go on until the join ends, at depth -1, or the steps or the room for results do.

    ``rows`` keeps the match at which the next call goes on, and starts with -1 if there is none.
    """
    shared, has_shared, low, high = search
    key_parts, set_ids, sets, counts = values
    rows, key, common = match
    keys, unions, totals, slots = results
    depth, count, steps = state
    while depth >= 0 and steps <= max_steps:
        if depth < len(has_shared):
            steps += 1
            depth += 1 if _next_value(shared, has_shared, low, high, depth) else -1
            continue
        if rows[0] < 0:
            for table in range(len(rows)):
                rows[table] = low[depth, table]
        more = True
        while more:
            steps += 1
            if steps > max_steps or count == len(keys):
                return depth, count, steps
            if _combine(rows, key_parts, set_ids, sets, key, common):
                slot = _find_slot(slots, keys, key)
                found = slots[slot]
                if found < 0:
                    found = slots[slot] = count
                    count += 1
                    totals[found] = 0
                    for word in range(len(key)):
                        keys[found, word] = key[word]
                    for word in range(len(common)):
                        unions[found, word] = 0
                for word in range(len(common)):
                    unions[found, word] |= common[word]
                if len(counts):
                    matches = 1.0
                    for table in range(len(rows)):
                        matches *= counts[rows[table]]
                    totals[found] += matches
            more = _next_rows(rows, low, high)
        rows[0] = -1
        depth -= 1
    return depth, count, steps


def _next_value(
    shared: Ints, has_shared: NDArray[np.bool_], low: Ints, high: Ints, depth: int
) -> bool:
    """Leapfrog to the next value that all tables have, and narrow the ranges below to it."""
    table_count = low.shape[1]
    value, agreed = -1, False
    while not agreed:
        agreed = True
        for table in range(table_count):
            if has_shared[depth, table]:
                row = _seek(shared, depth, low[depth, table], high[depth, table], value)
                low[depth, table] = row
                if row == high[depth, table]:
                    return False
                if shared[depth, row] > value:
                    agreed = agreed and value < 0
                    value = shared[depth, row]
    for table in range(table_count):
        start, stop = low[depth, table], high[depth, table]
        if has_shared[depth, table]:
            stop = low[depth, table] = _seek(shared, depth, start, stop, value + 1)
        low[depth + 1, table], high[depth + 1, table] = start, stop
    return True


def _seek(shared: Ints, variable: int, start: int, stop: int, value: int) -> int:
    """The first row in the range with at least ``value``, found by galloping from the start."""
    stride = 1
    while start + stride <= stop and shared[variable, start + stride - 1] < value:
        start += stride
        stride *= 2
    stop = min(stop, start + stride - 1)
    while start < stop:
        middle = (start + stop) // 2
        if shared[variable, middle] < value:
            start = middle + 1
        else:
            stop = middle
    return start


def _next_rows(rows: Ints, low: Ints, high: Ints) -> bool:
    """Count on through the combinations of matching rows, as an odometer does."""
    for table in range(len(rows)):
        rows[table] += 1
        if rows[table] < high[-1, table]:
            return True
        rows[table] = low[-1, table]
    return False


def _combine(
    rows: Ints, key_parts: Ints, set_ids: Ints, sets: Bits, key: Ints, common: Bits
) -> bool:
    """Fill in the key and the set of a match. False if the set is empty."""
    for word in range(len(key)):
        total = 0
        for table in range(len(rows)):
            total += key_parts[rows[table], word]
        key[word] = total
    set_count = 0
    for table in range(len(rows)):
        set_id = set_ids[rows[table]]
        if set_id >= 0:
            for word in range(len(common)):
                common[word] = (
                    sets[set_id, word] & common[word] if set_count else sets[set_id, word]
                )
            set_count += 1
    return set_count < 2 or bool(common.any())


def _find_slot(slots: NDArray[np.int32], keys: Ints, key: Ints) -> int:
    """The slot of the hash table that holds the key, or the free one where it belongs."""
    mixed = 0
    for word in range(len(key)):  # in halves, so that no product overflows
        mixed = ((mixed ^ (key[word] >> 32)) * 0x61C88647) & 0xFFFFFFFF
        mixed = ((mixed ^ (key[word] & 0xFFFFFFFF)) * 0x61C88647) & 0xFFFFFFFF
    slot = (mixed * len(slots)) >> 32
    while slots[slot] >= 0:
        word = 0
        while word < len(key) and keys[slots[slot], word] == key[word]:
            word += 1
        if word == len(key):
            break
        slot = (slot + 1) & (len(slots) - 1)
    return slot


def _doubled(keys: Ints, unions: Bits, totals: Counts) -> Any:
    """The hash table with twice the room."""
    count = len(keys)
    new_keys = np.empty((2 * count, keys.shape[1]), np.int64)
    new_unions = np.empty((2 * count, unions.shape[1]), np.uint64)
    new_totals, slots = np.empty(2 * count, np.float64), np.full(4 * count, -1, np.int32)
    for row in range(count):
        new_totals[row] = totals[row]
        for word in range(keys.shape[1]):
            new_keys[row, word] = keys[row, word]
        for word in range(unions.shape[1]):
            new_unions[row, word] = unions[row, word]
        slots[_find_slot(slots, keys, keys[row])] = row
    return new_keys, new_unions, new_totals, slots


@cache
def compiled_join_rows() -> Callable[..., Result]:
    """``join_rows`` as machine code, which is cached on disk."""
    from numba.extending import register_jitable

    from motif_theory.compiling import kernel

    for helper in _next_value, _seek, _next_rows, _combine, _find_slot, _fill:
        # These allocate nothing, and counting references would cost more than their work.
        register_jitable(_nrt=False, forceinline=True)(helper)
    register_jitable(_doubled)
    compiled: Callable[..., Result] = kernel(join_rows)
    return compiled
