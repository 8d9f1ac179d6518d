"""How a model differs from the one that its configuration builds, so that its files can say so.

A user may put a subclass, or any other module, in place of one of ours.
"""

from collections.abc import Iterator
from typing import Any

from torch import nn

from motif_model.models.model import MotifModel
from motif_model.nn.rule_head import RuleHead
from motif_theory import InputError

_SCALAR = bool | int | float | str | None
_BOOKKEEPING = {*vars(nn.Module()), "_compiled_call_impl"}


def describe_changes(model: MotifModel) -> dict[str, dict[str, Any]]:
    """By path, each changed module's ``class`` and scalar ``attributes``, and whether those alone
    ``restore`` it.
    """
    built = dict(MotifModel.seeded(model.config, 0).named_modules(remove_duplicate=False))
    changes = {}
    for path, module in model.named_modules(remove_duplicate=False):
        usual = built.get(path, nn.Identity())
        attributes = dict(_scalars(module).items() - _scalars(usual).items())
        restore = isinstance(module, type(usual)) and _structure(module) == _structure(usual)
        if attributes or not restore or type(module) is not type(usual):
            name = f"{type(module).__module__}:{type(module).__qualname__}"
            changes[path] = {"class": name, "attributes": attributes, "restore": restore}
    return changes


def restore_changes(model: MotifModel, changes: dict[str, dict[str, Any]]) -> None:
    """Give a newly built model its users' classes. Nothing is imported to find them."""
    for path, change in changes.items():
        where = f"its {path or 'model'} is a {change['class'].replace(':', '.')}"
        if not change["restore"]:
            raise InputError(
                f"{where} that its configuration does not build. Build the model as it was, and "
                "give it to load_model as into=, or to train as init=."
            )
        module, (home, name) = model.get_submodule(path), change["class"].split(":")
        found = [cls for cls in _family(type(module)) if cls.__qualname__ == name]
        # A script is __main__ when it is run, and has its own name when it is imported.
        found = [cls for cls in found if cls.__module__ == home] or [
            cls for cls in found if "__main__" in (home, cls.__module__)
        ]
        if not found:
            raise InputError(
                f"{where}, and that class has not been imported. Import it first, or on the "
                "command line give --import."
            )
        module.__class__ = found[-1]
        vars(module).update(change["attributes"])


def _scalars(module: nn.Module) -> dict[str, Any]:
    return {
        k: v for k, v in vars(module).items() if isinstance(v, _SCALAR) and k not in _BOOKKEEPING
    }


def _structure(module: nn.Module) -> dict[str, Any]:
    """What else a module's ``__init__`` has made, apart from the values of its weights."""
    tensors = [*module.named_parameters(recurse=False), *module.named_buffers(recurse=False)]
    others = {k: v for k, v in vars(module).items() if k not in _BOOKKEEPING}
    return {
        **{name: type(value) for name, value in others.items() if not isinstance(value, _SCALAR)},
        **{name: tensor.shape for name, tensor in tensors},
        **dict.fromkeys(name for name, _ in module.named_children()),
        "motifs": str(others.get("motifs")),
        "kinds": list(map(type, module.kinds)) if isinstance(module, RuleHead) else None,
    }


def _family(cls: type[nn.Module]) -> Iterator[type[nn.Module]]:
    """A class and all its subclasses, the latest last."""
    yield cls
    for subclass in cls.__subclasses__():
        yield from _family(subclass)
