"""The ``motif-model`` command. It imports PyTorch only once the arguments have been checked."""

from motif_model.cli import asking, checking, graphs, training
from motif_theory.cli.common import CommandLine

app = CommandLine("Predict missing links in any knowledge graph.")
for command in (
    graphs.inspect,
    asking.predict,
    asking.missing,
    asking.score,
    asking.explain,
    asking.embed,
    checking.evaluate,
    graphs.split,
    training.train,
    checking.compare,
    checking.doctor,
):
    app.command()(command)
