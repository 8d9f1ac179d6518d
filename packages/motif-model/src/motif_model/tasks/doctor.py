"""What is installed, and whether the kernels compute what the reference does."""

import platform
from collections.abc import Callable
from importlib.metadata import distributions
from typing import Any

import numpy as np
import torch
from torch import Tensor

from motif_model.devices import choose_device
from motif_model.models.storage import load_model
from motif_model.ops.backends import choose_backend, use_backend
from motif_model.tasks.scoring import link_scores
from motif_theory import Graph

_PACKAGES = "motif-model motif-theory torch triton numba numpy torch-geometric pyarrow pyoxigraph"
TOLERANCE = 1e-3  # of the largest difference, as a share of the largest value


def versions() -> dict[str, str | None]:
    """List what is installed.

    Returns:
        The version of Python and of each package that matters, or None if it is missing.
    """
    found = {name: next(iter(distributions(name=name)), None) for name in _PACKAGES.split()}
    installed = {name: package.version if package else None for name, package in found.items()}
    return {"python": platform.python_version(), **installed}


def hardware(device: torch.device) -> str:
    """Name the hardware of a device.

    Args:
        device: The device.

    Returns:
        The name of the GPU or of the processor.
    """
    from llvmlite.binding import get_host_cpu_name

    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    return f"{platform.machine()} {get_host_cpu_name()}"


def doctor(device: str | torch.device | None = None) -> dict[str, Any]:
    """Run the pretrained model on a device's kernels, beside the reference.

    Args:
        device: Where to run it. By default on the GPU, if there is one.

    Returns:
        The versions, the device, its back end, the ``checks``, and whether all are ``ok``.
    """
    device = choose_device(device)
    model = load_model(None, device)
    facts = np.random.default_rng(0).integers(0, (300, 5, 300), (900, 3))
    graph = Graph(map(str, range(300)), "abcde", facts)
    sources, queries = torch.tensor(facts[:4, :2].T)

    def logits() -> Tensor:
        return model.forward(graph, sources, queries)

    def gradients() -> Tensor:
        parts = torch.autograd.grad(logits().square().mean(), list(model.parameters()))
        return torch.cat([part.flatten() for part in parts])

    def predictions() -> Tensor:
        return torch.from_numpy(link_scores(model, graph, facts[:40]))

    checks = {test.__name__: _against_reference(test) for test in (logits, gradients, predictions)}
    return {
        "versions": versions(),
        "device": str(device),
        "hardware": hardware(device),
        "threads": torch.get_num_threads(),
        "backend": choose_backend(device, torch.float32),
        "checks": checks,
        "ok": all(check["ok"] for check in checks.values()),
    }


def _against_reference(compute: Callable[[], Tensor]) -> dict[str, Any]:
    try:
        with use_backend("reference"):
            expected = compute()
        error = ((compute() - expected).abs().max() / expected.abs().max()).item()
    except Exception as failure:  # a report is wanted most when something is broken
        return {"ok": False, "result": f"{type(failure).__name__}: {failure}"}
    return {"ok": error <= TOLERANCE, "result": f"differs from the reference by {error:.1e}"}
