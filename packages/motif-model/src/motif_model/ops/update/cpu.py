"""``state + ReLU(LayerNorm(Linear([state, message])))`` and its gradients, on the CPU."""

from itertools import pairwise

import torch
from torch import Tensor

from motif_model.ops.dense import BLOCK, Shape, activated, add_product, mean_of, standardised
from motif_model.ops.lanes import LINE, load, multiply_add, splat, store, zero_unless_positive
from motif_model.ops.threads import Floats, as_array, in_parallel, threads_for
from motif_theory.compiling import helper, kernel


def forward(epsilon: float, *tensors: Tensor) -> tuple[Tensor, Tensor]:
    """The new state, and the linear layer's output."""
    state, message, matrix, *vectors = tensors
    out, mixed = state.new_empty(state.shape), state.new_empty(state.shape)
    weights = as_array(matrix.T), as_array(torch.stack(vectors))
    shares, shape = _shares(state, message, out, mixed), Shape.of(len(matrix))
    scratch = as_array(state.new_zeros(len(shares), 3, BLOCK * len(matrix)))
    in_parallel(
        lambda i: _forward(*shares[i], *weights, epsilon, scratch[i], shape),
        range(len(shares)),
        len(shares),
    )
    return out, mixed


def backward(epsilon: float, grad: Tensor, mixed: Tensor, *tensors: Tensor) -> tuple[Tensor, ...]:
    """The gradient of each tensor that ``forward`` took."""
    state, message, matrix, *vectors = tensors
    width, onto_inputs = len(matrix), (state.new_empty(state.shape), state.new_empty(state.shape))
    shares = _shares(state, message, mixed, grad, *onto_inputs)
    weights = as_array(matrix), as_array(torch.stack(vectors))
    onto_weights = state.new_zeros(len(shares), 2 * width + 3, width)
    sums, scratch = as_array(onto_weights), as_array(state.new_zeros(len(shares), 5, BLOCK * width))
    in_parallel(
        lambda i: _backward(*shares[i], *weights, epsilon, sums[i], scratch[i], Shape.of(width)),
        range(len(shares)),
        len(shares),
    )
    onto_weights = onto_weights.sum(0)
    return *onto_inputs, onto_weights[:-3].T, *onto_weights[-3:]


def _shares(*tensors: Tensor) -> list[list[Floats]]:
    """For each thread, its rows of every tensor."""
    arrays = [as_array(tensor).reshape(-1, tensor.shape[-1]) for tensor in tensors]
    threads = threads_for(arrays[0].size)
    bounds = [len(arrays[0]) * thread // threads for thread in range(threads + 1)]
    return [[array[start:stop] for array in arrays] for start, stop in pairwise(bounds)]


@helper
def _join(out: Floats, state: Floats, message: Floats, count: int, shape: Shape) -> None:
    width = LINE * len(shape.row)
    for at in range(0, count * width, width):
        store(out, 2 * at, load(state, at, shape.row))
        store(out, 2 * at + width, load(message, at, shape.row))


@kernel
def _forward(
    state: Floats,
    message: Floats,
    out: Floats,
    mixed: Floats,
    matrix: Floats,
    vectors: Floats,
    epsilon: float,
    scratch: Floats,
    shape: Shape,
) -> None:
    row, width = shape.row, LINE * len(shape.row)
    sums, inputs = scratch[0], scratch[1:].reshape(-1)
    for first in range(0, len(state), BLOCK):
        count = min(BLOCK, len(state) - first)
        _join(inputs, state[first:], message[first:], count, shape)
        for i in range(count):
            store(sums, i * width, load(vectors, 0, row))
        add_product(sums, inputs, (2 * width, 1), matrix, count, shape.strip)
        gain, shift = load(vectors, width, row), load(vectors, 2 * width, row)
        for i in range(count):
            at, linear = (first + i) * width, load(sums, i * width, row)
            store(mixed, at, linear)
            store(out, at, load(state, at, row) + activated(linear, gain, shift, epsilon, row))


@kernel
def _backward(
    state: Floats,
    message: Floats,
    mixed: Floats,
    grad: Floats,
    onto_state: Floats,
    onto_message: Floats,
    matrix: Floats,
    vectors: Floats,
    epsilon: float,
    onto_weights: Floats,
    scratch: Floats,
    shape: Shape,
) -> None:
    """``onto_weights`` gets the transposed matrix's rows, then the bias, the gain and the shift."""
    row, width = shape.row, LINE * len(shape.row)
    onto_mixed, inputs, onto_inputs = scratch[0], scratch[1:3].reshape(-1), scratch[3:].reshape(-1)
    for first in range(0, len(state), BLOCK):
        count = min(BLOCK, len(state) - first)
        gain, shift = load(vectors, width, row), load(vectors, 2 * width, row)
        onto_bias = onto_gain = onto_shift = zeros = splat(0.0, row)
        for i in range(count):
            at = (first + i) * width
            normal, scale = standardised(load(mixed, at, row), epsilon, row)
            passed = zero_unless_positive(load(grad, at, row), multiply_add(normal, gain, shift))
            scaled = passed * gain
            pulled = scaled - mean_of(scaled, row) - normal * mean_of(scaled * normal, row)
            store(onto_mixed, i * width, pulled * scale)
            store(onto_inputs, 2 * i * width, load(grad, at, row))
            store(onto_inputs, (2 * i + 1) * width, zeros)
            onto_bias = multiply_add(pulled, scale, onto_bias)
            onto_gain = multiply_add(passed, normal, onto_gain)
            onto_shift += passed
        for i, sums in enumerate((onto_bias, onto_gain, onto_shift)):
            at = (2 * width + i) * width
            store(onto_weights, at, load(onto_weights, at, row) + sums)
        _join(inputs, state[first:], message[first:], count, shape)
        pulled_rows = onto_mixed[: count * width].reshape(count, width)
        add_product(onto_weights, inputs, (1, 2 * width), pulled_rows, 2 * width, shape.strip)
        add_product(onto_inputs, onto_mixed, (width, 1), matrix, count, shape.strip)
        for i in range(count):
            store(onto_state, (first + i) * width, load(onto_inputs, 2 * i * width, row))
            store(onto_message, (first + i) * width, load(onto_inputs, (2 * i + 1) * width, row))
