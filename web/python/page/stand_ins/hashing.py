"""For blake3."""

from typing import Any

import host
from host import blake3OfHex  # looking it up at each call would cost half as much again
from pyodide.ffi import to_js

# Crossing to JavaScript costs more than hashing this much, so such input crosses once, as text.
_SHORT_BYTES = 1024


class blake3:
    def __init__(self, data: Any = b"", max_threads: int = 1) -> None:
        self.reset()
        if data:
            self.update(data)

    def reset(self) -> None:
        self._waiting = b""
        self._hasher: Any = None

    def update(self, data: Any) -> None:
        self._waiting += bytes(data)
        if len(self._waiting) > _SHORT_BYTES:
            self._hand_over()

    def _hand_over(self) -> None:
        if self._hasher is None:
            self._hasher = host.blake3()
        self._hasher.update(to_js(self._waiting))
        self._waiting = b""

    def digest(self, length: int = 32) -> bytes:
        # A bootstrap asks for thousands of long digests, which would take longer to spell as text.
        if self._hasher is None and length <= _SHORT_BYTES:
            return bytes.fromhex(blake3OfHex(self._waiting.hex(), length))
        self._hand_over()
        return bytes(self._hasher.clone().xof(length).to_bytes())

    def hexdigest(self, length: int = 32) -> str:
        return self.digest(length).hex()
