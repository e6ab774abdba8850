"""A limit on connections that silent clients cannot use to shut others out."""

import asyncio
import time
from typing import cast

from uvicorn.protocols.http.h11_impl import H11Protocol

MAX_CONNECTIONS = 100


class Connection(H11Protocol):
    """A connection that, past MAX_CONNECTIONS, drops whichever has been silent longest.

    uvicorn's own limit refuses the newcomer, and never drops a client that sends no request.
    """

    _active_at = 0.0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._active_at = time.monotonic()
        if len(self.connections) > MAX_CONNECTIONS:
            every = cast(set[Connection], self.connections)
            idlest = min(every, key=lambda connection: connection._active_at)
            every.remove(idlest)  # at once, since more may arrive before it has closed
            idlest.transport.abort()

    def data_received(self, data: bytes) -> None:
        self._active_at = time.monotonic()
        super().data_received(data)

    def resume_writing(self) -> None:
        self._active_at = time.monotonic()  # it is reading a long reply
        super().resume_writing()
