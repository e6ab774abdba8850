"""Signs a long run of entries on a second core while the rules judge them on the first.

Each entry names the one before it, signature included, so signing itself cannot be shared out.
"""

from collections.abc import Iterator
from typing import Any, Self

import msgpack

from idkmesh_ledger.ledger.format.entry import sign_entry
from idkmesh_ledger.ledger.format.merkle import leaf_hash
from idkmesh_ledger.ledger.format.public_keys import Signer
from idkmesh_ledger.ledger.format.segments import frame
from idkmesh_ledger.ledger.verify import workers
from idkmesh_ledger.ledger.verify.tree import HASH_BYTES
from idkmesh_ledger.ledger.write.signers import SeedSigner

_Signed = tuple[bytes, bytes, bytes]  # framed entries, their leaf hashes, and the last one


class SigningLine:
    def __init__(self, worker: workers.Worker) -> None:
        self._worker = worker
        self._waiting: list[tuple[bytes, list[bytes]]] = []
        self.count = 0

    @classmethod
    def start(cls, signer: Signer, kind: str, seq: int, prev: bytes, time: int) -> Self | None:
        """None where the key is not ours to hand to a child, or no child can be started."""
        if not isinstance(signer, SeedSigner):
            return None
        try:
            worker = workers.Worker(__name__)
        except OSError:
            return None
        if not worker.started():
            worker.stop()
            return None
        worker.send([signer.seed, kind, seq, prev, time])
        return cls(worker)

    def add(self, body: bytes, objects: list[bytes]) -> None:
        self._waiting.append((body, objects))
        self.count += 1
        if len(self._waiting) == workers.BATCH:
            self._worker.send(self._waiting)
            self._waiting = []

    def finish(self) -> Iterator[_Signed]:
        if self._waiting:
            self._worker.send(self._waiting)
        signed = 0
        for piece, leaves, last in self._worker.answers():
            signed += len(leaves) // HASH_BYTES
            yield piece, leaves, last
        if signed != self.count:
            raise workers.died()

    def close(self) -> None:
        self._worker.stop()


def _sign(messages: Iterator[Any]) -> list[_Signed]:
    seed, kind, seq, prev, time = next(messages)
    signer, signed = SeedSigner(seed), []
    for batch in messages:
        raws = []
        for body, objects in batch:
            entry = sign_entry(signer, kind, msgpack.unpackb(body), objects, prev, seq, time)
            seq, prev = seq + 1, entry.digest
            raws.append(entry.raw)
        signed.append((frame(raws), b"".join(map(leaf_hash, raws)), raws[-1]))
    return signed


if __name__ == "__main__":
    workers.serve(_sign)
