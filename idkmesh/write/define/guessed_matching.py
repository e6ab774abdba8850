"""The settings of answer-key@3 that a key suggests."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from string import ascii_uppercase
from typing import Any

from idkmesh_ledger.core.evaluators.registry import evaluator_named
from idkmesh_ledger.core.model.bodies import Extraction, Plan
from idkmesh_ledger.core.model.items import Item
from idkmesh_ledger.readers.deriving import by_class_name
from idkmesh_ledger.readers.tables.names import loose_name
from idkmesh_ledger.write.define import guessing

FINAL_KEY = "answer-key@3"

_SAMPLED_ITEMS = 5000
_USUAL_LETTERS = 10  # a key with a later one needs a column of options to be one of choices
_LEAST_UNSEEN = 5  # options, where the items do not show theirs: a key need not use the last
_LABELS = re.compile(r"""[(\['" ]*(?:[A-Z](?:[)\]'",;/ ]|and)*)+\.?|\([A-Z]\) .*""", re.DOTALL)
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")
_LATEX = re.compile(r"\\[A-Za-z]|\^|\{,\}|\\[!%]")
_COMMAND = re.compile(r"\\(?:text[a-z]*|mbox|mathrm|begin|end)\{[^{}]*\}|\\[A-Za-z]+")
_WORD = re.compile(r"[^\W\d_]{3}|[\u3040-\ud7ff]")
_ARTICLE = re.compile(r"(?i)(?:an?|the) [a-z]")
_CODE = re.compile(r"[{}<>=_\\\[\]]")


def guess_matching(
    values: Sequence[Any], items: Sequence[Item], stated: Plan | None = None
) -> dict[str, Any]:
    """The `match` that suits a key's values, and its settings. Those in `stated` are heeded."""
    stated = stated or Plan()
    if "match" in stated:
        if stated["match"] not in ("choice", "choices") or "labels" in stated:
            return {}
        texts = _answers(values, stated.get("key_extract", "whole"), "exact")
        return {"labels": _labels(texts, items, stated.get("first_choice"))}
    matching = _matching(values, items, stated)
    # A class that has a name is answered by that name, unless the classes are the options.
    if matching["match"] != "choice" and (named := by_class_name(list(values))) != values:
        return _matching(named, items, stated)
    return matching


def _matching(values: Sequence[Any], items: Sequence[Item], stated: Plan) -> dict[str, Any]:
    if [] in values:  # questions that have no answer, as in SQuAD 2
        return {"match": "squad", "if_empty": "unanswerable"}
    if any(isinstance(value, dict) for value in values):
        return {"match": "exact"}
    key_extract = stated.get("key_extract") or _key_extract(values)
    settings = {} if key_extract == "whole" else {"key_extract": key_extract}
    texts = _answers(values, key_extract, "exact")
    if choosing := _choosing(values, texts, items, key_extract):
        return {**settings, **choosing}
    return {**settings, "match": _match(values, texts, items, key_extract)}


def _answers(values: Sequence[Any], key_extract: Extraction, match: str) -> list[str]:
    """Every answer, or none if an item would be left without one."""
    evaluator, plan = evaluator_named(FINAL_KEY), Plan(key_extract=key_extract, match=match)
    answers: list[str] = []
    for value in values:
        accepted = evaluator.key_answers(plan, value)
        if not accepted:
            return []
        answers += accepted
    return answers


def _key_extract(values: Sequence[Any]) -> Extraction:
    if guessing.mostly_have(values, "####"):
        return {"after": "####"}
    return "final" if guessing.mostly_have(values, "\\boxed") else "whole"


def _choosing(
    values: Sequence[Any], texts: list[str], items: Sequence[Item], key_extract: Extraction
) -> dict[str, Any] | None:
    """The settings for a key of options' labels. None if it is no such key."""
    distinct = set(texts)
    numbers = {int(text) for text in distinct if re.fullmatch("[0-9]{1,2}", text)}
    lettered = [text for text in distinct if _LABELS.fullmatch(text)]
    if not texts or len(numbers) + len(lettered) < len(distinct):
        return None
    first = guessing.first_choice(numbers, distinct, items) if numbers else None
    letters = [_letters_in(text) for text in lettered]
    known = ascii_uppercase[: max(_USUAL_LETTERS, _options(items))]
    is_in_order = all(each == sorted(set(each) & set(known)) for each in letters)  # so not a word
    if (numbers and first is None) or not is_in_order:
        return None
    has_several = len(texts) > len(values) or any(len(each) > 1 for each in letters)
    match = "choices" if has_several else "choice"
    if not _answers(values, key_extract, match):
        return None
    counting = {} if first is None else {"first_choice": first}
    return {"match": match, "labels": _labels(texts, items, first), **counting}


def _letters_in(text: str) -> list[str]:
    """The options' letters in an answer: A and C for "A, C", but only B for "(B) Jupiter"."""
    return re.findall("[A-Z]", text[:3] if re.match(r"\([A-Z]\) [^(]", text) else text)


def _labels(texts: Sequence[str], items: Sequence[Item], first_choice: int | None) -> list[str]:
    """The options' labels: one for each option of the items, and enough to cover the key."""
    distinct = {text.strip("()") for text in texts}
    numbers = [int(text) for text in distinct if re.fullmatch("[0-9]{1,2}", text)]
    options = _options(items)
    if numbers and len(numbers) == len(distinct) and first_choice is None:
        first = min(1, *numbers)
        return list(map(str, range(first, max(first + min(options, 99), max(numbers) + 1))))
    spelled = (text.upper() if len(text) == 1 else text for text in set(texts))
    counts = [ord(letter) - ord("A") + 1 for text in spelled for letter in _letters_in(text)]
    counts += [number - int(first_choice or 0) + 1 for number in numbers]
    return list(ascii_uppercase[: max([options or _LEAST_UNSEEN, *counts])])


def _options(items: Sequence[Item]) -> int:
    """The most options that an item is seen to have. 0 if the items do not show them."""
    step = len(items) // _SAMPLED_ITEMS + 1
    rows = (item.row or {} for position, item in enumerate(items) if not position % step)
    most = max((count for row in rows for count in _option_counts(row)), default=0)
    return most if most > 1 else 0


def _option_counts(row: dict[str, Any]) -> Iterator[int]:
    names = [loose_name(name) for name in row]
    yield sum(bool(guessing.ONE_CHOICE.fullmatch(name)) for name in names)
    yield next((at for at, letter in enumerate(ascii_uppercase) if letter.lower() not in names), 26)
    for name, cell in zip(names, row.values(), strict=True):
        if name not in guessing.CHOICES:
            continue
        if isinstance(cell, dict):  # {"A": ...}, or {"text": [...], "label": [...]}
            cell = next((part for part in cell.values() if isinstance(part, list)), list(cell))
        elif isinstance(cell, str) and cell.startswith("["):
            cell = _QUOTED.findall(cell)
        yield len(cell) if isinstance(cell, list) else 0


def _match(
    values: Sequence[Any], texts: list[str], items: Sequence[Item], key_extract: Extraction
) -> str:
    """The `match` setting for a key that is not one of choices."""
    distinct = set(texts)
    has_latex = any(map(_LATEX.search, distinct))
    if not has_latex and texts and len(_answers(values, key_extract, "number")) == len(texts):
        return "number"
    cells = (items[0].row or {}).values()
    asks_for_box = any("\\boxed" in cell for cell in cells if isinstance(cell, str))
    formulas = sum(not _WORD.search(_COMMAND.sub("", text)) for text in texts)
    if 2 * formulas > len(texts) and (has_latex or asks_for_box or key_extract == "final"):
        return "math"
    if formulas == len(texts) and 2 * len(odd_answers(values, key_extract)) < len(values):
        return "math"  # numbers, and a few such as (1, 2)
    spellings = Counter(text.casefold() for text in distinct)
    has_aliases = any(isinstance(value, list) for value in values)
    if len(spellings) < len(distinct) <= 10 and not has_aliases:
        return "exact"  # where a few classes differ in case alone, case is what is asked
    phrases = sum(bool(re.search("[A-Za-z]{3}", text)) and not _CODE.search(text) for text in texts)
    is_short_answers = 2 * phrases > len(texts) and (has_aliases or any(map(_ARTICLE.match, texts)))
    return "squad" if is_short_answers else "text"


def odd_answers(values: Sequence[Any], key_extract: Extraction) -> list[int]:
    """The positions of the values that are no numbers."""
    evaluator, plan = evaluator_named(FINAL_KEY), Plan(key_extract=key_extract, match="number")
    return [at for at, value in enumerate(values) if not evaluator.key_answers(plan, value)]
