"""How far a measured difference may be from the true one."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

Interval = tuple[float, float]

_RESAMPLES = 10_000
_LEAST_TO_CORRELATE = 5


def lead_interval(ours: ArrayLike, theirs: ArrayLike) -> Interval | None:
    """For the mean lead of one model, from each one's table of data sets by seeds.

    It is the middle 95% when the data sets, and each model's seeds, are drawn with replacement.
    For one data set, it spans the leads of each seed over each other, which with three seeds a side
    is the 90% interval of the Mann-Whitney test.
    """
    one, other = np.asarray(ours, float), np.asarray(theirs, float)
    if len(one) == 1:
        span = float(one.min() - other.max()), float(one.max() - other.min())
        return span if min(one.size, other.size) >= 3 else None
    random = np.random.default_rng(0)
    sets = _shares(len(one), random)
    means = [((sets @ x) * _shares(x.shape[1], random)).sum(axis=1) for x in (one, other)]
    return _middle(means[0] - means[1])


def rank_correlation(
    first: Sequence[float], second: Sequence[float]
) -> tuple[float, Interval] | None:
    """Spearman's, with its bootstrap interval. None for few values, or if one side has only one."""
    values = np.array([first, second], float)
    if len(first) < _LEAST_TO_CORRELATE or not np.ptp(values, axis=1).all():
        return None
    drawn = values[:, np.random.default_rng(0).integers(len(first), size=(2000, len(first)))]
    drawn = drawn[:, np.ptp(drawn, axis=2).all(axis=0)]
    return _spearman(values), _middle([_spearman(sample) for sample in drawn.swapaxes(0, 1)])


def _spearman(values: NDArray[np.float64]) -> float:
    ranks = np.sign(values[:, :, None] - values[:, None]).sum(axis=2)  # ties get their mean
    return float(np.corrcoef(ranks)[0, 1])


def _shares(count: int, random: np.random.Generator) -> NDArray[np.float64]:
    """For each resample, the share of its draws that each of so many things has."""
    return random.multinomial(count, np.full(count, 1 / count), _RESAMPLES) / count


def _middle(values: ArrayLike) -> Interval:
    low, high = np.quantile(np.asarray(values), [0.025, 0.975]).tolist()
    return low, high
