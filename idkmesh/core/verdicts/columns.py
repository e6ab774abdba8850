"""A cohort's items, key and outcomes, in the form that a criterion reads."""

import itertools
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import compress, filterfalse, groupby, tee
from math import isnan
from typing import Any, NamedTuple, TypeVar

from idkmesh_ledger.core.criteria.columns import Recorded, cell_text
from idkmesh_ledger.core.criteria.results import ERROR, MISSING, Cells, Repeats, Results
from idkmesh_ledger.core.criteria.shape import SCORE, TEXT, Shape
from idkmesh_ledger.core.evaluators.registry import evaluator_of
from idkmesh_ledger.core.model import charges
from idkmesh_ledger.core.model.analysis import Numbers
from idkmesh_ledger.core.model.answers import answer_fingerprint
from idkmesh_ledger.core.model.cohort import Cohort, get_cohort
from idkmesh_ledger.core.model.items import listed_items
from idkmesh_ledger.core.model.keys import changed_items, first_answers
from idkmesh_ledger.core.model.slots import EMPTY, ERRORED, RECOMPUTED, UNSCORED, Slot
from idkmesh_ledger.core.model.track import Track, frozen_track
from idkmesh_ledger.core.verdicts import charging
from idkmesh_ledger.core.verdicts.last_tries import LastTries
from idkmesh_ledger.core.verdicts.scenarios import Doubt, Scenario, Selection

T = TypeVar("T")

_GAPS = (EMPTY, UNSCORED)
_FILLED = 255  # the status of a try that a scenario made up
_IN_PLACE_OF_A_RESULT = {EMPTY: MISSING, UNSCORED: MISSING, ERRORED: ERROR}  # by status


class TrackArm(NamedTuple):
    """An arm, with the track that holds its outcomes."""

    track: Track
    name: str

    @property
    def number(self) -> int:
        """The arm's index among its track's arms."""
        return self.track.slots.arms[self.name]

    def last_tries(self) -> Iterator[LastTries]:
        """The arm's outcomes as recorded, for each stretch of the items that may have any."""
        slots = self.track.slots
        in_stretches = (LastTries(slots, self.number, stretch) for stretch in slots.stretches())
        return (tries for tries in in_stretches if not tries.is_empty)

    def slots_in(self, selection: Selection) -> list[Slot]:
        """The arm's slots that the selection picks. It must not be one that picks empty slots."""
        return [slot for tries in self.last_tries() for slot in selection(tries)]


class OutcomeColumns:
    """Some arms side by side, each under the name that a criterion knows it by.

    `cohort` may be a view under other terms. If those have another key, it scores the answers.
    The columns are good until the cohort next changes.
    """

    def __init__(self, cohort: Cohort, arms: Mapping[str, TrackArm], scenario: Scenario) -> None:
        self._cohort, self._arms, self._scenario = cohort, arms, scenario
        self.positions = cohort.foreseen  # of its items, before the scenario leaves any out
        left_out = sum(position in self.positions for position in scenario.without)
        self.count = len(self.positions) - left_out
        self._read: dict[tuple[str, ...], list[Any]] = {}

    @classmethod
    def of_track(cls, track: Track, scenario: Scenario = Scenario()) -> "OutcomeColumns":  # noqa: B008
        """A track's own arms, under their own names."""
        return cls(track.cohort, {arm: TrackArm(track, arm) for arm in track.arms}, scenario)

    # The items.

    def groups(self) -> Sequence[str]:
        """Each item's group."""
        groups = self._cohort.items.state.groups
        names = (name for name in groups for _ in range(groups[name]))
        return self._column(("groups",), self._counted(names))

    def item(self, column: str) -> Sequence[str] | None:
        """One column of the items, as text. None while they are sealed."""
        if self._cohort.items.state.is_sealed:
            return None
        return self._column(
            ("item", column), map(cell_text, self._counted(self._item_cells(column)))
        )

    def _item_cells(self, column: str) -> Iterator[object]:
        chain, source = self._cohort.chain, self._cohort.items.state.source
        chain.allowance.spend(charges.ITEM_CELL * self._cohort.items.count)
        for item in listed_items(chain, source):
            yield (item.row or {}).get(column)

    def key(self) -> Sequence[str] | None:
        """Each item's first answer in the key. None while that is sealed."""
        digest = self._cohort.definition.key
        if digest is None:
            return None
        answers = self._counted(first_answers(self._cohort.chain, digest))
        return self._column(("key",), map(cell_text, answers))

    def _counted(self, cells: Iterable[T]) -> Iterator[T]:
        """The cells at our `positions`, given a cell for every frozen item."""
        return (cell for position, cell in enumerate(cells) if position in self.positions)

    def _column(self, name: tuple[str, ...], cells: Iterable[T]) -> list[T]:
        """The kept cells as a list, given one for each of our `positions`. Remembered by name."""
        if name not in self._read:
            distinct: dict[T, T] = {}  # most columns have few, and each is held once
            kept = self._kept(cells, self.positions)
            self._read[name] = list(map(distinct.setdefault, *tee(kept)))
        return self._read[name]

    def _kept(self, cells: Iterable[T], positions: Iterable[int]) -> Iterable[T]:
        """The cells that the scenario does not leave out, given one for each of these positions."""
        without = self._scenario.without
        return compress(cells, (each not in without for each in positions)) if without else cells

    def given(self) -> Numbers | None:
        """The scenario's numbers, unless an outcome or the key is not what the analysis saw."""
        governing = get_cohort(self._cohort.chain, self._cohort.id).definition.key
        is_as_analysed = not self._scenario.doubts and self._cohort.definition.key == governing
        return self._scenario.numbers if is_as_analysed else None

    # The outcomes, a column at a time.

    @property
    def work_of_a_pass(self) -> int:
        """The units of work that reading each arm's outcomes once takes."""
        return sum(map(self._work_of_reading, self._arms))

    def _work_of_reading(self, arm: str) -> int:
        track, doubt = self._arms[arm].track, self._scenario.doubts.get(arm)
        # A scenario is taken to change every slot that it could.
        slots = len(self.positions) * track.slots.repeats
        changed = slots if doubt and (doubt.fill or track.tally.outcomes) else 0
        rescored = len(self._rekeyed) * track.slots.repeats
        return charging.of_reading_an_arm(track) + charges.TRY * changed + charges.SCORE * rescored

    def outcomes(self, arm: str, name: str) -> Sequence[Recorded]:
        """For each item: an arm's score, metric or value in each repeat."""
        by_item = itertools.chain.from_iterable(self._by_stretch(arm, name))
        return self._column(("outcomes", arm, name), by_item)

    def _by_stretch(self, arm: str, name: str) -> Iterator[Iterator[Recorded]]:
        self._cohort.chain.allowance.spend(self._work_of_reading(arm))
        repeats = self._arms[arm].track.slots.repeats
        for _, stretch in self._stretches():
            yield _by_repeats(self._cells(arm, name, self._last_tries(arm, stretch)), repeats)

    def _last_tries(self, name: str, stretch: range) -> LastTries:
        """The arm's last tries as the scenario has them."""
        arm = self._arms[name]
        tries = LastTries(arm.track.slots, arm.number, stretch)
        if not tries.is_empty and self._rekeyed:
            self._rescore(arm, tries)
        doubt = self._scenario.doubts.get(name)
        if doubt and (doubt.fill or not tries.is_empty):
            _put_in_doubt(doubt, tries)
        return tries

    def _rescore(self, arm: TrackArm, tries: LastTries) -> None:
        evaluator = evaluator_of(self._cohort)
        for slot in tries.slots_where(tries.have_status(RECOMPUTED)):
            if slot.position in self._rekeyed:
                answer = arm.track.slots.answer(slot)
                score = evaluator.score_answer(self._cohort, slot.position, answer)
                tries.scores[tries.offset_of(slot)] = score or 0.0

    @cached_property
    def _rekeyed(self) -> set[int]:
        """The positions of the items whose recorded scores came from another key than this one."""
        if not evaluator_of(self._cohort).has_key:
            return set()
        chain = self._cohort.chain
        governing = get_cohort(chain, self._cohort.id).definition.key
        return set(changed_items(chain, governing, self._cohort.definition.key))

    def _cells(self, arm: str, name: str, tries: LastTries) -> Iterable[Any]:
        """For each slot: its number or fingerprint under this name, or ERROR, or MISSING."""
        if tries.is_empty:
            return [MISSING] * tries.size
        if name in self._cohort.definition.values:
            return map(_IN_PLACE_OF_A_RESULT.get, tries.statuses, self._values(arm, name, tries))
        if name == SCORE:
            return map(_IN_PLACE_OF_A_RESULT.get, tries.statuses, tries.scores)
        # An error has its costs like any other outcome, where it states them.
        costs = self._arms[arm].track.slots.metrics_of(list(tries.metrics()))[name]
        return [
            MISSING if status in _GAPS else ERROR if isnan(cost) else cost
            for status, cost in zip(tries.statuses, costs, strict=True)
        ]

    def _values(self, name: str, value: str, tries: LastTries) -> list[Any]:
        """What each slot has under a declared value's name, or what a fill makes up for it."""
        arm, doubt = self._arms[name], self._scenario.doubts.get(name)
        given: list[Any] = arm.track.slots.values_in(arm.number, value, tries.stretch)
        if doubt is None or doubt.fill is None:
            return given
        definition = self._cohort.definition
        limits = definition.ranges.get(value) if doubt.fill.moves_numbers else None
        for slot in tries.slots_where(tries.have_status(_FILLED)):
            offset = tries.offset_of(slot)
            is_right = tries.scores[offset] == 1
            if definition.values[value] == TEXT:
                text = doubt.fill.text or self._answer(slot.position, is_right)
                given[offset] = answer_fingerprint(text)
            elif limits:
                given[offset] = float(limits["max"] if is_right else limits["min"])
        return given

    def _answer(self, position: int, is_right: bool) -> str | None:
        """The key's answer to an item if `is_right`, and else a different answer from the key."""
        if not self._whole_key:
            return None
        right = self._whole_key[position]
        wrong = (answer for answer in self._two_answers if answer != right)
        return right if is_right else next(wrong, None)

    @cached_property
    def _whole_key(self) -> list[str]:
        digest = self._cohort.definition.key
        return list(first_answers(self._cohort.chain, digest)) if digest else []

    @cached_property
    def _two_answers(self) -> list[str]:
        return [answer for answer, _ in Counter(self._whole_key).most_common(2)]

    # The outcomes, counted. This takes little memory however many there are.

    def results(self, arms: Sequence[str] = (), *, metrics: bool = True) -> Results:
        """The scores of these arms, or of all, with or without their metrics."""
        definition, groups = self._cohort.definition, self._cohort.items.state.groups
        chosen = {name: self._arms[name] for name in arms or self._arms}
        named_groups = tuple(filter(None, groups))
        results = Results(
            Shape(tuple(chosen), tuple(definition.metrics), named_groups, definition.repeats)
        )
        for group, stretch in self._stretches():
            tries = {name: self._last_tries(name, stretch) for name in chosen}
            if all(each.is_empty for each in tries.values()):
                count = self._count_kept(stretch)
                results.add(group, ((MISSING,) * definition.repeats,) * len(chosen), count)
                continue
            by_item = zip(*(self._scores(name, tries[name]) for name in chosen), strict=True)
            for cells, count in Counter(self._kept(by_item, stretch)).items():
                results.add(group, cells, count)
            if not metrics or not definition.metrics:
                continue
            for name, arm in chosen.items():
                paid = list(tries[name].metrics_paid_for(self._scenario.without))
                for metric, costs in arm.track.slots.metrics_of(paid).items():
                    results.add_metric(name, metric, group, filterfalse(isnan, costs))
        return results

    def results_of_all(self, read: Collection[str] = (), *, metrics: bool = False) -> Results:
        """The results of the arms that are read, or else the first. The others are only counted."""
        chosen = [arm for arm in self._arms if arm in read] or list(self._arms)[:1]
        results = self.results(chosen, metrics=metrics)
        others = [arm for arm in self._arms if arm not in chosen]
        if not others:
            return results
        for _, stretch in self._stretches():
            items = self._count_kept(stretch)
            for arm in others:
                tries = self._last_tries(arm, stretch)
                if tries.is_empty:
                    results.add_other_arm([MISSING], items * self._cohort.definition.repeats)
                else:
                    by_item = self._kept(self._scores(arm, tries), stretch)
                    results.add_other_arm(list(itertools.chain.from_iterable(by_item)))
        return results

    def _count_kept(self, stretch: range) -> int:
        return len(stretch) - len(self._scenario.without.intersection(stretch))

    def scores_by_item(self) -> Iterator[Cells]:
        """For each of `positions`, and each arm: the repeats' scores, ERROR or MISSING."""
        for _, stretch in self._stretches():
            scores = [self._scores(arm, self._last_tries(arm, stretch)) for arm in self._arms]
            yield from zip(*scores, strict=True)

    def _stretches(self) -> Iterator[tuple[str, range]]:
        """Our `positions`, in short stretches of neighbours, each with its one group."""
        tracks = (arm.track for arm in self._arms.values())
        slots, start = next(tracks, frozen_track(self._cohort)).slots, 0
        for group, size in self._cohort.items.state.groups.items():
            for neighbours in _unbroken(self.positions, within=range(start, start + size)):
                yield from ((group, each) for each in slots.stretches(neighbours))
            start += size

    def _scores(self, arm: str, tries: LastTries) -> Iterator[Repeats]:
        by_item = _by_repeats(self._cells(arm, SCORE, tries), self._arms[arm].track.slots.repeats)
        if self._cohort.definition.spare_repeats:
            return ((_mean_of_attempts(repeats),) for repeats in by_item)
        return by_item


def _unbroken(positions: Collection[int], within: range) -> Iterator[range]:
    """The longest ranges inside `within` that hold nothing but these positions."""
    if isinstance(positions, range):  # of all the items
        yield within
        return
    for is_among, run in groupby(within, positions.__contains__):
        if is_among:
            members = list(run)
            yield range(members[0], members[-1] + 1)


def _put_in_doubt(doubt: Doubt, tries: LastTries) -> None:
    """Turn each try that is in doubt into a gap, or into a made-up outcome."""
    for slot in doubt.applies(tries):
        offset = tries.offset_of(slot)
        tries.statuses[offset] = _FILLED if doubt.fill else UNSCORED
        if doubt.fill:
            tries.scores[offset] = doubt.fill.score(slot)
    tries.is_empty = False


def _by_repeats(cells: Iterable[Any], repeats: int) -> Iterator[tuple[Any, ...]]:
    """The cells of slots, as one tuple for each item."""
    return zip(*[iter(cells)] * repeats, strict=True)


def _mean_of_attempts(repeats: Repeats) -> float | str:
    """The mean score of an IDKMesh task's attempts. One that errored counts as rejected."""
    made = [cell if isinstance(cell, float) else 0.0 for cell in repeats if cell != MISSING]
    return sum(made) / len(made) if made else MISSING
