"""What is known about a graph's names besides its facts. A model reads none of it."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from motif_theory.errors import InputError, suggestion
from motif_theory.text import normalised

# The properties that give a label in RDF, the best first
LABEL_PROPERTIES = (
    "http://www.w3.org/2004/02/skos/core#prefLabel",
    "http://www.w3.org/2000/01/rdf-schema#label",
    "http://schema.org/name",
    "https://schema.org/name",
    "http://xmlns.com/foaf/0.1/name",
    "http://purl.org/dc/terms/title",
    "http://purl.org/dc/elements/1.1/title",
    "http://www.w3.org/2004/02/skos/core#altLabel",
)
_MOST_LISTED = 10


@dataclass(frozen=True)
class Nodes:
    """Labels and types, by the name that the facts use for an entity or a relation: its *id*.

    Attributes:
        labels: An id's labels. The first is shown, and any can be asked by.
        types: An entity's types.
        prefixes: RDF's short forms, such as ``{"ex": "http://example.org/"}``.
        literals: The entities that are RDF literals.
    """

    labels: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    types: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    prefixes: Mapping[str, str] = field(default_factory=dict)
    literals: frozenset[str] = frozenset()

    def __bool__(self) -> bool:
        return bool(self.labels or self.types or self.prefixes or self.literals)

    def __or__(self, other: Nodes) -> Nodes:
        """Both together. Where both know an id, the second wins."""
        return Nodes(
            {**self.labels, **other.labels},
            {**self.types, **other.types},
            {**self.prefixes, **other.prefixes},
            self.literals | other.literals,
        )

    def short(self, name: str) -> str:
        """An id with the longest prefix that fits it."""
        fits = [(len(iri), key) for key, iri in self.prefixes.items() if name.startswith(iri)]
        if not fits or name in self.literals:
            return name
        length, key = max(fits)
        return f"{key}:{name[length:]}"

    def label(self, name: str) -> str:
        """An id's first label, or else its short form."""
        return self.labels.get(name, ("",))[0] or self.short(name)


class Directory:
    """Finds the entities, the relations or the types of a graph by what people call them."""

    def __init__(self, kind: str, names: Iterable[str], nodes: Nodes) -> None:
        self.kind, self.nodes = kind, nodes
        self._called: dict[str, dict[str, None]] = defaultdict(dict)
        self._loosely: dict[str, dict[str, None]] = defaultdict(dict)
        for name in names if nodes else ():
            if name in nodes.literals:
                continue
            labels, short = nodes.labels.get(name, ()), nodes.short(name)
            for alias in (*labels, short, *(f"{label} ({short})" for label in labels[:1])):
                self._called[alias][name] = self._loosely[alias.casefold()][name] = None
            if "://" in name:  # the end of an IRI
                self._loosely[re.split("[/#]", name)[-1].casefold()][name] = None

    def meanings(self, text: str) -> list[str]:
        """The ids that are called so. Upper and lower case count only where they decide."""
        text = normalised(text)
        return list(self._called.get(text) or self._loosely.get(text.casefold(), {}))

    def find(self, text: str, ids: Iterable[str]) -> str:
        """The one id that is called so. ``ids`` are more names to suggest if there is none."""
        if len(found := self.meanings(text)) == 1:
            return found[0]
        if not found:
            nearest = suggestion(text, [*self._called, *ids])
            raise InputError(f"The graph has no {self.kind} {text!r}.{nearest}")
        listed = [
            self.nodes.short(name) + self._types_of(name) for name in found[:_MOST_LISTED]
        ] + ["..."] * (len(found) > _MOST_LISTED)
        raise InputError(
            f"{text!r} could be any of {len(found):,} ids: {', '.join(listed)}. Give the id."
        )

    def shown(self, name: str) -> str:
        """An id's label, with the id where another one has that label too."""
        label = self.nodes.label(name)
        is_shared = name in self.nodes.labels and len(self._called.get(label, ())) > 1
        return f"{label} ({self.nodes.short(name)})" if is_shared else label

    def _types_of(self, name: str) -> str:
        types = ", ".join(map(self.nodes.label, self.nodes.types.get(name, ())))
        return f" ({types})" if types else ""
