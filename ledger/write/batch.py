"""Entries on their way into one commit, each judged as it is added."""

import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, cast

from idkmesh_ledger.ledger.format.encoding import encode
from idkmesh_ledger.ledger.format.entry import Entry
from idkmesh_ledger.ledger.format.findings import refuse
from idkmesh_ledger.ledger.format.public_keys import Signer
from idkmesh_ledger.ledger.format.segments import frame
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.ledger.verify.holdings import ATTACHED, NEEDED
from idkmesh_ledger.ledger.write.signing import Signing
from idkmesh_ledger.messages import some
from idkmesh_ledger.store.errors import InputError, UnavailableError
from idkmesh_ledger.store.objects import Blob

MAX_HELD_BYTES = 32 << 20  # of objects, and of entries; more wait in temporary files


class Batch:
    def __init__(self, chain: Chain, signer: Signer, staged: dict[str, Blob]) -> None:
        self.chain = chain
        self.signer = signer
        self.checkpoint_signer = signer  # differs when the batch retires the signer
        self.time = time.time_ns() // 1000
        self.last_offset = 0  # of its last entry, in its segment
        self._framed = bytearray()  # the end of the segment
        self._segment_size = 0
        self._first = chain.size
        self.kinds: set[str] = set()  # of its entries

        self.closing = ExitStack()  # for whoever commits it
        chain.unwritten_from = chain.size
        self.closing.callback(setattr, chain, "unwritten_from", None)
        self.closing.enter_context(chain.with_workers())
        self.staged, self._held, self._folder = staged, 0, cast(str | None, None)
        self._first_named = chain.holdings.first_named = list[str]()

    def put(self, content: Blob | bytes) -> str:
        """Offer an object. It is stored only if an entry of this batch comes to name it."""
        blob = Blob.of_bytes(content) if isinstance(content, bytes) else content
        if blob.digest not in self.staged:
            self._held += blob.size if blob is not content else 0
            is_spare = blob is not content and self._held > MAX_HELD_BYTES
            if is_spare:
                blob = Blob(blob.digest, blob.size, self._set_aside(blob.digest[3:], blob.chunks()))
            self.staged[blob.digest] = blob
        return blob.digest

    def segment(self) -> bytes | Path:
        is_whole = len(self._framed) == self._segment_size
        return bytes(self._framed) if is_whole else self._set_entries_aside()

    def _set_entries_aside(self) -> Path:
        framed, self._framed = self._framed, bytearray()
        return self._set_aside("segment", [framed])

    def _set_aside(self, name: str, chunks: Iterable[bytes | bytearray]) -> Path:
        import tempfile

        try:
            if self._folder is None:
                self._folder = self.closing.enter_context(tempfile.TemporaryDirectory())
            with (path := Path(self._folder, name)).open("ab") as file:
                file.writelines(chunks)
        except OSError as error:
            raise UnavailableError(
                f"cannot set a commit aside: {error.strerror}. Set TMPDIR to a folder with room"
            ) from None
        return path

    def put_manifest(self, value: Any) -> str:
        try:
            return self.put(encode(value))
        except ValueError as error:
            raise InputError(f"a ledger cannot hold this: {error}") from None

    def add(self, kind: str, body: Mapping[str, object]) -> Entry:
        """Sign and judge an entry. A refusal must end the batch."""
        (entry,) = self._signed(kind, [body], 1)
        self.chain.append(entry)
        return entry

    def add_all(self, kind: str, bodies: Iterable[Mapping[str, object]], expected: int) -> None:
        """`add` an entry for each body, reading ahead. `expected` estimates how many.

        After a failure, `count` includes only the entries before the one at fault.
        """
        self.chain.extend(self._signed(kind, bodies, expected))

    def _signed(
        self, kind: str, bodies: Iterable[Mapping[str, object]], expected: int
    ) -> Iterator[Entry]:
        for entry in Signing(self.chain, self.signer, kind, self.time).entries(bodies, expected):
            self.kinds.add(kind)
            self._framed += (framed := frame([entry.raw]))
            self.last_offset = self._segment_size
            self._segment_size += len(framed)
            if len(self._framed) > MAX_HELD_BYTES:
                self._set_entries_aside()
            yield entry

    @property
    def count(self) -> int:
        return self.chain.size - self._first

    def blobs(self) -> list[Blob]:
        """The objects that this batch is the first to name."""
        state = self.chain.holdings.state
        wanted = [digest for digest in self._first_named if state(digest) in (ATTACHED, NEEDED)]
        if absent := [digest for digest in wanted if digest not in self.staged]:
            raise refuse("missing-object", f"the content of {some(absent)} is not at hand")
        return [self.staged[digest] for digest in wanted]
