"""Deciding whether one motif set refines another. ``docs/theory.md`` has the proofs."""

from motif_theory.refinement.decide import compare, refines
from motif_theory.refinement.finding import Finding
from motif_theory.refinement.verdict import Comparison, Verdict
from motif_theory.refinement.witness import Witness

__all__ = ["Comparison", "Finding", "Verdict", "Witness", "compare", "refines"]
