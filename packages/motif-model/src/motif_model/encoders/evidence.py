"""Corrects a link's logit by what the graph's rules say about it."""

import numpy as np
import torch
from torch import Tensor, nn

from motif_model.encoders.weighted import weighted_lift
from motif_model.graphs import once_per_graph
from motif_theory import Graph
from motif_theory.motifs.sets import MotifSet
from motif_theory.rules import KINDS, Rules


class RuleEvidence(nn.Module):
    """An MLP of the confidences, the logit and the query's state, added where any rule fires.

    It reads each confidence on two scales, and as a share of the query's highest.
    """

    def __init__(self, motifs: MotifSet, width: int, distinct: bool) -> None:
        super().__init__()
        self.motifs, self.distinct = motifs, distinct
        self.hidden = nn.Linear(6 * KINDS + 1, width, bias=False)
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
        found = self.rules(graph).evidence(sources.cpu().numpy(), queries.cpu().numpy())
        items, columns, confidences = found
        confidences = confidences.reshape(-1, 2 * KINDS)
        highest = found.highest(len(sources)).reshape(-1, 2 * KINDS) + np.float32(1e-3)
        if candidates is not None:
            row_of = np.full((len(sources), len(graph.entities)), -1)
            row_of[items, columns] = np.arange(len(items))
            rows = np.take_along_axis(row_of, candidates.cpu().numpy(), axis=1)
            items, columns = np.nonzero(rows >= 0)
            confidences = confidences[rows[items, columns]]
        places = torch.from_numpy(items * logits.shape[1] + columns).to(logits.device)
        sure, most = (torch.from_numpy(x).to(logits) for x in (confidences, highest[items]))
        before = logits.flatten().index_select(0, places)[:, None]
        inputs = torch.cat(
            [2 * sure.log1p(), (256 * sure).log1p() / 2, 3 * sure / most, before / 4], dim=1
        )
        bias = self.query(query_states).index_select(0, torch.from_numpy(items).to(logits.device))
        gains = self.output(torch.relu_(torch.addmm(bias, inputs, self.hidden.weight.T)))
        return logits.flatten().index_add(0, places, gains[:, 0]).view_as(logits)

    def rules(self, graph: Graph) -> Rules:
        return _rules(graph.with_inverses(), self.motifs, self.distinct)

    def borrow_rules(self, graph: Graph, lender: Graph) -> None:
        """Apply to a graph the rules that were counted on another with the same relations."""
        self.rules(lender)
        weighted_lift.results[graph.with_inverses()] = weighted_lift.results[lender.with_inverses()]


@once_per_graph
def _rules(graph: Graph, motifs: MotifSet, distinct: bool) -> Rules:
    return Rules.of(graph, weighted_lift(graph, motifs, distinct))
