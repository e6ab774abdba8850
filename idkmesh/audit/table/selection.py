"""`outcomes`: verify a ledger, and give the rows of one cohort that were asked for."""

from array import array
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, islice
from typing import overload

from idkmesh_ledger.audit.browsing import named_cohort
from idkmesh_ledger.audit.table.collecting import Collector
from idkmesh_ledger.audit.table.columns import FlatRow, flat_row
from idkmesh_ledger.audit.table.table import OutcomeTable
from idkmesh_ledger.audit.verification import Request, require_decidable, sound_audit
from idkmesh_ledger.core.model.cohort import Cohort
from idkmesh_ledger.core.model.track import all_arms
from idkmesh_ledger.messages import count, shown, some
from idkmesh_ledger.store.base import Store
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.user.console import Console

_LISTED_ARMS = 20


class Selection(Sequence[FlatRow]):
    """Some rows of a table, as dicts. It reads as a list does, but makes each row when asked."""

    def __init__(self, table: OutcomeTable, positions: Sequence[int], arms: Sequence[str]) -> None:
        self.table = table
        self._positions = positions
        self._arms = arms
        self._empty_row: FlatRow = dict.fromkeys(column.name for column in table.columns)
        # The index of each item's first row, and then the number of all rows.
        counts = (table.count_rows(position, arms) for position in positions)
        self._starts = array("Q", accumulate(counts, initial=0))

    def __len__(self) -> int:
        return self._starts[-1]

    def __iter__(self) -> Iterator[FlatRow]:
        rows = self.table.rows(self._positions, self._arms)
        return (flat_row(row, self._empty_row) for row in rows)

    @overload
    def __getitem__(self, index: int) -> FlatRow: ...

    @overload
    def __getitem__(self, index: slice) -> list[FlatRow]: ...

    def __getitem__(self, index: int | slice) -> FlatRow | list[FlatRow]:
        indexes = range(len(self))
        if isinstance(index, slice):
            return [self[chosen] for chosen in indexes[index]]
        index = indexes[index]  # which counts a negative one from the end
        place = bisect_right(self._starts, index) - 1
        rows_of_item = self.table.rows([self._positions[place]], self._arms)
        row = next(islice(rows_of_item, index - self._starts[place], None))
        return flat_row(row, self._empty_row)

    def __eq__(self, other: object) -> bool:
        """Equal to a list, or to another selection, that has the same rows."""
        if not isinstance(other, list | Selection):
            return NotImplemented
        return len(self) == len(other) and all(a == b for a, b in zip(self, other, strict=True))

    def __repr__(self) -> str:
        return f"<{count(len(self), 'row')} of {self.table.cohort.id!r}>"


def select(
    store: Store, request: Request, cohort_id: str, arms: Sequence[str], where: str | None
) -> Selection:
    """The rows of these arms, or of all, for the items that meet `where`.

    Raises RefusedError for a ledger that fails.
    """
    console = request.console or Console()
    collector = Collector(cohort_id)
    audit = sound_audit(store, request, collector.observe)
    cohort = named_cohort(audit.chain, cohort_id)
    require_decidable([cohort])
    if not cohort.is_frozen:
        raise InputError(f"{cohort.id} is a draft, so it has no outcomes; `freeze` comes first")
    if cohort.has_sample and cohort.awaits_draw:
        raise InputError(f"the items of {cohort.id} are not drawn yet; `append draw` comes first")
    chosen_arms = _chosen_arms(cohort, arms)

    table = OutcomeTable(cohort, collector, console.progress)
    positions = table.positions if where is None else _items_where(table, where, console)
    if table.redacted:
        candidates = count(table.redacted, "redacted candidate")
        console.warn(f"{cohort.id} has {candidates}; the answer and fields of each are left empty")
    if table.without_fields:
        outcomes = count(table.without_fields, "outcome")
        console.warn(
            f"{cohort.id} has {outcomes} whose unread fields were redacted; those are left empty, "
            "and of a long answer only the end that was scored is left"
        )
    return Selection(table, positions, chosen_arms)


def _chosen_arms(cohort: Cohort, wanted: Sequence[str]) -> list[str]:
    """The wanted arms, or all of them, in the cohort's own order."""
    known = all_arms(cohort)
    for arm in wanted:
        if arm not in known:
            listed = some(known, _LISTED_ARMS)
            raise InputError(f"{cohort.id} has no arm {shown(arm)}; its arms are {listed}")
    return [arm for arm in known if arm in wanted or not wanted]


def _items_where(table: OutcomeTable, condition: str, console: Console) -> Sequence[int]:
    from idkmesh_ledger.audit.table.where import ItemFilter  # the language is slow to load

    positions, undecided = ItemFilter(table).matches(condition)
    if undecided:
        console.warn(
            f"--where leaves out {count(undecided, 'item')} for which it is neither true nor "
            "false: an outcome that it reads is missing or an error, or a number is undefined"
        )
    return positions
