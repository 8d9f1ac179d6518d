"""What a user can say about a file, to settle how it is read."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypedDict

from motif_theory.errors import InputError

Column = str | int


class ReadKeywords(TypedDict, total=False):
    """The keywords of ``read_graph``, which explains them."""

    columns: str | Sequence[Column] | None
    header: bool | None
    separator: str | None
    quotes: bool | None
    sheet: str | None
    nodes: Any
    node_columns: str | Sequence[Column] | None


@dataclass(frozen=True)
class ReadOptions:
    """Those that are about the facts, checked. None leaves a choice to the data."""

    columns: str | Sequence[Column] | None = None
    header: bool | None = None
    separator: str | None = None
    quotes: bool | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        if self.columns is not None and len(self.chosen) not in (2, 3):
            raise InputError(
                "--columns takes the head, the relation and the tail, such as 1,3,2 or "
                f"drug,effect,gene, or else the head and the tail. It got {self.columns!r}."
            )

    @property
    def chosen(self) -> list[Column]:
        """The names or numbers in ``columns``."""
        if isinstance(self.columns, str):
            return [column.strip() for column in self.columns.split(",")]
        return [] if self.columns is None else list(self.columns)
