"""The paper's empirical claims, each judged by the stored runs."""

import math
from collections.abc import Mapping
from statistics import fmean
from typing import NamedTuple

from motif_bench.experiments.store import Run
from motif_bench.reporting import summary
from motif_bench.reporting.cells import figure, with_interval
from motif_bench.reporting.intervals import Interval
from motif_bench.reporting.summary import PAPER_ABLATION, Row
from motif_theory.output.tables import Number, Table


class Claim(NamedTuple):
    """The lead of ``first`` over ``second``, each an experiment and a model, is ``within`` bounds.

    It is about the data sets whose names start with ``on``. ``paper`` is the paper's lead, where
    that does not follow from its tables by data set.
    """

    text: str
    first: tuple[str, str]
    second: tuple[str, str]
    on: str = ""
    within: Interval = (0, math.inf)
    paper: float | None = None
    metric: str = "mrr"


def _of_ablation(text: str, first: str, second: str, least: float = 0) -> Claim:
    paper = PAPER_ABLATION[first][0] - PAPER_ABLATION[second][0]
    return Claim(text, ("ablation", first), ("ablation", second), "", (least, math.inf), paper)


_ZERO_SHOT = ("zero-shot", "motif_3g"), ("zero-shot", "ultra_3g")
_FINE_TUNED = ("finetune", "motif_3g"), ("finetune", "ultra_3g")
_END_TO_END = ("end-to-end", "motif"), ("end-to-end", "ultra")
_LARGE = 0.1  # the least loss of MRR that is a collapse or a failure

CLAIMS = (
    Claim("MOTIF beats ULTRA zero-shot", *_ZERO_SHOT),
    Claim("It does so on the WikiTopics sets", *_ZERO_SHOT, on="MT"),
    Claim("It does so after fine-tuning", *_FINE_TUNED),
    Claim("Fine-tuning helps MOTIF", _FINE_TUNED[0], _ZERO_SHOT[0]),
    Claim("Fine-tuning helps ULTRA", _FINE_TUNED[1], _ZERO_SHOT[1]),
    Claim("MOTIF beats ULTRA end to end", *_END_TO_END),
    Claim(f"ULTRA collapses on WN-v2 (by {_LARGE})", *_END_TO_END, "WN-v2", (_LARGE, math.inf)),
    Claim(
        "ULTRA's relations are more alike there (cosine)",
        *_END_TO_END[::-1],
        on="WN-v2",
        metric="mean_cosine",
    ),
    _of_ablation("path3 beats path2", "path3", "path2"),
    Claim("It does so on Metafam", ("ablation", "path3"), ("ablation", "path2"), "Metafam"),
    _of_ablation("path2 beats h2t", "path2", "h2t"),
    _of_ablation("h2t beats no motif", "h2t", "none"),
    _of_ablation(f"No motif fails (by {_LARGE})", "h2t", "none", _LARGE),
    Claim(
        "path2 is as good as ULTRA (within 0.01)",
        ("ablation", "path2"),
        ("ablation", "directed:ultra"),
        within=(-0.01, 0.01),
    ),
)


def judge(runs: Mapping[str, list[Run]]) -> list[Row]:
    """A row for each claim, from the runs of each experiment."""
    rows = {
        (experiment, model): {row["dataset"]: row for row in own if _counts(row, experiment)}
        for experiment, stored in runs.items()
        for model, own in summary.grouped(summary.results(stored), lambda r: r["model"]).items()
    }
    return [_judged(c, rows.get(c.first, {}), rows.get(c.second, {})) for c in CLAIMS]


def table(judged: list[Row]) -> Table:
    lines = [
        [
            row["claim"],
            figure(row.get("paper"), sign="+"),
            *with_interval(row.get("lead"), row.get("interval")),
            *(Number(row.get(key, "")) for key in ("sets", "seeds")),
            row["verdict"],
        ]
        for row in judged
    ]
    notes = [
        "Leads are in mean MRR. A claim holds if its whole interval agrees with it, fails if none "
        "of it does, and is open otherwise.",
        "The interval is a 95% bootstrap over data sets and seeds. For one data set, it is the "
        "range of the leads of each seed over each other.",
        "Zero-shot and fine-tuned runs start from the released checkpoints, one of each model. We "
        "trained the other models, and those that compare motif sets far less than the paper did.",
    ]
    header = ["claim", "paper's lead", "our lead", "interval", "sets", "seeds", "verdict"]
    return Table(header, lines, "The paper's claims", notes)


def _counts(row: Row, experiment: str) -> bool:
    """Only whole schedules count, on the sets that the paper's averages have."""
    left_out = {"own", "generated"} | (set() if experiment == "end-to-end" else {"pretraining"})
    return not row["shortened"] and row["group"] not in left_out


def _judged(claim: Claim, first: dict[str, Row], second: dict[str, Row]) -> Row:
    pairs = [
        (row, second[name])
        for name, row in first.items()
        if name.startswith(claim.on) and name in second
        if all(claim.metric in side["by_seed"] for side in (row, second[name]))
    ]
    if not pairs:
        return {"claim": claim.text, "paper": claim.paper, "verdict": "not run"}
    ours, theirs = map(list, zip(*pairs, strict=True))
    lead, paper = summary.lead(ours, theirs, claim.metric), claim.paper
    if claim.metric == "mrr" and all(row["paper_mrr"] for row in ours + theirs):
        paper = fmean(one["paper_mrr"] - other["paper_mrr"] for one, other in pairs)
    seeds = min(len(row["seeds"]) for row in ours + theirs)
    verdict = _verdict(lead["interval"], claim.within)
    return {"claim": claim.text, "paper": paper, **lead, "seeds": seeds, "verdict": verdict}


def _verdict(interval: Interval | None, bounds: Interval) -> str:
    if interval and bounds[0] < interval[0] and interval[1] < bounds[1]:
        return "holds"
    if interval and (interval[1] <= bounds[0] or bounds[1] <= interval[0]):
        return "fails"
    return "open"
