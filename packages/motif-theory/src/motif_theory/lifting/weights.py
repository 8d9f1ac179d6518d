"""The weights of hyperedges: how often a tuple matches, and how sure it is as a rule."""

from typing import NamedTuple

import numpy as np

from motif_theory.lifting.kernel import Counts
from motif_theory.lifting.plan import Factor, plan_confidence, plan_support
from motif_theory.lifting.tables import Tables
from motif_theory.motifs.motif import Motif
from motif_theory.rows import Ints, row_keys

SMOOTHING = 5  # imagined matches of a body that do not extend, so that rare rules are less sure


class Weights(NamedTuple):
    """One row for each hyperedge. ``support`` is its number of matches.

    ``confidences[:, i]`` reads the motif as a rule that predicts the facts of relation i from the
    others, its *body*: the matches of the body that extend, over all of them plus ``SMOOTHING``.
    """

    support: Counts
    confidences: Counts


def weighted_tuples(motif: Motif, tables: Tables) -> tuple[Ints, Weights]:
    """The tuples that match, in no order, with their weights."""
    whole = plan_support(motif)
    table = tables[whole.plan]
    tuples, support = np.column_stack(table.columns), table.counts

    def count(factor: Factor) -> Counts:
        if factor == whole:
            return support
        known = tables[factor.plan]
        if not len(known.counts):  # a motif of one relation has an empty body, which extends
            return np.ones(len(tuples))
        pairs = zip(known.columns, factor.variables, strict=True)
        keys = row_keys(np.concatenate([column, tuples[:, r]]) for column, r in pairs)
        order = np.argsort(keys[: known.length])
        return known.counts[order[np.searchsorted(keys[order], keys[known.length :])]]

    confidences = np.empty(tuples.shape)
    for relation in range(motif.arity):
        extended, parts = plan_confidence(motif, relation)
        bodies = np.prod([count(part) for part in parts], axis=0)
        confidences[:, relation] = count(extended) / (bodies + SMOOTHING)
    return tuples, Weights(support, confidences)
