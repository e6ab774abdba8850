"""From bytes to text, and from users' text to something safe to show."""

import json
import unicodedata
from collections.abc import Iterable

from idkmesh_ledger.store.errors import InputError

# Controls, direction overrides and other invisible marks, surrogates, and line separators.
_UNSEEN = frozenset({"Cc", "Cf", "Cs", "Zl", "Zp"})
_JOINERS = "\u200c\u200d"  # part of ordinary words in some scripts
_SAVE_AS_UTF8 = 'Save it as UTF-8 (in Excel, the file type "CSV UTF-8").'


def to_text(data: bytes, errors: str = "strict") -> str:
    """UTF-8, UTF-16 or UTF-32, less its byte order marks. Line ends are kept."""
    return data.decode(json.detect_encoding(data), errors).lstrip("\ufeff")


def decode(data: bytes, name: str) -> str:
    """As `to_text`, for a file that must be text throughout."""
    try:
        text = to_text(data)
    except UnicodeDecodeError as error:
        line = error.object[: error.start].decode(error.encoding, "replace").count("\n") + 1
        cause = (
            f"byte 0x{error.object[error.start]:02X} is not {error.encoding.upper()}. The file is "
            "cut short, or uses a legacy code page such as Windows-1252, which is ambiguous: "
            "nothing in it says which one"
        )
    else:
        if "\0" not in text:
            return text
        line = text.count("\n", 0, text.index("\0")) + 1
        cause = "a zero byte, so this is not text, or it mixes encodings"
    raise InputError(f"{name}, line {line}: {cause}. {_SAVE_AS_UTF8}")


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
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
