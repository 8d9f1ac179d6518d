"""Parts that users can add, and that configurations find by name."""

from motif_theory.errors import InputError, suggestion


class Registry[Part]:
    """The classes of one kind of part."""

    def __init__(self, kind: str) -> None:
        self.kind = kind
        self.classes: dict[str, type[Part]] = {}

    def add(self, name: str | None, part: type[Part]) -> None:
        """A class may be defined again, as in a notebook, but not take another's name."""
        if name is None:
            return
        taken = self.classes.get(name, part)
        if taken.__name__ != part.__name__ or (taken is not part and _is_ours(taken)):
            raise InputError(f"The {self.kind} {name!r} is {taken.__qualname__} already.")
        self.classes[name] = part

    def __getitem__(self, name: str) -> type[Part]:
        self.check(name)
        return self.classes[name]

    def check(self, name: str) -> None:
        if not isinstance(name, str) or name not in self.classes:
            raise InputError(
                f"The {self.kind} must be one of {', '.join(self.classes)}, not {name!r}."
                f"{suggestion(str(name), self.classes)} If it is your own, its class has not been "
                "imported: import it first, or on the command line give --import."
            )


def _is_ours(part: type) -> bool:
    return part.__module__.startswith(("motif_model.", "motif_theory."))
