"""What a model's expressive power depends on, and the ways in which a user names it."""

from motif_theory.architectures.architecture import Architecture
from motif_theory.architectures.naming import ArchitectureLike, as_architecture, name_of

__all__ = ["Architecture", "ArchitectureLike", "as_architecture", "name_of"]
