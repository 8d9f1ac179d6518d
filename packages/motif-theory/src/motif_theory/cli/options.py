"""The arguments and options that several commands of ``motif-theory`` have."""

from typing import Annotated

import typer

SET_HELP = (
    "Names, files and inline motifs joined by +, such as 'ultra + a(x,y),b(x,y)', which may follow "
    "weighted:, distinct:, directed: or tail-to-head:. Or a model: a folder, a .pth file, "
    "or default."
)
MotifSet = Annotated[str, typer.Argument(metavar="S", help=SET_HELP)]
Inverses = Annotated[
    bool, typer.Option("--inverses", help="Add the inverse of every fact, as trained models do.")
]
Distinct = Annotated[bool, typer.Option("--distinct", help="Drop tuples that repeat a relation.")]
Weighted = Annotated[bool, typer.Option("--weighted", help="With support and confidences.")]
Link = Annotated[tuple[str, str, str], typer.Option(metavar="HEAD RELATION TAIL")]
FirstSet = Annotated[str, typer.Argument(metavar="S1", help=SET_HELP)]
SecondSet = Annotated[str, typer.Argument(metavar="S2", help="The other set or model.")]
