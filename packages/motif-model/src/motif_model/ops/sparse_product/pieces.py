"""Cutting the rows of hubs into pieces, so that no GPU program walks one alone."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from motif_theory.rows import Ints, spans

LONGEST_PIECE = 512


class Pieces(NamedTuple):
    """The rows of ``bounds`` are each piece's first entry, its end, and the row that gets its sum.

    A piece of a longer row has the target ``-1 - n``. Its sum is entry n of the next level, which
    has ``spilled`` entries. Fixed places need no atomics, so sums are reproducible.
    """

    bounds: Tensor
    entries: int
    spilled: int


def pieces_of(pointers: Tensor) -> list[Pieces]:
    """The levels of pieces. They are kept with the pointers, and so freed with their index."""
    if "pieces" not in vars(pointers):
        attach_pieces(pointers, pointers.cpu().numpy())
    levels: list[Pieces] = vars(pointers)["pieces"]
    return levels


def attach_pieces(pointers: Tensor, values: Ints) -> None:
    """Given the pointers' values too, this need not wait for the device."""
    levels, rows = [], np.arange(len(values) - 1)
    while len(rows):
        counts = np.maximum(-(-np.diff(values) // LONGEST_PIECE), 1)
        owners, numbers = spans(0 * counts, counts)
        starts, is_cut = values[owners] + numbers * LONGEST_PIECE, counts[owners] > 1
        stops = np.minimum(starts + LONGEST_PIECE, values[owners + 1])
        targets = np.where(is_cut, -is_cut.cumsum(), rows[owners])
        bounds = torch.from_numpy(np.stack([starts, stops, targets])).to(pointers.device)
        levels.append(Pieces(bounds, int(values[-1]), int(is_cut.sum())))
        rows, values = rows[counts > 1], np.append(0, counts[counts > 1].cumsum())
    vars(pointers)["pieces"] = levels
