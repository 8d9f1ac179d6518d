"""The loss of a batch and its gradients, over threads, accumulation and processes."""

import math
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from inspect import signature

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad, softplus
from torch.nn.parallel import DistributedDataParallel

from motif_model.devices import free_bytes
from motif_model.distributed import Processes
from motif_model.models.model import MotifModel
from motif_model.nn.layers import dropout_seed, ids_for, to_device
from motif_model.nn.stock import is_stock
from motif_model.ops.threads import in_parallel
from motif_model.training.batches import Batch
from motif_model.training.negatives import is_sparse, sample_negatives, sampling_pays
from motif_model.training.settings import TrainingSettings
from motif_theory import Graph, InputError
from motif_theory.rows import Ints

# Of one layer's states, so that a part's memory is small and reused.
_CPU_PART_ELEMENTS, _GPU_PART_ELEMENTS = 2**22, 2**26
_NEGATIVES_STREAM = 4
_KEPT_FOR_A_LAYER = 8  # tensors of the size of its states, until the backward pass


def adversarial_loss(logits: Tensor, has_negatives: Tensor, temperature: float) -> Tensor:
    """Each row's cross-entropy: half on the answer in column 0, and half on the negatives, which
    count for more the higher they score.
    """
    weights = torch.softmax(logits[:, 1:].detach() / temperature, dim=1)
    on_negatives = (weights * softplus(logits[:, 1:])).sum(dim=1)
    return (softplus(-logits[:, 0]) + on_negatives * has_negatives) / 2


def softmax_loss(logits: Tensor, answers: Tensor, is_negative: Tensor) -> Tensor:
    """Each row's cross-entropy among its answer, all negatives, and "no answer" with the logit 0.

    That last choice makes the logits of different queries comparable.
    """
    own = torch.where(answers < 0, 0, logits.gather(1, answers.clamp(min=0)))
    none = torch.zeros_like(own).masked_fill(answers < 0, -math.inf)
    choices = torch.cat([own, none, logits.masked_fill(~is_negative, -math.inf)], dim=1)
    return choices.logsumexp(dim=1) - own[:, 0]


def sampled_softmax_loss(logits: Tensor, has_answer: Tensor, weights: Tensor) -> Tensor:
    """The same for the answer in column 0, and negatives with the logarithms of their weights."""
    logits = logits + pad(weights, (1, 0))
    is_negative = pad(torch.ones_like(weights, dtype=torch.bool), (1, 0))
    return softmax_loss(logits, has_answer.long() - 1, is_negative)


class Gradients:
    """Fills the model's ``grad`` with that of a batch's mean loss, however the batch is divided."""

    def __init__(self, model: MotifModel, settings: TrainingSettings, processes: Processes) -> None:
        if settings.batch_size < processes.count * settings.accumulation:
            raise InputError(
                f"A batch of {settings.batch_size} cannot be divided among {processes.count} "
                f"processes and {settings.accumulation} accumulation steps. Raise the batch size."
            )
        self.model, self.settings, self.processes = model, settings, processes
        self.replica, self.is_stock = None, is_stock(model)
        self.has_second_loss = (  # a user's forward may not take the option
            settings.network_loss > 0 and "before_rules" in signature(model.forward).parameters
        )
        self.part_elements = _CPU_PART_ELEMENTS
        if model.device.type != "cpu":
            kept = _KEPT_FOR_A_LAYER * model.config.entity_layers * model.dtype.itemsize
            self.part_elements = min(_GPU_PART_ELEMENTS, free_bytes(model.device) // kept + 1)
        if processes.count > 1:  # a lift can leave a motif's weights unused
            self.replica = DistributedDataParallel(model, find_unused_parameters=True)

    def fill(self, batch: Batch, step: int) -> float:
        """Returns the batch's loss."""
        own = np.array_split(np.arange(self.settings.batch_size), self.processes.count)
        rows = own[self.processes.rank]
        each, on_cpu = self._elements_per_item(batch.graph), self.model.device.type == "cpu"
        threads = torch.get_num_threads() if on_cpu and self.is_stock and not self.replica else 1
        parts = math.ceil(len(rows) * each / self.part_elements / threads) * threads
        shares = np.array_split(rows, min(max(parts, self.settings.accumulation), len(rows)))
        self.model.zero_grad()
        if self.replica:
            losses: list[Tensor] | None = [
                self._backward(batch, step, share, share is shares[-1]) for share in shares
            ]
        elif (losses := self._add_up(batch, step, shares, threads)) is None:
            self.part_elements = each * (len(shares[0]) // 2)
            return self.fill(batch, step)
        assert losses
        return self.processes.total(torch.stack(losses).sum()).item()

    def _elements_per_item(self, graph: Graph) -> int:
        """About how many numbers one item needs in a layer's states.

        This also builds the lift and the indices, before threads need them.
        """
        model = self.model
        if self.settings.loss == "softmax":
            saving = 8 if sampling_pays(model, graph) else 1  # few rows are needed
        elif model.device.type != "cpu":
            saving = 1
        elif model.config.degrees:
            saving = 8  # most rows are a background, which a part's items share
        else:
            saving = 4 if self.is_stock and is_sparse(graph) else 1
        return sum(model.prepare(graph)) * model.config.width // saving

    def _loss(self, batch: Batch, step: int, rows: Ints) -> Tensor:
        sources, queries, candidates, is_negative = (
            ids_for(self.model, torch.from_numpy(x[rows]), self.model.device) for x in batch[1:]
        )
        is_negative = to_device(is_negative, self.model.device)
        seed = np.random.SeedSequence([self.settings.seed, step, rows[0]]).generate_state(1)[0]
        with dropout_seed(int(seed), self.model.device, everywhere=not self.is_stock):
            loss: Callable[[Tensor], Tensor]
            if self.settings.loss == "adversarial":
                temperature = self.settings.temperature
                loss = partial(adversarial_loss, has_negatives=is_negative, temperature=temperature)
            elif sampling_pays(self.model, batch.graph):
                asked = np.column_stack([batch.sources, batch.queries])[rows]
                seeds = [[self.settings.seed, _NEGATIVES_STREAM, step, row] for row in rows]
                ids, weights = sample_negatives(self.model, batch.graph, asked, is_negative, seeds)
                loss = partial(sampled_softmax_loss, has_answer=candidates >= 0, weights=weights)
                candidates = torch.cat([candidates.clamp(min=0), ids], dim=1)
            else:
                answers, candidates = to_device(candidates, self.model.device), None
                loss = partial(softmax_loss, answers=answers, is_negative=is_negative)
            before: list[Tensor] = []
            options = {"before_rules": before} if self.has_second_loss else {}
            model = self.replica or self.model
            losses = loss(model(batch.graph, sources, queries, candidates, **options))
        if before:
            losses = losses + self.settings.network_loss * loss(before[0])
        return losses.sum() / self.settings.batch_size

    def _backward(self, batch: Batch, step: int, rows: Ints, last: bool) -> Tensor:
        with self.replica.no_sync() if self.replica and not last else nullcontext():
            loss = self._loss(batch, step, rows)
            (loss * self.processes.count).backward()  # the replicas' gradients are averaged
        return loss.detach()

    def _add_up(
        self, batch: Batch, step: int, shares: list[Ints], threads: int
    ) -> list[Tensor] | None:
        """Threads take whole shares. Their gradients are added in order, to be reproducible.

        None if the device ran out of memory, and the shares could be smaller.
        """
        parameters = [p for p in self.model.parameters() if p.requires_grad]

        def differentiate(rows: Ints) -> tuple[Tensor, tuple[Tensor | None, ...]]:
            loss = self._loss(batch, step, rows)
            return loss.detach(), torch.autograd.grad(loss, parameters, allow_unused=True)

        try:
            results = in_parallel(differentiate, shares, threads)
        except torch.OutOfMemoryError:
            if len(shares[0]) == 1:
                raise
            return None
        for _, gradients in results:
            for parameter, gradient in zip(parameters, gradients, strict=True):
                if gradient is not None:
                    previous = parameter.grad
                    parameter.grad = (
                        gradient.contiguous() if previous is None else previous + gradient
                    )
        return [loss for loss, _ in results]
