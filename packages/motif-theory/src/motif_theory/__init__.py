"""Motifs, lifts, colourings, and a decision procedure for their expressive power."""

from motif_theory.architectures import Architecture, as_architecture
from motif_theory.colouring import colour_links, colour_relations
from motif_theory.colouring.advice import Advice, advise
from motif_theory.colouring.separation import Separation, separate
from motif_theory.errors import InputError, LimitError
from motif_theory.graphs.graph import Graph
from motif_theory.graphs.nodes import Nodes
from motif_theory.graphs.reading import read_graph, read_links, read_triples
from motif_theory.graphs.splitting import Split, split_graph
from motif_theory.graphs.summary import RelationSummary, summarise_relations
from motif_theory.lifting import Hyperedges, Lift, PreparedGraph, lift
from motif_theory.motifs.canonical import canonical_form, motif_classes
from motif_theory.motifs.homomorphism import (
    Homomorphism,
    core,
    find_core_onto,
    find_equivalence,
    find_homomorphism,
)
from motif_theory.motifs.motif import Motif
from motif_theory.motifs.sets import motif_set
from motif_theory.pictures import draw
from motif_theory.refinement import Comparison, Finding, Verdict, Witness, compare, refines
from motif_theory.refinement.certificates import save_certificate, verify
from motif_theory.refinement.offered import CheckedWitness, check_witness
from motif_theory.refinement.ordering import Minimized, Order, minimize, order
from motif_theory.rules.listing import Rule, list_rules

__all__ = [
    "Advice",
    "Architecture",
    "CheckedWitness",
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
    "Nodes",
    "Order",
    "PreparedGraph",
    "RelationSummary",
    "Rule",
    "Separation",
    "Split",
    "Verdict",
    "Witness",
    "advise",
    "as_architecture",
    "canonical_form",
    "check_witness",
    "colour_links",
    "colour_relations",
    "compare",
    "core",
    "draw",
    "find_core_onto",
    "find_equivalence",
    "find_homomorphism",
    "lift",
    "list_rules",
    "minimize",
    "motif_classes",
    "motif_set",
    "order",
    "read_graph",
    "read_links",
    "read_triples",
    "refines",
    "save_certificate",
    "separate",
    "split_graph",
    "summarise_relations",
    "verify",
]
