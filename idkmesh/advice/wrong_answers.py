"""Finds the rows that a key does not accept, and their answers. Large files use several cores."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from itertools import chain

from idkmesh_ledger.core.evaluators.registry import evaluator_named
from idkmesh_ledger.core.model.bodies import Plan
from idkmesh_ledger.core.model.outcome import Outcome
from idkmesh_ledger.ledger.verify.workers import Workers

Key = Mapping[str, Sequence[str]]
_Reply = tuple[Sequence[str] | None, object]  # what the key accepts, and a candidate's value

_ROWS_AT_ONCE = 256


def microseconds_to_find(plan: Plan, answers: int) -> int:
    """About how long it takes to extract so many answers: work that another core could do."""
    evaluator = evaluator_named(plan["evaluator"])
    if evaluator.reads_replies:
        return 40 * answers
    return 4 * answers if evaluator.extracts else 0


def wrong_answers(
    rows: Sequence[Outcome], field: str, plan: Plan, key: Key
) -> list[tuple[Outcome, str | None]]:
    """Each row that is not right, with the answer found in it. With an empty key, every row."""
    replies = [(key.get(row.item), row.candidate.get(field)) for row in rows]
    starts = range(0, len(rows), _ROWS_AT_ONCE)
    tasks = ((plan, replies[start : start + _ROWS_AT_ONCE], start) for start in starts)
    with closing(Workers()) as workers:
        found = workers.map(_wrong_among, tasks, microseconds_to_find(plan, len(rows)))
        return [(rows[number], answer) for number, answer in chain.from_iterable(found)]


def _wrong_among(plan: Plan, replies: list[_Reply], first: int) -> list[tuple[int, str | None]]:
    evaluator = evaluator_named(plan["evaluator"])
    return [
        (number, evaluator.extracted(plan, value))
        for number, (accepted, value) in enumerate(replies, first)
        if accepted is None or not evaluator.accepts(plan, accepted, value)
    ]
