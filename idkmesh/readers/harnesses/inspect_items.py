"""Ties Inspect's samples to frozen items.

A sample has `input`, `target` and `choices`, whatever the dataset called them, and a task may have
wrapped the question in a template. So the log as a whole shows which frozen field became which.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from string import ascii_uppercase
from typing import NamedTuple

from idkmesh_ledger.core.model.items import Item
from idkmesh_ledger.messages import shown
from idkmesh_ledger.readers.harnesses.copies import fingerprint, plain_text, same, typed
from idkmesh_ledger.readers.harnesses.matching import Case, Catalogue
from idkmesh_ledger.readers.rows import Source
from idkmesh_ledger.readers.tables.names import loose_name
from idkmesh_ledger.readers.tables.values import Json


class Question(NamedTuple):
    """What a sample was asked."""

    place: str
    id: str | int
    input: Json  # text, or chat messages
    target: Json
    choices: Json


def asks_the_same(one: Question, other: Question) -> bool:
    """Whether two samples have the same input, target and choices."""
    return same(
        [_input_text(one.input), one.target, one.choices],
        [_input_text(other.input), other.target, other.choices],
    )


def text_asked(question: Question) -> Json:
    """The input's text; None if it has an image or a sound, which may be the whole question."""
    messages = question.input if isinstance(question.input, list) else []
    contents = (message.get("content") for message in messages if isinstance(message, dict))
    parts = (part for content in contents if isinstance(content, list) for part in content)
    has_media = any(isinstance(part, dict) and "text" not in part for part in parts)
    return None if has_media else _input_text(question.input)


def tie_questions(
    source: Source, task: str, questions: Sequence[Question], warnings: list[str]
) -> list[str]:
    """The id of each question's frozen item."""
    catalogue = Catalogue(source, task, warnings)
    # Inspect numbers unnamed samples from 1, so a sample 0 shows that the ids are the dataset's.
    first = 0 if any(question.id == 0 for question in questions) else 1
    cases = [_case(question, first) for question in questions]
    columns: dict[str, list[Json]] = {}
    for part in ("input", "target", "choices"):
        values = [getattr(question, part) for question in questions]
        if part == "input":
            values = [_input_text(value) for value in values]
        if part == "choices" and not any(values):
            break
        if field := _field_of(catalogue, part, values, taken=columns):
            columns[field] = _in_frozen_shape(catalogue, field, part, values)
            if source.frozen.version.knows_harness_habits and part != "input":
                columns[field] = _before_conversion(
                    catalogue, field, part, cases, questions, columns[field]
                )
        elif part == "input":
            templated = _templated(catalogue, cases, values)
            if not templated:
                break  # a target alone does not tell items apart
            columns.update(templated)
            warnings.append(
                f"{source.name}: each input holds the frozen {shown(next(iter(templated)))} among "
                "other text, which was not checked."
            )
        elif part == "target" and any(values):
            warnings.append(
                f"{source.name}: no frozen field equals the targets, so they were not checked."
            )
    cases = [
        case._replace(content={field: values[index] for field, values in columns.items()})
        for index, case in enumerate(cases)
    ]
    return catalogue.tie(cases, list(columns))


def _case(question: Question, first_number: int) -> Case:
    if isinstance(question.id, str):
        return Case(question.place, question.id.strip(), None, {})
    return Case(question.place, str(question.id), question.id - first_number, {}, numbered=True)


def _input_text(given: Json) -> Json:
    """Text as it is. Chat messages become their texts, without the ids that each run makes up."""
    if not isinstance(given, list) or not all(isinstance(message, dict) for message in given):
        return given
    texts = [_message_text(message.get("content")) for message in given]
    return texts[0] if len(texts) == 1 else texts


def _message_text(content: Json) -> Json:
    if not isinstance(content, list):
        return content
    return "\n".join(str(part.get("text", "")) for part in content if isinstance(part, dict))


def _field_of(
    catalogue: Catalogue, part: str, values: list[Json], taken: Mapping[str, Json]
) -> str | None:
    """The frozen field that has Inspect's own name, or else that holds most of these values."""
    fields = [field for field in catalogue.fields if field not in taken]
    if own := next((field for field in fields if loose_name(field) == part), None):
        return own
    wanted = Counter(fingerprint(_single(value)) for value in values if value not in (None, ""))
    found = {}
    for field in fields if wanted else ():
        cells = ((item.row or {}).get(field) for item in catalogue.items)
        frozen = {fingerprint(_single(_input_text(cell))) for cell in cells}
        found[field] = sum(count for value, count in wanted.items() if value in frozen)
    best = max(found, key=lambda field: found[field], default=None)
    enough = 1 if part == "input" else len(values) / 2
    return best if best and found[best] >= enough else None


def _single(value: Json) -> Json:
    """The one member of a list of one; anything else as it is."""
    return value[0] if isinstance(value, list) and len(value) == 1 else value


def _in_frozen_shape(catalogue: Catalogue, field: str, part: str, values: list[Json]) -> list[Json]:
    """Each value, or the frozen value that Inspect would have turned into it."""
    shapes: dict[Hashable, Json] = {}
    for item in catalogue.items:
        frozen = (item.row or {}).get(field)
        if isinstance(frozen, list):
            shapes[fingerprint(_single(_input_text(frozen)))] = frozen
        elif part == "choices" and isinstance(frozen, str) and not frozen.startswith("["):
            split = frozen.split(",") if "," in frozen else frozen.split()
            shapes[fingerprint(split)] = frozen
    return [shapes.get(fingerprint(_single(value)), _single(value)) for value in values]


def _before_conversion(
    catalogue: Catalogue,
    field: str,
    part: str,
    cases: Sequence[Case],
    questions: Sequence[Question],
    values: list[Json],
) -> list[Json]:
    """The values, each turned back into the frozen one that a task's code may have converted."""

    def origins(items: Sequence[Item]) -> dict[Hashable, Json]:
        frozen = ((item.row or {}).get(field) for item in items)
        return {fingerprint(form): cell for cell in frozen for form in _conversions(part, cell)}

    anywhere, found = origins(catalogue.items), []
    for case, question, value in zip(cases, questions, values, strict=True):
        made, own = fingerprint(value), origins(catalogue.pointed_at(case))
        if part == "target" and isinstance(question.choices, list) and made not in own:
            chosen = dict(zip(ascii_uppercase, question.choices, strict=False)).get(str(value))
            if chosen is not None and fingerprint(chosen) in own:
                made = fingerprint(chosen)
        found.append(own.get(made, anywhere.get(made, value)))
    return found


def _conversions(part: str, frozen: Json) -> list[Json]:
    """What a task's code may make of a frozen value.

    A target's position becomes a letter. Choices are taken out of what labels or scores them.
    """
    value = typed(frozen)
    if part == "target":
        is_position = type(value) is int and 0 <= value < len(ascii_uppercase)
        return [frozen, ascii_uppercase[value]] if is_position else [frozen]
    if isinstance(value, dict):
        columns = [member for member in value.values() if isinstance(member, list)]
        return columns or [list(value), list(value.values())]
    if isinstance(value, list) and value and all(isinstance(choice, dict) for choice in value):
        return [[choice.get(key) for choice in value] for key in value[0]]
    return [frozen]


def _templated(
    catalogue: Catalogue, cases: Sequence[Case], inputs: list[Json]
) -> dict[str, list[Json]]:
    """The frozen field that most inputs contain, with its value for each input that does."""
    inside: defaultdict[str, dict[int, str]] = defaultdict(dict)
    for index, (case, given) in enumerate(zip(cases, inputs, strict=True)):
        text = plain_text("\n".join(map(str, given)) if isinstance(given, list) else str(given))
        for item in catalogue.pointed_at(case):
            for field, value in (item.row or {}).items():
                if isinstance(value, str) and value.strip() and plain_text(value) in text:
                    inside[field][index] = value
    # A subject or a label is in many inputs too, but is short and repeats.
    fields = [field for field in inside if len(set(inside[field].values())) > len(cases) / 2]
    if not fields:
        return {}
    field = max(fields, key=lambda name: sum(map(len, inside[name].values())))
    return {field: [inside[field].get(index, given) for index, given in enumerate(inputs)]}
