"""Dense steps for CPU kernels that are compiled for one width, and hold a row in registers."""

from typing import Any, NamedTuple

import numpy as np
from llvmlite.binding import get_host_cpu_features

from motif_model.ops.lanes import (
    LINE,
    Count,
    load,
    multiply_add,
    splat,
    store,
    total,
    zero_unless_positive,
)
from motif_model.ops.threads import Floats
from motif_theory.compiling import helper

BLOCK = 32  # rows that go through a layer together
_WIDEST = 128
_STRIPS = (64, 32, 16) if get_host_cpu_features().get("avx512f") else (16,)


class Shape(NamedTuple):
    """The lanes of a row, and of the strip of columns that a matrix product takes at once."""

    row: Count
    strip: Count

    @classmethod
    def of(cls, width: int) -> "Shape":
        strip = next(strip for strip in _STRIPS if width % strip == 0)
        return cls((0,) * (width // LINE), (0,) * (strip // LINE))


def fits_registers(width: int) -> bool:
    return width % LINE == 0 and width <= _WIDEST


@helper
def add_product(
    out: Floats, left: Floats, steps: tuple[int, int], right: Floats, rows: int, strip: Count
) -> None:
    """``out += left @ right``, where ``left[i, k]`` is at ``i * steps[0] + k * steps[1]``.

    ``left`` is flat. It and ``out`` need room for ``rows`` rounded up to a multiple of 4.
    """
    depth, width = right.shape
    down, across = np.uint64(steps[0]), np.uint64(steps[1])  # so numba tests for no negative index
    for column in range(0, width, LINE * len(strip)):
        for row in range(0, rows, 4):
            at, place = row * width + column, np.uint64(row) * down
            s0, s1 = load(out, at, strip), load(out, at + width, strip)
            s2, s3 = load(out, at + 2 * width, strip), load(out, at + 3 * width, strip)
            for k in range(depth):
                weights = load(right, k * width + column, strip)
                s0 = multiply_add(splat(left[place], strip), weights, s0)
                s1 = multiply_add(splat(left[place + down], strip), weights, s1)
                s2 = multiply_add(splat(left[place + down + down], strip), weights, s2)
                s3 = multiply_add(splat(left[place + down + down + down], strip), weights, s3)
                place += across
            store(out, at, s0)
            store(out, at + width, s1)
            store(out, at + 2 * width, s2)
            store(out, at + 3 * width, s3)


@helper
def mean_of(lanes: Any, row: Count) -> Any:
    return splat(total(lanes) * np.float32(1 / (LINE * len(row))), row)


@helper
def standardised(mixed: Any, epsilon: float, row: Count) -> tuple[Any, Any]:
    """A row with mean 0 and variance 1, and the factor that scaled it."""
    centred = mixed - mean_of(mixed, row)
    variance = total(centred * centred) * np.float32(1 / (LINE * len(row)))
    scale = splat(np.float32(1) / np.sqrt(variance + np.float32(epsilon)), row)
    return centred * scale, scale


@helper
def activated(mixed: Any, gain: Any, shift: Any, epsilon: float, row: Count) -> Any:
    """``ReLU(LayerNorm(mixed))``."""
    shifted = multiply_add(standardised(mixed, epsilon, row)[0], gain, shift)
    return zero_unless_positive(shifted, shifted)


def aligned_empty(*shape: int) -> Floats:
    """An array that starts on a cache line. Pages that stay untouched cost no memory."""
    size = int(np.prod(shape))
    memory = np.empty(size + LINE, np.float32)
    skip = -memory.ctypes.data % 64 // 4
    return memory[skip : skip + size].reshape(shape)
