"""Before a freeze: try the analysis on made-up rows, while a fault in it can still be mended."""

from collections.abc import Iterator
from functools import partial
from random import Random

from idkmesh_ledger.audit.table.analysed import AnalysedRows
from idkmesh_ledger.audit.table.row import Row
from idkmesh_ledger.core.criteria.shape import TEXT
from idkmesh_ledger.core.evaluators.command import TIE
from idkmesh_ledger.core.evaluators.registry import evaluator_of
from idkmesh_ledger.core.model.bodies import Range, Values
from idkmesh_ledger.core.model.cohort import Cohort
from idkmesh_ledger.core.model.definition import OUTCOMES_FILE
from idkmesh_ledger.core.model.items import Item
from idkmesh_ledger.messages import some
from idkmesh_ledger.readers.content import Content
from idkmesh_ledger.scripts.analysis import TRIAL, FrozenAnalysis
from idkmesh_ledger.scripts.script import ScriptError
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.write.analysing import numbers_or_why_not

_ANY_NUMBER = Range(min=1, max=100)
_ANY_TEXTS = ["made up", "also made up"]


class _MadeUpRows:
    """The cohort's own items, arms and key, with answers by the toss of a coin."""

    def __init__(self, cohort: Cohort, content: Content) -> None:
        self._definition, self._content = cohort.definition, content
        self._evaluator, self._positions = evaluator_of(cohort), cohort.foreseen
        first_answers = (accepted[0] for accepted in content.key_records())
        self._texts = list(dict.fromkeys(first_answers)) or _ANY_TEXTS

    def rows(self, *, with_error: bool) -> Iterator[Row]:
        """The made-up rows, the same each time. `with_error` makes the first one an error."""
        rows = self._scored_rows()
        if with_error:
            yield next(rows)._replace(
                status="error", error="made up", score=None, answer=None, extracted=None,
                fields={}, metrics={}, values={},
            )  # fmt: skip
        yield from rows

    def _scored_rows(self) -> Iterator[Row]:
        random, keys = Random(0), self._content.key_records()
        for position, item in enumerate(self._content.each_item()):
            accepted = next(keys, [])
            if position not in self._positions:
                continue
            for arm in self._definition.arms:
                for repeat in range(1, self._definition.repeats + 1):
                    yield self._row(item, accepted, arm, repeat, random)

    def _row(self, item: Item, accepted: list[str], arm: str, repeat: int, random: Random) -> Row:
        plan = self._content.plan
        is_right = random.random() < 0.5
        answer = accepted[0] if accepted and is_right else random.choice(self._texts)
        score = float(answer in accepted if self._evaluator.has_key else is_right)
        if arm == plan.get("against"):
            score = TIE
        values: Values = {
            name: answer if kind == TEXT else self._number(name, random)
            for name, kind in self._definition.values.items()
        }
        fields = plan.get("fields", [])  # a lone one is the answer
        return Row(
            item=item.id,
            arm=arm,
            repeat=repeat,
            status="scored",
            score=score if self._evaluator.gives_scores else None,
            answer=answer,
            extracted=answer if self._evaluator.has_key else None,
            key=accepted[0] if len(accepted) == 1 else accepted or None,
            error=None,
            note=None,
            tries=1,
            entry=None,
            item_fields=item.row or {},
            fields={name: answer for name in fields if len(fields) > 1 and name != "answer"},
            metrics={name: self._number(name, random) for name in self._definition.metrics},
            values=values,
        )

    def _number(self, name: str, random: Random) -> float:
        """A made-up number in the range of `name`. Whole if the ends are, and are over 1 apart."""
        if name not in self._definition.ranges and name in self._definition.values:
            return random.random()  # it may be a probability
        limits = self._definition.ranges.get(name, _ANY_NUMBER)
        least, most = float(limits["min"]), float(limits["max"])
        if least.is_integer() and most.is_integer() and most - least > 1:
            return float(random.randint(int(least), int(most)))
        share = random.random()
        return least * (1 - share) + most * share


def try_analysis(cohort: Cohort, content: Content, *, is_confined: bool) -> list[str]:
    """Refuse an analysis that fails on ordinary rows. Gives warnings of what may fail later."""
    if not cohort.definition.arms:
        raise InputError(
            f"an analysis reads only the frozen arms, and {cohort.id} has none. Name some under "
            "`arms`, or take [analysis] out"
        )
    analysis = FrozenAnalysis(cohort, content, is_confined=is_confined, is_trial=True)
    made_up = _MadeUpRows(cohort, content)
    ordinary = AnalysedRows(cohort.definition, partial(made_up.rows, with_error=False))
    try:
        first, second = (numbers_or_why_not(analysis, ordinary) for _ in range(2))
    except ScriptError as error:
        raise ScriptError(
            f"the analysis of {cohort.id} was tried on made-up rows in {OUTCOMES_FILE}, and "
            f"{error}\nFix it, then freeze again. If it needs what made-up rows lack, have it "
            f"print nulls while {TRIAL} is set"
        ) from None

    warnings = []
    if unsteady := analysis.differing(first, second):
        warnings.append(
            f"the analysis gave another {some(unsteady)} for the same made-up rows, so `reproduce` "
            "would call its verdict wrong. Seed it from IDKMESH_SEED"
        )
    try:
        analysis.numbers(AnalysedRows(cohort.definition, partial(made_up.rows, with_error=True)))
    except ScriptError:
        warnings.append(
            'the analysis fails on a row whose status is "error", which has a null score and no '
            "values. A single error would then leave the verdict INCOMPLETE"
        )
    return warnings
