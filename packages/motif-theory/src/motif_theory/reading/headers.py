"""Which column is the head, the relation and the tail, by what a header calls them."""

import re
from collections.abc import Iterable, Sequence

_COLUMN_WORDS = (
    "head|subject|subj|sub|source|src|from|start|left|entity1|entitya|node1|e1|h|s",
    "relation|relationship|predicate|pred|property|edge|rel|link|type|label|r|p",
    "tail|object|obj|target|destination|dest|dst|to|end|right|entity2|entityb|node2|e2|t|o",
)
_COLUMN_SUFFIXES = "id|name|label|entity|node|type|uri|s"


def is_surely_a_header(cells: Sequence[str]) -> bool:
    """Words such as "s" or "type" can be names too, but not with "relation" beside them."""
    return {*map(role, cells)} == {0, 1, 2} and names_relation_column(cells)


def header_columns(cells: Sequence[str]) -> list[int] | None:
    """Where a header puts head, relation and tail. In that order, two of the words are enough."""
    roles = [role(cell) for cell in cells]
    if set(roles) == {0, 1, 2}:
        return [roles.index(wanted) for wanted in range(3)]
    in_place = sum(found == i and len(cells[i]) > 3 for i, found in enumerate(roles))
    return [0, 1, 2] if in_place == 2 and None in roles else None


def role(cell: str) -> int | None:
    word = re.sub(r"[\W_]", "", cell.casefold())
    for number, words in enumerate(_COLUMN_WORDS):
        suffix = f"({_COLUMN_SUFFIXES})*" if len(word) > 3 else ""
        if re.fullmatch(f"({words}){suffix}", word):
            return number
    return None


def names_relation_column(cells: Sequence[str]) -> bool:
    return any(role(cell) == 1 and re.match("(?i)relation|predicate", cell) for cell in cells)


def recurs(cells: Sequence[str], rest: Iterable[list[str]]) -> bool:
    """Whether other rows have the relation of this one, or both of its entities."""
    middle = (header_columns(cells) or [0, 1, 2])[1]
    unseen = {cell for i, cell in enumerate(cells) if i != middle}
    for row in rest:
        unseen.difference_update(row)
        if row[middle : middle + 1] == [cells[middle]] or not unseen:
            return True
    return False
