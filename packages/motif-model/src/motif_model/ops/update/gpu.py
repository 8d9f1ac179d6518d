"""``state + ReLU(LayerNorm(Linear([state, message])))`` on the GPU, in Triton, for inference."""

import torch
import triton
import triton.language as tl
from torch import Tensor

ROWS = 32


def forward(epsilon: float, *tensors: Tensor) -> Tensor:
    state, *others = (tensor.contiguous() for tensor in tensors)
    out, width = torch.empty_like(state), state.shape[-1]
    if count := state.numel() // width:
        with torch.cuda.device_of(out):
            update_rows[triton.cdiv(count, ROWS),](
                out,
                state,
                *others,
                epsilon,
                count,
                width,
                triton.next_power_of_2(width),
                ROWS,
                enable_fp_fusion=True,
            )
    return out


@triton.jit
def update_rows(
    out: tl.tensor,
    state: tl.tensor,
    message: tl.tensor,
    matrix: tl.tensor,
    bias: tl.tensor,
    gain: tl.tensor,
    shift: tl.tensor,
    epsilon: tl.tensor,
    count: tl.tensor,
    width: tl.constexpr,
    columns: tl.constexpr,
    rows: tl.constexpr,
) -> None:
    """One program takes some rows. ``columns`` is the width, rounded up to a power of two."""
    row, column = tl.program_id(0).to(tl.int64) * rows + tl.arange(0, rows), tl.arange(0, columns)
    used = column < width
    places, mask = row[:, None] * width + column[None, :], (row < count)[:, None] & used[None, :]
    weights, square = (
        matrix + column[None, :] * 2 * width + column[:, None],
        used[:, None] & used[None, :],
    )
    own = tl.load(state + places, mask=mask, other=0.0)
    received = tl.load(message + places, mask=mask, other=0.0)
    # Tensor cores would round to ten bits, and change the ranks.
    mixed = tl.dot(own, tl.load(weights, mask=square, other=0.0), input_precision="ieee")
    for_message = tl.load(weights + width, mask=square, other=0.0)
    mixed = tl.dot(received, for_message, mixed, input_precision="ieee")
    mixed += tl.load(bias + column, mask=used, other=0.0)[None, :]
    centred = tl.where(used[None, :], mixed - tl.sum(mixed, axis=1)[:, None] / width, 0.0)
    normal = centred / tl.sqrt(tl.sum(centred * centred, axis=1)[:, None] / width + epsilon)
    normal *= tl.load(gain + column, mask=used, other=0.0)[None, :]
    normal += tl.load(shift + column, mask=used, other=0.0)[None, :]
    tl.store(out + places, own + tl.where(normal <= 0, 0.0, normal), mask=mask)  # a NaN stays
