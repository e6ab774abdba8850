"""What a criterion's rules read, with every let written out."""

from collections.abc import Iterator

from idkmesh_ledger.core.criteria.criterion import Criterion
from idkmesh_ledger.core.criteria.program import COHORT
from idkmesh_ledger.core.criteria.syntax import COMPARISONS, STATISTICS

SCORE = "score"


def labels(criterion: Criterion) -> list[list[str]]:
    """Those of the verdict and of each hypothesis, where it has rules."""
    return [
        [*(rule.verdict for rule in ruling.rules), ruling.otherwise]
        for ruling in (criterion.ruling, *criterion.hypotheses.values())
        if ruling.otherwise
    ]


def names_read(criterion: Criterion) -> set[str]:
    """SCORE, and the names of metrics and values."""
    program, names = criterion.program, set[str]()
    for step in (program.steps[at] for at in program.needed(criterion.conditions)):
        if step.operation == "statistic" and (kinds := STATISTICS[step.detail[0]]):
            names.add(step.detail[-1] if "metric" in kinds else SCORE)
        elif step.operation in ("outcome", "pass_at", "pass_all"):
            names.add(step.detail[1] if step.operation == "outcome" else SCORE)
    return names


def unpaired(criterion: Criterion) -> Iterator[list[tuple[str, str | None]]]:
    """For each comparison of arms that are each taken by itself: those arms, with their groups."""
    program = criterion.program
    for at in program.needed(criterion.conditions):
        if program.steps[at].operation in COMPARISONS and program.steps[at].level == COHORT:
            details = (program.steps[each].detail for each in program.find("statistic", [at]))
            samples = {
                (arguments[0], group)
                for function, group, *arguments in details
                if STATISTICS[function].count("arm") == 1
            }
            if len({arm for arm, _ in samples}) > 1:
                yield sorted(samples, key=str)
