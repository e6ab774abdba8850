"""Answers that are lists or objects. Searched as text, they would give a status code or an id."""

import json
from collections.abc import Callable, Iterator, Sequence

from idkmesh_ledger.core.evaluators.registry import evaluator_named
from idkmesh_ledger.core.model.outcome import Outcome
from idkmesh_ledger.messages import shown
from idkmesh_ledger.readers.listed_answers import is_one_answer
from idkmesh_ledger.readers.rows import Frozen, answer_field
from idkmesh_ledger.readers.spool import column_of
from idkmesh_ledger.readers.tables.names import loose_name
from idkmesh_ledger.store.errors import InputError

_Steps = tuple[str | int, ...]
IsKey = Callable[[str, list[tuple[Outcome, object]]], bool]  # whether a column copies the key

_SAMPLE, _MAX_DEPTH, _MAX_LEAVES = 50, 8, 200
_REPLY_NAMES = ("content", "text", "solution", "output", "response", "completion", "answer")


def nested_rows(rows: Sequence[Outcome], frozen: Frozen) -> Iterator[Outcome]:
    """The rows whose answer is a list or an object that the plan does not compare whole."""
    field = str(answer_field(frozen))
    for number, candidate in enumerate(column_of(rows, "candidate")):
        cell = candidate.get(field)
        is_nested = isinstance(cell, (list, dict)) and not is_one_answer(cell, frozen.plan)
        if is_nested and rows[number].error is None:
            yield rows[number]


def shape_error(
    name: str, rows: Sequence[Outcome], frozen: Frozen, column: str, is_key: IsKey
) -> InputError:
    """The error for nested answers, with a likely path to the reply.

    `column` is the file's name for the answer's column.
    """
    field = str(answer_field(frozen))
    cell = rows[0].candidate[field]
    start = column if column.replace(".", "").isidentifier() or "[" in column else _step(column)[1:]
    remedy = f"Name the text within it with --map {field}=PATH"
    for steps in _likely_paths(cell):
        values = [(row, _at(row.candidate[field], steps)) for row in rows[:_SAMPLE]]
        last_name = next((step for step in reversed(steps) if isinstance(step, str)), column)
        if not is_key(last_name, values):
            path = start + "".join(map(_step, steps))
            remedy = f"Name the text within it, as with --map '{field}={path}'"
            break
    takes_repeats = evaluator_named(frozen.plan["evaluator"]).reads_replies
    if isinstance(cell, list) and len(cell) > 1 and takes_repeats:
        remedy += f". A cohort frozen with repeats = {len(cell)} takes such a list as its repeats"
    return InputError(
        f"{name}, {rows[0].place}: {shown(column)} is "
        f"{'a list' if isinstance(cell, list) else 'an object'}, {shown(cell, 60)}, and only a "
        f"text is searched for an answer. {remedy}."
    )


def _step(step: str | int) -> str:
    if isinstance(step, int):
        return f"[{step}]"
    return f".{step if step.isidentifier() and step.isascii() else json.dumps(step)}"


def _leaves(value: object, steps: _Steps = ()) -> Iterator[tuple[_Steps, object]]:
    if isinstance(value, dict | list) and len(steps) < _MAX_DEPTH:
        members = value.items() if isinstance(value, dict) else enumerate(value[:_SAMPLE])
        for step, member in members:
            yield from _leaves(member, (*steps, step))
    elif isinstance(value, str | int | float):
        yield steps, value


def _likely_paths(cell: object) -> list[_Steps]:
    """The paths in a cell that may lead to the reply: reply-like names first, then long texts."""

    def merit(leaf: tuple[_Steps, object]) -> tuple[bool, int]:
        steps, value = leaf
        is_named = isinstance(steps[-1], str) and loose_name(steps[-1]) in _REPLY_NAMES
        is_one_of_many = isinstance(steps[-1], int)  # of equals, the first is as good as any
        return is_named, len(value) if isinstance(value, str) and not is_one_of_many else 0

    ranked = sorted(_leaves(cell), key=merit, reverse=True)
    return [steps for steps, _ in ranked[:_MAX_LEAVES]]


def _at(value: object, steps: _Steps) -> object:
    for step in steps:
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and isinstance(step, int) and step < len(value):
            value = value[step]
        else:
            return None
    return value
