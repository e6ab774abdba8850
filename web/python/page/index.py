"""What a filter needs of every row, read from a cohort's table once."""

import json
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import groupby
from operator import attrgetter
from typing import Literal, TypedDict

from idkmesh_ledger.audit.table.row import Row
from idkmesh_ledger.audit.table.table import OutcomeTable
from idkmesh_ledger.core.criteria.arithmetic.exact import as_fraction
from idkmesh_ledger.ledger.verify.replay import Progress

Condition = Literal["all", "right", "wrong", "unanswered", "differ", "lost", "won"]

_ITEMS_A_STEP = 256


class Filter(TypedDict):
    """With no arm, "right" and "wrong" ask it of every arm, and "differ" of any two."""

    arm: int | None  # by its place among the table's arms
    condition: Condition
    other: int | None  # the arm that `arm` is compared with
    search: str


class _ArmIndex:
    """Each list has a member for each of the table's items, by its place among them."""

    def __init__(self, items: int) -> None:
        self.scores: list[float | None] = [None] * items
        self.texts = [b""] * items
        self.unanswered = set[int]()  # places with an error, or with no outcome


class Index:
    """It is empty at first. Nothing that it says holds until `extend` has given False."""

    def __init__(self, table: OutcomeTable, progress: Progress) -> None:
        self._table, self._progress = table, progress
        self._item_texts: list[bytes] = []
        self._arms = [_ArmIndex(len(table.positions)) for _ in table.arms]
        self.has_scores = False
        self.has_fractions = False  # a score that is neither 0 nor 1
        self.statuses = set[str]()
        cohort = table.cohort
        self.error_is_wrong = cohort.is_mesh or cohort.definition.criterion["errors"] != "exclude"

    def extend(self) -> bool:
        """Read some more items, and say whether any are left."""
        table, start = self._table, len(self._item_texts)
        by_name = dict(zip(table.arms, self._arms, strict=True))
        for place, position in enumerate(table.positions[start : start + _ITEMS_A_STEP], start):
            for arm, rows in groupby(table.rows([position], table.arms), attrgetter("arm")):
                self._add(by_name[arm], place, list(rows))
            item = table.item(position)
            # Last, so that an item which could not be read is met again, and never passed over.
            self._item_texts.append(_searchable([item.id, item.key, *item.fields.values()]))
        are_left = len(self._item_texts) < len(table.positions)
        if are_left:
            self._progress("listing the answers", len(self._item_texts), len(table.positions))
        return are_left

    def _add(self, arm: _ArmIndex, place: int, rows: list[Row]) -> None:
        said: list[object] = []
        for row in rows:
            said += row.answer, row.error, row.note, *row.fields.values(), *row.values.values()
            self.statuses.add(row.status)
            if row.status in ("error", "missing"):
                arm.unanswered.add(place)
            if row.score is not None:
                self.has_scores = True
                self.has_fractions |= row.score not in (0, 1)
        arm.texts[place] = _searchable(said)
        arm.scores[place] = self.score_of(rows)

    def score_of(self, rows: Sequence[Row]) -> float | None:
        """One arm's score for one item, as a criterion reads it: the mean of what counts."""
        counted = []
        for row in rows:
            if row.status == "sealed":
                return None
            if row.status == "scored" and row.score is not None:
                counted.append(row.score)
            elif row.status == "error" and self.error_is_wrong:
                counted.append(0.0)
        if len(counted) > 1:
            return float(sum(map(as_fraction, counted)) / len(counted))
        return counted[0] if counted else None

    def matches(self, wanted: Filter) -> list[int]:
        """The positions of the items that pass. One whose id is the search comes first."""
        arms = [self._arms[number] for number in arms_in(wanted)] or self._arms
        positions, places = self._table.positions, self._meeting(wanted["condition"], arms)
        search = wanted["search"].strip()
        if not search:
            return [positions[place] for place in places]
        needle = _searchable([search])
        found = set[int]()
        for texts in self._item_texts, *(arm.texts for arm in arms):
            found.update(positions[place] for place in places if needle in texts[place])
        named = self._table.cohort.items.position(search.encode(errors="replace").decode())
        return sorted(found, key=lambda position: (position != named, position))

    def _meeting(self, condition: Condition, arms: list[_ArmIndex]) -> Sequence[int]:
        if condition == "all":
            return range(len(self._table.positions))
        if condition == "unanswered":
            return sorted(set[int]().union(*(arm.unanswered for arm in arms)))
        by_item = zip(*(arm.scores for arm in arms), strict=True)
        return [place for place, each in enumerate(by_item) if _meets(condition, each)]


def arms_in(wanted: Filter) -> list[int]:
    """The arms that a filter is about. Empty if it is about all."""
    if wanted["arm"] is None:
        return []
    if wanted["other"] is None or wanted["condition"] not in ("differ", "lost", "won"):
        return [wanted["arm"]]
    return [wanted["arm"], wanted["other"]]


def _meets(condition: Condition, of_each_arm: Sequence[float | None]) -> bool:
    """An arm with no score for the item is neither right nor wrong, and neither wins nor loses."""
    scores = [score for score in of_each_arm if score is not None]
    if condition == "differ":
        return len(set(scores)) > 1
    if not scores or len(scores) < len(of_each_arm):
        return False
    if condition == "right":
        return min(scores) == 1
    if condition == "wrong":
        return max(scores) < 1
    return scores[0] < scores[-1] if condition == "lost" else scores[0] > scores[-1]


def _searchable(values: Iterable[object]) -> bytes:
    """Without regard to case. UTF-8 takes a quarter of the room that one emoji makes a str take."""
    texts = [
        value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        for value in values
        if value is not None
    ]
    return unicodedata.normalize("NFKC", "\n".join(texts)).casefold().encode(errors="replace")
