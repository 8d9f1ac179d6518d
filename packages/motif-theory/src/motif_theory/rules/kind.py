"""The base class of a kind of rule."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from motif_theory.errors import InputError
from motif_theory.registry import Registry
from motif_theory.rows import Ints

if TYPE_CHECKING:
    from motif_theory.lifting import PreparedGraph

# Confidences are added as integers, so that no order of the facts changes a sum.
ONE = 2**20
LEAST = ONE // 1024  # a less confident rule is ignored
DEFAULT_KINDS = ("implication", "path", "similar-heads", "similar-tails")

RULE_KINDS: Registry[RuleKind] = Registry("kind of rule")


class Firings(NamedTuple):
    """Query i has the rows ``starts[i]:starts[i + 1]``: entities for which a rule fires, each with
    the highest confidence and the sum of all.
    """

    starts: Ints
    entities: NDArray[np.int32]
    confidences: NDArray[np.float32]


class RuleKind:
    """A kind of rule. Subclass it with a ``name``, and define ``fire``.

    Attributes:
        motifs: The motifs whose weighted lift it reads, and which a model must then have.

    >>> class Itself(RuleKind, name="itself"):
    ...     def fire(self, graph, source, query):
    ...         yield source, 0.5
    """

    motifs: ClassVar[str] = "none"

    def __init_subclass__(cls, name: str | None = None, **options: Any) -> None:
        super().__init_subclass__(**options)
        RULE_KINDS.add(name, cls)

    def fire(self, graph: PreparedGraph, source: int, query: int) -> Iterable[tuple[int, float]]:
        """An entity and a confidence from 0 to 1, for each way in which a rule answers a query."""
        raise NotImplementedError

    def prepare(self, graph: PreparedGraph) -> None:
        """Build any tables ahead of their use, with ``graph.derived``."""

    def fire_all(self, graph: PreparedGraph, sources: Ints, queries: Ints) -> Firings:
        """``fire`` for many queries. A kind that has a kernel defines this in its place."""
        starts, confidences = [0], []
        entities: list[int] = []
        for source, query in zip(sources.tolist(), queries.tolist(), strict=True):
            found: dict[int, list[int]] = {}
            for entity, confidence in self.fire(graph, source, query):
                if not (0 <= entity < len(graph.graph.entities) and 0 <= confidence <= 1):
                    raise InputError(
                        f"{type(self).__name__} must give an entity's id and a confidence from 0 "
                        f"to 1, not {entity} and {confidence}."
                    )
                if confidence * ONE >= LEAST:
                    found.setdefault(entity, []).append(int(confidence * ONE))
            entities += found
            confidences += [(max(values) / ONE, sum(values) / ONE) for values in found.values()]
            starts.append(len(entities))
        table = np.array(confidences, np.float32).reshape(-1, 2)
        return Firings(np.array(starts), np.array(entities, np.int32), table)


def rule_kinds(names: bool | Sequence[str]) -> tuple[RuleKind, ...]:
    """The named kinds. True stands for the four of the pretrained model, and False for none."""
    chosen = DEFAULT_KINDS * names if isinstance(names, bool) else names
    return tuple(RULE_KINDS[name]() for name in chosen)
