"""How large a join on one variable will be, without running it."""

import numpy as np

from motif_theory.lifting.kernel import Counts
from motif_theory.rows import Ints, ranks, row_keys


def matches_by_value(shared: Ints, starts: Ints) -> tuple[Counts, Ints]:
    """The matches of each value of the variable, and each table's number of rows with it."""
    size = int(shared.max(initial=0)) + 1
    rows = np.array([np.bincount(part, minlength=size) for part in np.split(shared, starts[1:-1])])
    return rows.prod(axis=0, dtype=np.float64), rows


def distinct_keys(
    matches: Counts, rows: Ints, starts: Ints, key_parts: Ints, samples: int
) -> float:
    """Chao's estimate from a sample of the matches. It errs on the low side."""
    random = np.random.default_rng(0)
    values = np.repeat(
        np.arange(len(matches)), random.multinomial(samples, matches / matches.sum())
    )
    firsts = starts[:-1, None] + rows.cumsum(axis=1) - rows
    keys = np.zeros((samples, key_parts.shape[1]), np.int64)
    for first, count in zip(firsts, rows, strict=True):
        keys += key_parts[first[values] + random.integers(count[values])]
    words = keys.T if keys.shape[1] == 1 else map(ranks, keys.T)
    seen = np.bincount(np.unique(row_keys(words), return_counts=True)[1], minlength=3)
    once, twice = float(seen[1]), float(seen[2])
    if twice == 0 and once == samples:  # too many for the sample to measure
        return float(matches.sum())
    return min(float(seen.sum()) + once * (once - 1) / (2 * (twice + 1)), float(matches.sum()))
