"""JSON and JSON lines."""

import json
import re
from typing import Any

from motif_theory.errors import InputError
from motif_theory.graphs.reading.labels import find_roles
from motif_theory.graphs.reading.records import column_table, mapping_table, row_table
from motif_theory.graphs.reading.table import Table

# Numbers stay as they are written, since they are names.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=lambda _: None)
_SPACE = re.compile(r"\s*")


def looks_like_json(text: str) -> bool:
    """A name may start with a bracket too, but is not followed by the end of the line."""
    return bool(
        re.match(
            r'\s*(\[\s*(\{\s*"|\[|\]\s*$)|\{\s*"[^"]*"\s*:|\[[^\t\n]*["\d] *\] *$)', text, re.M
        )
    )


def json_table(origin: str, text: str) -> Table:
    values, at = [], len(text) - len(text.lstrip())
    try:
        while at < len(text):
            value, at = _DECODER.raw_decode(text, at)
            values.append(value)
            at = _SPACE.match(text, at).end()  # type: ignore[union-attr]
    except json.JSONDecodeError as error:
        raise InputError(f"{origin}, line {error.lineno}: not valid JSON: {error.msg}.") from None
    except RecursionError:
        raise InputError(f"{origin}: its JSON is nested too deeply.") from None
    if len(values) != 1 or _is_row(values[0]):
        return row_table(values, origin)
    (document,) = values
    if not isinstance(document, dict):
        return row_table(document if isinstance(document, list) else values, origin)
    return _document_table(document, origin)


def _document_table(document: dict[str, Any], origin: str) -> Table:
    """The facts within one object."""
    if "@context" in document or "@graph" in document:
        raise InputError(f"{origin}: this is JSON-LD. End its name in .jsonld.")
    if {"columns", "data"} <= document.keys() and _is_list_of_rows(document["data"]):  # pandas
        rows = [document["columns"], *document["data"]]
        if all(isinstance(row, list) and len(row) == len(rows[0]) for row in rows):
            return column_table(rows[0], list(zip(*rows[1:], strict=True)), origin)
    lists = {key: rows for key, rows in document.items() if _is_list_of_rows(rows)}
    named = [key for key in lists if key in ("triples", "facts", "edges", "links")] or list(lists)
    if len(named) > 1:
        raise InputError(f"{origin}: both {named[0]!r} and {named[1]!r} could hold the facts.")
    if named:
        rows = lists[named[0]]
        if document.get("directed") is False:  # networkx's node-link format
            rows += [r | {"source": r.get("target"), "target": r.get("source")} for r in rows]
        return row_table(rows, origin)
    if len(document) == 1 and isinstance(inner := next(iter(document.values())), dict):
        return _document_table(inner, origin) if not _is_row(inner) else row_table([inner], origin)
    if all(isinstance(row, dict) and _is_row(row) for row in document.values()):  # by row number
        return row_table(document.values(), origin)
    return mapping_table(document, origin)


def _is_row(value: Any) -> bool:
    """Whether a value is one fact, and no collection of them."""
    if not isinstance(value, dict):
        return isinstance(value, list) and bool(value) and not isinstance(value[0], list | dict)
    ends = find_roles(list(value)[:100]).ends
    return bool(ends) and isinstance(list(value.values())[ends[0][0]], str)


def _is_list_of_rows(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], list | dict)
