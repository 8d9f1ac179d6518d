"""The ``motif-model`` command. It imports PyTorch only once the arguments have been checked."""

from motif_model.cli import asking, checking, graphs, searching, training
from motif_theory.cli.common import CommandLine

app = CommandLine("Predict missing links in any knowledge graph.")
for command in (
    graphs.inspect,
    asking.predict,
    searching.missing,
    searching.audit,
    asking.score,
    asking.explain,
    graphs.rules,
    asking.embed,
    checking.evaluate,
    graphs.split,
    training.train,
    checking.compare,
    checking.doctor,
):
    app.command()(command)
