"""What a criterion's rules read, with every let written out."""

from collections.abc import Iterator

from idkmesh_ledger.core.criteria.criterion import Criterion
from idkmesh_ledger.core.criteria.program import CONDITION, CONSTANT, Program, Step
from idkmesh_ledger.core.criteria.syntax import COMPARISONS, STATISTICS

SCORE = "score"
_OF_ARMS = ("outcome", "pass_at", "pass_all")

Subset = str | int | None  # a group, the step of a `where`, or every item


def labels(criterion: Criterion) -> list[list[str]]:
    """Those of the verdict and of each hypothesis, where it has rules."""
    return [
        [*(rule.verdict for rule in ruling.rules), ruling.otherwise]
        for ruling in (criterion.ruling, *criterion.hypotheses.values())
        if ruling.otherwise
    ]


def _name(step: Step) -> str | None:
    """SCORE, or the metric or value, that this step itself reads."""
    if step.operation == "statistic" and (kinds := STATISTICS[step.detail[0]]):
        return str(step.detail[-1]) if "metric" in kinds else SCORE
    if step.operation in _OF_ARMS:
        return str(step.detail[1]) if step.operation == "outcome" else SCORE
    return None


def names_read(criterion: Criterion) -> set[str]:
    """SCORE, and the names of metrics and values."""
    program = criterion.program
    return {
        name for at in program.needed(criterion.conditions) if (name := _name(program.steps[at]))
    }


def names_trusted(criterion: Criterion) -> set[str]:
    """All but the values that reach a rule only when set against the key or a column.

    Those are predictions. A score or a metric is a measurement, whatever it is compared with.
    """
    steps, trusted, truths = criterion.program.steps, dict[int, set[str]](), set[int]()
    for at in criterion.program.needed(criterion.conditions):
        step = steps[at]
        operands = step.inputs[1:] if step.operation == "aggregate" else step.inputs
        is_comparison = step.operation.removeprefix("text ") in COMPARISONS
        # What is true of an item: its own cell, or a plain test of that, as in key == "spam".
        varying = {each for each in operands if steps[each].level != CONSTANT}
        is_test = is_comparison or step.operation in ("indicator", "not", "and", "or")
        if step.operation in ("item", "key") or (is_test and varying and varying <= truths):
            truths.add(at)
        compares = is_comparison or step.operation in ("-", "aggregate")
        is_checked = compares and len(operands) == 2 and not truths.isdisjoint(operands)
        passed_on = step.inputs[:-2] if is_checked else step.inputs
        trusted[at] = set(filter(None, [_name(step)])).union(*map(trusted.__getitem__, passed_on))
    measured = names_read(criterion) - set(criterion.program.shape.values)
    return measured.union(*map(trusted.__getitem__, criterion.conditions))


def unpaired(criterion: Criterion) -> Iterator[list[tuple[str, Subset]]]:
    """For each comparison of arms that are each taken by itself: those arms, with their items."""
    program, samples = criterion.program, dict[int, set[tuple[str, Subset]]]()
    for at in program.needed(criterion.conditions, stop_at="aggregate"):
        step = program.steps[at]
        if step.operation in ("statistic", "aggregate"):
            arms, subset = _sample(program, step)
            samples[at] = {(arm, subset) for arm in arms if len(arms) == 1}
        elif step.type != CONDITION or step.operation in COMPARISONS:
            samples[at] = set().union(*(samples.get(each, ()) for each in step.inputs))
            if step.type == CONDITION:
                found = samples.pop(at)
                if len({arm for arm, _ in found}) > 1:
                    yield sorted(found, key=str)


def _sample(program: Program, step: Step) -> tuple[set[str], Subset]:
    if step.operation == "statistic":
        function, group, *arguments = step.detail
        return set(arguments[: STATISTICS[function].count("arm")]), group
    read = (program.steps[at] for at in program.needed(step.inputs))
    arms = {each.detail[0] for each in read if each.operation in _OF_ARMS}
    if not (where := program.steps[step.inputs[0]]).inputs:
        return arms, None
    chosen = program.steps[where.inputs[0]]
    return arms, chosen.detail[0] if chosen.operation == "group" else where.inputs[0]
