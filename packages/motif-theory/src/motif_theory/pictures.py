"""Drawing a motif set, a witness or an order."""

from motif_theory.architectures import ArchitectureLike, as_architecture
from motif_theory.motifs.motif import motif_figure
from motif_theory.output.drawing import save_figure
from motif_theory.refinement.ordering import Order
from motif_theory.refinement.witness import Witness
from motif_theory.text import FilePath


def draw(subject: ArchitectureLike | Witness | Order, path: FilePath) -> None:
    """Write a picture.

    Args:
        subject: A motif set, a witness, or the result of ``order``.
        path: The file, which is SVG or PNG by its ending. One that is there is replaced.
    """
    if isinstance(subject, Witness | Order):
        save_figure(subject.figure(), path)
    else:
        save_figure(motif_figure(as_architecture(subject).motifs), path)
