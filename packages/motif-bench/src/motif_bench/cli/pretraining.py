"""The commands that train models of their own to look at."""

from itertools import product
from pathlib import Path
from typing import Annotated, Any

import typer

from motif_bench.cli.options import (
    RESULTS,
    Chart,
    DataSets,
    Format,
    FormatOption,
    MaxSteps,
    Models,
    Results,
    Seeds,
    Shard,
    print_tables,
)
from motif_bench.cli.sweeps import finish, open_bench, sweep
from motif_bench.datasets.catalogue import PRETRAINING, data_sets
from motif_bench.datasets.splits import Splits
from motif_bench.experiments.recipes import RECIPES, model_choices
from motif_bench.synthetic.advised_graphs import advised_sets
from motif_model.cli.options import Device
from motif_theory import InputError
from motif_theory.cli.common import JsonFlag, Overwrite, check_new_picture, given, reads_facts
from motif_theory.graphs.reading import ReadKeywords
from motif_theory.output.tables import Number, Table

Mixture = Annotated[
    list[str] | None,
    typer.Option("--train-on", metavar="DATASET", help=f"[default: {', '.join(PRETRAINING)}]"),
]
Recipe = Annotated[str, typer.Option(help=f"{', '.join(RECIPES)}.")]


@reads_facts
def pretrain(
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the model and the run.")],
    recipe: Recipe = "paper",
    mixture: Mixture = None,
    motifs: Annotated[str | None, typer.Option(metavar="S", help="In place of its own.")] = None,
    init: Annotated[str | None, typer.Option(metavar="M", help="A model to start from.")] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**63 - 1)] = 0,
    max_steps: MaxSteps = None,
    device: Device = None,
    form: FormatOption = Format.terminal,
    as_json: JsonFlag = False,
    *,
    reading: ReadKeywords,
) -> None:
    """Pretrain by Table 16, or by the recipe of the default model. The same command resumes."""
    choices, graphs = _choices(recipe, motifs) | given(init=init), _splits(mixture, reading)
    named = open_bench(RESULTS, device, max_steps).pretrain(graphs, seed, choices, out)
    used = {**named.model.config.to_dict(), **named.identity["pretraining"]}
    used |= {"motifs": named.name, "mixture": ", ".join(used["mixture"])}
    paper = {
        "width": 64,
        "relation_layers": 6,
        "entity_layers": 6,
        "dropout": 0.2,
        "motifs": "path3",
    }
    paper |= {**RECIPES["paper"], "mixture": ", ".join(PRETRAINING)}
    rows = [[key, str(value), str(paper.get(key, ""))] for key, value in used.items()]
    table = Table(
        ["setting", "this run", "paper"], rows, "Pretraining (Table 16)", [f"Kept in {out}."]
    )
    print_tables([table], {"model": str(out), **used}, form, as_json)


@reads_facts
def ablation(
    names: DataSets = None,
    sets: Annotated[
        list[str] | None,
        typer.Option(
            "--motifs", metavar="S", help="Repeatable. [default: path3, path2, h2t, none]"
        ),
    ] = None,
    generated: Annotated[
        int,
        typer.Option(
            min=0, max=1000, metavar="N", help="Add N generated graphs on which advise sees a gain."
        ),
    ] = 0,
    recipe: Recipe = "paper",
    mixture: Mixture = None,
    seeds: Seeds = None,
    max_steps: MaxSteps = None,
    results: Results = RESULTS,
    shard: Shard = "1/1",
    device: Device = None,
    form: FormatOption = Format.terminal,
    chart: Chart = None,
    overwrite: Overwrite = False,
    as_json: JsonFlag = False,
    *,
    reading: ReadKeywords,
) -> None:
    """Pretrain a model for each motif set and evaluate it zero-shot, beside compare's verdicts."""
    check_new_picture(chart, overwrite)
    chosen = data_sets(names or ["inductive", "transductive"], reading)
    recipes = [_choices(recipe, motifs) for motifs in sets or ["path3", "path2", "h2t", "none"]]
    graphs, bench = _splits(mixture, reading), open_bench(results, device, max_steps)
    chosen += advised_sets(generated, results / "generated")
    cases = list(product([graphs], seeds or [0], recipes))
    finish(*sweep(bench.ablation, chosen, cases, shard), form, chart, as_json)


@reads_facts
def similarity(
    name: Annotated[str, typer.Argument(metavar="[DATASET]", help="A name or folder.")] = "WN-v2",
    models: Models = None,
    queries: Annotated[
        list[str] | None, typer.Option("--relation", help="[default: the two with most facts]")
    ] = None,
    out: Annotated[Path, typer.Option(metavar="FILE", help=".svg or .png")] = Path(
        "similarity.png"
    ),
    overwrite: Overwrite = False,
    max_steps: MaxSteps = None,
    results: Results = RESULTS,
    device: Device = None,
    form: FormatOption = Format.terminal,
    as_json: JsonFlag = False,
    *,
    reading: ReadKeywords,
) -> None:
    """Draw Figure 9. Without --model, MOTIF and ULTRA are first trained end to end."""
    check_new_picture(out, overwrite)
    splits, bench = _splits([name], reading)[0], open_bench(results, device, max_steps)
    from motif_bench.experiments.similarity import draw_similarities, similarities

    graph = splits.test.graph()
    for query in queries or ():
        graph.with_inverses().relation_id(query)
    if models:
        loaded = {named.name: named.model for named in bench.named_models(models)}
    else:
        loaded = {kind: bench.trained_on(splits, kind) for kind in ("ultra", "motif")}
    found = similarities(loaded, graph, queries or [])
    draw_similarities(found, out)
    rows = [[panel.model, panel.query, Number(f"{panel.mean:.3f}")] for panel in found]
    table = Table(
        ["model", "query", "mean cosine"],
        rows,
        "Relation embeddings (Figure 9)",
        [f"Drawn in {out}."],
    )
    value = [{**p._asdict(), "cosines": p.cosines.tolist(), "mean": p.mean} for p in found]
    print_tables([table], value, form, as_json)


def _choices(recipe: str, motifs: str | None) -> dict[str, Any]:
    if recipe not in RECIPES:
        raise InputError(f"The recipe must be one of {', '.join(RECIPES)}, not {recipe!r}.")
    if motifs is None:
        return RECIPES[recipe]
    model_choices(motifs)  # a mistake is told once, and not for each data set
    return RECIPES[recipe] | {"motifs": motifs}


def _splits(names: list[str] | None, reading: ReadKeywords) -> list[Splits]:
    return list(map(Splits, data_sets(names or PRETRAINING, reading)))
