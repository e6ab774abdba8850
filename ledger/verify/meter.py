"""Tells how far a replay has come. Nothing here bears on what the replay finds."""

from collections.abc import Callable
from contextlib import suppress

from idkmesh_ledger.ledger.format.entry import parse_entry
from idkmesh_ledger.ledger.format.segments import Walk
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.store.errors import LedgerError

STEP = 512  # entries or rows between two progress reports


class Meter:
    """Counts entries, and the rows in them, since one pack may be nearly all of the work."""

    def __init__(
        self, tell: Callable[[int, int], None], chain: Chain, walk: Walk, expected: int
    ) -> None:
        self._tell, self._kinds, self._expected = tell, chain.kinds, expected
        self._readings_of_a_row = 2 if chain.observer else 1  # an observer has each read again
        self._ahead = walk.again()
        self._entries = walk.size
        self._entries_to_read = expected - walk.size
        self._steps = 0
        self._rows_read = 0
        self._stated_rows: int | None = None

    def entry(self) -> None:
        """Count an entry."""
        self._entries += 1
        self._step()

    def row(self, count: int) -> None:
        """Count `count` rows as read. A count of 0 only keeps the progress reports coming."""
        self._rows_read += count
        self._step()

    def _step(self) -> None:
        self._steps += 1
        if self._steps % STEP:
            return
        rows = self._rows_read // self._readings_of_a_row
        # The total takes a second reading of the log, so it waits until rows outnumber entries.
        if self._stated_rows is None and rows and self._steps > 2 * self._entries_to_read:
            self._stated_rows = self._survey()
        self._tell(self._entries + rows, self._expected + max(rows, self._stated_rows or 0))

    def _survey(self) -> int:
        """How many rows the entries say that they hold."""
        total = 0
        with suppress(LedgerError):  # the replay will come to it, and report it
            for entry in map(parse_entry, self._ahead):
                kind = self._kinds.get(entry.kind)
                stated = entry.body.get(kind.row_count) if kind and kind.row_count else 0
                total += stated if type(stated) is int and stated > 0 else 0
        return total
