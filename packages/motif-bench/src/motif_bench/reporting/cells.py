"""Figures as the cells of a table."""

from motif_bench.reporting.intervals import Interval
from motif_theory.output.tables import Number


def figure(value: float | None, deviation: float | None = None, sign: str = "") -> str:
    if value is None:
        return ""
    return Number(f"{value:{sign}.3f}" + ("" if deviation is None else f" ± {deviation:.3f}"))


def with_interval(value: float | None, interval: Interval | None) -> list[str]:
    """Two cells, with signs."""
    ends = [figure(end, sign="+") for end in interval or ()]
    return [figure(value, sign="+"), Number(" to ".join(ends))]
