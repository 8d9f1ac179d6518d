"""What the rules that a graph obeys say about a link ``q(u,v)``.

Rules are counted on the graph itself, with its inverses. Each kind has a module here.
"""

from motif_theory.rules.evidence import Evidence, find_evidence
from motif_theory.rules.kind import RuleKind, rule_kinds
from motif_theory.rules.paths import Implication, Path
from motif_theory.rules.similar_heads import SimilarHeads
from motif_theory.rules.similar_tails import SimilarTails

__all__ = [
    "Evidence",
    "Implication",
    "Path",
    "RuleKind",
    "SimilarHeads",
    "SimilarTails",
    "find_evidence",
    "rule_kinds",
]
