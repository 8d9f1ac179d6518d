"""Colour refinement of several copies of a hypergraph together. The result is exact.

On a large one, hashes first split what they can. Only nodes that still share a colour then have
their messages listed and compared, so a collision costs time and never changes the result.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import count

import numpy as np

from motif_theory.errors import LimitError
from motif_theory.rows import Ints, number_segments, ranks, row_keys, spans

MAX_MESSAGES = 100_000_000
MAX_HASHED_MESSAGES = 30_000_000_000
_MESSAGES_WORTH_HASHING = 1_000_000


@dataclass(frozen=True, eq=False)
class Edges:
    """Hyperedges of one kind, with a label each. Positions from ``first`` on get messages."""

    members: Ints
    labels: Ints
    first: int = 0

    def __len__(self) -> int:
        return self.members[:, self.first :].size

    @cached_property
    def _by_receiver(self) -> tuple[Ints, Ints]:
        receivers = self.members[:, self.first :].ravel()
        order = np.argsort(receivers.astype(np.min_scalar_type(receivers.max())), kind="stable")
        return receivers[order], order

    def inboxes(self, nodes: Ints) -> tuple[Ints, Ints]:
        """Where the messages of each node start and stop."""
        receivers = self._by_receiver[0]
        return np.searchsorted(receivers, nodes), np.searchsorted(receivers, nodes, "right")

    def messages(
        self, colours: Ints, copies: Ints, inboxes: tuple[Ints, Ints]
    ) -> tuple[Ints, Ints]:
        """Which inbox each message is in, and its number. Equal messages have equal numbers."""
        owners, places = spans(*inboxes)
        edges, positions = np.divmod(self._by_receiver[1][places], len(self) // len(self.members))
        copy = copies[owners]
        # A hyperedge's colours include the receiver's own, which its new colour holds anyway.
        seen = (colours[copy, column[edges]] for column in self.members.T)
        return owners, ranks(row_keys([positions, self.labels[edges], *seen]))


def refine(colours: Ints, kinds: list[Edges], rounds: int | None) -> Ints:
    """Recolour by old colour and multiset of messages. ``colours`` has a row for each copy."""
    kinds = [edges for edges in kinds if len(edges)]
    messages = len(colours) * sum(map(len, kinds))
    check_size(messages, MAX_HASHED_MESSAGES)
    colours, hashing = ranks(colours), messages > _MESSAGES_WORTH_HASHING
    for _ in count() if rounds is None else range(rounds):
        if not messages:
            break
        split = _split_by_hashes(colours, kinds) if hashing else colours
        # The fixed point is the same whenever a split is found, so only the last round needs proof.
        if rounds is not None or split.max() == colours.max():
            split = _split_exactly(split, colours, kinds)
        if split.max() == colours.max():
            break
        colours = split
    return colours


def check_size(message_count: int, limit: int = MAX_MESSAGES) -> None:
    if message_count > limit:
        raise LimitError(
            f"The colouring would pass {message_count:,} messages a round, and the limit is "
            f"{limit:,}. Use fewer links, or motifs with fewer relations."
        )


def _shared(colours: Ints) -> np.ndarray:
    return np.asarray(np.bincount(colours.ravel())[colours] > 1)


def _split(colours: Ints, shared: np.ndarray, by: Ints) -> Ints:
    """Split the classes that have several members, and keep the colours dense."""
    split = np.empty_like(colours)
    split[shared] = ranks(row_keys([colours[shared], by]))
    split[~shared] = split[shared].max(initial=-1) + 1 + np.arange(colours.size - len(by))
    return split


def _split_by_hashes(colours: Ints, kinds: list[Edges]) -> Ints:
    from motif_theory.colouring.hashes import add_hashes

    shared, sums = _shared(colours), np.zeros(colours.shape, np.uint64)
    for copy in np.flatnonzero(shared.any(axis=1)):
        for kind, edges in enumerate(kinds):
            add_hashes(sums[copy], colours[copy], edges.members, edges.labels, edges.first, kind)
    return _split(colours, shared, (sums[shared] >> np.uint64(32)).astype(np.int64))


def _split_exactly(split: Ints, colours: Ints, kinds: list[Edges]) -> Ints:
    """Split ``split`` further, by the messages that ``colours`` send."""
    shared = _shared(split)
    copies, nodes = np.nonzero(shared)
    inboxes = [edges.inboxes(nodes) for edges in kinds]
    sizes = np.sum([stops - starts for starts, stops in inboxes], axis=0)
    check_size(radix := int(sizes.sum()))
    sent, used = [], 0
    for edges, inbox in zip(kinds, inboxes, strict=True):
        owners, numbers = edges.messages(colours, copies, inbox)
        sent.append(owners * radix + numbers + used)
        used += len(numbers)
    in_order = np.sort(np.concatenate(sent)) % max(radix, 1)
    return _split(split, shared, number_segments(in_order, sizes))
