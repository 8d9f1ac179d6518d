"""Message functions: what an entity sends along a fact."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar

import torch
from torch import Tensor, nn
from torch.nn.functional import leaky_relu

from motif_model.nn.stock import has_hooks, stock
from motif_model.ops.sparse_product import sparse_product
from motif_model.ops.sparse_product.index import SparseIndex
from motif_theory import InputError
from motif_theory.registry import Registry

MESSAGES: Registry[Message] = Registry("message")


class Message(nn.Module):
    """A message function. Subclass it with a ``name``, and define ``message``.

    Each layer has its own, so it may have weights.

    Args:
        width: The size of a state.
    """

    needs_a_state: ClassVar[bool] = False  # whether a sender with the state zero sends zero

    def __init_subclass__(cls, name: str | None = None, **options: Any) -> None:
        super().__init_subclass__(**options)
        MESSAGES.add(name, cls)

    def __init__(self, width: int) -> None:
        super().__init__()

    def message(self, senders: Tensor, relations: Tensor) -> Tensor:
        """The message along each fact, from the state of its sender and the vector of its relation.

        All are ``(batch, facts, width)``, but the relations may have a batch of 1.
        """
        raise NotImplementedError

    def forward(self, inbox: Inbox) -> Tensor:
        return self.message(inbox.along_facts(inbox.states), inbox.fact_relations())


class ProductMessage(Message):
    """A message that is a sum of element-wise products. Define ``factors`` in place of ``message``.

    Its sum is a sparse product, which needs no vector for each fact.
    """

    def factors(self, senders: Tensor, relations: Tensor) -> list[tuple[Tensor, Tensor]]:
        """Each product's factor from the senders, and its factor from the relations."""
        raise NotImplementedError

    def message(self, senders: Tensor, relations: Tensor) -> Tensor:
        return _total([one * other for one, other in self.factors(senders, relations)])


@stock
class Multiply(ProductMessage, name="multiply"):
    """DistMult's message."""

    needs_a_state = True

    def factors(self, senders: Tensor, relations: Tensor) -> list[tuple[Tensor, Tensor]]:
        return [(senders, relations)]


@stock
class Add(ProductMessage, name="add"):
    """TransE's message."""

    def factors(self, senders: Tensor, relations: Tensor) -> list[tuple[Tensor, Tensor]]:
        ones = torch.ones_like
        return [(ones(senders[:1]), relations), (senders, ones(relations[:1]))]


@stock
class Rotate(ProductMessage, name="rotate"):
    """RotatE's message: a complex product, with the real parts in the first half of a vector."""

    needs_a_state = True

    def __init__(self, width: int) -> None:
        super().__init__(width)
        if width % 2:
            raise InputError(f"The message rotate needs an even width, not {width}.")

    def factors(self, senders: Tensor, relations: Tensor) -> list[tuple[Tensor, Tensor]]:
        (real, imaginary), (cosine, sine) = senders.chunk(2, -1), relations.chunk(2, -1)
        turned = torch.cat([-imaginary, real], -1)
        return [(senders, cosine.tile(2)), (turned, sine.tile(2))]


@stock
class Attend(Message, name="attend"):
    """GATv2's ``m = W·sender + relation``, weighted by softmax of ``a·LeakyReLU(U·receiver + m)``.

    Each receiver also has a silent message with the score 0, so that numbers of messages count.
    """

    def __init__(self, width: int) -> None:
        super().__init__(width)
        self.sender = nn.Linear(width, width)
        self.receiver = nn.Linear(width, width, bias=False)
        self.score = nn.Linear(width, 1, bias=False)

    def forward(self, inbox: Inbox) -> Tensor:
        rows, own = inbox.receivers(), inbox.own_states
        values = inbox.along_facts(self.sender(inbox.states)) + inbox.fact_relations()
        scores = self.score(leaky_relu(values + self.receiver(own).index_select(1, rows), 0.2))
        highest = scores.new_zeros(*own.shape[:2], 1).scatter_reduce_(
            1, rows[None, :, None].expand_as(scores), scores.detach(), "amax"
        )
        weights = (scores - highest.index_select(1, rows)).exp()
        totals = (-highest).exp().index_add(1, rows, weights)
        weighted: Tensor = weights / totals.index_select(1, rows) * values
        return weighted


@dataclass(frozen=True)
class Inbox:
    """The messages of one layer, which are computed only in the form that is asked for.

    Attributes:
        function: The message function.
        index: The facts, as (receiver, relation, sender).
        relations: The relations' vectors, ``(batch or 1, relations, width)``.
        states: The senders' states, ``(batch, senders, width)``.
        own_states: The receivers' states, ``(batch, receivers, width)``.
    """

    function: Message
    index: SparseIndex
    relations: Tensor
    states: Tensor
    own_states: Tensor

    def each(self) -> Tensor:
        """Every message, ``(batch, facts, width)``, in the order of ``receivers()``."""
        messages: Tensor = self.function(self)
        return messages

    def sum(self) -> Tensor:
        """The sum of each receiver's messages, ``(batch, receivers, width)``."""
        if isinstance(self.function, ProductMessage) and _only_multiplies(self.function):
            factors = self.function.factors(self.states, self.relations)
            return _total([sparse_product(self.index, other, one) for one, other in factors])
        messages = self.each()
        sums = messages.new_zeros(len(messages), self.index.sizes[0], messages.shape[2])
        return sums.index_add(1, self.receivers(), messages)

    def counts(self) -> Tensor:
        """How many messages each receiver has, ``(receivers, 1)``."""
        return self.index.by_row(self.states.device)[0].diff()[:, None]

    def receivers(self) -> Tensor:
        """The receiver of each message, ``(facts,)``."""
        return torch.repeat_interleave(self.counts()[:, 0], output_size=len(self.index))

    def along_facts(self, by_sender: Tensor) -> Tensor:
        """For each fact, its sender's row of a ``(batch, senders, any)`` tensor."""
        return by_sender.index_select(1, self.index.by_row(self.states.device)[2])

    def fact_relations(self) -> Tensor:
        """For each fact, its relation's vector."""
        return self.relations.index_select(1, self.index.by_row(self.states.device)[1])


def _only_multiplies(function: ProductMessage) -> bool:
    return not has_hooks(function) and all(
        getattr(getattr(function, name), "__func__", None) is getattr(ProductMessage, name)
        for name in ("forward", "message")
    )


def _total(terms: list[Tensor]) -> Tensor:
    return sum(terms[1:], terms[0])
