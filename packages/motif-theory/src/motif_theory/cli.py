"""The ``motif-theory`` command."""

from typing import Annotated

import typer

from motif_theory import refinement
from motif_theory.commands import CommandLine, JsonFlag, print_json
from motif_theory.refinement.report import describe

app = CommandLine("Decide what a set of motifs lets a knowledge-graph model tell apart.")

_SET_HELP = "Names, files and inline motifs joined by +, such as 'ultra + a(x,y),b(x,y)'."


@app.command()
def compare(
    first: Annotated[str, typer.Argument(metavar="S1", help=_SET_HELP)],
    second: Annotated[str, typer.Argument(metavar="S2", help="The other set.")],
    inverses: Annotated[
        bool, typer.Option("--inverses", help="Compare on graphs with inverse facts added.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Decide which of two motif sets is more expressive, with a proof.

    Named sets: none, ultra, ingram, rmpi, pathN, starN. Named motifs: h2h, t2t, h2t, t2h, tfh, tft,
    hft, hfh, para, loop, triangle, K-star.
    """
    comparison = refinement.compare(first, second, inverses)
    if as_json:
        print_json(comparison.to_dict())
    else:
        print(describe(comparison, first, second))
