"""Checks entry signatures on every core while the rules run on one."""

from collections.abc import Iterator
from contextlib import suppress

from idkmesh_ledger.ledger.format.entry import is_signed
from idkmesh_ledger.ledger.verify import workers

_MAX_WORKERS = 8  # more cannot be fed

_Signed = tuple[int, bytes, bytes]  # seq, signer, entry


def _first_bad(batch: list[_Signed]) -> int | None:
    return next((seq for seq, signer, raw in batch if not is_signed(signer, raw)), None)


class SignaturePool:
    def __init__(self, expected: int) -> None:
        self._batch: list[_Signed] = []
        self._bad: list[int] = []
        self._workers: list[workers.Worker] = []
        self._turn = self._sent = 0
        if workers.worth_workers(expected):
            with suppress(OSError):
                for _ in range(min(workers.cores(), _MAX_WORKERS)):
                    self._workers.append(workers.Worker(__name__))

    def add(self, seq: int, signer: bytes, raw: bytes) -> None:
        self._batch.append((seq, signer, raw))
        if len(self._batch) == workers.BATCH:
            self._dispatch()

    def _dispatch(self) -> None:
        batch, self._batch = self._batch, []
        if not self._turn and not all(worker.started() for worker in self._workers):
            self.close()
        if self._workers:
            self._workers[self._turn % len(self._workers)].send(batch)
            self._sent += len(batch)
        elif (bad := _first_bad(batch)) is not None:
            self._bad.append(bad)
        self._turn += 1

    def first_bad(self) -> int | None:
        """Wait for every check. The lowest seq whose signature fails."""
        self._dispatch()
        for worker in self._workers:
            worker.end_input()
        answers = [answer for worker in self._workers for answer in worker.answers()]
        # Silence is no pass: the workers must account for every signature that they were sent.
        if sum(count for count, _ in answers) != self._sent:
            raise workers.died()
        return min(self._bad + [bad for _, bad in answers if bad is not None], default=None)

    def close(self) -> None:
        for worker in self._workers:
            worker.stop()
        self._workers = []


def _check(batches: Iterator[list[_Signed]]) -> list[tuple[int, int | None]]:
    count, bad = 0, None
    for batch in batches:
        count += len(batch)
        if bad is None:
            bad = _first_bad(batch)
    return [(count, bad)]


if __name__ == "__main__":
    workers.serve(_check)
