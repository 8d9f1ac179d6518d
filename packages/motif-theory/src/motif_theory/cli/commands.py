"""The ``motif-theory`` command."""

from motif_theory.cli import comparing, graphs, motifs
from motif_theory.cli.common import CommandLine

app = CommandLine("Decide what a set of motifs lets a knowledge-graph model tell apart.")
for command in (
    comparing.compare,
    comparing.check,
    comparing.verify,
    comparing.minimize,
    comparing.order,
    graphs.advise,
    graphs.separate,
    graphs.lift,
    motifs.list_motifs,
    motifs.core,
    motifs.hom,
    motifs.draw,
):
    app.command(command.__name__.removesuffix("_motifs"))(command)
