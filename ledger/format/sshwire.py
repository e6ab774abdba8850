"""The SSH wire encoding (RFC 4251, section 5) of Ed25519 keys and signatures (RFC 8709)."""

KEY_TYPE = b"ssh-ed25519"


def pack_string(data: bytes) -> bytes:
    return len(data).to_bytes(4) + data


def take_string(data: bytes) -> tuple[bytes, bytes]:
    """The first string, and what follows it."""
    end = 4 + int.from_bytes(data[:4])
    if end > len(data):
        raise ValueError("the data ends early")
    return data[4:end], data[end:]


def pack_ed25519(value: bytes) -> bytes:
    """The blob of a public key or of a signature; both have the same shape."""
    return pack_string(KEY_TYPE) + pack_string(value)


def unpack_ed25519(blob: bytes) -> bytes:
    kind, rest = take_string(blob)
    if kind != KEY_TYPE:
        raise ValueError("its type is not ssh-ed25519")
    value, rest = take_string(rest)
    if rest:
        raise ValueError("it has trailing bytes")
    return value
