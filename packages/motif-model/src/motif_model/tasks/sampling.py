"""Priority sampling, which draws a few items that stand for all."""

from collections.abc import Iterable, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad


def priority_sample(
    sizes: Tensor, count: int, seeds: Iterable[Sequence[int]]
) -> tuple[Tensor, Tensor]:
    """From each row, ``count`` columns and their weights. Sizes and weights are logarithms.

    A large item is drawn more often, and has a lower weight. So a weighted sum over the sample is
    an unbiased estimate of the sum over the row. Each row has its own seed, so that it does not
    matter how rows are batched.
    """
    lots = np.stack([np.random.default_rng(seed).random(sizes.shape[1]) for seed in seeds])
    priorities = sizes - torch.from_numpy(np.log1p(-lots)).to(sizes.dtype)
    highest, places = pad(priorities, (0, 1), value=-torch.inf).topk(count + 1)
    places = places[:, :-1].clamp(max=sizes.shape[1] - 1)
    weights = (highest[:, -1:] - sizes.gather(1, places)).clamp(min=0)
    return places, weights.masked_fill(highest[:, :-1].isneginf(), -torch.inf)
