"""The commands that check a model and an installation."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import motif_model
from motif_model.cli.options import Device, Model
from motif_model.progress import is_first_process, progress_bar
from motif_theory import read_graph, read_triples
from motif_theory.commands import GraphFile, JsonFlag, print_json, print_table, show
from motif_theory.tables import Number

_METRICS = "MRR", "Hits@1", "Hits@3", "Hits@10", "MR"


def evaluate(
    graph_file: GraphFile,
    target_files: Annotated[
        list[Path], typer.Argument(metavar="TARGETS...", help="Files of facts to predict.")
    ],
    filter_files: Annotated[
        list[Path] | None,
        typer.Option("--filter", metavar="FILE", help="More true facts, not to count as rivals."),
    ] = None,
    tails_only: Annotated[bool, typer.Option("--tails-only", help="Do not rank heads.")] = False,
    by_relation: Annotated[bool, typer.Option("--by-relation", help="Also for each.")] = False,
    model: Model = None,
    device: Device = None,
    as_json: JsonFlag = False,
) -> None:
    """Rank the head and tail of each target among all entities, and print filtered metrics."""
    graph = read_graph(graph_file)
    targets = [triple for path in target_files for triple in read_triples(path)]
    filters = [read_graph(path) for path in filter_files or []]
    network = motif_model.load_model(model, device)
    with progress_bar("Ranking") as progress:
        result = motif_model.evaluate(
            graph,
            targets,
            model=network,
            filters=filters,
            tails_only=tails_only,
            progress=progress,
            sharded=True,
        )
    if not is_first_process():
        return
    for count, fault in (
        (result.targets_in_graph, "are facts of the graph, so the model can see them"),
        (result.targets_with_unknown_names, "have a name that the graph lacks"),
    ):
        if count:
            print(f"Note: {count:,} of {len(targets):,} targets {fault}.", file=sys.stderr)
    relations = result.by_relation() if by_relation else {}
    if as_json:
        print_json(result.to_dict() | ({"by_relation": relations} if relations else {}))
        return
    if relations:
        print_table(["relation", *_METRICS, "queries"], [_row(*item) for item in relations.items()])
        print()
    rules = "pessimistic", "realistic", "optimistic"
    print_table(["ties", *_METRICS], [_row(ties, result.metrics(ties)) for ties in rules])
    print(f"{len(result.ranks.pessimistic):,} queries in {result.seconds:.2f} s")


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
