"""The one msgpack encoding that a value may have.

Keys are text, sorted and unique; integers and lengths take their shortest form; floats are finite
float64. msgpack itself accepts much else, so decoding re-encodes and compares. Every function
raises ValueError for a value or bytes outside the format.
"""

from collections.abc import Iterable, Iterator
from itertools import chain
from math import isfinite
from typing import Any

import msgpack

from idkmesh_ledger.messages import shown

MAX_DEPTH = 32
MAX_RECORD_BYTES = 64 * 2**20

_PLAIN = frozenset({str, int, bool, type(None)})
_BAD_MSGPACK = (msgpack.UnpackException, TypeError, OverflowError)


class _UnsortedError(ValueError):
    pass


def check_data(value: Any, depth: int = 1) -> None:
    """Require JSON data with sorted keys. `depth` is the level at which `value` itself stands."""
    kind = type(value)
    if kind is dict:
        keys = list(value)
        # Code-point order, which Python sorts by, is also the order of the UTF-8 bytes.
        if keys and (type(keys[0]) is not str or keys != sorted(keys)):
            raise _UnsortedError("a map's keys are not sorted text")
        members = value.values()
    elif kind is list:
        members = value
    elif kind in _PLAIN or (kind is float and isfinite(value)):
        return
    else:
        raise ValueError(f"{shown(value)} is not text, a finite number, a list or a map")
    if depth > MAX_DEPTH:
        raise ValueError(f"lists and maps nest deeper than {MAX_DEPTH}")
    for member in members:
        kind = type(member)
        if kind not in _PLAIN and not (kind is float and isfinite(member)):
            check_data(member, depth + 1)


def _sorted(value: Any, depth: int) -> Any:
    if depth > MAX_DEPTH:
        return value
    if type(value) is dict:
        return {key: _sorted(value[key], depth + 1) for key in sorted(value)}
    if type(value) is list:
        return [_sorted(member, depth + 1) for member in value]
    return value


def in_order(value: Any, depth: int = 1) -> Any:
    """`value` as it would be decoded: checked, and copied only if its keys need sorting."""
    try:
        try:
            check_data(value, depth)
        except _UnsortedError:
            value = _sorted(value, depth)
            check_data(value, depth)
    except TypeError:
        raise ValueError("a map's keys are not all text") from None
    return value


# Packing runs in C without releasing the GIL, so threads can share one packer.
_packer = msgpack.Packer()


def pack(value: Any) -> bytes:
    """Encode a value that has passed `in_order`."""
    try:
        packed: bytes = _packer.pack(value)
    except _BAD_MSGPACK as error:
        raise ValueError(f"cannot be encoded: {error}") from None
    return packed


def pack_each(values: Iterable[Any]) -> Iterator[bytes]:
    """`pack` each value, without the cost of a Python call for each."""
    try:
        yield from map(_packer.pack, values)
    except _BAD_MSGPACK as error:
        raise ValueError(f"cannot be encoded: {error}") from None


def list_of_packed(members: list[bytes]) -> bytes:
    """Encode a list whose members are encoded already."""
    return b"".join([_packer.pack_array_header(len(members)), *members])


def encode(value: Any) -> bytes:
    return pack(in_order(value))


def unpack(data: bytes) -> Any:
    """Decode bytes in shortest form. The caller still has to `check_data` the result."""
    try:
        value = msgpack.unpackb(data)
    except (ValueError, *_BAD_MSGPACK):
        raise ValueError("it is not valid msgpack") from None
    if pack(value) != data:
        raise ValueError("it is not in the canonical encoding")
    return value


def unpack_again(data: bytes) -> Any:
    """Decode without any check, for bytes that have passed `decode` before."""
    return msgpack.unpackb(data)


def decoded(value: Any, depth: int = 1) -> Any:
    """Finish checking a value that `unpack` gave."""
    try:
        check_data(value, depth)
    except TypeError:
        raise ValueError("a map's keys are not all text") from None
    return value


def decode(data: bytes) -> Any:
    return decoded(unpack(data))


def _pieces(chunks: Iterable[bytes], size: int = 2**16) -> Iterator[bytes]:
    return (chunk[at : at + size] for chunk in chunks for at in range(0, len(chunk), size))


def decode_records(chunks: Iterable[bytes]) -> Iterator[Any]:
    """Decode values that stand back to back, in constant memory."""
    return chain.from_iterable(decode_runs(chunks))


def unpack_records(chunks: Iterable[bytes]) -> Iterator[Any]:
    """Decode values without any check, for bytes that have passed `decode_records` before."""
    unpacker = msgpack.Unpacker(max_buffer_size=2 * MAX_RECORD_BYTES)
    for chunk in _pieces(chunks):
        unpacker.feed(chunk)
        yield from unpacker


def _check_all(values: list[Any], depth: int = 1) -> None:
    """`check_data` for many values, a level at a time. Equal lists of keys are checked once."""
    while kinds := set(map(type, values)) - _PLAIN:
        of_kind: dict[type, list[Any]] = {k: [v for v in values if type(v) is k] for k in kinds}
        maps, lists = of_kind.pop(dict, []), of_kind.pop(list, [])
        hollow: list[Any] = [*map(dict.fromkeys, set(map(tuple, maps))), *([[]] if lists else ())]
        decoded([*hollow, *chain(*of_kind.values())], depth - 1)
        values, depth = list(chain(*lists, *map(dict.values, maps))), depth + 1


def each_decoded(values: list[Any]) -> list[Any]:
    """`decoded`, for a long list of values that are much alike."""
    _check_all(values, depth=2)
    return values


def decode_runs(chunks: Iterable[bytes]) -> Iterator[list[Any]]:
    """The values that `decode_records` gives, in lists of several at a time."""
    unpacker = msgpack.Unpacker(max_buffer_size=2 * MAX_RECORD_BYTES)
    pending = bytearray()
    for chunk in _pieces(chunks):
        pending += chunk
        try:
            unpacker.feed(chunk)
            values = list(unpacker)
        except (ValueError, *_BAD_MSGPACK):
            raise ValueError("it is not valid msgpack") from None
        again = pack(values).removeprefix(_packer.pack_array_header(len(values)))
        if not pending.startswith(again):
            raise ValueError("it is not in the canonical encoding")
        del pending[: len(again)]
        if len(pending) > MAX_RECORD_BYTES:
            raise ValueError(f"a record is larger than {MAX_RECORD_BYTES:,} bytes")
        _check_all(values)
        if values:
            yield values
    if pending:
        raise ValueError("its last record is cut short")
