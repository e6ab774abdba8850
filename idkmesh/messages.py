"""Users' text and numbers, made short and safe for a message."""

import re
import unicodedata
from collections.abc import Iterable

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


def without_logins(text: str) -> str:
    """The text, less the user and password of each web address in it."""
    return re.sub(r"(?i)(https?://)[^\s/]*@", r"\1", text)


def without_credentials(text: str) -> str:
    """As `without_logins`, and less the query of a zip's address, by which a host signs a link."""
    return re.sub(r"(?i)(https?://[^\s?/]*/[^?\s]*\.zip)\?\S+", r"\1", without_logins(text))


def shown(value: object, limit: int = 60) -> str:
    """A value from a user's file or a stranger's ledger, quoted and short, for a message."""
    text = repr(value[:limit] if isinstance(value, str) else value)
    return text if len(text) <= limit else text[: limit - 3] + "..."


def some(names: Iterable[str], most: int = 5) -> str:
    """The first few names, for a message."""
    listed = list(names)
    shown = ", ".join(listed[:most])
    return shown if len(listed) <= most else f"{shown} and {len(listed) - most:,} more"


def count(number: int, noun: str, plural: str = "") -> str:
    """A number with its noun, such as "1 item" or "2,000 items"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
