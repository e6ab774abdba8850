"""Entries on their way into one commit, each judged as it is added."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from typing import Any

from blake3 import blake3

from idkmesh_ledger.ledger.format.encoding import encode, in_order, pack
from idkmesh_ledger.ledger.format.entry import MAX_ENVELOPE_BYTES, Entry, check_size, sign_entry
from idkmesh_ledger.ledger.format.findings import refuse
from idkmesh_ledger.ledger.format.public_keys import Signer
from idkmesh_ledger.ledger.format.segments import frame
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.ledger.verify.holdings import ATTACHED, NEEDED
from idkmesh_ledger.ledger.verify.workers import worth_workers
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.store.objects import Blob
from idkmesh_ledger.store.text import some


def _unfit(kind: str, cause: ValueError) -> InputError:
    return InputError(f"this {kind} cannot be recorded: {cause}")


class Batch:
    def __init__(self, chain: Chain, signer: Signer, staged: dict[str, Blob]) -> None:
        self.chain = chain
        self.signer = signer
        self.checkpoint_signer = signer  # differs when the batch retires the signer
        self.time = time.time_ns() // 1000
        self.pieces: list[bytes] = []  # of its segment
        self.last = b""  # its last entry
        self._first = chain.size

        self._staged = staged
        self._first_named = chain.holdings.first_named = list[str]()

    def put(self, content: Blob | bytes) -> str:
        """Offer an object. It is stored only if an entry of this batch comes to name it."""
        blob = Blob.of_bytes(content) if isinstance(content, bytes) else content
        self._staged[blob.digest] = blob
        return blob.digest

    def put_manifest(self, value: Any) -> str:
        try:
            return self.put(encode(value))
        except ValueError as error:
            raise InputError(f"a ledger cannot hold this: {error}") from None

    def add(self, kind: str, body: dict[str, Any]) -> Entry:
        """Sign and judge an entry. A refusal must end the batch."""
        chain = self.chain
        seq, prev = chain.tip
        try:
            body = in_order(body, 2)
            objects = chain.kinds[kind].objects(body)
            entry = sign_entry(self.signer, kind, body, objects, prev, seq, self.time)
        except ValueError as error:
            raise _unfit(kind, error) from None
        chain.append(entry)
        self.pieces.append(frame([entry.raw]))
        self.last = entry.raw
        return entry

    @contextmanager
    def many(self, kind: str, expected: int) -> Iterator[Callable[[dict[str, Any]], object]]:
        """`add` for a long run of one kind, whose rule must not need its entry's id.

        Nothing else may be added meanwhile.
        """
        chain, (first, prev) = self.chain, self.chain.tip
        line = None
        if worth_workers(expected):
            from idkmesh_ledger.ledger.write.signing_line import SigningLine

            line = SigningLine.start(self.signer, kind, first, prev, self.time)
        if line is None:
            yield partial(self.add, kind)
            return
        named_by, public, now = chain.kinds[kind].objects, self.signer.public, self.time

        def add(body: dict[str, Any]) -> None:
            try:
                body = in_order(body, 2)
                packed = pack(body)
                check_size(len(packed) + MAX_ENVELOPE_BYTES)
            except ValueError as error:
                raise _unfit(kind, error) from None
            objects = named_by(body)
            chain.judge(Entry(body, kind, objects, b"", first + line.count, public, now, b"", b""))
            line.add(packed, objects)

        with closing(line):
            yield add
            for piece, leaves, last in line.finish():
                self.last = last
                self.pieces.append(piece)
                chain.extend(leaves, blake3(self.last).digest())

    @property
    def count(self) -> int:
        return self.chain.size - self._first

    def blobs(self) -> list[Blob]:
        """The objects that this batch is the first to name."""
        state = self.chain.holdings.state
        wanted = [digest for digest in self._first_named if state(digest) in (ATTACHED, NEEDED)]
        if absent := [digest for digest in wanted if digest not in self._staged]:
            raise refuse("missing-object", f"the content of {some(absent)} is not at hand")
        return [self._staged[digest] for digest in wanted]
