"""The options that several commands have."""

from typing import Annotated, Any

import typer

MODEL_FORMS = "a model folder, a Hugging Face id, or a .pth file of MOTIF's or ULTRA's authors"
Model = Annotated[
    str | None, typer.Option(metavar="M", help=f"In place of the pretrained model: {MODEL_FORMS}.")
]
Device = Annotated[str | None, typer.Option(help="cpu, cuda, ... By default, the GPU if any.")]


def option(purpose: str, metavar: str = "N") -> Any:
    return typer.Option(help=purpose, metavar=metavar)
