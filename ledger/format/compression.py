"""Compressed objects: zstd frames (RFC 8878) of one strict form, which `zstd -d` reads too.

A frame is a single segment that states its size, at most 1 MiB, and ends in a checksum. So it needs
no window beyond itself, and it is refused as soon as it unpacks to more than it states. It
shrinks its content at most 16 times, so that a small ledger cannot ask for much work.
"""

from collections.abc import Iterable, Iterator
from math import ceil

FRAME_BYTES = 2**20  # what each frame of an object unpacks to; the last may have less
MAX_RATIO = 16  # a frame's unpacked size over its stored size
_MAX_STORED_BYTES = 2 * FRAME_BYTES  # of one frame
MAGIC = b"\x28\xb5\x2f\xfd"
_FLAGS = 0x24  # a single segment, a checksum, and no dictionary
_EMPTY_BLOCK = bytes(3)
_LEVEL = 3


def compress(content: bytes) -> bytes:
    """At most FRAME_BYTES of content as one frame, padded to stay within MAX_RATIO."""
    import zstandard

    frame = zstandard.ZstdCompressor(_LEVEL, write_checksum=True).compress(content)
    shortfall = len(content) / MAX_RATIO - len(frame)
    padding = _EMPTY_BLOCK * ceil(shortfall / len(_EMPTY_BLOCK))
    _, header_size = _header(frame)
    return frame[:header_size] + padding + frame[header_size:]


def compress_stream(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """The frames of an object, for content of any length."""
    pending = bytearray()
    for piece in pieces:
        pending += piece
        while len(pending) > FRAME_BYTES:
            yield compress(bytes(pending[:FRAME_BYTES]))
            del pending[:FRAME_BYTES]
    yield compress(bytes(pending))


def decompress(stored: bytes) -> bytes:
    """The content of an object that is exactly one frame. Raises ValueError for any other."""
    content, frame_size = _first_frame(stored)
    if frame_size < len(stored):
        raise ValueError("something follows its zstd frame")
    return content


def stated_size(stored: bytes) -> int:
    """The most that `decompress` can give for an object, found without decompressing it."""
    try:
        return min(_header(stored)[0], FRAME_BYTES)
    except ValueError:
        return 0


def decompress_stream(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """The content of an object of one frame or more, a frame at a time. Raises ValueError."""
    pending = b""
    for piece in pieces:
        pending += piece
        while len(pending) > _MAX_STORED_BYTES:
            content, pending = _split_off_frame(pending)
            yield content
    while True:
        content, pending = _split_off_frame(pending)
        yield content
        if not pending:
            return


def _split_off_frame(stored: bytes) -> tuple[bytes, bytes]:
    content, frame_size = _first_frame(stored)
    if frame_size < len(stored) and len(content) < FRAME_BYTES:
        raise ValueError(f"something follows a zstd frame of under {FRAME_BYTES:,} bytes")
    return content, stored[frame_size:]


def _first_frame(stored: bytes) -> tuple[bytes, int]:
    """What the first frame unpacks to, and how many of the stored bytes it takes."""
    import zstandard

    size, header_size = _header(stored)
    if size > FRAME_BYTES:
        raise ValueError(f"a zstd frame unpacks to over {FRAME_BYTES:,} bytes")
    body = stored[header_size:_MAX_STORED_BYTES]
    decoder = zstandard.ZstdDecompressor().decompressobj()
    try:
        # Given a whole frame at once, libzstd may take a shortcut that has other checks.
        decoder.decompress(stored[:header_size])
        content = decoder.decompress(body)
    except zstandard.ZstdError:
        raise ValueError("a zstd frame is damaged") from None
    if not decoder.eof or len(content) != size:
        raise ValueError("a zstd frame is damaged")
    frame_size = header_size + len(body) - len(decoder.unused_data)
    if size > MAX_RATIO * frame_size:
        raise ValueError(f"a zstd frame unpacks to over {MAX_RATIO} times its size")
    return content, frame_size


def _header(stored: bytes) -> tuple[int, int]:
    """The size that the first frame states for its content, and the size of its header."""
    if len(stored) < 5 or not stored.startswith(MAGIC):
        raise ValueError("a zstd frame is missing")
    width_code, flags = divmod(stored[4], 64)
    if flags != _FLAGS:
        raise ValueError("a zstd frame is not a single segment with a checksum and no dictionary")
    width = 2**width_code
    offset = 256 if width == 2 else 0
    return int.from_bytes(stored[5 : 5 + width], "little") + offset, 5 + width
