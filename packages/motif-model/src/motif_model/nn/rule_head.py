"""Corrects a link's logit by what the graph's rules say about it."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from motif_model.nn.layers import to_device
from motif_model.nn.stock import stock
from motif_model.ops.eager import eager
from motif_model.ops.threads import in_parallel
from motif_theory import Graph, PreparedGraph
from motif_theory.rows import Ints
from motif_theory.rules import Evidence, find_evidence, rule_kinds

_QUERIES_WORTH_A_THREAD = 4


@stock
class RuleHead(nn.Module):
    """An MLP of the confidences, the logit and the query's state, added where any rule fires.

    It reads each confidence on two scales, and as a share of the query's highest.
    """

    def __init__(self, kinds: bool | Sequence[str], width: int, distinct: bool) -> None:
        super().__init__()
        self.kinds, self.distinct = rule_kinds(kinds), distinct
        self.hidden = nn.Linear(6 * len(self.kinds) + 1, width, bias=False)
        self.query = nn.Linear(width, width)
        self.output = nn.Linear(width, 1)

    def forward(
        self,
        graph: Graph,
        logits: Tensor,
        query_states: Tensor,
        sources: Tensor,
        queries: Tensor,
        candidates: Tensor | None = None,
    ) -> Tensor:
        """The corrected ``(batch, entities or candidates)`` logits."""
        items, places, sure, most = self._evidence(graph, logits, sources, queries, candidates)
        before = logits.flatten().index_select(0, places)[:, None]
        relative = 3 * sure / (most + 1e-3).index_select(0, items)
        inputs = torch.cat([2 * sure.log1p(), (256 * sure).log1p() / 2, relative, before / 4], 1)
        hidden = self.hidden(inputs) + self.query(query_states).index_select(0, items)
        gains = self.output(torch.relu_(hidden))
        return logits.flatten().index_add(0, places, gains[:, 0]).view_as(logits)

    def prepare(self, graph: Graph) -> None:
        for kind in self.kinds:
            kind.prepare(PreparedGraph(graph, distinct=self.distinct))

    @eager
    def _evidence(
        self,
        graph: Graph,
        logits: Tensor,
        sources: Tensor,
        queries: Tensor,
        candidates: Tensor | None,
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """For each link that a rule fires for: its item, its place among the logits and its
        confidences. Last, each item's highest confidences.
        """
        prepared = PreparedGraph(graph, distinct=self.distinct)
        asked = np.array([torch.as_tensor(ids).tolist() for ids in (sources, queries)], np.int64)
        threads = min(torch.get_num_threads(), len(logits) // _QUERIES_WORTH_A_THREAD)
        parts = np.array_split(np.arange(len(logits)), max(threads, 1))

        def find(part: Ints) -> Evidence:
            found = find_evidence(prepared, self.kinds, *asked[:, part])
            return found._replace(items=part[found.items])

        self.prepare(graph)
        found = zip(*in_parallel(find, parts, threads), strict=True)
        items, columns, confidences, highest = (
            np.concatenate(x) if len(x) > 1 else x[0] for x in found
        )
        if candidates is not None:
            row_of = np.full((len(logits), len(graph.entities)), -1)
            row_of[items, columns] = np.arange(len(items))
            rows = np.take_along_axis(row_of, torch.as_tensor(candidates).cpu().numpy(), axis=1)
            items, columns = np.nonzero(rows >= 0)
            confidences = confidences[rows[items, columns]]
        arrays = items, items * logits.shape[1] + columns, confidences, highest
        owners, places, sure, most = (to_device(torch.from_numpy(x), logits.device) for x in arrays)
        return owners, places, sure.flatten(1).to(logits.dtype), most.flatten(1).to(logits.dtype)
