"""Could the verdict be otherwise? Put some outcomes in doubt, and decide again."""

from collections.abc import Iterator, Mapping
from itertools import product

from idkmesh_ledger.core.criteria.arithmetic.functions import OF_COUNTS
from idkmesh_ledger.core.criteria.language import reads
from idkmesh_ledger.core.criteria.language.criterion import Criterion
from idkmesh_ledger.core.criteria.language.labels import INCOMPLETE
from idkmesh_ledger.core.criteria.language.program import Program, Step
from idkmesh_ledger.core.criteria.language.vocabulary import DIFFERENCES
from idkmesh_ledger.core.criteria.resampling import is_bounded
from idkmesh_ledger.core.criteria.shape import SCORE, TEXT
from idkmesh_ledger.core.criteria.statistics.sums import SUM_AND_MEAN
from idkmesh_ledger.core.model.cohort import Cohort
from idkmesh_ledger.core.model.track import Track
from idkmesh_ledger.core.verdicts.compiling import criterion_of
from idkmesh_ledger.core.verdicts.deciding import as_recorded, decision_of, labels_of, labels_under
from idkmesh_ledger.core.verdicts.scenarios import (
    ALL_RIGHT,
    ALL_WRONG,
    HALF_RIGHT,
    Doubt,
    Fill,
    Selection,
)

_MOST_ARMS_FILLED = 3  # each doubles the number of decisions


def could_differ(track: Track, doubtful: Mapping[str, Selection]) -> bool:
    """Whether other outcomes in these slots could give another verdict, or change a hypothesis.

    `doubtful` has the slots of each arm, under the name that the criterion knows it by.
    """
    if not doubtful:
        return False
    criterion, recorded = criterion_of(track), labels_of(decision_of(track))
    settled = [
        name
        for name, ruling in criterion.rulings.items()
        if ruling.rules and recorded[name] != INCOMPLETE
    ]
    if not settled:
        return False
    for fills in _fills_to_try(track.cohort, criterion, list(doubtful)):
        doubts = {arm: Doubt(doubtful[arm], fills.get(arm)) for arm in doubtful}
        labels = labels_under(track, as_recorded(track)._replace(doubts=doubts))
        if any(labels[name] != recorded[name] for name in settled):
            return True
    return False


def _fills_to_try(
    cohort: Cohort, criterion: Criterion, arms: list[str]
) -> Iterator[dict[str, Fill]]:
    """The fills to try, by arm. An empty one leaves gaps, whose bounds cover every outcome.

    Bounds are a proof, so they are used where they say anything. Elsewhere each arm's slots are
    filled for it and against it, in every combination, and once halfway.
    """
    can_fill = len(arms) <= _MOST_ARMS_FILLED and can_be_made_up(cohort, criterion)
    if _has_bounds(criterion) or not can_fill:
        yield {}
        return
    for fills in product((ALL_RIGHT, ALL_WRONG), repeat=len(arms)):
        yield dict(zip(arms, fills, strict=True))
    yield dict.fromkeys(arms, HALF_RIGHT)


def _has_bounds(criterion: Criterion) -> bool:
    program = criterion.program
    return all(
        _keeps_bounds(program, program.steps[at]) for at in program.needed(criterion.conditions)
    )


def _keeps_bounds(program: Program, step: Step) -> bool:
    """Whether this step keeps useful bounds under gaps. Other steps could be anything."""
    # A gap may be an excluded error, which loosens an interval's bounds. An answer cannot be one.
    may_drop = program.errors == "exclude"
    if step.operation == "resample":
        (estimate,) = step.inputs
        selection = program.needed(program.steps[estimate].inputs[:1])
        may_drop |= any(program.steps[at].arms for at in selection)
        return is_bounded(program, estimate) and not may_drop
    if step.function in DIFFERENCES:
        return not may_drop
    if step.operation == "aggregate":
        return step.function in SUM_AND_MEAN
    return step.operation not in OF_COUNTS


def can_be_made_up(cohort: Cohort, criterion: Criterion) -> bool:
    """Whether a best and a worst outcome can be made up for all that the rules read.

    A score has, and so has a text beside a key. A number has them at the ends of its range, unless
    it predicts the key. Nothing says which end is the better one, so it must be read by itself.
    """
    names = reads.names_read(criterion)
    if len(names) == 1 and names <= cohort.definition.ranges.keys():
        return names == reads.names_trusted(criterion)
    return names <= right_or_wrong(cohort)


def right_or_wrong(cohort: Cohort) -> set[str]:
    """The names under which an outcome is right or wrong: its score, and any text beside a key."""
    definition = cohort.definition
    texts = {name for name, kind in definition.values.items() if kind == TEXT and definition.key}
    return {SCORE, *texts}
