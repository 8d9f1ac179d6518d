"""The options that several commands have."""

from pathlib import Path
from typing import Annotated, Any

import typer

import motif_model
from motif_theory.output.progress import stage

MODEL_FORMS = "a model folder, a Hugging Face id, or a .pth file of MOTIF's or ULTRA's authors"
Model = Annotated[
    str | None, typer.Option(metavar="M", help=f"In place of the pretrained model: {MODEL_FORMS}.")
]
Device = Annotated[str | None, typer.Option(help="cpu, cuda, ... By default, the GPU if any.")]
Seed = Annotated[int, typer.Option(min=0, metavar="N", help="Decides which facts are held out.")]
Filters = Annotated[
    list[Path] | None,
    typer.Option("--filter", metavar="FILE", help="More true facts, not to count as rivals."),
]


def option(purpose: str, metavar: str = "N") -> Any:
    return typer.Option(help=purpose, metavar=metavar)


@stage("Loading the model")
def loaded_model(source: str | None, device: str | None) -> "motif_model.MotifModel":
    return motif_model.load_model(source, device)
