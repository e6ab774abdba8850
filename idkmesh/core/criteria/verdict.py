"""The verdict that a criterion gives on a cohort's outcomes, and the figures that go with it."""

from typing import NamedTuple

from idkmesh_ledger.core.criteria.arithmetic.spans import Number, Span, Truth, as_float
from idkmesh_ledger.core.criteria.columns import Columns
from idkmesh_ledger.core.criteria.evaluation import Evaluation
from idkmesh_ledger.core.criteria.figures import IntervalFigures
from idkmesh_ledger.core.criteria.language.criterion import Criterion, Ruling
from idkmesh_ledger.core.criteria.language.labels import DESCRIPTIVE, INCOMPLETE, UNDEFINED
from idkmesh_ledger.core.criteria.language.program import Step
from idkmesh_ledger.core.criteria.language.vocabulary import DIFFERENCES, RESAMPLED
from idkmesh_ledger.core.criteria.results import Results
from idkmesh_ledger.core.criteria.statistics.paired import PairBounds, difference_end
from idkmesh_ledger.ledger.verify.allowance import Allowance


class Decision(NamedTuple):
    """All that a criterion says of a cohort. The figures leave the gaps out."""

    verdict: str
    values: dict[str, float | None]  # of each let that is reported
    rule: str | None  # the `when` of the one rule that gave the verdict or was undefined
    missing: int  # outcomes, over all items, arms and repeats
    hypotheses: dict[str, str]  # the verdict of each
    numbers: dict[str, float | None]  # of each call that a rule rests on, by its text
    intervals: list[IntervalFigures]
    within_noise: list[str]  # hypotheses that other draws might change; "" is the verdict itself
    ends: dict[int, Number]  # by step, each low, high and boot_p, so that no view resamples again


class Conclusion(NamedTuple):
    """The verdict that one list of rules gives, and the rule that gave it."""

    verdict: str
    rule: str | None  # the `when` of the rule that it ends at, if there is just one


def decide(
    criterion: Criterion,
    results: Results,
    columns: Columns | None = None,
    allowance: Allowance | None = None,
    *,
    only_labels: bool = False,
) -> Decision:
    """The criterion's verdict and that of each hypothesis, with the figures behind them.

    `only_labels` leaves the figures empty, and so computes no more than the rules need.
    """
    program = criterion.program
    missing = results.missing()
    has_score = results.has_score()

    def conclusions_under(evaluation: Evaluation) -> dict[str, Conclusion]:
        return {
            name: _conclusion(ruling, evaluation, has_score=has_score, has_gaps=missing > 0)
            for name, ruling in criterion.rulings.items()
        }

    # 1. A verdict must hold however the gaps are filled.
    any_fill = Evaluation(program, columns, allowance, results=results, fill_gaps=missing > 0)
    recorded = Evaluation(program, columns, allowance, results=results) if missing else any_fill
    roots = [*criterion.lets.values(), *criterion.conditions]
    if not only_labels:  # the figures need every interval
        recorded.resample_together(roots)
    conclusions = conclusions_under(any_fill)
    decision = Decision(
        verdict=conclusions[""].verdict,
        rule=conclusions[""].rule,
        missing=missing,
        hypotheses={name: conclusions[name].verdict for name in criterion.hypotheses},
        values={},
        numbers={},
        intervals=[],
        within_noise=[],
        ends={},
    )
    if only_labels:
        return decision
    other_draws = any_fill.with_noise()

    # 2. The figures are of what was recorded.
    let_values = reported(recorded, *criterion.lets.values())
    calls = _calls_in_rules(criterion)
    call_values = reported(recorded, *calls)
    intervals = _intervals(recorded, roots)
    ends = [at for at in calls if program.steps[at].operation in RESAMPLED]

    # 3. Other draws of the resamples might have given another verdict.
    with_noise = conclusions_under(other_draws)
    within_noise = [
        name for name in conclusions if with_noise[name].verdict != conclusions[name].verdict
    ]
    return decision._replace(
        values=dict(zip(criterion.lets, let_values, strict=True)),
        numbers={program.written[at]: value for at, value in zip(calls, call_values, strict=True)},
        intervals=intervals,
        within_noise=within_noise,
        ends={at: recorded.number(at) for at in ends},
    )


def _conclusion(
    ruling: Ruling, evaluation: Evaluation, *, has_score: bool, has_gaps: bool
) -> Conclusion:
    """The verdict that every fill of the gaps gives, or else INCOMPLETE."""
    if ruling.rules and not has_score:
        return Conclusion(INCOMPLETE if has_gaps else UNDEFINED, None)
    possible = _possible_conclusions(ruling, evaluation)
    if len(possible) == 1:
        return possible.pop()
    verdicts = {conclusion.verdict for conclusion in possible}
    return Conclusion(verdicts.pop() if len(verdicts) == 1 else INCOMPLETE, None)


def possible_verdicts(ruling: Ruling, evaluation: Evaluation) -> set[str]:
    """Every label that the rules could give."""
    return {conclusion.verdict for conclusion in _possible_conclusions(ruling, evaluation)}


def _possible_conclusions(ruling: Ruling, evaluation: Evaluation) -> set[Conclusion]:
    """Every way in which the rules could end: step 5 of "Bounds on expressions"."""
    possible = set()
    for rule in ruling.rules:
        truth = evaluation.truth(rule.condition)
        if True in truth:
            possible.add(Conclusion(rule.verdict, rule.when))
        if None in truth:
            possible.add(Conclusion(UNDEFINED, rule.when))
        if False not in truth:
            return possible
    possible.add(Conclusion(ruling.otherwise or DESCRIPTIVE, None))
    return possible


def _calls_in_rules(criterion: Criterion) -> list[int]:
    """The step of each call that gives a rule a number, but for those inside an interval."""
    program = criterion.program
    return [
        at
        for at in program.needed(criterion.conditions, stop_at="resample")
        if at in program.written and program.steps[at].operation != "resample"
    ]


def _intervals(evaluation: Evaluation, roots: list[int]) -> list[IntervalFigures]:
    """The whole interval of each expression of which these steps use an end or the p-value."""
    program = evaluation.program
    steps = [program.steps[at] for at in program.needed(roots, stop_at="aggregate")]
    used = {(step.inputs[0], step.confidence) for step in steps if step.operation in RESAMPLED}
    intervals = []
    for resample, level in sorted(used):
        (estimate,) = program.steps[resample].inputs
        interval = IntervalFigures(
            of=program.written[resample],
            method="bootstrap",
            value=as_reported(evaluation.number(estimate)),
            level=float(level),
            low=as_float(evaluation.end("low", resample, level)),
            high=as_float(evaluation.end("high", resample, level)),
        )
        intervals.append(interval)
    differences = dict.fromkeys(
        step._replace(function="") for step in steps if step.function in DIFFERENCES
    )
    return [*intervals, *(_paired_interval(evaluation, step) for step in differences)]


def _paired_interval(evaluation: Evaluation, step: Step) -> IntervalFigures:
    pairs = evaluation.pairs(step)
    value = None
    if isinstance(pairs, PairBounds):
        wins, losses, items = pairs.worst
        value = (wins - losses) / items
    return IntervalFigures(
        of=difference_name(step),
        method="Tango",
        value=value,
        level=float(step.confidence),
        low=as_float(difference_end(pairs, step.confidence, upper=False)),
        high=as_float(difference_end(pairs, step.confidence, upper=True)),
    )


def difference_name(step: Step) -> str:
    """The name of the difference that a diff_low or diff_high bounds, such as "B - A"."""
    return " - ".join(step.arms) + (f" in {step.group}" if step.group else "")


def reported(evaluation: Evaluation, *steps: int) -> list[float | None]:
    """The value of each step, as it is reported."""
    return [as_reported(value) for value in evaluation.values(steps)]


def as_reported(value: Number | Truth) -> float | None:
    """The nearest float, with a condition as 1 or 0.

    None stands for a value that is undefined, too large, or left open by a gap or a seal.
    """
    if isinstance(value, Span) and value.low == value.high:
        return as_float(value)
    if isinstance(value, frozenset) and len(value) == 1 and None not in value:
        return 1.0 if True in value else 0.0
    return None
