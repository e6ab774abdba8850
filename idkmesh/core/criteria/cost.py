"""What a criterion will cost, estimated before the freeze. docs/spec/criteria.md, "Cost".

A writer refuses by this estimate, and a verifier allows for it, so the two cannot drift apart.
"""

from idkmesh_ledger.core.criteria import work
from idkmesh_ledger.core.criteria.arithmetic.functions import MAX_COUNT
from idkmesh_ledger.core.criteria.language.program import ITEM, Program, Step
from idkmesh_ledger.core.criteria.ranges import largest_counts
from idkmesh_ledger.core.criteria.shape import SCORE
from idkmesh_ledger.core.criteria.statistics.intervals import RESAMPLES
from idkmesh_ledger.store.errors import InputError

_FEW_KINDS = 16  # as many as two scores of 0 or 1 can make, with errors and gaps


def require_affordable(program: Program, items: int, *, for_each_arm: bool) -> None:
    """Raise InputError if the program would cost a verifier too much over so many items.

    Counts that nothing bounds are taken to be small. `for_each_arm` says that the program judges or
    ranks later arms, and so is computed once for each.
    """
    estimate, allowed = _Estimate(program, items), _limit(program, items, for_each_arm)
    needed = estimate.total()
    if needed <= allowed:
        return
    remedy = "Resample fewer expressions, or use se(x) for some."
    if call := estimate.costliest_call():
        function, count = call
        size = "of any size" if count >= MAX_COUNT else f"that come to {count:,}"
        remedy = f"{function} can get counts {size}. Give it smaller ones, as with min(x, 10000)"
        remedy += ", or declare the value's min and max under [values]."
    place, times = ("criterion.later_arms", " for each arm") if for_each_arm else ("criterion", "")
    raise InputError(
        f"{place}: over {items:,} items it costs {needed:,} units of work{times}, which every "
        f"verifier would have to do, and the limit is {allowed:,}. {remedy}"
    )


def warning_of_counts(program: Program, items: int, *, for_each_arm: bool) -> str | None:
    """A warning for the author, if large counts would make an affordable program too costly."""
    estimate = _Estimate(program, items, at_worst=True)
    call = estimate.costliest_call()
    if call is None or estimate.total() <= _limit(program, items, for_each_arm):
        return None
    return (
        f"nothing bounds the counts that {call[0]} gets. If they are large, the verdict "
        "may take more computing than a verifier gives. Cap them, as with min(x, 10000), or "
        "declare the value's min and max under [values]"
    )


def estimate_of(program: Program, items: int, *, scores_are_binary: bool) -> int:
    """The work of computing this program once, if no number is long."""
    return _Estimate(program, items, scores_are_binary).total()


def _limit(program: Program, items: int, for_each_arm: bool) -> int:
    slots_of_an_arm = items * program.shape.repeats
    if for_each_arm:
        return work.FOR_A_LATER_ARM + work.FOR_ITS_SLOT * slots_of_an_arm
    return work.FOR_A_CRITERION + work.FOR_AN_OUTCOME * slots_of_an_arm * len(program.shape.arms)


class _Estimate:
    """Estimates a program's units of work, supposing that no number has very many digits."""

    def __init__(
        self, program: Program, items: int, scores_are_binary: bool = False, at_worst: bool = False
    ) -> None:
        self._program, self._items, self._scores_are_binary = program, items, scores_are_binary
        self._counts = largest_counts(program, items, at_worst=at_worst)

    def total(self) -> int:
        """The work of all the steps."""
        total = 0
        for step in self._program.steps:
            if step.level != ITEM:
                total += self._of_step(step)
            if step.operation == "statistic":
                total += self._items * len(step.arms) * (self._program.shape.repeats + work.CELL)
            if step.operation == "aggregate":
                total += self._of_reading_items(step)
            if step.operation == "resample":
                total += self._of_resampling(step)
        return total

    def costliest_call(self) -> tuple[str, int] | None:
        """The costliest function of counts, and their total, if it costs more than an interval."""
        call = max(self._counts, key=self._of_step, default=None)
        if call is None or self._of_step(call) <= work.FOR_AN_INTERVAL:
            return None
        return call.operation, self._counts[call]

    def _of_step(self, step: Step) -> int:
        count = self._counts.get(step, self._items)
        return work.OPERATION + work.of_function(step.function or step.operation, count)

    def _kinds_for(self, step: Step) -> int:
        """How many different kinds of item there can be, in the cells that this step rests on."""
        program = self._program
        steps = [program.steps[at] for at in program.needed(step.inputs)]
        readings = [each for each in steps if each.is_reading]
        reads_only_scores = all(each.name == SCORE for each in readings)
        if program.resample or not (self._scores_are_binary and reads_only_scores):
            return self._items
        cells = len(readings) * program.shape.repeats  # of an item: each 0, 1, an error or a gap
        return min(self._items, 1 << 2 * min(cells, self._items.bit_length()))

    def _of_reading_items(self, aggregate: Step) -> int:
        """The work of computing an aggregate's arguments for every item."""
        steps = [self._program.steps[at] for at in self._program.needed(aggregate.inputs)]
        cells = sum(step.is_reading for step in steps) * self._program.shape.repeats
        computing = self._kinds_for(aggregate) * sum(map(self._of_step, steps))
        return computing + self._items * work.CELL * cells

    def _of_resampling(self, resample: Step) -> int:
        """The work of reading the items once more, then drawing and computing each resample."""
        needed = self._program.needed(resample.inputs, stop_at="aggregate")
        steps = [self._program.steps[at] for at in needed]
        aggregates = [step for step in steps if step.operation == "aggregate"]
        reading = sum(map(self._of_reading_items, aggregates))
        kinds = self._kinds_for(resample)
        drawing = work.of_drawing(self._items, runs=kinds)
        weighing = sum(work.of_weighing(step.function, kinds) for step in aggregates)
        weighing += sum(map(self._of_new_values, aggregates))
        computing = sum(self._of_step(step) for step in steps if step.operation != "aggregate")
        return reading + RESAMPLES * (drawing + weighing + computing)

    def _of_new_values(self, aggregate: Step) -> int:
        """The average work of an aggregate's new value in one resample. Repeats cost nothing."""
        if aggregate.function in work.RANKED_AGGREGATES:
            return 0
        is_plain = aggregate.function in ("sum", "mean")
        repeats = is_plain and self._kinds_for(aggregate) <= _FEW_KINDS < self._items
        return work.NEW_VALUE // (5 if repeats else 1)
