"""From runs to means: over seeds, over data sets, and of the differences between two models."""

from collections import defaultdict
from collections.abc import Callable, Container, Hashable, Iterable
from dataclasses import replace
from itertools import combinations, pairwise
from statistics import fmean, stdev
from typing import Any

import numpy as np

from motif_bench.datasets.catalogue import GROUPS, data_sets, published
from motif_bench.experiments.store import Run, digest
from motif_bench.reporting.intervals import lead_interval
from motif_theory import Architecture, LimitError, as_architecture, compare

Row = dict[str, Any]

METRICS = "mrr", "hits@10"
_OF_THE_MODEL = "weights", "model", "motifs", "pretraining", "own_recipe"  # keys of a protocol
_BY_SEED = "mrr", "mean_cosine", "relations", "classes", "recovered"
# Table 2: MRR and Hits@10 over 51 data sets
PAPER_ABLATION = {
    "path3": (0.378, 0.537),
    "path2": (0.370, 0.527),
    "h2t": (0.361, 0.518),
    "none": (0.082, 0.134),
}


def results(runs: list[Run]) -> list[Row]:
    """A row for each model and data set, over the seeds of its latest protocol."""
    variants = {
        name: {_variant(run) for run in own}
        for name, own in grouped(runs, lambda r: r.model).items()
    }
    rows = []
    for own in grouped(runs, lambda run: (run.model, _variant(run), run.dataset)).values():
        last = own[-1]
        seeds = {run.seed: run for run in own if run.protocol == last.protocol}
        suffix = f" {_variant(last)}" * (len(variants[last.model]) > 1)
        row: Row = {"dataset": last.dataset, "group": last.group, "model": last.model + suffix}
        for metric in METRICS:
            values = [run.metrics[metric] for run in seeds.values()]
            row[metric] = fmean(values)
            row[f"{metric}_deviation"] = stdev(values) if len(values) > 1 else None
            row[f"paper_{metric}"] = published(last.experiment, last.dataset, last.paper, metric)
        row["by_seed"] = {
            metric: [seeds[seed].metrics[metric] for seed in sorted(seeds)]
            for metric in _BY_SEED
            if all(run.metrics.get(metric) is not None for run in seeds.values())
        }
        rows.append(
            row
            | {"paper_model": last.paper, "seeds": sorted(seeds), "overlap": last.overlap}
            | {key: last.protocol.get(key) for key in ("steps", "shortened", "own_recipe")}
            | {
                "kept_starting_model": any(
                    run.metrics.get("best_step") == 0 for run in seeds.values()
                )
            }
        )
    places = {data_set.name: i for i, data_set in enumerate(data_sets())}
    return sorted(rows, key=lambda r: (list(GROUPS).index(r["group"]), places.get(r["dataset"], 0)))


def averages(rows: list[Row], experiment: str) -> list[Row]:
    """Over the sets that ran, beside the paper's average over the same sets."""
    found = []
    for model, own in grouped(rows, lambda row: row["model"]).items():
        for scope, members in _scopes(own, experiment).items():
            means = {
                key: None
                if any(row[key] is None for row in members)
                else fmean(row[key] for row in members)
                for key in (*METRICS, *(f"paper_{metric}" for metric in METRICS))
            }
            found.append({"model": model, "over": scope, "sets": len(members), **means})
    return found


def differences(rows: list[Row], experiment: str) -> list[Row]:
    """For each two models, the mean lead of one on the sets that both ran, with its interval."""
    by_model = grouped(rows, lambda row: row["model"])
    found = []
    for one, other in combinations(by_model, 2):
        theirs = {row["dataset"] for row in by_model[other]}
        shared = [row for row in by_model[one] if row["dataset"] in theirs]
        found += [
            {"model": one, "other": other, "over": scope, **lead(members, by_model[other])}
            for scope, members in _scopes(shared, experiment).items()
            if scope not in GROUPS.values() or members == shared
        ]
    return found


def ablation(runs: list[Run]) -> list[Row]:
    """Each motif set's mean over the sets that all ran, and how the one before it compares.

    Generated graphs are left out, unless there are no others.
    """
    real = [run for run in runs if run.group != "generated"] or runs
    by_model = grouped(results(real), lambda row: row["model"])
    names = grouped(runs, lambda run: run.model)
    shared = set.intersection(*({row["dataset"] for row in rows} for rows in by_model.values()))
    found: list[Row] = []
    for label in in_order_of_runs(by_model, runs) if shared else ():
        name = _name(label, names)
        own = [row for row in by_model[label] if row["dataset"] in shared]
        protocol = names[name][-1].protocol
        paper = PAPER_ABLATION.get(name, (None, None))
        found.append(
            {"motifs": label, "facts": protocol["motifs"], "results": own}
            | {"prefix": protocol.get("prefix", "")}
            | {metric: fmean(row[metric] for row in own) for metric in METRICS}
            | {f"paper_{metric}_on_51_sets": x for metric, x in zip(METRICS, paper, strict=True)}
        )
    for above, row in pairwise(found):
        row |= lead(row["results"], above["results"])
        row["verdict"] = _verdict(row, above, inverses=True)
        row["verdict_without_inverses"] = _verdict(row, above, inverses=False)
    return found


def lead(rows: list[Row], others: list[Row], metric: str = "mrr") -> Row:
    """The mean lead of one model's rows over another's on the same data sets, and its interval."""
    theirs = {row["dataset"]: row for row in others}
    one, other = (_by_seeds(own, metric) for own in (rows, [theirs[r["dataset"]] for r in rows]))
    mean = float(np.mean(one) - np.mean(other))
    return {"sets": len(rows), "lead": mean, "interval": lead_interval(one, other)}


def in_order_of_runs(labels: Iterable[str], runs: list[Run]) -> list[str]:
    """The labels of models, in the order in which those first ran."""
    names = list(grouped(runs, lambda run: run.model))
    return sorted(labels, key=lambda label: names.index(_name(label, names)))


def grouped[Item](items: Iterable[Item], key: Callable[[Item], Hashable]) -> dict[Any, list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def _variant(run: Run) -> str:
    """Tells apart models that had the same name."""
    return digest([run.protocol.get(key) for key in _OF_THE_MODEL])[:4]


def _scopes(rows: list[Row], experiment: str) -> dict[str, list[Row]]:
    """As in the paper, the total leaves out the graphs that a model was pretrained on."""
    scopes = {GROUPS[group]: own for group, own in grouped(rows, lambda row: row["group"]).items()}
    inductive = [row for row in rows if row["group"].startswith("inductive")]
    total = [row for row in rows if row["group"] != "pretraining" or experiment == "end-to-end"]
    for name, members in ("Inductive", inductive), ("Total", total):
        if members and members not in scopes.values():
            scopes[name] = members
    return scopes


def _by_seeds(rows: list[Row], metric: str) -> list[list[float]]:
    """A table of data sets by seeds, or of their means if they had different seeds."""
    is_even = all(row["seeds"] == rows[0]["seeds"] for row in rows)
    values = [row["by_seed"][metric] for row in rows]
    return values if is_even else [[fmean(own)] for own in values]


def _name(label: str, names: Container[str]) -> str:
    """A model's label without what tells it from others of its name."""
    return label if label in names else label.rpartition(" ")[0]


def _architecture(row: Row) -> Architecture:
    return replace(as_architecture(row["prefix"] + "none"), motifs=row["facts"])


def _verdict(first: Row, second: Row, inverses: bool) -> str:
    try:
        relation = compare(_architecture(first), _architecture(second), inverses).relation
    except LimitError:
        return "unknown"
    return {"first-stronger": "stronger", "second-stronger": "weaker"}.get(relation, relation)
