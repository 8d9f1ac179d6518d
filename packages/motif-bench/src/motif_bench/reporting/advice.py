"""What ``advise`` predicts for each step of the ablation, beside what that step gained."""

from itertools import pairwise

from motif_bench.experiments.store import Run
from motif_bench.reporting import summary
from motif_bench.reporting.cells import figure, with_interval
from motif_bench.reporting.intervals import rank_correlation
from motif_bench.reporting.summary import Row, grouped
from motif_theory.output.tables import Number, Table

_MEASURES = {"told_apart": "told apart", "recovered": "recovered"}


def steps(runs: list[Run]) -> list[Row]:
    """A row for each data set, and each motif set against the next one."""
    rows = [row for row in summary.results(runs) if "classes" in row["by_seed"]]
    by_model = grouped(rows, lambda row: row["model"])
    return [
        _step(row, others[row["dataset"]])
        for one, other in pairwise(summary.in_order_of_runs(by_model, runs))
        for others in [{row["dataset"]: row for row in by_model[other]}]
        for row in by_model[one]
        if row["dataset"] in others
    ]


def tables(runs: list[Run]) -> list[Table]:
    found = steps(runs)
    numbers = {step: i for i, step in enumerate(grouped(found, lambda row: row["step"]), 1)}
    return [_by_measure(found, numbers), _by_data_set(found, numbers)] if found else []


def _step(row: Row, other: Row) -> Row:
    own, theirs = (
        {key: side["by_seed"][key][0] for key in ("relations", "classes", "recovered")}
        for side in (row, other)
    )
    return {
        "step": f"{row['model']} over {other['model']}",
        **{key: row[key] for key in ("dataset", "group")},
        "told_apart": (own["classes"] - theirs["classes"]) / own["relations"],
        "recovered": own["recovered"] - theirs["recovered"],
        "lead": row["mrr"] - other["mrr"],
        "first": row,
        "second": other,
    }


def _by_measure(found: list[Row], numbers: dict[str, int]) -> Table:
    lines = []
    for (step, is_generated), own in grouped(
        found, lambda row: (row["step"], row["group"] == "generated")
    ).items():
        lead = summary.lead([row["first"] for row in own], [row["second"] for row in own])
        line = [f"{numbers[step]}: {step}", "generated" if is_generated else "real"]
        line += [Number(len(own)), *with_interval(lead["lead"], lead["interval"])]
        for key in _MEASURES:
            correlation = rank_correlation([row[key] for row in own], [row["lead"] for row in own])
            line += with_interval(*correlation) if correlation else ["", ""]
        lines.append(line)
    header = ["step", "graphs", "sets", "lead in MRR", "95% interval"]
    for name in _MEASURES.values():
        header += [f"correlation with {name}", "95% interval"]
    notes = [
        "advise gives the further share of the relations that a step tells apart, and that of the "
        "hidden facts that its rules recover. Correlations are Spearman's, over the data sets. "
        "There is none for a share that is 0 on all."
    ]
    return Table(header, lines, "Advice and gain", notes)


def _by_data_set(found: list[Row], numbers: dict[str, int]) -> Table:
    names = _MEASURES | {"lead": "lead"}
    columns = [
        (step, key)
        for step, own in grouped(found, lambda row: row["step"]).items()
        for key in names
        if key == "lead" or any(row[key] for row in own)
    ]
    lines = [
        [name, *(figure(by_step.get(step, {}).get(key), sign="+") for step, key in columns)]
        for name, own in grouped(found, lambda row: row["dataset"]).items()
        for by_step in [{row["step"]: row for row in own}]
    ]
    header = ["data set", *(f"{numbers[step]}: {names[key]}" for step, key in columns)]
    return Table(header, lines, "Advice and gain, by data set", ["The steps are those above."])
