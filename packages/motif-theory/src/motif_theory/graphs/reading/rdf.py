"""RDF, through Oxigraph's parsers."""

import hashlib
import re
from itertools import chain
from typing import Any

from motif_theory.errors import InputError
from motif_theory.graphs.reading.table import Table

# Turtle includes N-Triples.
SYNTAXES = {
    **dict.fromkeys([".nt", ".ntriples", ".ttl", ".turtle"], "TURTLE"),
    **{".nq": "N_QUADS", ".trig": "TRIG", ".rdf": "RDF_XML", ".jsonld": "JSON_LD"},
}
_LABELS = ["subject", "predicate", "object"]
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

    written = set(re.findall("_:([0-9a-f]{24,})", text))
    try:
        quads = rdf.parse(text, getattr(rdf.RdfFormat, syntax), base_iri=_BASE, lenient=True)
        rows = ([name(q.subject), name(q.predicate), name(q.object)] for q in quads)
        return Table.of_rows(origin, chain([_LABELS], rows), labelled=True, is_rdf=True)
    except SyntaxError as error:
        line = f", line {error.lineno}" if error.lineno else ""
        raise InputError(f"{origin}{line}: not valid RDF. {error.msg}") from None


def own_blank_nodes(table: Table) -> Table:
    """Mark the blank nodes with a digest of the file, so that they are no other file's."""
    content = "\n".join(table.names).encode() + table.cells.tobytes()
    mark = hashlib.sha256(content).hexdigest()[:8]
    return table.renamed(lambda name: f"{name}@{mark}" if name.startswith("_:") else name)
