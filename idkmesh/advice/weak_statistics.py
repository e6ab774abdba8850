"""What can be told before a freeze about a statistical test that will mislead."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from idkmesh_ledger.core.criteria.columns import Columns
from idkmesh_ledger.core.criteria.language import reads
from idkmesh_ledger.core.criteria.language.criterion import Criterion
from idkmesh_ledger.core.criteria.language.filters import picking_arms
from idkmesh_ledger.core.criteria.language.program import ITEM, Program
from idkmesh_ledger.core.criteria.language.vocabulary import COMPARISONS, DIFFERENCES, RESAMPLED
from idkmesh_ledger.core.criteria.reliability import widening
from idkmesh_ledger.core.criteria.reliability.sample import Sample
from idkmesh_ledger.messages import shown, some
from idkmesh_ledger.readers.content import Content

_LONG_TEXT = 100  # characters
_SHARING = 0.1  # of the items


def weak_statistics(
    criteria: Sequence[Criterion], columns: Columns, content: Content
) -> Iterator[str]:
    """A warning for each test that will mislead, in a cohort's criterion or its later arms'."""
    for criterion in criteria:
        if picking := picking_arms(criterion):
            yield (
                f"subset-by-outcome: a rule compares arms on items picked by the results of "
                f"{some(picking)}, which favours a side even if the arms are equal. Pick items by "
                "a column of theirs"
            )
        yield from _unreliable(criterion, columns)
        yield from _thresholds_on_repeats(criterion)
    has_test = any(reads.inferences(found.program, found.conditions) for found in criteria)
    if has_test and "cluster" not in criteria[0].program.resample:
        yield from _shared_texts(content)


def _unreliable(criterion: Criterion, columns: Columns) -> Iterator[str]:
    program = criterion.program
    steps = reads.inferences(program, criterion.conditions)
    if not steps:
        return
    cells = {setting: columns.item(str(column)) for setting, column in program.resample.items()}
    sample = Sample([0] * columns.count, 1, cells.get("cluster"), cells.get("strata"))
    for at in steps:
        kind = reads.kind_of(program.steps[at])
        if kind in RESAMPLED and (cause := widening.too_small(sample)):
            yield (
                f"interval-unreliable: {program.written[at]} may be too narrow: {cause}. A verdict "
                "will be sound only if a wider interval gives it too"
            )
        elif kind not in (*RESAMPLED, *DIFFERENCES) and sample.units < sample.items:
            yield (
                f"interval-unreliable: {program.written[at]} ignores the cluster. Use low, high or "
                "boot_p, which resample whole clusters"
            )


def _thresholds_on_repeats(criterion: Criterion) -> Iterator[str]:
    """A warning for each threshold on one arm's mean over an item's repeats.

    That mean is no single outcome. Comparing two arms' means is a fair sign test.
    """
    program = criterion.program
    if program.shape.repeats == 1:
        return
    for at in program.needed(criterion.conditions):
        step = program.steps[at]
        if step.operation not in COMPARISONS or step.level != ITEM:
            continue
        readings = _outcomes_read(program, at)
        if len({arm for arm, _ in readings}) == 1:
            arm, name = readings[0]
            yield (
                f"a rule sets a threshold on {arm}.{name}, which is the mean of an item's "
                f"{program.shape.repeats} repeats, and no single outcome. To count tries use "
                "mean(), pass_at() or pass_all(), or record the condition as a value"
            )


def _outcomes_read(program: Program, root: int) -> list[tuple[str, str]]:
    steps = (program.steps[at] for at in program.find("outcome", [root]))
    return [(step.arms[0], step.name) for step in steps]


def _shared_texts(content: Content) -> Iterator[str]:
    hashes_by_column: dict[str, Counter[int]] = defaultdict(Counter)
    items = 0
    for item in content.each_item():
        items += 1
        for column, cell in (item.row or {}).items():
            if type(cell) is str and len(cell) >= _LONG_TEXT:
                hashes_by_column[column][hash(cell)] += 1
    for column, hashes in hashes_by_column.items():
        # A text that most items have is an instruction.
        sharing = sum(count for count in hashes.values() if 1 < count <= items / 2)
        if sharing >= _SHARING * items:
            yield (
                f"{sharing:,} items share their {shown(column)} with others, so they may not be "
                "independent, and a test that takes them so passes too often. Add resample = "
                f"{{ cluster = {shown(column)} }} under [criterion], and use low() or high()"
            )
