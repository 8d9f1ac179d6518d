"""N-Triples and Turtle, through Oxigraph's parser."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from motif_theory.errors import InputError
from motif_theory.text import read_text

SYNTAXES = (".nt", ".ntriples", ".ttl", ".turtle")


def rdf_cells(path: Path) -> Iterator[list[str]]:
    """An IRI is named by its text, a literal by its value as written, a blank node as ``_:id``."""
    import pyoxigraph as rdf

    unnamed: dict[str, str] = {}

    def name(term: Any) -> str:
        if isinstance(term, rdf.Triple):
            return f"<<{term}>>"
        if not isinstance(term, rdf.BlankNode):
            return str(term.value.strip() or '""')
        if re.fullmatch("[0-9a-f]{28,}", term.value):  # the parser's random id for [ ]
            return unnamed.setdefault(term.value, f"_:[{len(unnamed) + 1}]")
        return str(term)

    try:
        # Turtle includes N-Triples. Lenient, so that <Ada> needs no base.
        quads = rdf.parse(read_text(path), rdf.RdfFormat.TURTLE, lenient=True)
        yield [name(term) for quad in quads for term in (quad.subject, quad.predicate, quad.object)]
    except SyntaxError as error:
        raise InputError(f"{path}, line {error.lineno}: not valid RDF. {error.msg}") from None
