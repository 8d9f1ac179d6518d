"""The command for the synthetic experiment."""

from typing import Annotated

import typer

from motif_bench.cli.options import Seeds
from motif_bench.synthetic.connecthub_data import GRAPH_COUNTS, split
from motif_theory.cli.common import JsonFlag, print_json, print_table
from motif_theory.output.progress import stage


def connecthub(
    ks: Annotated[
        list[int] | None,
        typer.Option("--k", min=2, max=6, help="A column of the table. [default: all]"),
    ] = None,
    seeds: Seeds = None,
    distinct: Annotated[
        bool,
        typer.Option("--distinct/--repeats", help="The distinct lift, or that of Definition 4.1."),
    ] = True,
    epochs: Annotated[int, typer.Option(min=1, help="The most that a model trains.")] = 1000,
    as_json: JsonFlag = False,
) -> None:
    """Run every cell of Table 1, beside the colouring's prediction, and print Table 6."""
    from motif_bench.synthetic.connecthub import motif_sets, run_cell

    ks, seeds = sorted(set(ks or GRAPH_COUNTS)), seeds or [0]
    wanted = [(k, motifs) for k in ks for motifs in motif_sets(k)]
    cells = {}
    with stage("ConnectHub") as progress:
        for done, (k, motifs) in enumerate(wanted):
            progress(done, len(wanted), f"k = {k}, {motifs}")
            cells[k, motifs] = run_cell(k, motifs, seeds, distinct=distinct, epochs=epochs)
    if as_json:
        print_json([cell.to_dict() for cell in cells.values()])
        return

    texts = {
        key: "/".join(f"{accuracy:.2f}" for accuracy in cell.accuracies)
        + (" yes" if cell.separable else " no")
        for key, cell in cells.items()
    }
    print("Table 1: test accuracy for each seed, and whether the colouring separates the classes")
    print_table(
        ["motifs", *(f"k = {k}" for k in ks)],
        [[name, *(texts.get((k, name), "-") for k in ks)] for name in motif_sets(ks[-1])],
    )
    print(f"\nTable 6: the data, as training/test with seed {seeds[0]}")
    print_table(
        ["k", "graphs", "links", "all links", "relations in a class"],
        [_statistics(k, seeds[0]) for k in ks],
    )


def _statistics(k: int, seed: int) -> list[str]:
    training, test = split(k, seed)
    sizes = training.class_sizes + test.class_sizes
    return [
        str(k),
        f"{len(training.class_sizes)}/{len(test.class_sizes)}",
        f"{len(training.links)}/{len(test.links)}",
        str(len(training.links) + len(test.links)),
        f"{min(sizes)} to {max(sizes)}",
    ]
