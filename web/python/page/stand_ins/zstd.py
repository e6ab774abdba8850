"""For zstandard. Python's own module wraps the same C library."""

from typing import Any

from compression import zstd

ZstdError = zstd.ZstdError


class ZstdDecompressor:
    def decompressobj(self) -> Any:
        return zstd.ZstdDecompressor()
