"""For blake3."""

from typing import Any

import host
from pyodide.ffi import to_js


class blake3:
    def __init__(self, data: Any = b"", max_threads: int = 1) -> None:
        self.reset()
        if data:
            self.update(data)

    def reset(self) -> None:
        self._hasher = host.blake3()

    def update(self, data: Any) -> None:
        self._hasher.update(to_js(bytes(data)))

    def digest(self, length: int = 32) -> bytes:
        return bytes(self._hasher.clone().xof(length).to_bytes())

    def hexdigest(self, length: int = 32) -> str:
        return self.digest(length).hex()
