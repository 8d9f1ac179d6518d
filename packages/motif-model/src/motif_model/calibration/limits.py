"""When a graph can have probabilities. This needs no PyTorch."""

from motif_theory import Graph, InputError

DEFAULT_MISSING_SHARE = 0.1
LEAST_FACTS = 200


def too_small(graph: Graph) -> str | None:
    """Why the graph has no probabilities, if that is so."""
    if len(graph) >= LEAST_FACTS:
        return None
    return (
        f"A graph of {len(graph):,} facts is too small to calibrate probabilities on. That takes "
        f"{LEAST_FACTS}."
    )


def check_share(missing_share: float) -> None:
    if not 0 < missing_share < 1:
        raise InputError(f"The missing share must be above 0 and below 1, not {missing_share}.")


def is_wanted(graph: Graph, probabilities: bool | None, least: float | None) -> bool | None:
    """Checks what a user asked for. A least probability needs probabilities."""
    if least is not None and not 0 <= least <= 1:
        raise InputError(f"The least probability must be from 0 to 1, not {least}.")
    if least is not None and probabilities is False:
        raise InputError("A least probability needs probabilities.")
    wanted = probabilities if least is None else True
    if wanted and (reason := too_small(graph)):
        raise InputError(reason)
    return wanted
