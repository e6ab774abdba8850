"""Turns a user's bytes into text, without guessing at a code page."""

import codecs

from idkmesh_ledger.store.errors import InputError

MAX_SHOWN = 60
MAX_CLIPPED = 200

_SAVE_AS_UTF8 = 'Save it as UTF-8 (in Excel, the file type "CSV UTF-8").'
_MARKS = (  # UTF-32's little-endian mark begins with UTF-16's, so it comes first
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_NOT_TEXT = (
    (b"PK\x03\x04", "a zip archive or a workbook", "Unpack it, or save the sheet as CSV UTF-8."),
    (b"\xd0\xcf\x11\xe0", "an Excel workbook", "Save the sheet as CSV UTF-8."),
    (b"\x1f\x8b", "compressed with gzip", "Unpack it first."),
    (b"PAR1\x15", "a Parquet file", "Export it as JSON Lines or CSV."),
)


def encoding_of(data: bytes) -> str:
    """The Unicode encoding that the first bytes point to."""
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    # With no mark, UTF-16 shows in its ASCII characters: every other byte is zero.
    head = data[:4096]
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if max(even, odd) * 8 > len(head) and min(even, odd) * 4 < max(even, odd):
        return "utf-16-le" if odd > even else "utf-16-be"
    return "utf-8"


def decode(data: bytes, name: str) -> str:
    """The text of a UTF-8, UTF-16 or UTF-32 file, less its byte order mark. Line ends are kept."""
    for magic, what, remedy in _NOT_TEXT:
        if data.startswith(magic):
            raise InputError(f"{name} is {what}, not a text file. {remedy}")
    encoding = encoding_of(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding, "replace").count("\n") + 1
        if encoding != "utf-8":
            cause = f"the file starts as {encoding.upper()} but is cut short or changes encoding"
        else:
            cause = (
                f"byte 0x{data[error.start]:02X} is not UTF-8. The file seems to use a legacy "
                "code page such as Windows-1252, which is ambiguous: nothing in it says which one"
            )
        raise InputError(f"{name}, line {line}: {cause}. {_SAVE_AS_UTF8}") from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(
            f"{name}, line {line}: a zero byte, so this is not text, or it mixes encodings. "
            f"{_SAVE_AS_UTF8}"
        )
    return text.lstrip("\ufeff")


def refuse_code_fence(text: str, name: str) -> None:
    """A table or settings pasted from a page or a chat often keep their Markdown fence."""
    if text[:100].lstrip().startswith("```"):
        raise InputError(f"{name} is wrapped in a Markdown code fence. Remove the ``` lines.")


def shown(value: object) -> str:
    """A value from a user's file, short and with control characters escaped, for a message."""
    text = repr(value)
    return text if len(text) <= MAX_SHOWN else text[: MAX_SHOWN - 3] + "..."


def clipped(text: str) -> str:
    """The start of a text that is kept only as a note; the stored file has the whole of it."""
    text = text.strip()
    return text if len(text) <= MAX_CLIPPED else text[: MAX_CLIPPED - 3] + "..."
