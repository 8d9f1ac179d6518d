"""The ``motif-theory`` command, and what the commands of all three packages share."""

from motif_theory.cli.commands import app as app
