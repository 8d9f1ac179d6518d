"""A device that computes on the CPU, but is as strict as a GPU, and counts what a GPU would do.

Importing this changes PyTorch for good, so it needs a process of its own. It does not cover real
launches of Triton, CUDA's random numbers or NCCL.
"""

from collections import Counter

import torch
from torch.utils import backend_registration
from torch.utils._python_dispatch import return_and_correct_aliasing
from torch.utils._pytree import tree_leaves, tree_map

from motif_model.ops import backends
from motif_model.ops.sparse_product import cpu as cpu_product
from motif_model.ops.sparse_product import gpu as gpu_product
from motif_model.ops.sparse_product.pieces import pieces_of
from motif_model.ops.update import cpu as cpu_update
from motif_model.ops.update import gpu as gpu_update

backend_registration._setup_privateuseone_for_python_backend("emulated")
DEVICE, CPU, aten = torch.device("emulated:0"), torch.device("cpu"), torch.ops.aten
counts = Counter()  # launches, synchronisations, and the longest piece that a program walked
limits = {"bytes": float("inf")}  # of one tensor

_COPIES = {aten._to_copy, aten.copy_, aten._copy_from}
_TAKE_CPU_INDICES = {aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_}
_WAITS = {aten._local_scalar_dense, aten.nonzero, aten._unique2, aten.equal, aten.masked_select}


class OnDevice(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, values):
        if values.nbytes > limits["bytes"]:
            raise torch.OutOfMemoryError("The emulated device is full.")
        layout = {"strides": values.stride(), "storage_offset": values.storage_offset()}
        tensor = cls._make_wrapper_subclass(
            cls, values.shape, dtype=values.dtype, device=DEVICE, **layout
        )
        tensor.on_cpu = values
        return tensor

    def tolist(self):
        return self.cpu().tolist()

    def __deepcopy__(self, memo):
        copy = self.detach().clone().requires_grad_(self.requires_grad)
        vars(copy).update(_is_param=isinstance(self, torch.nn.Parameter))
        return copy

    @classmethod
    def __torch_dispatch__(cls, op, types, args=(), kwargs=None):
        return _run(op, *args, **kwargs or {})


def _run(op, *args, **kwargs):
    name, tensors = (
        op.overloadpacket,
        [t for t in tree_leaves((args, kwargs)) if torch.is_tensor(t)],
    )
    from_cpu = any(not isinstance(t, OnDevice) and t.dim() for t in tensors)
    if from_cpu and name not in _COPIES | _TAKE_CPU_INDICES:
        raise RuntimeError(f"{op} got tensors on two devices.")
    to_cpu = kwargs.get("device") == CPU or (name is aten.copy_ and args[0].device == CPU)
    blocks = from_cpu and not (
        kwargs.get("non_blocking") or (name is aten.copy_ and args[2:] == (True,))
    )
    counts["synchronisations"] += name in _WAITS or blocks or (to_cpu and name in _COPIES)
    counts["launches"] += not (op.is_view or "empty" in str(name) or name is aten._unsafe_view)

    def lowered(value):
        is_ours = isinstance(value, torch.device) and value.type == DEVICE.type
        return value.on_cpu if isinstance(value, OnDevice) else CPU if is_ours else value

    result = op(*tree_map(lowered, args), **tree_map(lowered, kwargs))
    if to_cpu:
        return result
    result = tree_map(lambda t: OnDevice(t) if torch.is_tensor(t) else t, result)
    return return_and_correct_aliasing(op, args, kwargs, result)


def _copy_from(source, target, non_blocking=False):
    """What PyTorch calls where it makes a tensor from Python's numbers."""
    counts["synchronisations"] += 1
    getattr(target, "on_cpu", target).copy_(getattr(source, "on_cpu", source))
    return target


_library = torch.library.Library("aten", "IMPL")
_library.impl("_copy_from", _copy_from, "PrivateUse1")
for _op in aten.empty.memory_format, aten.empty_strided.default:
    _library.impl(_op, lambda *a, _op=_op, **k: _run(_op, *a, **k), "PrivateUse1")


def _product(out, a, b, pointers, *rows):
    for level in pieces_of(pointers):
        starts, stops, _ = level.bounds.on_cpu
        counts["launches"] += 1
        counts["longest piece"] = max(counts["longest piece"], int((stops - starts).max()))
    cpu_product.fill_product(*(t.on_cpu for t in (out, a, b, pointers, *rows)))


def _update(epsilon, *tensors):
    counts["launches"] += 1
    return OnDevice(cpu_update.forward(epsilon, *(t.on_cpu for t in tensors))[0])


# Triton's kernels are tested by its interpreter. Here the CPU's stand in for them.
gpu_product.fill_product, gpu_update.forward = _product, _update
_runs = backends._runs
backends._runs = lambda name, device, dtype: _runs(
    name, torch.device("cuda") if device.type == DEVICE.type else device, dtype
)
