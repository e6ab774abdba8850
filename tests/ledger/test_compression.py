"""Compressed objects have one form, and none unpacks to more than it states."""

import random
import tracemalloc

import pytest

from idkmesh_ledger.ledger.format.compression import (
    FRAME_BYTES,
    compress,
    compress_stream,
    decompress,
    decompress_stream,
)
from support.frames import DAMAGED, block, packed, raw_frame, shrunk

NOISE = random.Random(1).randbytes(FRAME_BYTES)


def streamed(stored, size=2**16):
    return b"".join(decompress_stream(stored[at : at + size] for at in range(0, len(stored), size)))


@pytest.mark.parametrize("size", [0, 1, 255, 256, 65_791, 65_792, 2**17 + 1, FRAME_BYTES])
def test_a_frame_gives_back_its_content_at_each_width_of_its_size(size):
    for content in (NOISE[:size], bytes(size)):
        for stored in (compress(content), raw_frame(content)):
            assert decompress(stored) == streamed(stored) == content


@pytest.mark.parametrize("size", [100, 50_000, 300_000])
@pytest.mark.parametrize("name", DAMAGED)
def test_a_damaged_frame_is_refused_in_little_memory(name, size):
    stored = DAMAGED[name][1](NOISE[:size])
    tracemalloc.start()
    try:
        for read in (decompress, streamed):
            with pytest.raises(ValueError, match="zstd frame"):
                read(stored)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 4 * FRAME_BYTES


def test_a_frame_holds_no_byte_over_the_limit():
    with pytest.raises(ValueError, match="unpacks to over 1,048,576"):
        decompress(packed(NOISE + b"!"))


def test_a_frame_takes_at_most_two_mib():
    def padded(content):
        return raw_frame(content, end=block(b"") * 699_043 + raw_frame(content)[-7:])

    assert len(padded(b"four")) == 2 * FRAME_BYTES
    for read in (decompress, streamed):
        assert read(padded(b"four")) == b"four"
        with pytest.raises(ValueError, match="damaged"):
            read(padded(b"five!"))


@pytest.mark.parametrize("tail", [b"", b"end"])
def test_a_long_object_is_full_frames_and_a_last_one(tail):
    stored = compress(NOISE) * 3 + (compress(tail) if tail else b"")
    assert streamed(stored) == streamed(stored, len(stored)) == NOISE * 3 + tail
    with pytest.raises(ValueError, match="something follows"):
        decompress(stored)
    for damaged in (stored[:-1], stored + b"\0", compress(b"short") + stored, b""):
        with pytest.raises(ValueError, match="zstd frame"):
            streamed(damaged)


@pytest.mark.parametrize("size", [0, FRAME_BYTES - 1, FRAME_BYTES, 2 * FRAME_BYTES + 1])
def test_a_stream_of_any_length_is_written_in_that_form(size):
    content = (NOISE * 3)[:size]
    pieces = (content[at : at + 300_000] for at in range(0, size, 300_000))
    assert streamed(b"".join(compress_stream(pieces))) == content


def test_a_frame_shrinks_its_content_at_most_sixteen_times():
    stored = shrunk(bytes(16_000), 1000)
    size = 16 * len(stored)
    assert len(shrunk(bytes(size + 1), 1000)) == len(shrunk(bytes(size), 1000)) == len(stored)
    assert decompress(shrunk(bytes(size), 1000)) == bytes(size)
    with pytest.raises(ValueError, match="over 16 times"):
        decompress(shrunk(bytes(size + 1), 1000))
    assert 1000 <= len(compress(bytes(16_000))) < 1003
