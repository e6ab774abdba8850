"""What a criterion's rules read, with every let written out. Cautions and warnings rest on this."""

from collections.abc import Iterable, Iterator

from idkmesh_ledger.core.criteria.arithmetic.functions import OF_COUNTS
from idkmesh_ledger.core.criteria.language.criterion import Criterion
from idkmesh_ledger.core.criteria.language.forms import Forms
from idkmesh_ledger.core.criteria.language.program import COHORT, CONDITION, CONSTANT, Program, Step
from idkmesh_ledger.core.criteria.language.vocabulary import COMPARISONS, DIFFERENCES, RESAMPLED
from idkmesh_ledger.core.criteria.shape import SCORE

# A group's name, the step of a `where=`, the form of an arm's own `where=`, or None for every item.
Subset = str | int | tuple[int] | None
ArmSample = tuple[str, Subset]  # an arm, and the items over which it is taken

_LOGIC = ("indicator", "not", "and", "or")
OF_COUNTED_ITEMS = {*OF_COUNTS, "mcnemar_p"}
_OF_PAIRS = ("wins", "mcnemar_p", "paired_stderr", *DIFFERENCES)
_STANDARD_ERRORS = ("se", "stderr", "paired_stderr")


def kind_of(step: Step) -> str:
    """The name of the function that a step computes."""
    return step.function or step.operation


def inferences(program: Program, conditions: Iterable[int]) -> list[int]:
    """The steps of the intervals' ends, p-values and standard errors that these conditions use."""
    kinds = {*RESAMPLED, *DIFFERENCES, *OF_COUNTED_ITEMS, *_STANDARD_ERRORS}
    return [
        at
        for at in program.needed(conditions, stop_at="resample")
        if program.steps[at].level == COHORT and kind_of(program.steps[at]) in kinds
    ]


def labels(criterion: Criterion) -> list[list[str]]:
    """A list of labels for the verdict and for each hypothesis, where it has rules."""
    return [
        [*(rule.verdict for rule in ruling.rules), ruling.otherwise]
        for ruling in criterion.rulings.values()
        if ruling.otherwise
    ]


def names_read(criterion: Criterion) -> set[str]:
    """The names of the metrics and values that the rules read, and SCORE if they read scores."""
    program = criterion.program
    steps = [program.steps[at] for at in program.needed(criterion.conditions)]
    return {name for step in steps for name in _names_read_by(program, step)}


def only_compares_scores(criterion: Criterion) -> bool:
    """Whether the rules read nothing of the arms but one's score less another's, item by item."""
    program = criterion.program
    for step in (program.steps[at] for at in program.needed(criterion.conditions)):
        operands = [program.steps[at] for at in step.inputs]
        are_scores = [each.operation == "outcome" and each.name == SCORE for each in operands]
        if any(are_scores) and not (step.operation == "-" and all(are_scores)):
            return False
        is_score = step.operation == "outcome" and step.name == SCORE
        if step.arms and not is_score and step.function not in _OF_PAIRS:
            return False
    return True


def _names_read_by(program: Program, step: Step) -> list[str]:
    """The names that a step reads. An analysis counts as reading all, as nothing shows which."""
    if step.operation != "given":
        return [step.name] if step.name else []
    shape = program.shape
    return [*shape.values, *shape.metrics, *([SCORE] if shape.has_scores else [])]


def given_read(criterion: Criterion) -> list[str]:
    """The names of the analysis's numbers that the rules read."""
    program = criterion.program
    return [program.steps[at].given for at in program.find("given", criterion.conditions)]


def names_trusted(criterion: Criterion) -> set[str]:
    """Those of `names_read` that the verdict takes on the word of whoever recorded them.

    A declared value that reaches a rule only when set against the key or a column is a prediction,
    and is not among them. A score or a metric is a measurement, whatever it is compared with.
    """
    program = criterion.program
    known_truths: set[int] = set()
    trusted_by_step: dict[int, set[str]] = {}
    for at in program.needed(criterion.conditions):
        step = program.steps[at]
        if _is_known_truth(program, step, known_truths):
            known_truths.add(at)
        unchecked = step.inputs[:-2] if _checks_against(step, known_truths) else step.inputs
        trusted_by_step[at] = {name for source in unchecked for name in trusted_by_step[source]}
        trusted_by_step[at].update(_names_read_by(program, step))
    measurements = names_read(criterion) - set(program.shape.values)
    return measurements.union(*(trusted_by_step[at] for at in criterion.conditions))


def _is_comparison(step: Step) -> bool:
    return step.operation.removeprefix("text ") in COMPARISONS


def _is_known_truth(program: Program, step: Step, known_truths: set[int]) -> bool:
    """Whether the step is an item's cell or key, or a plain test of those, as key == "spam" is."""
    if step.operation in ("item", "key"):
        return True
    if not _is_comparison(step) and step.operation not in _LOGIC:
        return False
    varying = {at for at in step.inputs if program.steps[at].level != CONSTANT}
    return bool(varying) and varying <= known_truths


def _checks_against(step: Step, known_truths: set[int]) -> bool:
    """Whether the step compares or subtracts two operands, of which one is a known truth."""
    if step.operation == "aggregate":
        operands = step.inputs[1:]
    elif step.operation == "-" or _is_comparison(step):
        operands = step.inputs
    else:
        return False
    return len(operands) == 2 and not known_truths.isdisjoint(operands)


def unpaired(criterion: Criterion) -> Iterator[list[ArmSample]]:
    """For each comparison of separately computed figures of arms: those arms and their items.

    accuracy("B") > accuracy("A") is such a comparison, and mean(B.score - A.score) > 0 is not.
    """
    program = criterion.program
    forms = Forms(program)
    samples_by_step: dict[int, set[ArmSample]] = {}
    for at in program.needed(criterion.conditions, stop_at="aggregate"):
        step = program.steps[at]
        if step.operation in ("statistic", "aggregate"):
            arms, subset = _arms_and_subset(program, step, forms)
            samples_by_step[at] = {(arms.pop(), subset)} if len(arms) == 1 else set()
            continue
        samples = {sample for source in step.inputs for sample in samples_by_step.get(source, ())}
        if step.operation == "/" and len(samples) == 1 and samples_by_step.get(step.inputs[1]):
            # One of an arm's filtered sums over another is a mean, over items of its own again.
            samples = {(arm, at if type(subset) is tuple else subset) for arm, subset in samples}
        if step.type != CONDITION:
            samples_by_step[at] = samples
        elif step.operation in COMPARISONS and len({arm for arm, _ in samples}) > 1:
            yield sorted(samples, key=str)


def _arms_and_subset(program: Program, step: Step, forms: Forms) -> tuple[set[str], Subset]:
    """The arms that a statistic or an aggregate reads, and the items that it goes over."""
    if step.operation == "statistic":
        return set(step.arms), step.group
    arms = {arm for at in program.needed(step.inputs) for arm in program.steps[at].arms}
    selection = program.steps[step.inputs[0]]
    if selection.operation == "constant":
        return arms, None
    (condition,) = selection.inputs
    if program.steps[condition].operation == "group":
        return arms, program.steps[condition].group
    if step.function == "sum" and any(program.steps[at].arms for at in program.needed([condition])):
        # An item that an arm's own filter leaves out adds 0, so under like filters all items count.
        return arms, (forms.of(condition, dict.fromkeys(arms, "")),)
    return arms, condition
