"""Which columns of a table are the head, the relation and the tail."""

import re
from collections.abc import Callable

import numpy as np

from motif_theory.errors import InputError, counted
from motif_theory.graphs.graph import Graph
from motif_theory.graphs.reading.header import column_named
from motif_theory.graphs.reading.labels import (
    USUAL,
    Roles,
    end_of,
    find_roles,
    is_index,
    is_measure,
    words_of,
)
from motif_theory.graphs.reading.options import Column
from motif_theory.graphs.reading.table import Table

# The error that asks for --columns, from a doubt and the orders of columns that would settle it.
Ask = Callable[[str, list[list[int]]], InputError]


def given_columns(table: Table, labels: list[str], chosen: list[Column]) -> list[int]:
    """The columns that a user has named, or numbered from 1."""
    width, columns = max(len(labels), table.cells.shape[1]), []
    for text in map(str, chosen):
        column = int(text) - 1 if text.isdecimal() else column_named(labels, text)
        if text.isdecimal() and int(text) > width:
            column = column_named(labels, text)
        if column is None or column < 0 or column in columns:
            fault = "twice" if column in columns else "but there is no such column"
            split = f", split at {table.separator}" if table.separator else ""
            raise InputError(
                f"{table.origin}: --columns has {text}{'' if column in columns else ','} {fault}. "
                f"Columns are numbered from 1 to {width}{split}, or named by a header."
            )
        columns.append(column)
    return columns


def find_columns(
    body: Table, labels: list[str], used: list[int], graph: Graph | None, ask: Ask
) -> list[int]:
    """Go by the labels where they say, and else by the data. ``used`` are the filled columns."""
    if len(used) > 3 and labels and is_index(labels[used[0]]):
        used = used[1:]
    roles = find_roles(labels)
    if len(roles.ends) > 1 or (len(roles.relations) > 1 and roles.ends):
        orders = [[h, r, t] for h, t in roles.ends for r in roles.relations] or roles.ends
        raise ask("several columns could have the same role", list(map(list, orders[:4])))
    if roles.ends:
        return _between_named_ends(body, labels, used, roles, ask)
    if len(used) == 2:
        raise ask("it has two columns, and no relation", [used])
    if len(used) > 3:
        doubt = f"it has {counted(len(used), 'column')}, and no header that says which three to use"
        raise ask(doubt, [used[:3]])
    if body.in_order:
        return used
    first, middle, last = used
    orders = [[first, middle, last], [first, last, middle], [middle, first, last]]
    if graph:
        known = [_known_share(body, order, graph) for order in orders]
        if max(known) > 0.5:
            return orders[known.index(max(known))]
    if not labels:
        return _by_data(body, orders, ask)
    named = [order for order in orders if order[1] in roles.relations]
    order = named[0] if named and orders[0] not in named else orders[0]
    if [end_of(labels[order[0]]), end_of(labels[order[2]])] in ([1, None], [None, 0]):
        raise ask("its header does not say which column is the head", [order, order[::-1]])
    shared = _shared(body, order[0], order[2])
    if named and (order == orders[0] or shared):
        return order
    if named:
        doubt = "its header does not say which column is the head and which the tail"
        raise ask(doubt, [order, order[::-1]])
    order = _by_data(body, orders, ask)
    ends_first = {*words_of(labels[first])} & {*words_of(labels[middle])} - {
        *words_of(labels[last])
    }
    unlikely = (
        ends_first or is_measure(labels[last]) or _distinct(body, middle) > _distinct(body, last)
    )
    if order == orders[0] and not shared and unlikely:
        raise ask("its header does not say which column is the relation", orders[:2])
    return order


def _between_named_ends(
    body: Table, labels: list[str], used: list[int], roles: Roles, ask: Ask
) -> list[int]:
    head, tail = roles.ends[0]
    rest = [column for column in used if column not in (head, tail)]
    if roles.relations:
        relation = roles.relations[0]
        # In drug,relation,target,source or person,relation,firm,start,end, the words mislead.
        flanked = {relation - 1, relation + 1} <= {*rest}
        reversed_ = tail < head and rest[0] == relation - 1 == tail - 2
        if roles.end_rank >= USUAL and len(rest) > 1 and (flanked or reversed_):
            orders = [[head, relation, tail], [relation - 1, relation, relation + 1]]
            raise ask("several columns could be the head or the tail", orders)
        return [head, relation, tail]
    if len(rest) == 1 and not is_measure(labels[rest[0]]):
        values = body.values(rest[0])
        repeats = len(values) < 10 or len(set(values)) < len(values)
        if head < rest[0] < tail or (repeats and all(map(words_of, values))):
            return [head, rest[0], tail]
    orders = [[head, column, tail] for column in rest[:2]]
    raise ask("no column is called the relation", [*orders, [head, tail]])


def _by_data(body: Table, orders: list[list[int]], ask: Ask) -> list[int]:
    """Heads and tails share names that relations do not. The first order is the usual one, and
    stands unless the data speaks for another.
    """
    usual = first, middle, last = orders[0]
    sizes = {column: _distinct(body, column) for column in usual}
    kinds = {column: _kind(body.values(column)) for column in usual}
    numbered = set(kinds.values()) == {"integer"}  # then ids of relations and entities coincide
    doubt = "the relation does not seem to be the middle column"
    if kinds[last] == "decimal" and kinds[first] == kinds[middle] == "integer":
        raise ask(doubt, [*orders[:2], [first, middle]])
    for order in orders[1:]:
        head, relation, tail = order
        linked, fewer = _shared(body, head, tail), sizes[relation] < sizes[middle]
        stray = max(_shared(body, relation, head), _shared(body, relation, tail))
        smaller, larger = sorted([sizes[head], sizes[tail]])
        if numbered:
            from_start = {"0", "1"} & {*body.values(relation)}
            few = 2 * sizes[relation] <= smaller and smaller >= 5
            if from_start and few and linked > 2 * stray and 2 * linked >= larger:
                raise ask(doubt, [order, usual])
        elif linked > 4 * stray and (4 * linked >= larger or (fewer and 10 * linked >= smaller)):
            if kinds[head] == kinds[tail] == "integer" and kinds[relation] == "text":
                return order
            if linked >= 3 and kinds[relation] == "text" and (fewer or 2 * linked >= larger):
                return order
            raise ask(doubt, [order, usual] + [[head, tail]] * (kinds[relation] != "text"))
    # Two kinds of entity, with a handful of values beside them.
    many = min(sizes[first], sizes[middle])
    apart = numbered or 2 * _shared(body, first, last) < sizes[last]
    if apart and 5 * sizes[last] <= many < len(body):
        raise ask(doubt, orders[1::-1])
    return usual


def _kind(values: list[str]) -> str:
    if all(map(str.isdecimal, values)):
        return "integer"
    numbers = all(re.fullmatch(r"[-+]?\d*[.,]?\d+(e[-+]?\d+)?", value) for value in values)
    return "decimal" if numbers else "text"


def _distinct(body: Table, column: int) -> int:
    return int(np.count_nonzero(body.counts(column)))


def _shared(body: Table, one: int, other: int) -> int:
    """How many names two columns have in common."""
    return int(np.count_nonzero(body.counts(one) * body.counts(other)))


def _known_share(body: Table, order: list[int], graph: Graph) -> float:
    kinds = zip(order, (graph.entity_ids, graph.relation_ids, graph.entity_ids), strict=True)
    return float(np.mean([name in ids for column, ids in kinds for name in body.values(column)]))
