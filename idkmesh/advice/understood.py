"""What was read, in a few lines, for an author to check before it is permanent."""

from collections.abc import Iterator, Mapping, Sequence

from idkmesh_ledger.core.evaluators.registry import evaluator_named
from idkmesh_ledger.core.model.bodies import Plan
from idkmesh_ledger.core.model.items import Item
from idkmesh_ledger.core.model.outcome import Outcome
from idkmesh_ledger.messages import count, shown, some
from idkmesh_ledger.readers.rows import Frozen, answer_field
from idkmesh_ledger.readers.tables.names import listed

_SHOWN_FIELDS = 4


def _fields(row: Mapping[str, object]) -> str:
    return some((f"{name} = {shown(value, 50)}" for name, value in row.items()), _SHOWN_FIELDS)


def of_items(sample: Sequence[Item], first_answers: Sequence[str] | None) -> Iterator[str]:
    """Lines on the items' columns and the first item.

    Give no sealed rows or answers, since a terminal may be a public log.
    """
    first = sample[0]
    if columns := dict.fromkeys(field for item in sample for field in item.row or ()):
        yield f"columns: {listed(columns)}"
    yield f"first item: {shown(first.id)}" + (f", with {_fields(first.row)}" if first.row else "")
    if first_answers:
        yield f"its answer: {some(map(shown, first_answers), _SHOWN_FIELDS)}"


def of_plan(plan: Plan) -> Iterator[str]:
    """A line on how answers are scored, if those settings may have been guessed from the key."""
    if evaluator_named(plan["evaluator"]).guessed:
        among = f", among {' '.join(plan['labels'])}" if "labels" in plan else ""
        yield f'scored by {plan["evaluator"]}, with match = "{plan["match"]}"{among}'


def of_rows(name: str, rows: Sequence[Outcome], frozen: Frozen) -> Iterator[str]:
    """Lines on a result file's size and columns, and on its first row that is no error."""
    columns = dict.fromkeys(column for row in rows[:100] for column in row.candidate)
    with_columns = f", with {listed(columns)}" if columns else ""
    yield f"read {name}: {count(len(rows), 'row')}{with_columns}"
    first = next((row for row in rows if row.error is None), None)
    if first is not None:
        yield f"{first.place}: {', '.join(_facts(first, frozen))}"


def _facts(row: Outcome, frozen: Frozen) -> Iterator[str]:
    yield f"item {shown(row.item)}"
    yield f"arm {shown(row.arm)}"
    if field := answer_field(frozen):
        cell = row.candidate.get(field)
        answer = evaluator_named(frozen.plan["evaluator"]).extracted(frozen.plan, cell)
        yield "no answer" if answer is None else f"answer {shown(answer)}"
        if isinstance(cell, str) and cell != answer:
            yield f"from {shown(cell, 50)}"
    if row.score is not None:
        yield f"score {row.score:g}"
    for metric, value in row.metrics.items():
        yield f"{metric} {value:g}"
