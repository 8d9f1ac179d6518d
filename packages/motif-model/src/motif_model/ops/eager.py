"""Keeping ``torch.compile`` out of code that works on graphs with numpy and numba."""

from collections.abc import Callable
from functools import wraps
from types import FunctionType
from typing import cast

import torch
from torch._C._dynamo.eval_frame import get_eval_frame_callback


def eager[**Options, Result](function: Callable[Options, Result]) -> Callable[Options, Result]:
    """``torch.compiler.disable``, but it neither imports the compiler nor slows other calls."""
    disabled: list[Callable[Options, Result]] = []

    @wraps(function)
    def call(*args: Options.args, **kwargs: Options.kwargs) -> Result:
        # The callback is set throughout a compiled call, also in frames that it leaves as they are.
        if not torch.compiler.is_compiling() and get_eval_frame_callback() is None:
            return function(*args, **kwargs)
        if not disabled:
            disabled.append(torch.compiler.disable(function))
        return disabled[0](*args, **kwargs)

    own = cast(FunctionType, call)
    own.__code__ = own.__code__.replace(co_name=function.__name__)  # the compiler caches by code
    return call
