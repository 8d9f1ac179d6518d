"""The commands about a graph itself, which need no model."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any

import typer

import motif_theory
from motif_model.cli.options import CsvFlag, Seed, Top, option
from motif_theory import (
    Graph,
    RelationSummary,
    read_graph,
    split_graph,
    summarise_relations,
)
from motif_theory.cli.common import (
    GraphFile,
    JsonFlag,
    Overwrite,
    check_new_file,
    print_json,
    reads_facts,
    show,
)
from motif_theory.errors import counted
from motif_theory.graphs.reading import Reading, ReadKeywords, read_facts, with_node_table
from motif_theory.graphs.splitting import DEFAULT_SHARE
from motif_theory.output.files import write_atomically
from motif_theory.output.tables import Number, Table, facts_as_tsv

_EXAMPLES, _MOST_TYPES = 3, 12


@reads_facts
def inspect(graph_file: GraphFile, as_json: JsonFlag = False, *, reading: ReadKeywords) -> None:
    """Show how a file was read, and what its relations are like."""
    read = read_facts(graph_file, **reading)
    graph = with_node_table(read.graph(), reading.get("nodes"), reading.get("node_columns"))
    relations, examples = summarise_relations(graph), graph.triples(graph.facts[:_EXAMPLES])
    repeats = len(read.rows) - len(graph)
    counts = {"facts": len(graph), "entities": len(graph.entities), "relations": len(relations)}
    if as_json:
        return print_json(
            counts
            | {
                "repeated_rows": repeats,
                "separator": read.separator,
                "header": read.labels or None,
                "columns": [column + 1 for column in read.columns],
                **_about_nodes(graph),
                "first_facts": examples,
                "by_relation": [relation._asdict() for relation in relations],
            }
        )
    sizes = [counted(len(graph), "fact"), f"{len(graph.entities):,} entities"]
    sizes += [
        counted(len(relations), "relation"),
        *[counted(repeats, "repeated row")] * bool(repeats),
    ]
    shown = [(graph.label(h), graph.relation_label(r), graph.label(t)) for h, r, t in examples]
    first = Table(["head", "relation", "tail"], shown, "", [])
    header = ["relation", "facts", "tails per head", "heads per tail", "both ways", "mirrors"]
    parts = first.terminal(), Table(header, [_row(graph, r) for r in relations]).terminal()
    lines = [
        ", ".join(sizes) + ".",
        _how(read),
        *_node_lines(graph),
        "",
        *"\n\n".join(parts).split("\n"),
    ]
    return show(None, lines, as_json)


@reads_facts
def rules(
    graph_file: GraphFile,
    relation: Annotated[str | None, option("Only rules that conclude this relation.", "R")] = None,
    top: Top = 20,
    constants: Annotated[
        bool, typer.Option("--constants", help="List the rules that name entities instead.")
    ] = False,
    as_json: JsonFlag = False,
    as_csv: CsvFlag = False,
    *,
    reading: ReadKeywords,
) -> None:
    """List the rules that a graph obeys, which the pretrained model counts and uses."""
    graph = read_graph(graph_file, **reading)
    found = motif_theory.list_rules(graph, relation=relation, top=top, constants=constants)
    if as_json:
        return print_json([{"rule": rule.text(graph), **rule._asdict()} for rule in found])
    rows = [
        [*map(Number, (f"{rule.confidence:.3f}", rule.support, rule.matches)), rule.text(graph)]
        for rule in found
    ]
    table = Table(["confidence", "support", "matches", "rule"], rows)
    return print(table.csv() if as_csv else table.terminal())


@reads_facts
def split(
    graph_file: GraphFile,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the files.")],
    valid: Annotated[float, typer.Option(metavar="SHARE", help="To validate on.")] = DEFAULT_SHARE,
    test: Annotated[float, typer.Option(metavar="SHARE", help="To test on.")] = DEFAULT_SHARE,
    seed: Seed = 0,
    overwrite: Overwrite = False,
    as_json: JsonFlag = False,
    *,
    reading: ReadKeywords,
) -> None:
    """Write train.tsv, valid.tsv and test.tsv, so that no fact can be read off another file."""
    parts = split_graph(read_graph(graph_file, **reading), valid=valid, test=test, seed=seed)
    files = {f"{name}.tsv": facts for name, facts in parts._asdict().items()}
    for name in files:
        check_new_file(out / name, overwrite)
    write_atomically(out, {name: facts_as_tsv(facts) for name, facts in files.items() if facts})
    if not parts.valid:  # or an earlier split's would stand beside these
        (out / "valid.tsv").unlink(missing_ok=True)
    lines = [f"{out / name}: {counted(len(f), 'fact')}" for name, f in files.items() if f]
    show({name: len(facts) for name, facts in parts._asdict().items()}, lines, as_json)


def _about_nodes(graph: Graph) -> dict[str, Any]:
    nodes = graph.nodes
    types = Counter(kind for name in graph.entities for kind in nodes.types.get(name, ()))
    labelled = sum(name in nodes.labels for name in graph.entities)
    return {"labelled_entities": labelled, "types": dict(types.most_common())} if nodes else {}


def _node_lines(graph: Graph) -> list[str]:
    if not (about := _about_nodes(graph)):
        return []
    types = [f"{graph.nodes.label(kind)} ({count:,})" for kind, count in about["types"].items()]
    listed = ", ".join(types[:_MOST_TYPES] + ["..."] * (len(types) > _MOST_TYPES)) or "none"
    return [f"Entities with a label: {about['labelled_entities']:,}. Types: {listed}."]


def _how(read: Reading) -> str:
    roles = ("head", "relation", "tail") if len(read.columns) == 3 else ("head", "tail")
    labels = dict(enumerate(read.labels))
    columns = ", ".join(
        f"{role} from column {column + 1}" + f" ({labels.get(column)})" * bool(labels.get(column))
        for role, column in zip(roles, read.columns, strict=True)
    )
    separator = f", separated by {read.separator}" if read.separator else ""
    return f"Read with {'a' if read.labels else 'no'} header{separator}: {columns}."


def _row(graph: Graph, relation: RelationSummary) -> list[str]:
    mirror = ""
    if relation.mirrors is not None:
        way = "reversed" if relation.mirror_reversed else "the same way"
        mirror = f"{graph.relation_label(relation.mirrors)} ({way}, {relation.mirror_share:.0%})"
    numbers = (
        f"{relation.facts:,}",
        f"{relation.tails_per_head:.1f}",
        f"{relation.heads_per_tail:.1f}",
        f"{relation.both_ways:.0%}",
    )
    return [graph.relation_label(relation.relation), *map(Number, numbers), mirror]
