"""Ways to read a track's outcomes other than as they were recorded."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Mapping
from itertools import repeat
from operator import attrgetter
from types import MappingProxyType
from typing import NamedTuple

from idkmesh_ledger.core.model.analysis import Numbers
from idkmesh_ledger.core.model.slots import ERRORED, Slot
from idkmesh_ledger.core.verdicts.last_tries import LastTries

Selection = Callable[[LastTries], list[Slot]]  # picks among some slots of one arm


class Fill(NamedTuple):
    """Outcomes that are made up, in place of those in doubt."""

    score: Callable[[Slot], float]
    text: str | None = None  # for a text value. By default, a right or a wrong answer as it scores
    moves_numbers: bool = True  # a number with a range goes from its min to its max with the score


ALL_RIGHT = Fill(lambda slot: 1.0)
ALL_WRONG = Fill(lambda slot: 0.0)
HALF_RIGHT = Fill(lambda slot: float(slot.position % 2))


class Doubt(NamedTuple):
    """Some outcomes of one arm that could have been otherwise."""

    applies: Selection
    fill: Fill | None = None  # None leaves them as gaps, which could hold anything


class Scenario(NamedTuple):
    """How the outcomes are read. By default: all of them, as they were recorded."""

    without: frozenset[int] = frozenset()  # the positions of the items that are left out
    doubts: Mapping[str, Doubt] = MappingProxyType({})  # by the criterion's name for each arm
    numbers: Numbers | None = None  # what the analysis gave, if it saw just the items that are left


def every_slot(tries: LastTries) -> list[Slot]:
    """Selects all of an arm's slots."""
    return tries.slots_where(repeat(True))


def errored_slots(tries: LastTries) -> list[Slot]:
    """Selects the slots whose last try is an error."""
    return tries.slots_where(tries.have_status(ERRORED))


def among(slots: Iterable[Slot]) -> Selection:
    """Selects just these slots."""
    in_order = sorted(slots)

    def in_stretch(tries: LastTries) -> list[Slot]:
        first = bisect_left(in_order, tries.stretch.start, key=attrgetter("position"))
        end = bisect_left(in_order, tries.stretch.stop, key=attrgetter("position"))
        return in_order[first:end]

    return in_stretch
