"""The two-stage colouring of Appendix C, which separates exactly what some model can."""

from motif_theory.colouring.stages import (
    check_message_count,
    colour_links,
    colour_relations,
    count_classes,
)

__all__ = ["check_message_count", "colour_links", "colour_relations", "count_classes"]
