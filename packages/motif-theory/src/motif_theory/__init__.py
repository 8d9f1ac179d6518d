"""Motifs, lifts, colourings, and a decision procedure for their expressive power."""

from motif_theory.advice import Advice, advise
from motif_theory.canonical import canonical_form, motif_classes
from motif_theory.colouring import colour_links, colour_relations
from motif_theory.drawing import draw
from motif_theory.errors import InputError, LimitError
from motif_theory.graph import Graph
from motif_theory.homomorphism import (
    Homomorphism,
    core,
    find_core_onto,
    find_equivalence,
    find_homomorphism,
)
from motif_theory.lifting import Hyperedges, Lift, lift
from motif_theory.motif import Motif
from motif_theory.motif_sets import motif_set
from motif_theory.reading import read_graph, read_triples
from motif_theory.refinement import Comparison, Finding, Verdict, Witness, compare, refines
from motif_theory.refinement.certificates import save_certificate, verify
from motif_theory.refinement.ordering import Minimized, Order, minimize, order
from motif_theory.separation import Separation, separate

__all__ = [
    "Advice",
    "Comparison",
    "Finding",
    "Graph",
    "Homomorphism",
    "Hyperedges",
    "InputError",
    "Lift",
    "LimitError",
    "Minimized",
    "Motif",
    "Order",
    "Separation",
    "Verdict",
    "Witness",
    "advise",
    "canonical_form",
    "colour_links",
    "colour_relations",
    "compare",
    "core",
    "draw",
    "find_core_onto",
    "find_equivalence",
    "find_homomorphism",
    "lift",
    "minimize",
    "motif_classes",
    "motif_set",
    "order",
    "read_graph",
    "read_triples",
    "refines",
    "save_certificate",
    "separate",
    "verify",
]
