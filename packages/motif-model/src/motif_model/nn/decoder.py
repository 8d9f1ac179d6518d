"""From an entity's state to its logit."""

import torch
from torch import Tensor, nn
from torch.nn.functional import linear

from motif_model.nn.stock import is_stock, stock


@stock
class Decoder(nn.Module):
    """An MLP of the entity's state and the query relation's, side by side."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.hidden = nn.Linear(2 * width, 2 * width)
        self.output = nn.Linear(2 * width, 1)

    def forward(self, states: Tensor, query_states: Tensor) -> Tensor:
        """``(batch, entities)``, from ``(batch, entities, width)`` and ``(batch, width)``."""
        if is_stock(self.hidden):
            matrix, bias = self.given_queries(query_states)
            hidden = torch.relu_(linear(states, matrix) + bias[:, None])
        else:
            joined = torch.cat([states, query_states[:, None].expand_as(states)], dim=2)
            hidden = torch.relu(self.hidden(joined))
        logits: Tensor = self.output(hidden)
        return logits.squeeze(-1)

    def given_queries(self, query_states: Tensor) -> tuple[Tensor, Tensor]:
        """The first layer as a matrix for entities, with each query's part in a bias."""
        for_entity, for_query = self.hidden.weight.chunk(2, dim=1)
        return for_entity, linear(query_states, for_query, self.hidden.bias)
