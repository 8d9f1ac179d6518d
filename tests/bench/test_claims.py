import numpy as np
import pytest

from motif_bench.experiments.store import Run
from motif_bench.reporting import claims
from motif_bench.reporting.intervals import lead_interval, rank_correlation


def end_to_end(model, name, mrrs, shortened=False):
    protocol = {"steps": 10, "shortened": shortened}
    return [
        Run("end-to-end", name, "inductive-e", model, model, seed, protocol, metrics)
        for seed, mrr in enumerate(mrrs)
        for metrics in [{"mrr": mrr, "hits@10": 1.0}]
    ]


def collapse(runs):
    return next(row for row in claims.judge({"end-to-end": runs}) if "collapses" in row["claim"])


@pytest.mark.parametrize(
    ("ultra", "verdict"),
    [
        ([0.3, 0.31, 0.29], "holds"),
        ([0.3, 0.67, 0.29], "open"),
        ([0.66, 0.67, 0.65], "fails"),
        ([0.3], "open"),
    ],
)
def test_a_claim_is_judged_by_its_whole_interval(ultra, verdict):
    others = end_to_end("motif", "WN-v1", [0.1]) + end_to_end("ultra", "WN-v1", [0.9])
    runs = end_to_end("motif", "WN-v2", [0.68, 0.69, 0.67]) + end_to_end("ultra", "WN-v2", ultra)
    row = collapse(runs + others)
    assert (row["verdict"], row["sets"]) == (verdict, 1)
    assert (row["lead"], row["paper"]) == pytest.approx((0.68 - np.mean(ultra), 0.684 - 0.296))


def test_a_shortened_run_is_no_evidence():
    runs = end_to_end("motif", "WN-v2", [0.7] * 3) + end_to_end("ultra", "WN-v2", [0.1] * 3, True)
    assert collapse(runs)["verdict"] == "not run"


def test_an_interval_covers_data_sets_and_seeds():
    level = np.zeros((100, 1))
    by_set = np.resize([0.0, 0.2], (100, 1))
    assert lead_interval(by_set, level) == pytest.approx((0.1 - 0.0196, 0.1 + 0.0196), abs=2e-3)
    assert lead_interval(by_set + 0.1, by_set) == pytest.approx((0.1, 0.1))
    one_lucky_seed = np.tile([-0.1, -0.1, 0.5], (100, 1))
    assert lead_interval(one_lucky_seed, level) == pytest.approx((-0.1, 0.5))


def test_rank_correlation():
    value, (low, high) = rank_correlation([1, 2, 3, 4, 5, 6], [1, 30, 20, 400, 600, 500])
    assert value == pytest.approx(1 - 6 * 4 / (6 * 35))
    assert low < value < high
    assert rank_correlation([0] * 6, range(6)) is None
