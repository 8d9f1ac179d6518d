"""Which modules a fused operator may stand in for.

A kernel computes what our own classes compute. So it is used only for a class that has opted in
with ``@stock``, and never for a subclass, a replaced method or a module with a hook.
"""

from collections.abc import Callable
from operator import attrgetter
from typing import Any

from torch import nn
from torch.nn.modules import module as torch_module

_HOOKS = "_forward_hooks", "_forward_pre_hooks", "_backward_hooks", "_backward_pre_hooks"
_own_hooks, _global_hooks = attrgetter(*_HOOKS), attrgetter(*(f"_global{h}" for h in _HOOKS))
_methods: dict[type, dict[str, Callable[..., Any]]] = {}


def stock[Class: type[nn.Module]](cls: Class) -> Class:
    """Opt a class in, with the public methods that it has now."""
    names = {name for name in dir(cls) if name[0] != "_" and not hasattr(nn.Module, name)}
    found = {name: getattr(cls, name) for name in names | {"forward"}}
    _methods[cls] = {name: method for name, method in found.items() if type(method) is type(stock)}
    return cls


def has_hooks(module: nn.Module) -> bool:
    return any(_own_hooks(module)) or any(_global_hooks(torch_module))


def is_stock_itself(module: nn.Module) -> bool:
    """Whatever its submodules are."""
    methods = _methods.get(cls := type(module))
    return (
        methods is not None
        and vars(module).keys().isdisjoint(methods)
        and [getattr(cls, name) for name in methods] == [*methods.values()]
        and not has_hooks(module)
    )


def is_stock(*modules: nn.Module) -> bool:
    """Whether these modules and all within them are as we wrote them."""
    return all(is_stock_itself(m) and is_stock(*m.children()) for m in modules)


for _torch_class in nn.Linear, nn.LayerNorm, nn.ModuleList:
    stock(_torch_class)
