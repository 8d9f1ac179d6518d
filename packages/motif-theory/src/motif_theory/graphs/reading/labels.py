"""What the labels of a header say about their columns."""

import re
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

EXACT, USUAL, LOOSE = 0, 2, 4  # how sure a word is. A suffix such as _id adds 1.

_END_PAIRS = {
    EXACT: "head/tail subject/object",
    USUAL: "source/target source/destination source/dest src/dst src/dest src/tgt subj/obj sub/obj "
    "node1/node2 entity1/entity2 entitya/entityb",
    LOOSE: "from/to start/end left/right h/t s/o e1/e2",
}
_PAIRS = {tuple(p.split("/")): rank for rank, pairs in _END_PAIRS.items() for p in pairs.split()}
_HEADS, _TAILS = ({pair[end]: rank for pair, rank in _PAIRS.items()} for end in (0, 1))
_RELATIONS = {
    **dict.fromkeys(["relation", "predicate", "relationship"], EXACT),
    **dict.fromkeys(["rel", "pred", "edgetype", "edgelabel", "linktype", "interaction"], USUAL),
    **dict.fromkeys(["type", "label", "property", "attribute", "edge", "link", "r", "p"], LOOSE),
}
_END_SUFFIXES = "id|name|label|entity|node|uri|iri|s"
_COLUMN_WORDS = r"ids?|names?|entity|node|col|column|field|type|label|rel|relation|predicate"
_MEASURES = r"weight|score|rating|count|confidence|probability|distance|time|timestamp|date|year"


class Roles(NamedTuple):
    """The columns that a header names best for each role. Several mean a tie, and none no name."""

    ends: list[tuple[int, int]]
    relations: list[int]
    end_rank: int
    relation_rank: int

    @property
    def certain(self) -> bool:
        """Words such as "s" or "type" can be names too, but not with "relation" beside them."""
        return bool(self.ends and self.relations) and self.relation_rank < USUAL


def find_roles(labels: Sequence[str]) -> Roles:
    """Exact words win over loose ones, and a head and a tail that form a pair over others.

    >>> find_roles(["source", "subject", "label", "predicate", "object_id", "object"])[:2]
    ([(1, 5)], [3])
    """
    heads, tails = (_matches(labels, words, _END_SUFFIXES) for words in (_HEADS, _TAILS))
    pairs = {
        (head, tail): (max(one[1], other[1]) + LOOSE * ((one[0], other[0]) not in _PAIRS))
        for (head, one), (tail, other) in product(heads.items(), tails.items())
    }
    end_rank = min(pairs.values(), default=LOOSE)
    ends = [pair for pair, rank in pairs.items() if rank == end_rank]
    if len(ends) > 1:  # head beside head_id, where the tail has one label only
        sums = [heads[head][1] + tails[tail][1] for head, tail in ends]
        ends = [pair for pair, total in zip(ends, sums, strict=True) if total == min(sums)]
    middles = _matches(labels, _RELATIONS, _END_SUFFIXES + "|type")
    relation_rank = min((rank for _, rank in middles.values()), default=LOOSE)
    relations = [column for column, (_, rank) in middles.items() if rank == relation_rank]
    if len(relations) > 1 and ends:
        partner = "predicate" if heads[ends[0][0]][0] == "subject" else "relation"
        relations = [column for column in relations if middles[column][0] == partner] or relations
    return Roles(ends, relations, end_rank, relation_rank)


def end_of(label: str) -> int | None:
    """0 for a word for the head, and 1 for a word for the tail."""
    ends = enumerate((_HEADS, _TAILS))
    return next((end for end, words in ends if _matches([label], words, _END_SUFFIXES)), None)


def words_of(label: str) -> list[str]:
    """Splits ``userId``, ``x_name`` and ``node1`` into their words, in lower case."""
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", label).casefold())


def has_column_word(label: str) -> bool:
    """Whether a word such as "id" or "name" is part of the label."""
    return any(re.fullmatch(_COLUMN_WORDS, word) for word in words_of(label))


def is_measure(label: str) -> bool:
    return bool(re.fullmatch(_MEASURES, "".join(words_of(label)[-1:])))


def is_index(label: str) -> bool:
    """Whether pandas or R might have written the rows' numbers under this label."""
    return bool(re.fullmatch(r"|#|index|unnamed: 0|__index_level_\d+__", label.casefold()))


def _matches(
    labels: Sequence[str], words: dict[str, int], suffixes: str
) -> dict[int, tuple[str, int]]:
    """For each column that has one of the words, the word and its rank."""
    pattern = re.compile(f"({'|'.join(sorted(words, key=len, reverse=True))})((?:{suffixes})*)")
    found = {}
    for column, label in enumerate(labels):
        plain = re.sub(r"\(.*\)$|[\W_]", "", label[:100].casefold())
        if (match := pattern.fullmatch(plain)) and (len(plain) > 2 or not match[2]):
            is_neo4j = re.match(":(START_ID|END_ID|TYPE)", label)
            found[column] = match[1], EXACT if is_neo4j else words[match[1]] + bool(match[2])
    return found
