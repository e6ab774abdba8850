"""Turns bodies into signed entries, each of which names the one before it.

That name covers the signature, so signing cannot be shared out. But one other core can sign a
block of entries while this one judges the block before it, and drafts the next.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from idkmesh_ledger.ledger.format.encoding import in_order, unpack_again
from idkmesh_ledger.ledger.format.entry import (
    NO_PREDECESSOR,
    Entry,
    entry_payload,
    sign_entry,
    sign_payload,
)
from idkmesh_ledger.ledger.format.public_keys import Signer
from idkmesh_ledger.ledger.verify.chain import RUN_BYTES, Chain
from idkmesh_ledger.ledger.verify.workers import Call, Workers
from idkmesh_ledger.ledger.write.signers import SeedSigner
from idkmesh_ledger.store.errors import InputError, LedgerError

_MICROSECONDS_A_SIGNATURE = 30

Body = Mapping[str, object]


class _Draft(NamedTuple):
    """An entry that is known to fit, and is not signed yet. A worker fills in its predecessor."""

    body: dict[str, Any]
    objects: list[bytes]
    payload: bytes


class Signing:
    """Signs entries of one kind to follow the chain's last. Add nothing else meanwhile."""

    def __init__(self, chain: Chain, signer: Signer, kind: str, time: int) -> None:
        self._signer, self._kind, self._time = signer, kind, time
        self._objects_of, self._workers = chain.kinds[kind].objects, chain.workers
        self._seq, self._prev = chain.tip  # of the next entry to be given out
        self._handed_over: tuple[list[_Draft], Call] | None = None

    def entries(self, bodies: Iterable[Body], expected: int) -> Iterator[Entry]:
        """A signed entry for each body. An error is raised only after the entries before it."""
        signer, workers = self._signer, self._workers
        if not isinstance(signer, SeedSigner):  # an agent keeps its key to itself
            return self._signed_here(bodies)
        if workers is None or not workers.expect(expected * _MICROSECONDS_A_SIGNATURE):
            return self._signed_here(bodies)
        return self._signed_by_workers(bodies, workers, signer.seed)

    def _signed_here(self, bodies: Iterable[Body]) -> Iterator[Entry]:
        for body in bodies:
            draft = self._draft(body, self._prev, self._seq)
            yield self._next_entry(draft, *sign_payload(self._signer, draft.payload))

    def _signed_by_workers(
        self, bodies: Iterable[Body], workers: Workers, seed: bytes
    ) -> Iterator[Entry]:
        numbered = enumerate(bodies, self._seq)
        drafts = (self._draft(body, NO_PREDECESSOR, seq) for seq, body in numbered)
        try:
            for block in _in_blocks(drafts):
                signed = self._take_back()
                payloads = [draft.payload for draft in block]
                self._handed_over = block, workers.submit(_sign_all, seed, payloads, self._prev)
                yield from signed
        except LedgerError:
            yield from self._take_back()  # a fault in these comes first
            raise
        yield from self._take_back()

    def _draft(self, given: Body, prev: bytes, seq: int) -> _Draft:
        public, kind, time = self._signer.public, self._kind, self._time
        try:
            body = _as_stored(given)
            objects = self._objects_of(body)
            payload = entry_payload(public, kind, body, objects, prev, seq, time)
        except ValueError as error:
            raise InputError(f"this {kind} cannot be recorded: {error}") from None
        return _Draft(body, objects, payload)

    def _take_back(self) -> list[Entry]:
        """Wait for the block that a worker is signing, if any, and give its entries."""
        if self._handed_over is None:
            return []
        (block, call), self._handed_over = self._handed_over, None
        signed = zip(block, call.result(), strict=True)
        return [self._next_entry(draft, raw, digest) for draft, (raw, digest) in signed]

    def _next_entry(self, draft: _Draft, raw: bytes, digest: bytes) -> Entry:
        public, kind, time = self._signer.public, self._kind, self._time
        prev, seq = self._prev, self._seq
        self._prev, self._seq = digest, seq + 1
        return Entry(draft.body, kind, draft.objects, prev, seq, public, time, raw, digest)


def _as_stored(given: Body) -> dict[str, Any]:
    # Sorting its own fields here saves `in_order` a copy of all that it holds.
    body: dict[str, Any] = in_order({name: given[name] for name in sorted(given)}, 2)
    return body


def _in_blocks(drafts: Iterable[_Draft]) -> Iterator[list[_Draft]]:
    """The drafts in blocks, each of about as many bytes as the chain judges at once."""
    block, size = list[_Draft](), 0
    try:
        for draft in drafts:
            block.append(draft)
            size += len(draft.payload)
            if size >= RUN_BYTES:
                yield block
                block, size = [], 0
    except LedgerError:
        yield block  # a fault in these comes first
        raise
    yield block


def _sign_all(seed: bytes, drafts: list[bytes], prev: bytes) -> list[tuple[bytes, bytes]]:
    """The bytes and the digest of each draft's entry, of which the first follows `prev`."""
    signer, signed = SeedSigner(seed), []
    for draft in map(unpack_again, drafts):
        kind, body, objects = draft["kind"], draft["body"], draft["objects"]
        entry = sign_entry(signer, kind, body, objects, prev, draft["seq"], draft["time"])
        signed.append((entry.raw, entry.digest))
        prev = entry.digest
    return signed
