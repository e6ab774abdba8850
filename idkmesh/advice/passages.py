"""Turns files and values into passages of UTF-8 text, so that one search serves every format.

A file is searched as it is and also as whatever it decodes to. A wrong guess at its format can
therefore hide nothing.
"""

import codecs
import json
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from idkmesh_ledger.messages import shown
from idkmesh_ledger.store.errors import InputError, UnavailableError
from idkmesh_ledger.store.files import MAX_FILE_BYTES
from idkmesh_ledger.store.objects import Blob

MAX_LAYERS = 4  # of packed files within packed files
PASSAGE_BYTES = 1 << 20
OVERLAP_BYTES = 1 << 16  # a secret that is cut at the end of one passage is whole in the next

_ZIP, _PARQUET = b"PK\x03\x04", b"PAR1\x15"
_GZIP, _ZSTD = b"\x1f\x8b", b"\x28\xb5\x2f\xfd"
_XZ_BZIP2_OR_7Z = rb"\xfd7zXZ\0|BZh[1-9]1AY&SY|7z\xbc\xaf\x27\x1c"
# Reading Parquet starts a process, which takes about as long as a search of so many bytes.
_PARQUET_COST_BYTES = 16 << 20

_JSON_ESCAPE = re.compile(rb"\\(?:\\*+u(?P<code>[0-9A-Fa-f]{4})|\\*+(?P<slash>/)|\\{2,})")
_XML_ESCAPE = re.compile(rb"&(?:#[0-9]{1,7}|#x[0-9A-Fa-f]{1,6}|quot|apos|amp|lt|gt);")
_ON_ONE_LINE = bytes.maketrans(b"\n", b"\r")  # so that lines keep their numbers
_JSON = json.JSONEncoder(ensure_ascii=False, check_circular=False)


class Passage(NamedTuple):
    """A stretch of text to search, and where it comes from."""

    source: str  # such as "logs.zip, member 'a.json'"
    text: bytes
    lines_before: int


class UnsearchedError(Exception):
    """The rest of a file cannot be searched. The message gives the cause."""


def unsearched_warning(name: str, cause: UnsearchedError) -> str:
    """The warning about a file that could not be searched in full."""
    return f"{name} was not checked in full for credentials: {cause}. Look through it yourself."


def passages_of_values(values: Iterable[object], source: str) -> Iterator[Passage]:
    """The texts in these values, at any depth, with one value on each line.

    They are written as JSON, which keeps a name such as `api_key` beside its value.
    """
    lines = (_JSON.encode(value).encode(errors="replace") + b"\n" for value in values)
    return _passages_of_text(lines, source)


def passages_of_file(blob: Blob, source: str) -> Iterator[Passage]:
    """The text of a file, and of all that it unpacks to. UnsearchedError if some is left out."""
    return _Unpacker(blob.size).passages(blob, source, MAX_LAYERS)


class _Unpacker:
    """Opens one file, layer by layer. All its layers share one allowance, which stops a bomb."""

    def __init__(self, file_size: int) -> None:
        from idkmesh_ledger.readers import archive

        self._bytes_left = archive.FREE_BYTES + archive.MAX_EXPANSION * file_size

    def passages(self, blob: Blob, source: str, layers_left: int) -> Iterator[Passage]:
        opening = next(_pieces(blob), b"")
        is_packed = opening.startswith((_ZIP, _GZIP, _ZSTD, _PARQUET))
        encoding = json.detect_encoding(opening)
        failure = None
        try:
            if is_packed:
                yield from self._unpacked_passages(blob, source, layers_left)
            elif re.match(_XZ_BZIP2_OR_7Z, opening):
                raise UnsearchedError("only gzip, zstd and zip can be unpacked")
            elif not encoding.startswith("utf-8"):
                texts = codecs.iterdecode(_pieces(blob), encoding, "replace")
                yield from _passages_of_text((text.encode() for text in texts), source)
        except UnsearchedError as error:
            failure = error
        # Even a packed file has plain parts: names, comments, Parquet's metadata.
        yield from _passages_of_text(_pieces(blob), source)
        if blob.size > MAX_FILE_BYTES:
            raise UnsearchedError(f"it is larger than {MAX_FILE_BYTES >> 20:,} MiB")
        if failure:
            raise failure

    def _unpacked_passages(self, blob: Blob, source: str, layers_left: int) -> Iterator[Passage]:
        if blob.size > MAX_FILE_BYTES:
            return
        if not layers_left:
            raise UnsearchedError(f"it is packed more than {MAX_LAYERS} times over")
        data = b"".join(blob.chunks())
        if data.startswith(_PARQUET):
            self._spend(_PARQUET_COST_BYTES)
        for inner_source, content in _unpack_one_layer(data, source):
            self._spend(len(content))
            yield from self.passages(Blob.of_bytes(content), inner_source, layers_left - 1)

    def _spend(self, size: int) -> None:
        self._bytes_left -= size
        if self._bytes_left < 0:
            raise UnsearchedError("it unpacks to too much")


def _unpack_one_layer(data: bytes, source: str) -> Iterator[tuple[str, bytes]]:
    """The name and content of each file in a packed one, within the readers' limits."""
    from idkmesh_ledger.readers.archive import Archive
    from idkmesh_ledger.readers.tables.reading import Reading
    from idkmesh_ledger.readers.tables.unpacking import unpack

    try:
        # A workbook is taken as a zip, since its other sheets and its comments are stored too.
        if data.startswith(_ZIP):
            archive = Archive(data, source)
            for member in archive.members:
                yield f"{source}, member {shown(member.filename)}", archive.read(member)
        else:
            content, _ = unpack(data, source, Reading(rules=2))
            yield source, content
    except (InputError, UnavailableError):
        raise UnsearchedError("it is damaged, is encrypted, or unpacks to too much") from None


def _pieces(blob: Blob) -> Iterator[bytes]:
    """A file's bytes, a little at a time, as far as the limit for a file that is parsed."""
    size = 0
    for chunk in blob.chunks():
        for start in range(0, len(chunk), PASSAGE_BYTES):
            if size + start >= MAX_FILE_BYTES:
                return
            yield chunk[start : start + PASSAGE_BYTES]
        size += len(chunk)


def _passages_of_text(pieces: Iterable[bytes], source: str) -> Iterator[Passage]:
    for text, lines_before in _overlapping_parts(pieces):
        yield Passage(source, text, lines_before)
        if unescaped := _unescaped_lines(text):
            yield Passage(source, unescaped, lines_before)


def _overlapping_parts(pieces: Iterable[bytes]) -> Iterator[tuple[bytes, int]]:
    """Parts of about PASSAGE_BYTES, each with the number of lines before it."""
    pending, lines_before = bytearray(), 0
    for piece in pieces:
        if len(pending) >= PASSAGE_BYTES:
            end = _start_of_word(pending, len(pending))
            yield bytes(pending[:end]), lines_before
            next_start = _start_of_word(pending, end - OVERLAP_BYTES)
            lines_before += pending.count(b"\n", 0, next_start)
            del pending[:next_start]
        pending += piece
    yield bytes(pending), lines_before


def _start_of_word(text: bytearray, position: int) -> int:
    """A place to cut, at or shortly before `position`. Half of `task-1` would look like a key."""
    gap = max(text.rfind(mark, position - OVERLAP_BYTES, position) for mark in b' \n",')
    return position if gap < 0 else gap + 1


def _unescaped_lines(text: bytes) -> bytes | None:
    """The lines that have escapes of JSON or XML, decoded, and the others left blank.

    JSON within JSON doubles each backslash, so a longer run of them counts as one. The patterns
    themselves see through the escapes of one letter, such as \\n. None if there is no other.
    """
    decoded = _JSON_ESCAPE.sub(_json_character, _XML_ESCAPE.sub(_xml_character, text))
    if decoded == text:
        return None
    lines = zip(text.split(b"\n"), decoded.split(b"\n"), strict=True)
    return b"\n".join([b"" if after == before else after for before, after in lines])


def _json_character(escape: re.Match[bytes]) -> bytes:
    if escape["code"]:
        return chr(int(escape["code"], 16)).encode(errors="replace").translate(_ON_ONE_LINE)
    return escape["slash"] or b"\\"


def _xml_character(escape: re.Match[bytes]) -> bytes:
    import html

    return html.unescape(escape[0].decode()).encode().translate(_ON_ONE_LINE)
