"""Finding a calibration: stored with the model, kept by the graph, or made now if it is wanted."""

from __future__ import annotations

import hashlib
from dataclasses import replace
from threading import Lock
from typing import Any

import numpy as np
import torch

from motif_model.calibration.calibration import Calibration
from motif_model.calibration.limits import DEFAULT_MISSING_SHARE, check_share, too_small
from motif_model.calibration.plan import plan_for, seconds_for_links
from motif_model.calibration.signals import Numbers, scores_as_heads, scores_of
from motif_model.data.hiding import each_without_itself
from motif_model.models.config import TrainingGraph
from motif_model.models.model import MotifModel
from motif_model.nn.stock import is_stock
from motif_model.tasks.scoring import Progress, with_progress
from motif_theory import Graph, PreparedGraph
from motif_theory.rows import Ints

_FEW_SECONDS = 4.0
_MOST_KEPT = 8
_MOST_EDITED_SHARE = 0.02

Key = tuple[str, float]


def find_calibration(
    model: MotifModel,
    graph: Graph,
    missing_share: float,
    wanted: bool | None = True,
    link_count: int = 0,
) -> Calibration | None:
    """If ``wanted`` is None, only where it and so many links' probabilities take a few seconds."""
    check_share(missing_share)
    if wanted is False or too_small(graph):
        return None
    key, (kept, lock) = _key(model, missing_share), _kept_by(graph)
    with lock:
        found = kept.get(key) if is_stock(model) else None
        found = found or _stored(model, graph, key)
        if wanted is None:
            if not (found or is_stock(model)):  # a user's code may be of any speed
                return None
            seconds = 0 if found else plan_for(model, graph).seconds
            if seconds + seconds_for_links(model, graph, link_count) > _FEW_SECONDS:
                return None
        if len(kept) >= _MOST_KEPT:
            kept.clear()
        kept[key] = found or Calibration.of(model, graph, missing_share)
        return kept[key]


def link_probabilities(
    model: MotifModel,
    graph: Graph,
    links: Ints,
    calibration: Calibration,
    progress: Progress | None = None,
) -> tuple[Numbers, Numbers]:
    """Each link's probability, and its logit as a tail. A fact of the graph is hidden first."""
    found, rounds = np.empty((2, len(links))), each_without_itself(graph, links)
    for visible, places, report in with_progress(rounds, links, progress):
        as_tails = scores_of(model, visible, links[places], report)
        as_heads = scores_as_heads(model, visible, links[places], as_tails)
        chances = calibration.probabilities(visible, links[places], as_tails, as_heads)
        found[:, places] = chances, as_tails.logits
    return found[0], found[1]


def to_store(model: MotifModel, graph: Graph) -> dict[str, Any] | None:
    """The calibration that a model carries for the graph that it was fine-tuned on."""
    calibration = find_calibration(model, graph, DEFAULT_MISSING_SHARE)
    if calibration is None:
        return None
    made_for = _made_for(graph, _key(model, DEFAULT_MISSING_SHARE))
    return {"facts": len(graph), "made_for": made_for, **calibration.to_dict()}


def carry_over(model: MotifModel, old: Graph, new: Graph, missing_share: float) -> None:
    """Let an edited graph keep a calibration that is dear, until a fiftieth of it has changed."""
    if new is old or too_small(old):
        return
    key = _key(model, missing_share)
    found = _kept_by(old)[0].get(key) or _stored(model, old, key)
    if found and (found.edits or model.calibration or plan_for(model, old).seconds > _FEW_SECONDS):
        edits = found.edits + abs(len(new) - len(old))
        if edits <= _MOST_EDITED_SHARE * len(old):
            _kept_by(new)[0][key] = replace(found, edits=edits)


def _stored(model: MotifModel, graph: Graph, key: Key) -> Calibration | None:
    stored = model.calibration
    if (
        not stored
        or stored.get("facts") != len(graph)
        or stored.get("made_for") != _made_for(graph, key)
    ):
        return None
    return Calibration.from_dict(stored)


def _made_for(graph: Graph, key: Key) -> dict[str, Any]:
    facts = PreparedGraph(graph, inverses=False).derived(_digest)
    return {"facts": facts, "weights": key[0], "missing_share": key[1]}


def _digest(prepared: PreparedGraph) -> str | None:
    return TrainingGraph.of(prepared.graph, "").sha256


def _key(model: MotifModel, missing_share: float) -> Key:
    digest = hashlib.sha256(repr(model.config.to_dict()).encode())
    weights = torch.cat([tensor.flatten() for tensor in model.state_dict().values()])
    digest.update(weights.cpu().double().numpy().tobytes())
    return digest.hexdigest(), float(missing_share)


def _kept_by(graph: Graph) -> tuple[dict[Key, Calibration], Lock]:
    return PreparedGraph(graph, inverses=False).derived(_nothing_yet)


def _nothing_yet(graph: PreparedGraph) -> tuple[dict[Key, Calibration], Lock]:
    return {}, Lock()
