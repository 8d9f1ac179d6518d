import os
import re
from pathlib import Path

import numpy as np
import pytest
import torch

from motif_model import SparseIndex, Update, sparse_product, use_backend
from motif_model.ops.backends import choose_backend, kernels
from motif_model.ops.sparse_product import index as index_module
from motif_model.ops.sparse_product import pieces
from motif_model.ops.update import WIDEST_ON_A_GPU
from motif_theory import InputError

INTERPRETED = os.environ.get("TRITON_INTERPRET") == "1"
no_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
TARGETS = [
    ("reference", "cpu"),
    ("numba", "cpu"),
    pytest.param("triton", "cuda", marks=no_gpu),
    pytest.param("reference", "cuda", marks=no_gpu),
]
if INTERPRETED:
    TARGETS = [("triton", "cpu")]


def triples(shape):
    rng = np.random.default_rng(0)
    i, j, k = rng.integers(0, (6, 3, 6), (40, 3)).T
    return {
        "random": (i, j, k, (6, 3, 6)),
        "empty rows": (2 * (i % 3) + 1, j, k, (8, 4, 7)),
        "hub": (*rng.integers(0, (1, 3, 5), (700, 3)).T, (2, 3, 5)),
        "self-loops": (i, j, i, (6, 3, 6)),
        "single row": (i, 0 * j, k, (6, 1, 6)),
        "nothing": ([], [], [], (3, 2, 1)),
    }[shape]


def assert_matches_dense(columns, sizes, batches, width, backend, device):
    counts = np.zeros(sizes)
    np.add.at(counts, tuple(np.asarray(column, int) for column in columns), 1)
    # Small integers add up exactly in any order, so nothing needs a tolerance.
    generator = torch.Generator().manual_seed(0)
    shapes = zip((max(batches), *batches), sizes, strict=True)
    grad, a, b = (torch.randint(-3, 4, (*s, width), generator=generator).double() for s in shapes)
    a, b = a.requires_grad_(), b.requires_grad_()
    dense = torch.einsum("ijk,bjw,bkw->biw", torch.tensor(counts), a, b)
    expected = dense, *torch.autograd.grad(dense, (a, b), grad)

    a, b = (x.detach().float().to(device).requires_grad_() for x in (a, b))
    with use_backend(backend):
        out = sparse_product(SparseIndex(*columns, sizes), a, b)
    actual = out, *torch.autograd.grad(out, (a, b), grad.to(out))
    for ours, theirs in zip(actual, expected, strict=True):
        assert torch.equal(ours.cpu().double(), theirs)


@pytest.mark.parametrize(("backend", "device"), TARGETS)
@pytest.mark.parametrize(
    "shape", ["random", "empty rows", "hub", "self-loops", "single row", "nothing"]
)
@pytest.mark.parametrize(
    ("batches", "width"), [((1, 1), 64), ((3, 3), 1), ((1, 2), 83), ((2, 1), 7), ((2, 2), 147)]
)
def test_values_and_gradients(backend, device, shape, batches, width):
    *columns, sizes = triples(shape)
    assert_matches_dense(columns, sizes, batches, width, backend, device)


@pytest.mark.parametrize(("backend", "device"), TARGETS)
def test_every_element_is_written(backend, device):
    *columns, sizes = triples("empty rows")
    out = torch.full((2, sizes[0], 19), torch.nan, device=device)
    a, b = (torch.ones(2, size, 19, device=device) for size in sizes[1:])
    kernels("sparse_product", backend).fill_product(
        out, a, b, *SparseIndex(*columns, sizes).by_row(out.device)
    )
    assert out[1, :, 18].tolist() == np.bincount(columns[0], minlength=sizes[0]).tolist()
    assert out.isfinite().all()


@pytest.mark.parametrize(("backend", "device"), TARGETS[1:])
def test_work_that_is_large_enough_for_threads_and_prefetching(backend, device):
    sizes = 7, 3, 3000
    columns = np.random.default_rng(0).integers(0, sizes, (250_000, 3)).T
    assert_matches_dense(columns, sizes, (2, 2), 64, backend, device)


@pytest.mark.parametrize("shape", ["random", "empty rows", "single row", "nothing"])
@pytest.mark.parametrize(("batches", "width"), [((1, 2), 107), ((2, 1), 64)])
def test_one_thread_scatters_and_sorts_once(shape, batches, width, monkeypatch):
    monkeypatch.setattr(torch, "get_num_threads", lambda: 1)
    sorts, sort = [], index_module._counting_sort
    monkeypatch.setattr(index_module, "_counting_sort", lambda *a: sorts.append(a) or sort(*a))
    *columns, sizes = triples(shape)
    assert_matches_dense(columns, sizes, batches, width, "numba", "cpu")
    assert len(sorts) == 1


@pytest.mark.parametrize(("rows", "width"), [(1, 16), (37, 48), (7001, 64)])
def test_the_fused_update_equals_the_plain_one(rows, width):
    torch.manual_seed(0)
    shapes = (2, rows, width), (2, rows, width), (width, 2 * width), *[(width,)] * 3
    tensors = [torch.randn(shape).requires_grad_() for shape in shapes]
    grad, update = torch.randn(shapes[0]) / rows, Update(width)
    results = []
    for dtype in torch.float32, torch.float64:  # the second has no kernel
        state, message, *weights = (tensor.to(dtype) for tensor in tensors)
        named = dict(zip(update.state_dict(), weights, strict=True))
        out = torch.func.functional_call(update, named, (state, message))
        assert ("Fused" in out.grad_fn.name()) == (dtype == torch.float32)
        firsts = torch.autograd.grad(out, tensors, grad.to(dtype), retain_graph=True)
        (again,) = torch.autograd.grad(out, tensors[0], grad.to(dtype), create_graph=True)
        results.append(
            (out.float(), firsts, torch.autograd.grad(again.square().sum(), tensors[1:3]))
        )
    torch.testing.assert_close(*results)


@pytest.mark.parametrize(("backend", "device"), TARGETS)
@pytest.mark.parametrize("width", [32, 48])
@torch.no_grad()
def test_inference_fuses_the_update(backend, device, width):
    torch.manual_seed(0)
    update, inputs = Update(width), torch.randn(2, 2, 37, width)
    for weights in update.parameters():
        weights.normal_()
    expected = update.double()(*inputs.double()).float()
    with use_backend(backend):
        torch.testing.assert_close(update.float().to(device)(*inputs.to(device)).cpu(), expected)


@pytest.mark.parametrize(("backend", "device"), TARGETS)
def test_pieces_of_pieces(backend, device, monkeypatch):
    monkeypatch.setattr(pieces, "LONGEST_PIECE", 2)
    *columns, sizes = triples("random")
    levels = pieces.pieces_of(SparseIndex(*columns, sizes).by_row(torch.device(device))[0])
    assert len(levels) > 2
    assert all((level.bounds[1] - level.bounds[0]).max() <= 2 for level in levels)
    assert_matches_dense(columns, sizes, (2, 2), 5, backend, device)


def test_second_derivatives():
    *columns, sizes = triples("random")
    index = SparseIndex(*columns, sizes)
    a, b = (torch.randn(n, s, 2).double().requires_grad_() for n, s in ((1, 3), (2, 6)))
    assert torch.autograd.gradgradcheck(lambda a, b: sparse_product(index, a, b), (a, b))


def test_the_operator_is_registered_correctly():
    *columns, sizes = triples("random")
    index = SparseIndex(*columns, sizes)
    orders = [t for steps in range(3) for t in index.rotated(steps).by_row(torch.device("cpu"))]
    a, b = (torch.randn(2, size, 5, requires_grad=True) for size in sizes[1:])
    arguments = a, b, "numba", sizes[0], *orders
    results = torch.library.opcheck(torch.ops.motif.sparse_product, arguments)
    assert set(results.values()) == {"SUCCESS"}


def test_the_default_back_end():
    cpu = torch.device("cpu")
    assert choose_backend(cpu, torch.float32) == "numba"
    assert choose_backend(cpu, torch.float64) == "reference"
    assert choose_backend(torch.device("mps"), torch.float32) == "reference"
    with use_backend("numba"), pytest.raises(InputError, match="cannot run"):
        choose_backend(cpu, torch.float64)


def test_a_kernel_never_sees_ids_out_of_range():
    with pytest.raises(InputError, match="outside"):
        SparseIndex([0], [2], [0], (1, 2, 1))
    with pytest.raises(InputError, match="cannot multiply"):
        sparse_product(
            SparseIndex([0], [1], [0], (1, 2, 1)), torch.ones(1, 1, 4), torch.ones(1, 1, 4)
        )


def test_triton_under_the_interpreter(python):
    pytest.importorskip("triton")
    # The interpreter must be chosen before Triton is imported, so this needs a new process.
    selection = "test_values_and_gradients or test_every_element or test_pieces or test_inference"
    out = python("-m", "pytest", Path(__file__), "-q", "-k", selection, TRITON_INTERPRET="1")
    assert re.search(r"^\d+ passed, \d+ deselected", out, re.MULTILINE), out  # none skipped


@pytest.mark.parametrize(("row_length", "width"), [(2, 64), (40, 7), (5000, 64)])
def test_triton_compiles_for_an_h100(row_length, width):
    triton = pytest.importorskip("triton")
    from triton.backends.compiler import GPUTarget

    from motif_model.ops.sparse_product import gpu

    assert choose_backend(torch.device("cuda"), torch.float32) == "triton"
    entries, warps = gpu.tile_for(row_length)
    constants = {
        "width": width,
        "multiply": row_length != 40,
        "entries": entries,
        "columns": gpu.COLUMNS,
    }
    types = ["*fp32"] * 4 + ["*i64"] * 3 + ["*i32"] * 2 + ["i32"] * 6 + ["constexpr"] * 4
    signature = dict(zip(gpu.product_rows.arg_names, types, strict=True))
    compiled = triton.compile(
        triton.compiler.ASTSource(gpu.product_rows, signature, constants),
        target=GPUTarget("cuda", 90, 32),
        options={"num_warps": warps},
    )
    assert ".target sm_90" in compiled.asm["ptx"]
    assert compiled.asm["cubin"]


@pytest.mark.parametrize("capability", [75, 90], ids=["T4", "H100"])
@pytest.mark.parametrize("width", [32, 48, WIDEST_ON_A_GPU])
def test_the_update_compiles_for_a_gpu(width, capability):
    triton = pytest.importorskip("triton")
    from triton.backends.compiler import GPUTarget

    from motif_model.ops.update import gpu

    types = ["*fp32"] * 7 + ["fp32", "i32"] + ["constexpr"] * 3
    signature = dict(zip(gpu.update_rows.arg_names, types, strict=True))
    constants = {"width": width, "columns": triton.next_power_of_2(width), "rows": gpu.ROWS}
    source = triton.compiler.ASTSource(gpu.update_rows, signature, constants)
    compiled = triton.compile(source, target=GPUTarget("cuda", capability, 32))
    assert compiled.metadata.shared <= 64 * 1024  # a T4's limit for one program
