"""The ``motif-model`` command. It imports PyTorch only once the arguments have been checked."""

from motif_model.cli import asking, checking, training
from motif_theory.commands import CommandLine

app = CommandLine("Predict missing links in any knowledge graph.")
for command in (
    asking.predict,
    asking.missing,
    asking.score,
    asking.explain,
    asking.embed,
    checking.evaluate,
    training.train,
    checking.doctor,
):
    app.command()(command)
