"""From a cohort's files to its items and its key, and to the manifests that hold them."""

import io
import itertools
import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any

from idkmesh_ledger.core.evaluators.answer_key_2 import MAX_ACCEPTED
from idkmesh_ledger.core.evaluators.registry import evaluator_named
from idkmesh_ledger.core.model.bodies import Inputs, Plan
from idkmesh_ledger.core.model.items import Item
from idkmesh_ledger.core.model.versions import version_of
from idkmesh_ledger.ledger.format.encoding import encode, pack
from idkmesh_ledger.messages import shown, some
from idkmesh_ledger.readers.items import read_items
from idkmesh_ledger.readers.keys import NamedClass, read_key
from idkmesh_ledger.readers.reading_settings import items_reading, key_reading
from idkmesh_ledger.readers.spool import SpooledRows
from idkmesh_ledger.readers.tables.names import SCORED_CHOICES
from idkmesh_ledger.store.errors import InputError

_POSITION = re.compile("0|[1-9][0-9]{0,8}")


def derive_items(inputs: Inputs, read: Callable[[str], bytes], rules: int) -> Sequence[Item]:
    """The items of all the items files, in order."""
    reading = items_reading(inputs, rules)
    groups = [
        read_items(read(each["path"]), each["path"], inputs["id_field"], each["group"], reading)
        for each in inputs["items"]
    ]
    return groups[0] if len(groups) == 1 else SpooledRows(Item, itertools.chain(*groups))


def derive_key(
    inputs: Inputs,
    read: Callable[[str], bytes],
    items: Sequence[Item],
    plan: Plan,
    rules: int,
) -> list[list[str]]:
    """Each item's accepted answers."""
    evaluator = evaluator_named(plan["evaluator"])
    values = key_values(inputs, read, items, plan, rules)
    values = accepted_values(inputs, values, items) if "key_extract" in plan else values
    answers_in = partial(evaluator.key_answers, plan)
    shared = lru_cache(4096)(answers_in)  # most keys have few classes
    answers = [shared(value) if type(value) is str else answers_in(value) for value in values]
    if "key_extract" in plan:  # which accepts several answers
        for at, name in _class_names(values):
            answers[at] = list(dict.fromkeys(answers[at] + shared(name)))
    for at, (value, accepted) in enumerate(zip(values, answers, strict=True)):
        if not 0 < len(accepted) <= MAX_ACCEPTED:
            raise InputError(
                f"{inputs['key']}, item {shown(items[at].id)}: the plan's key_extract"
                f"{', labels' if 'labels' in plan else ''} and match "
                f"find {len(accepted):,} answers in {shown(value)}. Correct the key or those "
                f"settings, so that each item has 1 to {MAX_ACCEPTED:,}"
            )
    return answers


def _class_names(values: list[Any]) -> list[tuple[int, str]]:
    """The position and class name of each NamedClass. Empty if a name could pass for a number."""
    named = [(at, value) for at, value in enumerate(values) if type(value) is NamedClass]
    if any(value.is_confusable for _, value in named):
        return []
    return [(at, value.name) for at, value in named]


def by_class_name(values: list[Any]) -> list[Any]:
    """A key's values, with each class's name for its number, unless the two could be confused."""
    names = dict(_class_names(values))
    return [names.get(at, value) for at, value in enumerate(values)]


def key_values(
    inputs: Inputs,
    read: Callable[[str], bytes],
    items: Sequence[Item],
    plan: Plan,
    rules: int,
) -> list[Any]:
    """What the key file has for each item."""
    field = inputs.get("key_field", plan.get("field", "answer"))
    return key_column(inputs, field, read, items, rules, numbers=plan.get("match") == "number")


def key_column(
    inputs: Inputs,
    field: str,
    read: Callable[[str], bytes],
    items: Sequence[Item],
    rules: int,
    *,
    numbers: bool = False,
) -> list[Any]:
    """What one column of the key file has for each item."""
    path = inputs["key"]
    shuffled = version_of(rules).reads_exported_tables and _is_shuffled(items)
    reading = key_reading(inputs, rules)
    key = read_key(
        read(path), path, inputs["id_field"], field, reading, needs_ids=shuffled, numbers=numbers
    )
    values = list(_looked_up(key, items))
    if None in values:
        lacking = [item.id for item, value in zip(items, values, strict=True) if value is None]
        raise InputError(f"{path} has no answer for {some(lacking)}. Give every item one")
    return values


def _looked_up(key: Iterable[tuple[str, Any]], items: Iterable[Item]) -> Iterator[Any]:
    """Each item's answer, or None. A key in the items' order is never held in memory whole."""
    unread, ahead = iter(key), dict[str, Any]()
    for item in items:
        while item.id not in ahead and (pair := next(unread, None)):
            ahead[pair[0]] = pair[1]
        value = ahead.pop(item.id, None)
        yield sys.intern(value) if type(value) is str else value


def _is_shuffled(items: Sequence[Item]) -> bool:
    """Whether the items' ids are the positions 0, 1, 2 and so on, but out of order."""
    if not all(_POSITION.fullmatch(item.id) and int(item.id) < len(items) for item in items):
        return False
    return any(item.id != str(position) for position, item in enumerate(items))


def accepted_values(inputs: Inputs, values: list[Any], items: Sequence[Item]) -> list[Any]:
    """A key's values as answer-key@2 takes them, with several right answers as a list."""
    if inputs.get("key_field") != SCORED_CHOICES:
        return list(map(_listed, values))
    for item, scores in zip(items, values, strict=True):
        marks = list(scores.values()) if isinstance(scores, dict) else []
        if 1 not in marks or any(mark not in (0, 1) for mark in marks):
            raise InputError(
                f"{inputs['key']}, item {shown(item.id)}: {SCORED_CHOICES} must give each choice 0 "
                f"or 1, and one of them 1, but is {shown(scores)}. Partial credit needs a script"
            )
    return [[choice for choice, mark in scores.items() if mark] for scores in values]


def _listed(value: Any) -> Any:
    """The list of texts that a cell spells in JSON, such as ["a", "b"]; else the cell itself."""
    with suppress(ValueError, RecursionError):
        if isinstance(value, str) and value.startswith('["'):
            members = json.loads(value)
            if all(isinstance(each, str) and each.encode() for each in members):
                return members
    return value


def item_records(items: Sequence[Item], *, rows: bool = True) -> Iterator[bytes]:
    """The records of an items manifest. Without `rows` they have only ids and groups."""
    yield pack(len(items))
    for item in items:
        # Sorting a row's own fields here saves `encode` a copy of all that it holds.
        row = dict(sorted(item.row.items())) if rows and item.row is not None else None
        yield encode([item.id, item.group, row])


def items_manifest(items: Sequence[Item], *, rows: bool = True) -> bytes:
    return joined(item_records(items, rows=rows))


def key_manifest(answers: Iterable[list[str]]) -> bytes:
    return joined(pack(each if len(each) > 1 else each[0]) for each in answers)


def joined(records: Iterable[bytes]) -> bytes:
    """The records as one bytes value. `b"".join` would first make a list of them all."""
    buffer = io.BytesIO()
    buffer.writelines(records)
    return buffer.getvalue()
