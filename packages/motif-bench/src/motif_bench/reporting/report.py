"""The paper's tables and a chart, with our figures beside the published ones."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from motif_bench.datasets.catalogue import data_sets
from motif_bench.experiments.store import Run
from motif_bench.reporting import advice, summary
from motif_bench.reporting.cells import figure, with_interval
from motif_bench.reporting.summary import METRICS, Row, grouped
from motif_theory.output.drawing import save_figure
from motif_theory.output.tables import Number, Table
from motif_theory.text import printable

# The title of an experiment, and the paper's tables of its averages and of its data sets.
EXPERIMENTS = {
    "zero-shot": ("Zero-shot", "Table 2", "Tables 7 and 8"),
    "finetune": ("Fine-tuned", "Table 2", "Tables 9 and 10"),
    "end-to-end": ("End-to-end", "Table 3", "Tables 11 and 12"),
    "ablation": ("Motif sets", "Table 2", ""),
}
_METRIC_NAMES = "MRR", "H@10"


def tables(runs: list[Run]) -> list[Table]:
    """For the runs of one experiment."""
    experiment, rows = runs[0].experiment, summary.results(runs)
    title, of_averages, of_sets = EXPERIMENTS[experiment]
    by_set = _by_data_set(rows, f"{title}, by data set" + f" ({of_sets})" * bool(of_sets), runs)
    if experiment == "ablation":
        return [_ablation(runs, f"{title} ({of_averages})"), by_set, *advice.tables(runs)]
    keys = "mrr", "paper_mrr", "hits@10", "paper_hits@10"
    means = Table(
        ["model", "over", "sets", "MRR", "paper", "H@10", "paper"],
        [
            [row["model"], row["over"], Number(row["sets"]), *(figure(row[key]) for key in keys)]
            for row in summary.averages(rows, experiment)
        ],
        f"{title}, averages ({of_averages})",
        ["The paper's averages are over the same sets: ULTRA's for its encoder, else MOTIF's."],
    )
    leads = Table(
        ["model", "against", "over", "sets", "lead in MRR", "95% interval"],
        [
            [row["model"], row["other"], row["over"], Number(row["sets"]), *_lead(row)]
            for row in summary.differences(rows, experiment)
        ],
        f"{title}, differences",
        ["The interval is a bootstrap over data sets and seeds. One that spans 0 may be noise."],
    )
    return [table for table in (by_set, means, leads) if table.rows]


def as_json(runs: list[Run]) -> dict[str, Any]:
    experiment, rows = runs[0].experiment, summary.results(runs)
    if experiment == "ablation":
        return {"results": summary.ablation(runs), "advice": advice.steps(runs)}
    means, leads = summary.averages(rows, experiment), summary.differences(rows, experiment)
    return {"results": rows, "averages": means, "differences": leads}


def draw_chart(runs: list[Run], path: Path) -> None:
    """Each model's MRR on each data set, and the paper's as a stroke."""
    from matplotlib.figure import Figure

    rows = summary.results(runs)
    places = {name: i for i, name in enumerate(dict.fromkeys(row["dataset"] for row in rows))}
    chart = Figure(figsize=(7, 1.6 + 0.2 * len(places)), layout="constrained")
    axes, marks = chart.add_subplot(xlim=(0, 1.02), xlabel="MRR"), {}
    for key, column, style in ("model", "mrr", "o"), ("paper_model", "paper_mrr", "|"):
        known = [row for row in rows if row[column] is not None]
        for name, own in grouped(known, lambda row: row[key]).items():  # noqa: B023 (used at once)
            x, y = [row[column] for row in own], [places[row["dataset"]] for row in own]
            label = printable(name) if style == "o" else f"the paper's {name.upper()}"
            (marks[label],) = axes.plot(
                x, y, style, alpha=0.8, markersize=5 if style == "o" else 11
            )
    axes.set_yticks(list(places.values()), list(map(printable, places)), fontsize=8)
    axes.set(ylim=(len(places) - 0.4, -0.6), title=EXPERIMENTS[runs[0].experiment][0])
    axes.grid(alpha=0.25)
    chart.legend(marks.values(), marks, loc="outside lower center", ncols=3, fontsize=8)
    save_figure(chart, path)


def _lead(row: Row) -> list[str]:
    return with_interval(row.get("lead"), row.get("interval"))


def _by_data_set(rows: list[Row], title: str, runs: list[Run]) -> Table:
    models = list(dict.fromkeys(row["model"] for row in rows))
    papers = list(dict.fromkeys(row["paper_model"] for row in rows if row["paper_mrr"] is not None))
    trained, lines = any(row["steps"] for row in rows), []
    any_kept = any(row["kept_starting_model"] for row in rows)
    for name, own in grouped(rows, lambda row: row["dataset"]).items():
        ours, theirs = ({row[key]: row for row in own} for key in ("model", "paper_model"))
        line = [name + _overlap_mark(own)]
        for row in (ours.get(model, {}) for model in models):
            line += [figure(row.get(metric), row.get(f"{metric}_deviation")) for metric in METRICS]
        for row in (theirs.get(paper, {}) for paper in papers):
            line += [figure(row.get(f"paper_{metric}")) for metric in METRICS]
        steps = dict.fromkeys(
            f"{row['steps'] or 0:,}" + " ‡" * bool(row["shortened"]) for row in own
        )
        kept = ", ".join(row["model"] for row in own if row["kept_starting_model"])
        lines.append(line + [Number(" / ".join(steps))] * trained + [kept] * any_kept)
    columns = models + [f"paper {paper.upper()}" for paper in papers]
    header = [
        "data set",
        *(f"{c} {m}" for c in columns for m in _METRIC_NAMES),
        *["steps"] * trained,
        *["kept its start"] * any_kept,
    ]
    return Table(header, lines, title, _notes(rows, lines, runs))


def _overlap_mark(rows: list[Row]) -> str:
    shares = [row["overlap"] for row in rows]
    most = max(share or 0 for share in shares)
    return f" †{most:.1%}" if most else " †?" * (None in shares)


def _notes(rows: list[Row], lines: list[list[str]], runs: list[Run]) -> list[str]:
    text, notes = str(lines), []
    if "†" in text:
        notes.append(
            "† The share of the test facts that a model's pretraining graphs hold, or ? where one "
            "of those graphs is not known."
        )
    if "‡" in text:
        notes.append("‡ Fewer steps than the paper's schedule.")
    if any(row["kept_starting_model"] for row in rows):
        notes.append("A run keeps its starting model if no step beats that in validation.")
    if own := dict.fromkeys(row["model"] for row in rows if row["own_recipe"]):
        notes.append(f"With its own loss and optimizer, in place of Table 16's: {', '.join(own)}.")
    if len(rows) < len(lines) * len({row["model"] for row in rows}):
        notes.append("A model with no figure was not run on that set.")
    ran = {row["dataset"] for row in rows}
    if others := [data_set.name for data_set in data_sets() if data_set.name not in ran]:
        notes.append(
            f"Not run: {', '.join(others) if len(others) < 20 else 'all other data sets'}."
        )
    seeds = sorted({seed for row in rows for seed in row["seeds"]})
    hardware = "; ".join(sorted({run.environment["hardware"] for run in runs}))
    return [*notes, f"Seeds: {', '.join(map(str, seeds))}. Hardware: {hardware}."]


def _ablation(runs: list[Run], title: str) -> Table:
    rows = [
        [
            row["motifs"],
            *(figure(row[metric]) for metric in METRICS),
            *_lead(row),
            *(row.get(key, "") for key in ("verdict", "verdict_without_inverses")),
            *(figure(row[f"paper_{metric}_on_51_sets"]) for metric in METRICS),
        ]
        for row in summary.ablation(runs)
    ]
    header = [
        "motifs",
        *_METRIC_NAMES,
        "lead in MRR",
        "95% interval",
        "verdict",
        "without inverses",
    ]
    recipe = runs[-1].protocol["pretraining"]
    notes = [
        "Zero-shot. The lead and compare's verdict are against the row above. The paper's figures "
        "are over its 51 sets, after 40,000 steps.",
        f"Pretrained for {recipe['steps']:,} steps of {recipe['batch_size']} facts on "
        f"{', '.join(recipe['mixture'])}"
        + f", in subgraphs of up to {recipe.get('subgraph_entities') or 0:,} entities"
        * ("subgraph_entities" in recipe)
        + ".",
    ]
    return Table([*header, *(f"paper {name}" for name in _METRIC_NAMES)], rows, title, notes)
