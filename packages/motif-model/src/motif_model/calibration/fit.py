"""Fitting probabilities to links that are known to be true, and others that may be."""

import numpy as np

from motif_model.calibration.signals import Numbers
from motif_theory.rows import Ints

_MOST_OWN_RELATIONS = 64
_SPREAD, _OFFSET_SPREAD, _SLOPE_SPREAD = 4.0, 2.0, 0.5  # of the Gaussian priors
_MOST_ROUNDS, _CLOSE_ENOUGH = 50, 1e-3


def sigmoid(logits: Numbers) -> Numbers:
    return np.exp(-np.logaddexp(0, -logits))


def fit(
    signals: Numbers, relations: Ints, is_hidden: np.ndarray, weights: Numbers, ratio: float
) -> tuple[Numbers, dict[int, Numbers]]:
    """Find the log-odds z for which ``sigmoid(z)`` is the share of true links among such links.

    Hidden facts are a sample of the true links that a graph lacks, ``ratio`` times as many as
    those. So among them and all non-facts, a link is a hidden one with the odds
    ``ratio * sigmoid(z)``. This maximises that likelihood, by Fisher scoring.

    Args:
        signals: A row for each hidden fact and each sampled non-fact.
        relations: The relation of each row.
        is_hidden: Which rows are hidden facts.
        weights: How many links each row stands for.
        ratio: The number of hidden facts over that of the missing ones.

    Returns:
        The weights of the signals, and what the larger relations add to the first two of those.
    """
    sizes = np.bincount(relations[is_hidden])
    own = np.argsort(-sizes, kind="stable")[: min(_MOST_OWN_RELATIONS, np.count_nonzero(sizes))]
    marks = relations[:, None] == own
    table = np.hstack([signals, marks, marks * signals[:, 1:2]])
    counts = signals.shape[1], len(own), len(own)
    precisions = np.repeat([_SPREAD, _OFFSET_SPREAD, _SLOPE_SPREAD], counts) ** -2.0
    expected = np.zeros(table.shape[1])
    expected[1] = 4  # a logit is a fair first guess

    def log_odds(of: Numbers) -> Numbers:
        return np.asarray(np.log(ratio) - np.logaddexp(0, -table @ of))

    def loss(of: Numbers) -> float:
        odds = log_odds(of)
        misfit = weights @ (np.logaddexp(0, odds) - is_hidden * odds)
        return float(misfit + precisions @ (of - expected) ** 2 / 2)

    found = expected / 2
    best = loss(found)
    for _ in range(_MOST_ROUNDS):
        chance, slope = sigmoid(log_odds(found)), sigmoid(-table @ found)
        pull = (weights * (is_hidden - chance) * slope) @ table - precisions * (found - expected)
        scaled = table * (np.sqrt(weights * chance * (1 - chance)) * slope)[:, None]
        step = np.linalg.solve(scaled.T @ scaled + np.diag(precisions), pull)
        while (new := loss(found + step)) > best + _CLOSE_ENOUGH:
            step /= 2
        found, gain, best = found + step, best - new, new
        if gain < _CLOSE_ENOUGH:
            break
    shared, *extra = np.split(found, np.cumsum(counts)[:2])
    return shared, dict(zip(own.tolist(), np.column_stack(extra), strict=True))
