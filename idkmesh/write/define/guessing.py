"""What `new` guesses about a file. That goes into the cohort file, and is never guessed again."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from string import ascii_lowercase
from typing import Any

from idkmesh_ledger.advice.item_files import missing_header
from idkmesh_ledger.core.evaluators.registry import evaluator_named
from idkmesh_ledger.core.model.bodies import Extraction, Plan
from idkmesh_ledger.core.model.items import Item
from idkmesh_ledger.readers.tables.file import table_text
from idkmesh_ledger.readers.tables.json_shapes import arrays_of_rows, first_value, json_format
from idkmesh_ledger.readers.tables.names import ANSWER_NAMES, SCORED_CHOICES, id_text, loose_name
from idkmesh_ledger.readers.tables.reading import Reading
from idkmesh_ledger.readers.tables.unpacking import unpack

EXTRACTING_KEY = "answer-key@2"

_ID_FIELDS = (
    *("id", "item", "item_id", "instance_id", "task_id", "question_id", "sample_id"),
    *("unique_id", "problem_id", "qid", "uid"),
)
_QUESTIONS = {"question", "input", "prompt", "problem", "query"}
_ANSWERS = set(map(loose_name, ANSWER_NAMES))
_PLAIN_ANSWERS = ("answer", "target", "label", "expected", "gold")  # seldom need extracting
CHOICES = {"choices", "options", "endings"}
ONE_CHOICE = re.compile("(option|choice|ending|sol|answer|op)[0-9a-j]")  # a column for each
_ANSWER_PARTS = ("aliases", "text", "value", "answer")  # of an answer that is an object
_MAX_DEPTH = 6


def _path_step(name: str) -> str:
    """A field's name as a step of a JMESPath."""
    return name if name.isidentifier() and name.isascii() else json.dumps(name)


def _tables(rows: list[Any], path: str, depth: int = 0) -> Iterator[tuple[tuple[int, int], str]]:
    """The path of each list of objects nested in `rows`, after its `_merit` and its length."""
    objects = [row for row in rows if isinstance(row, dict)]
    for name in dict.fromkeys(name for row in objects[:20] for name in row):
        values = [row.get(name) for row in objects]
        inner = [element for value in values if isinstance(value, list) for element in value]
        below = f"{path}.{_path_step(name)}".removeprefix(".")
        if depth < _MAX_DEPTH and inner and isinstance(inner[0], dict):
            yield (_merit(inner[0]), len(inner)), f"{below}[]"
            yield from _tables(inner, f"{below}[]", depth + 1)
        elif depth < _MAX_DEPTH and isinstance(values[0], dict) and not _merit(values[0]):
            yield from _tables(values, below, depth + 1)


def _merit(row: dict[str, Any]) -> int:
    """How much a row looks like an item: 2 for a question, and 1 more for an answer."""
    names = set(map(loose_name, row))
    merit = 2 if names & _QUESTIONS else 0
    return merit + 1 if names & _ANSWERS else merit


def _has_nested_answers(holder: dict[str, Any]) -> bool:
    return any(
        loose_name(name) in {*_ANSWERS, loose_name(SCORED_CHOICES)}
        and isinstance(cell, dict | list)
        for key in arrays_of_rows(holder)
        for name, cell in holder[key][0].items()
    )


def _nested_rows(value: Any) -> str | None:
    """The path to the items within a JSON value, if the reader would not find them unaided."""
    is_list = isinstance(value, list)
    top = value if is_list else [value]
    if not top or not isinstance(top[0], dict) or (is_list and _merit(top[0]) > 1):
        return None
    tables = [(merit, path) for (merit, _), path in _tables(top, "[]" if is_list else "")]
    top_merit = max((merit for merit, _ in tables), default=0)
    best = [path for merit, path in tables if merit == top_merit]
    if top_merit <= 1 or len(best) != 1:  # of train and test, the author must pick
        return None
    # One array in an object is found without help, and as the key too if its answers are plain.
    arrays = sum("." not in path for _, path in tables)
    needs_path = "." in best[0] or arrays > 1 or _has_nested_answers(value)
    return best[0] if needs_path else None


def guess_reading(data: bytes, name: str, reading: Reading, notes: list[str]) -> dict[str, Any]:
    """The settings of `[read]` that the file needs. Adds a note of each to `notes`."""
    data, reading = unpack(data, name, reading)
    text = table_text(data, name, reading)
    if json_format(text, reading.inner_name or name) == "json":
        value, _ = first_value(text)
        if path := _nested_rows(value):
            notes.append(f"the items are nested; they were found at {path}")
            return {"rows": path}
    elif rows := missing_header(data, name, "id", reading):
        width = len(rows[0])
        columns = [f"column_{number}" for number in range(1, width + 1)]
        if width == 2 and " " in rows[0][0]:
            columns = ["question", "answer"]
        elif 3 < width < 28 and all(re.fullmatch("[A-Z]", row[-1]) for row in rows):
            columns = ["question", *ascii_lowercase[: width - 2], "answer"]
        notes.append("the file has no header; check the names in `columns` under [read]")
        return {"columns": columns}
    return {}


def _field(items: Sequence[Item], names: Sequence[str]) -> str | None:
    """The items' own spelling of the first of these names that they have as a field."""
    fields = {loose_name(field): field for field in items[0].row or ()}
    return next((fields[name] for name in map(loose_name, names) if name in fields), None)


def _is_filled(items: Sequence[Item], field: str | None) -> bool:
    """Whether some item has a value there. A benchmark may keep a column that it does not use."""
    cells = ((item.row or {}).get(field) for item in items) if field else ()
    return any(cell not in (None, "") for cell in cells)


def guess_id_field(items: Sequence[Item]) -> str | None:
    """A column of distinct ids, if the items have only their positions for ids so far."""
    if any(item.id != str(position) for position, item in enumerate(items)):
        return None
    for field in filter(None, (_field(items, [name]) for name in _ID_FIELDS)):
        ids = {id_text((item.row or {}).get(field)) for item in items} - {None}
        if len(ids) == len(items):
            return field
    return None


def guess_key_field(items: Sequence[Item], *, paths: bool) -> str | None:
    """The column of the answers or, with `paths`, the path to them within it."""
    names = (*ANSWER_NAMES, SCORED_CHOICES) if paths else _PLAIN_ANSWERS
    field = _field(items, [name for name in names if _is_filled(items, _field(items, [name]))])
    if field is None or not paths:
        return field
    value = next(filter(None, ((item.row or {}).get(field) for item in items)), None)
    if loose_name(field) == "solution" and not re.search(r"\\boxed\{|####", str(value)):
        return None  # a program or a proof, which no answer will equal
    inner = value[0] if isinstance(value, list) else value
    step = "[]" if isinstance(value, list) else ""
    if isinstance(inner, dict) and (part := _field([Item("", "", inner)], _ANSWER_PARTS)):
        return f"{_path_step(field)}{step}.{_path_step(part)}"
    return field


def guess_matching(values: Sequence[Any], items: Sequence[Item]) -> dict[str, Any]:
    """The settings of answer-key@2 that suit these values of a key."""
    evaluator = evaluator_named(EXTRACTING_KEY)
    if [] in values:  # questions that have no answer, as in SQuAD 2
        return {"match": "text", "extract": "whole", "if_empty": "unanswerable"}

    def answers(key_extract: Extraction, match: str = "exact") -> list[str]:
        """Every answer, or none if an item would be left without one."""
        plan = Plan(key_extract=key_extract, match=match)
        found = [evaluator.key_answers(plan, value) for value in values]
        return [answer for accepted in found for answer in accepted] if all(found) else []

    key_extract: Extraction = "whole"
    if mostly_have(values, "####"):
        key_extract = {"after": "####"}
    elif mostly_have(values, "\\boxed{"):
        key_extract = "boxed"
    texts = answers(key_extract)
    settings = {} if key_extract == "whole" else {"key_extract": key_extract}
    row = items[0].row or {}
    labels = {text.strip("()") for text in texts}
    if texts and answers(key_extract, "choice") and len(labels) <= 26:
        numbers = {int(label) for label in labels if label.isdecimal()}
        if not numbers and all("A" <= label <= "J" for label in labels):
            return {**settings, "match": "choice", "extract": "choice"}
        first = first_choice(numbers, labels, items)
        if first is not None:
            return {**settings, "match": "choice", "extract": "choice", "first_choice": first}
    asks_for_box = any("\\boxed{" in cell for cell in row.values() if isinstance(cell, str))
    is_boxed = key_extract == "boxed" or asks_for_box
    if texts and len(answers(key_extract, "number")) == len(texts):
        match = "number"
        extract = "last-number"
    else:
        spellings = Counter(text.casefold() for text in set(texts))
        # Where a few classes differ in case alone, case is what is asked.
        is_exact = len(spellings) < len(set(texts)) <= 10 and not isinstance(values[0], list)
        match = "exact" if is_exact else "text"
        extract = "whole"
    return {**settings, "match": match, "extract": ["boxed", extract] if is_boxed else extract}


def odd_answers(values: Sequence[Any], plan: dict[str, Any]) -> list[int]:
    """The positions of the few answers that keep a key of numbers from being read as one."""
    evaluator = evaluator_named(EXTRACTING_KEY)
    as_numbers = Plan(key_extract=plan.get("key_extract", "whole"), match="number")
    is_boxed = as_numbers["key_extract"] in ("boxed", "final")
    if plan["match"] not in ("text", "exact", "squad") or is_boxed:
        return []
    odd = [
        position
        for position, value in enumerate(values)
        if not evaluator.key_answers(as_numbers, value)
    ]
    return odd if 2 * len(odd) < len(values) else []


def first_choice(numbers: set[int], labels: set[str], items: Sequence[Item]) -> int | None:
    """Whether numbers in the key count the choices from 0 or from 1. None if they are no counts."""
    row = items[0].row or {}
    names = [name for part in (row, *row.values()) if isinstance(part, dict) for name in part]
    columns = sum(bool(ONE_CHOICE.fullmatch(loose_name(name))) for name in row)
    if columns < 2 and CHOICES.isdisjoint(map(loose_name, names)):
        return None
    if len(numbers) < len(labels):  # letters for most questions, and 1 to 4 for a few
        return 1 if numbers else None
    field = _field(items, sorted(CHOICES))
    cells = ((item.row or {}).get(str(field)) for item in items)
    lists = [cell for cell in cells if isinstance(cell, list)]
    most = max(map(len, lists), default=columns)
    if max(numbers) > most:
        return None
    return 0 if 0 in numbers or max(numbers) < most else 1


def mostly_have(values: Sequence[object], mark: str) -> bool:
    """Whether over half of the values are texts with this mark in them."""
    return 2 * sum(isinstance(value, str) and mark in value for value in values) > len(values)
