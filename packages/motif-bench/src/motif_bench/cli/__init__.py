"""The ``motif-bench`` command. It imports PyTorch only once the arguments have been checked."""

from motif_bench.cli import answers, data, pretraining, sweeps, synthetic, timing
from motif_theory.cli.common import CommandLine

app = CommandLine("Regenerate the tables of the MOTIF paper.")
for command in (
    data.datasets,
    sweeps.zero_shot,
    sweeps.finetune,
    sweeps.end_to_end,
    pretraining.pretrain,
    pretraining.ablation,
    pretraining.similarity,
    sweeps.report,
    sweeps.pack,
    answers.answers,
    synthetic.connecthub,
    timing.speed,
    data.generate,
):
    app.command()(command)
