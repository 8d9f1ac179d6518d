"""What one architecture has, besides motifs, that another may miss."""

from motif_theory.architectures import Architecture

INVERSES, FLOW, RULES = "inverses", "flow", "rules"


def differences(weaker: Architecture, stronger: Architecture) -> dict[str, Architecture]:
    """By the name of each such setting, the least of ``stronger`` that has it.

    Degrees are none: a further round on entities shows them.
    """
    if weaker.inverses != stronger.inverses:
        return {INVERSES: stronger.only()}
    found = {FLOW: stronger.only(*stronger.motifs)} if weaker.flow != stronger.flow else {}
    if stronger.rules and not _has_rules(weaker, stronger):
        found[RULES] = stronger
    return found


def _has_rules(weaker: Architecture, stronger: Architecture) -> bool:
    from motif_theory.rules import rule_kinds

    own, wanted = ({*map(type, rule_kinds(model.rules))} for model in (weaker, stronger))
    return wanted <= own and weaker.distinct == stronger.distinct
