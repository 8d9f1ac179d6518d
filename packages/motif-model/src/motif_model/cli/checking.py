"""The commands that check a model and an installation."""

from pathlib import Path
from typing import Annotated

import typer

import motif_model
from motif_model.cli.options import Device, Filters, Model, Seed, loaded_model, option
from motif_theory import read_graph, read_links
from motif_theory.cli.common import (
    GraphFile,
    JsonFlag,
    Overwrite,
    check_new_picture,
    note,
    print_json,
    print_table,
    reads_facts,
    show,
)
from motif_theory.cli.options import FirstSet, Inverses, SecondSet
from motif_theory.graphs.reading import ReadKeywords
from motif_theory.motifs.motif import notation
from motif_theory.output.progress import is_first_process, stage
from motif_theory.output.tables import Number
from motif_theory.refinement.report import bracketed, describe

_METRICS = "MRR", "Hits@1", "Hits@3", "Hits@10", "MR"


@reads_facts
def evaluate(
    graph_file: GraphFile,
    target_files: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[TARGETS]...", help="Files of facts to predict. [default: some of GRAPH's]"
        ),
    ] = None,
    filter_files: Filters = None,
    tails_only: Annotated[bool, typer.Option("--tails-only", help="Do not rank heads.")] = False,
    by_relation: Annotated[bool, typer.Option("--by-relation", help="Also for each.")] = False,
    share: Annotated[
        float | None, option("Of GRAPH, to hold out. [default: 0.1, up to 2,000 facts]", "X")
    ] = None,
    seed: Seed = 0,
    reliability: Annotated[
        Path | None, option("Draw how often probabilities come true: .svg or .png.", "FILE")
    ] = None,
    overwrite: Overwrite = False,
    model: Model = None,
    device: Device = None,
    as_json: JsonFlag = False,
    *,
    reading: ReadKeywords,
) -> None:
    """Rank the head and tail of each target among all entities, and print filtered metrics."""
    check_new_picture(reliability, overwrite)
    graph = read_graph(graph_file, **reading)
    targets = [link for path in target_files or () for link in read_links(path, graph, **reading)]
    filters = [read_links(path, graph, **reading) for path in filter_files or ()]
    from motif_model.data.sources import require_shared_names

    for path, links in zip(filter_files or (), filters, strict=True):
        require_shared_names(graph.with_names_of(targets), links, str(path), or_covers=True)
    network = loaded_model(model, device)
    with stage("Ranking") as progress:
        result = motif_model.evaluate(
            graph,
            targets or None,
            model=network,
            filters=filters,
            tails_only=tails_only,
            share=share,
            seed=seed,
            reliability=bool(reliability),
            progress=progress,
            sharded=True,
        )
    if not is_first_process():
        return
    if reliability:
        result.draw_reliability(reliability)
    queries, report = len(result.relations), result.to_dict()
    for count, fault in (
        (result.targets_in_graph, "are facts of the graph, and were hidden from the model"),
        (result.targets_with_unknown_names, "have a name that the graph lacks"),
        (result.targets_in_reverse, "are in the graph in reverse, or under a mirrored relation"),
    ):
        if count:
            note(f"Note: {count:,} of {len(targets):,} targets {fault}.")
    relations = result.by_relation() if by_relation else {}
    if as_json:
        print_json(report | ({"by_relation": relations} if relations else {}))
        return
    if not targets:
        print(f"Held out {queries // (2 - tails_only):,} of {len(graph):,} facts.\n")
    apart = result.by_reverse() if result.targets_in_reverse else {}
    apart = {name.replace("_", " "): metrics for name, metrics in apart.items()}
    relations = {graph.relation_label(name): metrics for name, metrics in relations.items()}
    for title, parts in ("relation", relations), ("targets", apart):
        if parts:
            header = [title, *_METRICS, "queries", "popularity MRR"]
            print_table(header, [_row(*part) for part in parts.items()])
            print()
    rows = [_row(ties, result.metrics(ties)) for ties in ("pessimistic", "realistic", "optimistic")]
    print_table(["ties", *_METRICS], [*rows, _row("popularity", report["popularity"])])
    print(f"{queries:,} queries in {result.seconds:.2f} s. Popularity is a baseline with no model.")


def compare(
    first: FirstSet, second: SecondSet, inverses: Inverses = False, as_json: JsonFlag = False
) -> None:
    """Decide which of two models is more expressive, and score the witnesses with both."""
    with stage("Comparing the models"):
        result = motif_model.compare_models(first, second, inverses)
    if as_json:
        return print_json(result.to_dict())
    show(None, describe(result.comparison, first, second).split("\n"), as_json)
    names = [
        name + " (untrained)" * is_new
        for name, is_new in zip((first, second), result.untrained, strict=True)
    ]
    for missed_by, found in (first, result.first_misses), (second, result.second_misses):
        if found:
            show(None, ["", f"Logits on the witness that {bracketed(missed_by)} misses:"], as_json)
            rows = [
                [
                    name,
                    Number(f"{one:.6f}"),
                    Number(f"{other:.6f}"),
                    Number(f"{abs(one - other):.1e}"),
                ]
                for name, (one, other) in zip(names, (found.first, found.second), strict=True)
            ]
            print_table(["model", *(notation([link]) for link in found.witness.links), "gap"], rows)
    return None


def doctor(device: Device = None, as_json: JsonFlag = False) -> None:
    """Show versions, device and back end, and test the kernels. Exits with 1 if a test fails."""
    report = motif_model.doctor(device)
    facts = report["versions"] | {
        k: report[k] for k in ("device", "hardware", "threads", "backend")
    }
    lines = [f"{name:16} {value or 'not installed'}" for name, value in facts.items()]
    for name, check in report["checks"].items():
        lines.append(f"{name:16} {'ok' if check['ok'] else 'FAILED'}: {check['result']}")
    show(report, lines, as_json)
    raise typer.Exit(int(not report["ok"]))


def _row(name: str, metrics: dict[str, float]) -> list[str]:
    digits = {"mr": 1, "queries": 0}
    return [name, *(Number(f"{value:.{digits.get(key, 4)}f}") for key, value in metrics.items())]
