"""Prints the API reference from the docstrings: python docs/make_api.py > docs/api.md"""

import inspect
import re
import sys
from collections.abc import Iterator
from typing import Any

import motif_model
import motif_theory
from motif_theory.rules import RuleKind

PUBLIC = {
    "motif_theory": {name: getattr(motif_theory, name) for name in motif_theory.__all__},
    "motif_theory.rules": {"RuleKind": RuleKind},
    "motif_model": {name: getattr(motif_model, name) for name in motif_model.__all__},
}


def reference() -> str:
    parts = ["# API reference", "`docs/make_api.py` makes this page from the docstrings."]
    for package, members in PUBLIC.items():
        parts.append(f"## {package}")
        for name in sorted(members, key=str.casefold):
            parts += [f"### {name}", *describe(name, members[name])]
    return "\n\n".join(parts) + "\n"


def describe(name: str, member: Any) -> Iterator[str]:
    if inspect.isfunction(member) or "Args:" in member.__doc__:
        yield f"`{name}{signature(member)}`"
    yield from paragraphs(member)
    for method, value in vars(member).items() if inspect.isclass(member) else ():
        function = getattr(value, "__func__", value)
        is_code = inspect.isfunction(function) or isinstance(function, property)
        if method[0] != "_" and is_code and function.__doc__:
            call = "" if isinstance(function, property) else signature(function)
            yield f"**`{name}.{method}{call}`**"
            yield from paragraphs(function)


def signature(function: Any) -> str:
    """Without the types, which the source has."""
    whole = inspect.signature(function)
    kept = (p for p in whole.parameters.values() if p.name not in ("self", "cls"))
    return str(inspect.Signature([p.replace(annotation=p.empty) for p in kept]))


def paragraphs(member: Any) -> Iterator[str]:
    for paragraph in inspect.cleandoc(member.__doc__).replace("``", "`").split("\n\n"):
        title, _, body = paragraph.partition(":\n    ")
        if paragraph.startswith(">>>"):
            yield f"```pycon\n{paragraph}\n```"
        elif title in ("Args", "Attributes", "Raises"):
            entries = (
                " ".join(entry.split()).split(": ", 1)
                for entry in re.split(r"\n {4}\b|\n {4}(?=\*)", body)
            )
            yield "\n".join([f"{title}:\n", *(f"- `{name}`: {text}" for name, text in entries)])
        else:
            yield " ".join(paragraph.split())


if __name__ == "__main__":
    sys.stdout.buffer.write(reference().encode())
