"""Knowledge-graph foundation models for any motif set, on compiled kernels."""

import lazy_loader

# Each name of the stub loads on first use, so that `--help` and mistakes do not wait for PyTorch.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
