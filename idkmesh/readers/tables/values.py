"""Brings values into the range that a ledger entry can hold."""

import math
from collections.abc import Mapping
from typing import Any, TypeAlias

from idkmesh_ledger.messages import shown
from idkmesh_ledger.store.errors import InputError

Json: TypeAlias = Any  # a value from a user's file, of any of JSON's types
Fields: TypeAlias = dict[str, Json]
PlacedRow: TypeAlias = tuple[str, Fields]  # where a row is, such as "line 7", and its fields

MAX_NESTING = 24
MAX_INTEGER_BITS = 14_000  # Python refuses to print much longer ones
INTEGERS = range(-(2**63), 2**64)


def is_gap(value: object) -> bool:
    """Whether the value is NaN or an infinity, which programs write where they have no number."""
    return isinstance(value, float) and not math.isfinite(value)


def without_gaps(value: Json) -> Json:
    """A copy in which a gap is an absent field of an object, and null anywhere else."""
    if isinstance(value, dict):
        return {key: without_gaps(member) for key, member in value.items() if not is_gap(member)}
    if isinstance(value, list):
        return list(map(without_gaps, value))
    return None if is_gap(value) else value


def storable(
    value: Any, where: str, room: int = MAX_NESTING, gaps: bool = False, heeds_types: bool = False
) -> Json:
    """A copy of `value` in plain JSON types, with integers beyond 64 bits as text.

    `gaps` lets NaN and the infinities through, for a caller that goes on to remove them.
    `heeds_types` reads a float32 as the decimal that it was made from.
    """
    if isinstance(value, str):
        if not value.isascii():
            try:
                value.encode()
            except UnicodeEncodeError:
                raise InputError(
                    f"{where}: a text holds half of a surrogate pair. Remove it."
                ) from None
        return str.__str__(value)
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, int):
        if value.bit_length() > MAX_INTEGER_BITS:
            raise InputError(f"{where}: a number has too many digits. Give it as text.")
        return int(value) if int(value) in INTEGERS else str(int(value))
    if isinstance(value, float):
        if not (gaps or math.isfinite(value)):
            raise InputError(f"{where}: {value} is not a finite number. Give one, or leave it out.")
        return float(value)
    if room == 0:
        raise InputError(f"{where}: values nest more than {MAX_NESTING} levels deep. Flatten them.")
    if isinstance(value, list | tuple):
        return [storable(member, where, room - 1, gaps, heeds_types) for member in value]
    if isinstance(value, dict | Mapping):
        for key in value:
            if not isinstance(key, str):
                raise InputError(f"{where}: the key {shown(key)} is not text. Make it a string.")
        return {
            storable(k, where): storable(v, where, room - 1, gaps, heeds_types)
            for k, v in value.items()
        }
    if hasattr(value, "tolist"):  # NumPy's scalars and arrays
        from idkmesh_ledger.readers.tables.converter import plain_numbers

        return storable(plain_numbers(value, heeds_types), where, room - 1, gaps, heeds_types)
    if type(value).__name__ == "UUID":
        return str(value)
    raise InputError(
        f"{where}: a value of type {type(value).__name__} cannot be recorded. "
        "Give text, a number, true or false, a list or a dict."
    )
