"""Keeping ``torch.compile`` out of code that works on graphs with numpy and numba."""

import sys
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

import torch

Options = ParamSpec("Options")
Result = TypeVar("Result")


def eager(function: Callable[Options, Result]) -> Callable[Options, Result]:
    """``torch.compiler.disable``, without the second that importing the compiler takes."""
    disabled: list[Callable[Options, Result]] = []

    @wraps(function)
    def call(*args: Options.args, **kwargs: Options.kwargs) -> Result:
        if "torch._dynamo" not in sys.modules:
            return function(*args, **kwargs)
        if not disabled:
            disabled.append(torch.compiler.disable(function))
        return disabled[0](*args, **kwargs)

    return call
