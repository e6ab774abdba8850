"""zstd frames, written byte by byte, and their damaged twins."""

import zstandard

MAGIC = b"\x28\xb5\x2f\xfd"
MAX_BLOCK = 2**17


def packed(content, **options):
    options = {"write_checksum": True, **options}
    return zstandard.ZstdCompressor(**options).compress(content)


def block(content, last=False):
    return (len(content) << 3 | last).to_bytes(3, "little") + content


def raw_frame(content, stated=None, flags=0x24, between=b"", end=None):
    """Blocks that are not compressed. The stated size takes four bytes, after any in `between`."""
    size = (len(content) if stated is None else stated).to_bytes(4, "little")
    blocks = [block(content[at : at + MAX_BLOCK]) for at in range(0, len(content), MAX_BLOCK)]
    end = block(b"", last=True) + packed(content)[-4:] if end is None else end
    return MAGIC + bytes([0x80 | flags]) + between + size + b"".join(blocks) + end


def bomb(stated):
    """Unpacks to a GiB of zeros, whatever it states."""
    zeros = (MAX_BLOCK << 3 | 2).to_bytes(3, "little") + b"\0"
    return raw_frame(b"", stated, end=zeros * 2**13 + block(b"", last=True) + bytes(4))


def shrunk(content, size):
    """A frame that empty blocks fill up to `size` bytes, or as near to that as they get."""
    frame = packed(content)
    header = zstandard.frame_header_size(frame)
    return frame[:header] + block(b"") * ((size - len(frame)) // 3) + frame[header:]


# By name: what is wrong, and how to store some content in that way.
DAMAGED = {
    "plain": ("is not compressed", lambda content: content),
    "cut_short": ("lacks its last byte", lambda content: raw_frame(content)[:-1]),
    "trailing_byte": ("has a byte after its frame", lambda content: raw_frame(content) + b"\0"),
    "two_frames": (
        "is in two short frames",
        lambda content: raw_frame(content[:9]) + raw_frame(content[9:]),
    ),
    "skippable_frame": (
        "starts with a skippable frame",
        lambda content: b"\x50\x2a\x4d\x18" + bytes(4) + raw_frame(content),
    ),
    "no_checksum": ("has no checksum", lambda content: packed(content, write_checksum=False)),
    "wrong_checksum": ("has a wrong checksum", lambda content: raw_frame(content)[:-4] + bytes(4)),
    "window": (
        "asks for a window",
        lambda content: raw_frame(content, flags=0x04, between=b"\x50"),
    ),
    "dictionary": (
        "has a dictionary's id, though it is 0",
        lambda content: raw_frame(content, flags=0x25, between=b"\0"),
    ),
    "unused_bit": ("sets its header's unused bit", lambda content: raw_frame(content, flags=0x34)),
    "overstated": (
        "states a byte more than it holds",
        lambda content: raw_frame(content, len(content) + 1),
    ),
    "understated": (
        "states a byte less than it holds",
        lambda content: raw_frame(content, len(content) - 1),
    ),
    "stated_bomb": ("states a GiB, and holds it", lambda _: bomb(2**30)),
    "hidden_bomb": ("states a MiB, and holds a GiB", lambda _: bomb(2**20)),
}
