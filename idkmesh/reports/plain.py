"""Numbers and lists, made short enough to show."""

from collections.abc import Sequence


def figure(value: float | None) -> str:
    if value is None:
        return "undefined"
    if abs(value) >= 1e15 or 0 < abs(value) < 100:
        return f"{value:.4g}"
    return f"{value:,.1f}".removesuffix(".0")


def ratio(value: float | None) -> str:
    return "-" if value is None else f"{value:.2f}"


def first_of(texts: Sequence[str], limit: int) -> list[str]:
    """At most `limit`, and then how many are left out."""
    more = len(texts) - limit
    return [*texts[:limit], f"and {more:,} more, which are left out"] if more > 0 else list(texts)
