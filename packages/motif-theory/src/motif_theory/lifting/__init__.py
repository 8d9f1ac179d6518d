"""The lift: from a graph to the hypergraph on its relations (Definition 4.1)."""

from motif_theory.lifting.hypergraph import Hyperedges, Lift, lift
from motif_theory.lifting.prepared import PreparedGraph
from motif_theory.lifting.weights import Weights

__all__ = ["Hyperedges", "Lift", "PreparedGraph", "Weights", "lift"]
