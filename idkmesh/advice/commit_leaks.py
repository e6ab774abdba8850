"""Searches a commit's entries and objects for secrets, in tasks that other cores can take."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

from idkmesh_ledger.advice.leaks import find_leaks, leak_warning
from idkmesh_ledger.advice.passages import (
    PASSAGE_BYTES,
    Passage,
    UnsearchedError,
    passages_of_file,
    passages_of_values,
    unsearched_warning,
)
from idkmesh_ledger.ledger.format.compression import MAGIC, decompress, decompress_stream
from idkmesh_ledger.ledger.format.encoding import decode_runs, unpack, unpack_records
from idkmesh_ledger.ledger.format.entry import SIGNATURE_BYTES
from idkmesh_ledger.ledger.format.segments import unframe
from idkmesh_ledger.store.objects import Blob

_SMALL_BYTES = 2 << 20  # an object up to this size is searched whole, perhaps on another core
_TASK_BYTES = 1 << 18
_BYTES_A_MICROSECOND = 20

Map = Callable[[Callable[..., Any], Iterable[Sequence[object]], int], Iterator[Any]]  # `Chain.map`
Found = tuple[str, bytes]  # a warning, and the secret that it is about, if any


def found_in_commit(segment: bytes | Path, objects: list[Blob], map_: Map) -> Iterator[Found]:
    """The leaks in a segment's entries, and then those in these objects."""
    size = len(segment) if isinstance(segment, bytes) else segment.stat().st_size
    tasks = ([entries] for entries in _gathered(unframe(_chunks_of(segment))))
    for kind, found in map_(_found_in_entries, tasks, size // _BYTES_A_MICROSECOND):
        name = f"what is stored with the {kind}"
        yield from found

    small = [blob for blob in objects if blob.size <= _SMALL_BYTES]
    size = sum(blob.size for blob in small)
    contents = (b"".join(blob.chunks()) for blob in small)
    named = ((some, name) for some in _gathered(contents))
    yield from chain.from_iterable(map_(found_in_objects, named, size // _BYTES_A_MICROSECOND))
    for blob in objects:
        if blob.size > _SMALL_BYTES:
            yield from _found_in(_passages_of_object(blob, name), name)


def _gathered(pieces: Iterable[bytes]) -> Iterator[list[bytes]]:
    """Groups the pieces into lists that are each worth sending to another core."""
    some, size = list[bytes](), 0
    for piece in pieces:
        some.append(piece)
        size += len(piece)
        if size >= _TASK_BYTES:
            yield some
            some, size = [], 0
    if some:
        yield some


def _found_in_entries(entries: list[bytes]) -> tuple[str, list[Found]]:
    """The kind of the last entry, and the leaks in all.

    The entries were just judged, so their form is not checked again.
    """
    payloads = b"".join([raw[:-SIGNATURE_BYTES] for raw in entries])
    found: list[Found] = []
    for kind, alike in groupby(unpack_records([payloads]), key=itemgetter("kind")):
        bodies, name = [entry["body"] for entry in alike], f"the {kind}"
        found += _found_in(passages_of_values([bodies], name), name)
    return kind, found


def found_in_objects(contents: list[bytes], name: str) -> list[Found]:
    """The leaks in these small objects, each once."""
    passages = (_passages_of_small_object(content, name) for content in contents)
    return list(dict.fromkeys(found for each in passages for found in _found_in(each, name)))


def _found_in(passages: Iterable[Passage], name: str) -> Iterator[Found]:
    try:
        for passage in passages:
            for leak in find_leaks(passage.text):
                yield leak_warning(leak, name), leak.secret
    except UnsearchedError as cause:
        yield unsearched_warning(name, cause), b""


def _chunks_of(segment: bytes | Path) -> Iterator[bytes]:
    if isinstance(segment, bytes):
        yield segment
        return
    with segment.open("rb") as file:
        while chunk := file.read(PASSAGE_BYTES):
            yield chunk


def _passages_of_small_object(content: bytes, name: str) -> Iterator[Passage]:
    """An object's text. A pack's chunk is decoded first, so each field's name is by its value."""
    try:
        lists = unpack(decompress(content))
        if type(lists) is list:
            yield from passages_of_values([lists], name)
            return
    except (ValueError, TypeError, RecursionError):  # it is no chunk, or has what JSON cannot
        pass
    yield from _passages_of_object(Blob.of_bytes(content), name)


def _passages_of_object(blob: Blob, name: str) -> Iterator[Passage]:
    """An object's text, read as a manifest of ours or else as a user's file."""
    try:
        yield from passages_of_values(_records_of_manifest(blob), name)
    except ValueError:
        yield from passages_of_file(blob, name)


def _records_of_manifest(blob: Blob) -> Iterator[list[object]]:
    """A manifest's records, several at a time. ValueError if the object is no manifest."""
    is_compressed = next(blob.chunks(), b"").startswith(MAGIC)
    content = decompress_stream(blob.chunks()) if is_compressed else blob.chunks()
    for records in decode_runs(content):
        # Plain text is valid msgpack too: each of its letters is a number.
        if not set(map(type, records)) <= {dict, list, str}:
            raise ValueError("a manifest holds maps, lists and texts")
        yield records
