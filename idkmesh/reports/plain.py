"""Users' text and numbers, made safe and short enough to show."""

import unicodedata
from collections.abc import Sequence

# Controls, direction overrides and other invisible marks, surrogates, and line separators.
_UNSEEN = frozenset({"Cc", "Cf", "Cs", "Zl", "Zp"})
_JOINERS = "\u200c\u200d"  # part of ordinary words in some scripts


def visible(text: str) -> str:
    """One line, in which nothing can move a cursor, start a line or reorder what follows."""
    if text.isprintable():
        return text
    return "".join(
        ascii(each)[1:-1]
        if unicodedata.category(each) in _UNSEEN and each not in _JOINERS
        else each
        for each in text
    )


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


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
