"""RDF, through Oxigraph's parsers."""

import hashlib
import re
from collections import defaultdict
from dataclasses import replace
from itertools import chain
from typing import Any

from motif_theory.errors import InputError
from motif_theory.graphs.nodes import LABEL_PROPERTIES, Nodes
from motif_theory.graphs.reading.table import Table, clean_name

# Turtle includes N-Triples.
SYNTAXES = {
    **dict.fromkeys([".nt", ".ntriples", ".ttl", ".turtle"], "TURTLE"),
    **{".nq": "N_QUADS", ".trig": "TRIG", ".rdf": "RDF_XML", ".jsonld": "JSON_LD"},
}
_LABELS = ["subject", "predicate", "object"]
_TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"
_BASE = "relative://relative/"  # stands in where a file has no base, and is taken off again


def looks_like_turtle(text: str) -> bool:
    term = r"(<[^>\s]*>|_:\S+)"
    start = rf"\s*(#.*\n\s*)*(@prefix |@base |PREFIX \S*: *<|{term}\s+{term}\s.*\.[ \t]*$)"
    return bool(re.match(start, text[:10_000], re.M))


def rdf_table(origin: str, text: str, syntax: str) -> Table:
    """An IRI is named by its text, a literal by its value as written, a blank node as ``_:id``."""
    import pyoxigraph as rdf

    unnamed: dict[str, str] = {}

    def name(term: Any) -> str:
        if isinstance(term, rdf.Triple):
            return f"<<{term}>>"
        if not isinstance(term, rdf.BlankNode):
            return "<>" if term.value == _BASE else term.value.removeprefix(_BASE).strip() or '""'
        if re.fullmatch("[0-9a-f]{24,}", term.value) and term.value not in written:
            return unnamed.setdefault(term.value, f"_:[{len(unnamed) + 1}]")  # the parser's for [ ]
        return str(term)

    def row(quad: Any) -> list[str]:
        subject, predicate, value = name(quad.subject), name(quad.predicate), name(quad.object)
        is_literal = isinstance(quad.object, rdf.Literal)
        resources.add(subject)
        (literals if is_literal else resources).add(value)
        if predicate == _TYPE:
            types[clean_name(subject)].append(clean_name(value))
        elif is_literal and predicate in LABEL_PROPERTIES:
            is_foreign = (quad.object.language or "en").partition("-")[0] != "en"
            rank = is_foreign, LABEL_PROPERTIES.index(predicate), clean_name(value)
            labels[clean_name(subject)].append(rank)
        return [subject, predicate, value]

    labels: dict[str, list[tuple[bool, int, str]]] = defaultdict(list)
    types: dict[str, list[str]] = defaultdict(list)
    literals, resources = set[str](), set[str]()
    written = set(re.findall("_:([0-9a-f]{24,})", text))
    try:
        quads = rdf.parse(text, getattr(rdf.RdfFormat, syntax), base_iri=_BASE, lenient=True)
        table = Table.of_rows(origin, chain([_LABELS], map(row, quads)), labelled=True, is_rdf=True)
    except SyntaxError as error:
        line = f", line {error.lineno}" if error.lineno else ""
        raise InputError(f"{origin}{line}: not valid RDF. {error.msg}") from None
    nodes = Nodes(
        {subject: tuple(text for *_, text in sorted(own)) for subject, own in labels.items()},
        {subject: tuple(own) for subject, own in types.items()},
        {key: start for key, iri in quads.prefixes.items() if (start := iri.removeprefix(_BASE))},
        frozenset(map(clean_name, literals - resources)),
    )
    return replace(table, nodes=nodes)


def own_blank_nodes(table: Table) -> Table:
    """Mark the blank nodes with a digest of the file, so that they are no other file's."""
    content = "\n".join(table.names).encode() + table.cells.tobytes()
    mark = hashlib.sha256(content).hexdigest()[:8]
    return table.renamed(lambda name: f"{name}@{mark}" if name.startswith("_:") else name)
