import random

import msgpack
import pytest
from hypothesis import given
from hypothesis import strategies as st

from idkmesh_ledger.ledger.format.encoding import (
    MAX_DEPTH,
    decode,
    decode_records,
    decode_runs,
    encode,
)

SCALARS = (
    st.none()
    | st.booleans()
    | st.integers(-(2**63), 2**64 - 1)
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text()
)
DATA = st.recursive(SCALARS, lambda each: st.lists(each) | st.dictionaries(st.text(), each))

OTHER_ENCODINGS = {
    "long integer": "cc01",
    "signed form of a positive integer": "d07f",
    "long string": "d90161",
    "long map": "de0001a16101",
    "float32": "ca3f800000",
    "NaN": "cb7ff8000000000000",
    "infinity": "cb7ff0000000000000",
    "unsorted keys": "82a16201a16101",
    "duplicate keys": "82a16101a16102",
    "integer key": "810101",
    "bin key": "81c4016101",
    "bin value": "c40161",
    "extension": "d40100",
    "timestamp": "d6ff00000001",
    "bad UTF-8": "a1ff",
    "cut short": "9201",
    "too deep": "91" * (MAX_DEPTH + 1) + "01",
    "far too deep": "91" * 5000 + "01",
}


@given(st.lists(DATA, max_size=3), st.integers(1, 9))
def test_what_is_encoded_decodes_to_itself_however_it_is_chunked(values, size):
    assert [decode(encode(value)) for value in values] == values
    data = b"".join(map(encode, values))
    assert list(decode_records(data[at : at + size] for at in range(0, len(data), size))) == values


def test_keys_are_ordered_by_their_utf8_bytes():
    keys = ["\U0001f600", "\uffff", "é", "b", "aa", "B"]
    assert list(decode(encode(dict.fromkeys(keys)))) == sorted(keys, key=str.encode)


@pytest.mark.parametrize("case", OTHER_ENCODINGS)
def test_every_other_encoding_is_refused(case):
    data = bytes.fromhex(OTHER_ENCODINGS[case])
    with pytest.raises(ValueError):
        decode(data)
    with pytest.raises(ValueError):
        list(decode_records([b"\x01" + data]))


def odd_value(dice, depth=3):
    """Often with a twin that is sound: the same keys in another order, or as bytes."""
    if not depth or dice.random() < 0.3:
        odd = [float("nan"), float("-inf"), b"a", msgpack.ExtType(1, b"a"), msgpack.Timestamp(1)]
        return dice.choice([1, 1.0, True, -0.0, "a", None] * 15 + odd)
    keys = dice.choice([[], ["a"], ["a", "b"]] * 10 + [["b", "a"], [b"a"], ["a", b"b"]])
    members = [odd_value(dice, depth - 1) for _ in keys]
    return dice.choice([members, dict(zip(keys, members, strict=True))])


def test_values_decoded_together_are_refused_exactly_when_one_alone_is():
    dice, refusals = random.Random(1), 0
    for _ in range(500):
        wrapped = [0] * 5 + [MAX_DEPTH - 3, MAX_DEPTH - 1, MAX_DEPTH]
        each = [b"\x91" * dice.choice(wrapped) + msgpack.packb(odd_value(dice)) for _ in range(3)]
        try:
            alone = list(map(decode, each))
        except ValueError:
            refusals += 1
            with pytest.raises(ValueError):
                list(decode_runs([b"".join(each)]))
        else:
            assert repr(list(decode_runs([b"".join(each)]))) == repr([alone])
    assert 100 < refusals < 400


def test_the_deepest_value_is_accepted():
    assert decode(bytes.fromhex("91" * MAX_DEPTH + "01"))


@pytest.mark.parametrize(
    "value", [float("nan"), 2**64, {1: 2}, {"a": 1, 2: 3}, "\ud800", (1,), b""]
)
def test_a_value_outside_the_format_cannot_be_encoded(value):
    with pytest.raises(ValueError):
        encode([value])
    assert encode([1]) == b"\x91\x01"
