"""The three things that a stranger can ask for: the board, a file of the ledger, and intake."""

import asyncio
import gc
import re
from collections.abc import AsyncIterator
from tempfile import SpooledTemporaryFile
from typing import IO

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, Response, StreamingResponse
from starlette.routing import Route

from idkmesh_ledger.audit.submission_file import (
    MAX_HEAD_BYTES,
    SubmissionFile,
    largest_file,
    parse_head,
)
from idkmesh_ledger.ledger.format.findings import Finding, RefusedError, refuse, well_formed
from idkmesh_ledger.server.desk import Desk, Taken
from idkmesh_ledger.server.front_page import FrontPage
from idkmesh_ledger.store.errors import LedgerError
from idkmesh_ledger.write.contest.sending import ROUTE

PAUSE_SECONDS = 30.0  # the longest in an upload
UPLOAD_SECONDS = 600.0

_NAME = "the submission"
_IN_MEMORY_BYTES = 64 << 10  # of an upload. The rest waits in a temporary file
_LARGE_BYTES = 1 << 20
_ADDRESS = re.compile(r"https?://[\w.:\[\]-]+", re.ASCII)
# The refusals that are the sender's own. Any other may speak of the keeper's machine or secret.
_STATUSES = {
    "malformed": 400,
    "bad-signature": 400,
    "bad-box": 400,
    "not-frozen": 400,
    "unlisted": 403,
    "closed": 403,
    "too-slow": 408,
    "duplicate-arm": 409,
    "name-taken": 409,
    "too-large": 413,
    "over-quota": 429,
}
_UNAVAILABLE = Finding("unavailable", None, "the server cannot do that now. Try again later")
# Whatever an entry or an object holds, no browser runs it as a page of this site.
_INERT = {"X-Content-Type-Options": "nosniff", "Cache-Control": "no-cache"}


class Routes:
    """The HTTP handlers. Work on the ledger goes to threads, so a slow client holds up no other."""

    def __init__(self, desk: Desk, front_page: FrontPage) -> None:
        self._desk, self._front_page = desk, front_page
        self._taking = asyncio.Lock()  # so that one box at a time is in memory
        self._drawing = asyncio.Lock()

    def app(self) -> Starlette:
        """The application that uvicorn runs."""
        routes = [
            Route("/", self.board),
            Route(ROUTE, self.submit, methods=["POST"]),
            Route("/{name:path}", self.file),
        ]
        failures = dict.fromkeys((LedgerError, OSError), self._failure)
        return Starlette(routes=routes, exception_handlers=failures)

    def _failure(self, request: Request, error: Exception) -> Response:
        is_intake = request.method == "POST" and isinstance(error, RefusedError)
        finding = error.findings[0] if isinstance(error, RefusedError) else _UNAVAILABLE
        # One with a seq is a fault in the ledger.
        if not is_intake or finding.code not in _STATUSES or finding.seq is not None:
            self._desk.warn(f"a request failed: {error}")
            finding = _UNAVAILABLE
        reply = {"ok": False, "findings": [finding._asdict()]}
        return JSONResponse(reply, _STATUSES.get(finding.code, 503), _INERT)

    async def board(self, request: Request) -> Response:
        """`GET /`."""
        address = f"{request.scope['scheme']}://{request.headers.get('host', '')}"
        if not _ADDRESS.fullmatch(address):  # it goes into commands that a visitor copies
            address = "ADDRESS"
        async with self._drawing:
            page = await run_in_threadpool(self._front_page.html, address)
        return HTMLResponse(page, headers=_INERT)

    async def file(self, request: Request) -> Response:
        """`GET /checkpoint`, and the ledger's other files."""
        chunks = await run_in_threadpool(self._desk.file, request.path_params["name"])
        if chunks is None:
            return Response("no part of the ledger\n", 404, _INERT, "text/plain")
        return StreamingResponse(chunks, headers=_INERT, media_type="application/octet-stream")

    async def submit(self, request: Request) -> Response:
        """`POST /submissions`, with a file that `submit` wrote."""
        with SpooledTemporaryFile(_IN_MEMORY_BYTES) as box_text:
            try:
                async with asyncio.timeout(UPLOAD_SECONDS):
                    head = await self._receive(request, box_text)
            except (TimeoutError, ClientDisconnect):
                raise refuse("too-slow", "the upload stalled. Send it again") from None
            async with self._taking:
                taken = await run_in_threadpool(self._take, head, box_text)
        return JSONResponse({"ok": True, **taken._asdict()}, headers=_INERT)

    async def _receive(self, request: Request, box_text: IO[bytes]) -> SubmissionFile:
        """Judge the first line as soon as it has come, and then put the rest in `box_text`."""
        chunks, start = _limited(request, largest_file(self._desk.largest_box)), b""
        async for chunk in chunks:
            start += chunk
            if b"\n" in start or len(start) > MAX_HEAD_BYTES:
                break
        line, _, rest = start.partition(b"\n")
        with well_formed():
            head = parse_head(line, _NAME)
        await run_in_threadpool(self._desk.look_at, head)
        box_text.write(rest)
        async for chunk in chunks:
            box_text.write(chunk)
        return head

    def _take(self, head: SubmissionFile, box_text: IO[bytes]) -> Taken:
        if box_text.tell() > _LARGE_BYTES:
            gc.collect()  # the refusal of an earlier box may still hold that, in a cycle
        box_text.seek(0)
        with well_formed():
            submission = head.with_box(box_text.read(), _NAME)
        return self._desk.take(submission)


async def _limited(request: Request, largest: int) -> AsyncIterator[bytes]:
    """The request's body. Refuses one that is, or says that it will be, over `largest` bytes."""
    too_large = refuse("too-large", f"a submission to this contest has at most {largest:,} bytes")
    if int(request.headers.get("content-length", 0)) > largest:
        raise too_large
    chunks, size = request.stream(), 0
    while chunk := await asyncio.wait_for(anext(chunks, b""), PAUSE_SECONDS):
        size += len(chunk)
        if size > largest:
            raise too_large
        yield chunk
