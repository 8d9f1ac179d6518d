"""What ``advise`` predicts for each step of the ablation, beside what that step gained."""

from itertools import pairwise

from motif_bench.experiments.store import Run
from motif_bench.reporting import summary
from motif_bench.reporting.cells import figure, with_interval
from motif_bench.reporting.intervals import rank_correlation
from motif_bench.reporting.summary import Row, grouped
from motif_theory.output.tables import Number, Table

_MEASURES = {"told_apart": "more told apart", "recovered": "more recovered"}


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
    return [_by_measure(found), _by_data_set(found)] if found else []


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


def _by_measure(found: list[Row]) -> Table:
    lines = []
    for (step, is_generated), own in grouped(
        found, lambda row: (row["step"], row["group"] == "generated")
    ).items():
        lead = summary.lead([row["first"] for row in own], [row["second"] for row in own])
        line = [step, "generated" if is_generated else "real", Number(len(own))]
        line += with_interval(lead["lead"], lead["interval"])
        for key in _MEASURES:
            values = [row[key] for row in own]
            correlation = rank_correlation(values, [row["lead"] for row in own])
            line += [Number(sum(value > 0 for value in values))]
            line += with_interval(*correlation) if correlation else ["", ""]
        lines.append(line)
    header = ["step", "graphs", "sets", "lead in MRR", "95% interval"]
    for name in _MEASURES.values():
        header += [f"sets with {name}", "its correlation with the lead", "95% interval"]
    notes = [
        "advise gives the share of the relations that a motif set tells apart, and the share of "
        "hidden facts that its rules recover. Correlations are Spearman's, over the data sets."
    ]
    return Table(header, lines, "Does advise predict the gain?", notes)


def _by_data_set(found: list[Row]) -> Table:
    names = _MEASURES | {"lead": "lead in MRR"}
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
    header = ["data set", *(f"{step}: {names[key]}" for step, key in columns)]
    notes = ["A measure that is 0 on every data set has no column."]
    return Table(header, lines, "Advice and gain, by data set", notes)
