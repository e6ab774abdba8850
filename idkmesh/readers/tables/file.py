"""A user's file, unpacked, and its text a piece at a time."""

import codecs
import copy
import json
from collections.abc import Iterable, Iterator
from functools import cached_property

from idkmesh_ledger.readers.spool import Spool
from idkmesh_ledger.readers.tables.json_shapes import first_value, json_format, starts_like_json
from idkmesh_ledger.readers.tables.reading import Reading
from idkmesh_ledger.readers.tables.unpacking import unpack_spool
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.store.text import decode

PIECE_BYTES = 1 << 18
_OPENING_CHARACTERS = 100  # other than spaces; enough to tell what a text starts like

_NOT_TEXT = (
    (b"PK\x03\x04", "a zip archive or a workbook", "Unpack it, or save the sheet as CSV UTF-8."),
    (b"\xd0\xcf\x11\xe0", "an Excel workbook", "Save the sheet as CSV UTF-8."),
    (b"\x1f\x8b", "compressed with gzip", "Unpack it first."),
    (b"PAR1\x15", "a Parquet file", "Export it as JSON Lines or CSV."),
)


class TableFile:
    """A file's plain content, with its name and how to read it.

    Whatever asks for its text raises InputError unless the file is text from start to end.
    """

    def __init__(self, data: bytes | Iterable[bytes], name: str, reading: Reading = Reading()):
        """Takes the file as it is published, whole or in chunks."""
        self.name = name
        self.content, self.reading = unpack_spool(Spool.of(data), name, reading)
        self.inner_name = self.reading.inner_name or name
        self._is_checked = False

    def without_rows_path(self) -> "TableFile":
        """The same file, to be read as if the setting `rows` were absent."""
        other = copy.copy(self)
        other.reading = self.reading._replace(rows=None)
        return other

    def pieces(self) -> Iterator[str]:
        """The text in pieces. Each has a line feed, if the text has one, and cuts no line."""
        if not self._is_checked:  # a fault in the encoding is named before any fault in a row
            self._require_text()
        pieces = _whole_lines(self._decoded_parts())
        yield next(pieces).lstrip("\ufeff")
        yield from pieces

    def text(self) -> str:
        """The whole text, for a format that cannot be read in pieces."""
        return "".join(self.pieces())

    @cached_property
    def opening(self) -> str:
        """The text's first lines. They are blank only if the whole text is."""
        pieces, filled = [], 0
        for piece in self.pieces():
            pieces.append(piece)
            filled += len(piece.strip())
            if len(pieces) > 1 and filled >= _OPENING_CHARACTERS:
                break
        return "".join(pieces)

    @cached_property
    def json_format(self) -> str | None:
        """Which of "json" and "jsonl" the text is, if either."""
        return json_format(self.text_of_first_value(), self.inner_name)

    def text_of_first_value(self) -> str:
        """Enough of the text to hold its first JSON value, and to show whether more follows."""
        if not starts_like_json(self.opening):
            return self.opening
        _, end = first_value(self.opening)
        return self.opening if end and self.opening[end:].strip() else self.text()

    @cached_property
    def allows_gaps(self) -> bool:
        """Whether the file's JSON is read laxly, which lets NaN and the infinities through."""
        if not self.reading.version.reads_exported_tables:
            return False
        return any("NaN" in piece or "Infinity" in piece for piece in self.pieces())

    def _require_text(self) -> None:
        _refuse_other_formats(self.content.read(0, 8), self.name)
        try:
            is_text = not any("\0" in part for part in self._decoded_parts())
        except UnicodeError:
            is_text = False
        if not is_text:
            table_text(self.content.read(), self.name, self.reading)  # raises, and names the line
        self._is_checked = True

    def _decoded_parts(self) -> Iterator[str]:
        encoding = json.detect_encoding(self.content.read(0, 4))
        return codecs.iterdecode(self.content.chunks(PIECE_BYTES), encoding)


def _whole_lines(parts: Iterable[str]) -> Iterator[str]:
    """Cuts a text anew, after line feeds. A last line that has none joins the piece before it."""
    piece = ""
    unfinished: list[str] = []
    for part in parts:
        lines, line_feed, rest = part.rpartition("\n")
        if line_feed:
            if piece:
                yield piece
            piece, unfinished = "".join([*unfinished, lines, line_feed]), []
        unfinished.append(rest)
    yield "".join([piece, *unfinished])


def table_text(data: bytes, name: str, reading: Reading = Reading()) -> str:
    """The text of an unpacked file. Raises InputError, saying what the file is instead."""
    _refuse_other_formats(data, name)
    try:
        return decode(data, name)
    except InputError as error:
        if not reading.version.has_reading_settings or "code page" not in str(error):
            raise
        raise InputError(f'{error} Or set encoding = "cp1252" under {reading.section}.') from None


def _refuse_other_formats(start: bytes, name: str) -> None:
    for magic, what, remedy in _NOT_TEXT:
        if start.startswith(magic):
            raise InputError(f"{name} is {what}, not a text file. {remedy}")
