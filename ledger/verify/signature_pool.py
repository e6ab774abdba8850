"""Checks entry signatures in workers, while the rules run in this process."""

from collections import deque

from idkmesh_ledger.ledger.format.entry import is_signed
from idkmesh_ledger.ledger.verify.workers import Call, Workers

BATCH = 256
_BATCHES_AHEAD = 4  # for each worker, to keep it busy while the rules judge a run
MICROSECONDS_A_SIGNATURE = 50

_Signed = tuple[int, bytes, bytes]  # seq, signer, entry


def _forged(batch: list[_Signed]) -> list[int]:
    return [seq for seq, signer, raw in batch if not is_signed(signer, raw)]


class SignaturePool:
    def __init__(self, workers: Workers, expected: int) -> None:
        self._workers = workers
        self._batch: list[_Signed] = []
        self._waiting = deque[Call]()
        self._first_bad: int | None = None
        workers.expect(expected * MICROSECONDS_A_SIGNATURE)

    def add(self, seq: int, signer: bytes, raw: bytes) -> None:
        self._batch.append((seq, signer, raw))
        if len(self._batch) == BATCH:
            self._dispatch(leave_waiting=_BATCHES_AHEAD * len(self._workers))

    def _dispatch(self, leave_waiting: int) -> None:
        if self._batch and self._first_bad is None:
            self._waiting.append(self._workers.submit(_forged, self._batch))
        self._batch = []
        while len(self._waiting) > leave_waiting and self._first_bad is None:
            self._first_bad = min(self._waiting[0].result(), default=None)
            self._waiting.popleft()  # only now, so that asking again never skips a batch

    def first_bad(self) -> int | None:
        """The lowest seq whose signature fails, or None. Waits for the checks under way."""
        self._dispatch(leave_waiting=0)
        return self._first_bad
