"""Finds classes in a wrong spelling, such as "Spam" for "spam": a criterion compares exactly."""

from collections.abc import Collection, Iterator, Sequence
from itertools import permutations
from unicodedata import normalize

from idkmesh_ledger.core.criteria.language.criterion import Criterion
from idkmesh_ledger.core.criteria.language.program import ITEM, Step
from idkmesh_ledger.core.criteria.shape import TEXT
from idkmesh_ledger.core.model.answers import answer_fingerprint, answer_text
from idkmesh_ledger.core.model.outcome import Outcome
from idkmesh_ledger.messages import shown, some
from idkmesh_ledger.readers.content import Content
from idkmesh_ledger.store.errors import InputError


def _comparisons(
    criterion: Criterion, content: Content, operation: str
) -> Iterator[tuple[Step, str, set[str]]]:
    """Each step of this operation that is compared, as text, with the items' column or the key.

    Gives the step, the name of that column or "key", and the texts that it holds.
    """
    steps = criterion.program.steps
    texts_of: dict[Step, set[str]] = {}
    for comparison in filter(_compares_texts, steps):
        for truth, other in permutations(steps[at] for at in comparison.inputs[-2:]):
            if other.operation != operation or truth.operation not in ("item", "key"):
                continue
            if truth not in texts_of:
                texts_of[truth] = _texts(truth, content)
            yield other, _name_of(truth), texts_of[truth]


def _compares_texts(step: Step) -> bool:
    if step.operation == "aggregate":
        return step.function in ("macro_f1", "kappa")
    return step.operation.startswith("text ")


def _texts(truth: Step, content: Content) -> set[str]:
    """The texts in the items' column, or in the key. Empty if they are sealed."""
    if truth.operation == "key":
        return {answers[0] for answers in content.key_records()}
    cells = (item.row.get(truth.column) for item in content.each_item() if item.row)
    return {"" if cell is None else answer_text(cell) for cell in cells}


def unknown_texts(criterion: Criterion, content: Content) -> Iterator[str]:
    """A sentence for each text in the criterion that is compared with items which never have it."""
    for constant, name, texts in _comparisons(criterion, content, "constant"):
        if texts and constant.value not in set(map(answer_fingerprint, {*texts, ""})):
            yield (
                f"the criterion compares {name} with a text that no item has; case and spacing "
                f"matter. The items have {some(sorted(map(shown, texts)))}"
            )


def lookalike_texts(criterion: Criterion, content: Content) -> Iterator[str]:
    """A sentence for each column in which the criterion tells apart two spellings of one class."""
    named: dict[str, set[object]] = {}
    texts_of: dict[str, set[str]] = {}
    for constant, name, texts in _comparisons(criterion, content, "constant"):
        named.setdefault(name, set()).add(constant.value)
        texts_of[name] = texts
    for name, constants in named.items():
        for spellings in _lookalikes(texts_of[name]):
            left_out = [text for text in spellings if answer_fingerprint(text) not in constants]
            if 0 < len(left_out) < len(spellings):
                yield (
                    f"{name} has {some(map(shown, spellings))}. The criterion compares exactly, so "
                    f"it misses the items with {some(map(shown, left_out))}. Spell them alike"
                )
    for name, texts in _columns_of_classes(criterion, content).items():
        if alike := _lookalikes(texts):
            yield (
                f"{name} has {some(map(shown, alike[0]))}, which the criterion counts as different "
                "classes. If they are one, spell them alike"
            )


def _columns_of_classes(criterion: Criterion, content: Content) -> dict[str, set[str]]:
    """The texts of each column that sorts the items into clusters, strata or classes."""
    steps = criterion.program.steps
    columns = [
        Step("item", TEXT, ITEM, column=str(name)) for name in criterion.program.resample.values()
    ]
    for step in steps:
        if step.operation == "aggregate" and _compares_texts(step):
            columns += [steps[at] for at in step.inputs if steps[at].operation in ("item", "key")]
    return {_name_of(column): _texts(column, content) for column in columns}


def _lookalikes(texts: set[str]) -> list[list[str]]:
    """Each group of texts that differ only in case, width, spacing or a final full stop."""
    groups: dict[str, list[str]] = {}
    for text in sorted(texts):
        groups.setdefault(_folded(text), []).append(text)
    return [spellings for spellings in groups.values() if len(spellings) > 1]


def _name_of(column: Step) -> str:
    return "key" if column.operation == "key" else f"item.{column.column}"


def _folded(text: str) -> str:
    return " ".join(normalize("NFKC", text).casefold().split()).rstrip(".")


def _numbers_by_name(content: Content, given: Collection[str]) -> dict[str, str]:
    """Each class's number by its name, where the key accepts both.

    A criterion's `key` stands only for the number. Numbers in `given` are left out.
    """
    pairs = (answers for answers in content.key_records() if len(answers) == 2)
    return {
        _folded(name): number
        for number, name in pairs
        if number.isdecimal() and number not in given
    }


def stop_if_respelled(
    name: str, rows: Sequence[Outcome], criterion: Criterion, content: Content
) -> None:
    """Refuses a value that is a class in another spelling, if no row spells that class rightly."""
    for reading, truth, texts in _comparisons(criterion, content, "outcome"):
        arm, value = reading.arms[0], reading.name
        own = (row for row in rows if row.arm == arm and value in row.values)
        places = {answer_text(row.values[value]): row.place for row in own}
        never_given = {_folded(text): text for text in sorted(texts) if text not in places}
        if truth == "key":
            never_given |= _numbers_by_name(content, places)
        # Among free texts, one such answer is a wrong answer like any other.
        unknown = [given for given in places if given not in texts]
        respelled = [given for given in unknown if _folded(given) in never_given]
        if 2 * len(respelled) > len(places) - len(unknown):
            first = respelled[0]
            raise InputError(
                f"{name}, {places[first]}: {shown(value)} is {shown(first)} where {truth} has "
                f"{shown(never_given[_folded(first)])}. The criterion compares them exactly, so "
                "such rows would be wrong for good. Spell them alike, or record them with --as-is."
            )
