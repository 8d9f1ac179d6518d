"""What one architecture has, besides motifs, that another may miss."""

from motif_theory.architectures import Architecture

INVERSES, FLOW, RULES = "inverses", "flow", "rules"
TOGETHER = "motifs"  # of a witness that needs several motifs, and that none shows alone


def differences(weaker: Architecture, stronger: Architecture) -> list[str]:
    """The names of those settings. Degrees are none: a further round on entities shows them."""
    if weaker.inverses != stronger.inverses:
        return [INVERSES]
    lacks_rules = bool(stronger.rules) and not _has_rules(weaker, stronger)
    return [FLOW] * (weaker.flow != stronger.flow) + [RULES] * lacks_rules


def _has_rules(weaker: Architecture, stronger: Architecture) -> bool:
    from motif_theory.rules import rule_kinds

    own, wanted = ({*map(type, rule_kinds(model.rules))} for model in (weaker, stronger))
    return wanted <= own and weaker.distinct == stronger.distinct
