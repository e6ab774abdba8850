"""answer-key@3: the answer that a reply ends on must match one of the key's. See `final/`."""

from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache

import msgpack

from idkmesh_ledger.core.evaluators.answer_key_2 import ExtractingAnswerKey
from idkmesh_ledger.core.evaluators.answer_key_text import extract
from idkmesh_ledger.core.evaluators.final.characters import SPACE
from idkmesh_ledger.core.evaluators.final.choices import EVERY_LABEL, Choice, Choices
from idkmesh_ledger.core.evaluators.final.finding import Match, final_answer
from idkmesh_ledger.core.evaluators.final.mathematics import Math, Number
from idkmesh_ledger.core.evaluators.final.quantities import quantities_in
from idkmesh_ledger.core.evaluators.final.texts import Exact, Squad, Text
from idkmesh_ledger.core.model.answers import answer_text
from idkmesh_ledger.core.model.bodies import Candidate, Extraction, Plan
from idkmesh_ledger.core.model.cohort import Cohort

# By `match`: the work for about the slowest texts that we found. Any other match takes 200.
_WORK_FOR_A_BYTE = {"math": 1000, "choices": 1000, "number": 400, "choice": 400}


def match_of(plan: Plan) -> Match:
    """The plan's `match`, with its settings."""
    labels = tuple(plan["labels"]) if "labels" in plan else None
    return _match(plan["match"], labels, plan.get("first_choice"), plan.get("tolerance", 0))


@lru_cache(maxsize=64, typed=True)
def _match(
    name: str, labels: tuple[str, ...] | None, first_choice: int | None, tolerance: float
) -> Match:
    if name in ("choice", "choices"):
        first = None if first_choice is None else int(first_choice)
        return (Choice if name == "choice" else Choices)(labels or EVERY_LABEL, first)
    if name == "number":
        return Number(tolerance)
    return {"math": Math(), "squad": Squad(), "text": Text(), "exact": Exact()}[name]


def _found(value: object, how: Extraction, match: Match) -> str | None:
    """The answer in a value, by the first way that finds one. Only a text is searched."""
    if not isinstance(value, str):
        is_unfit = isinstance(value, list | dict) and type(value) not in match.containers
        return None if value is None or is_unfit else answer_text(value)
    for way in how if isinstance(how, list) else [how]:
        found = final_answer(value, match) if way == "final" else extract(answer_text(value), way)
        if found:
            return found
    return None


def _found_in(plan: Plan, value: object, match: Match) -> str | None:
    is_empty = value is None or (isinstance(value, str) and not value.strip(SPACE))
    return plan.get("if_empty") if is_empty else _found(value, plan["extract"], match)


def _form_of(plan: Plan, value: object) -> str | None:
    match = match_of(plan)
    found = _found_in(plan, value, match)
    return None if found is None else match.form(found)


def _matches(plan: Plan, accepted: Sequence[str], form: str) -> bool:
    match = match_of(plan)
    for answer in accepted:
        right = match.form(answer)
        if right is not None and match.agree(form, right):
            return True
    return False


class FinalAnswerKey(ExtractingAnswerKey):
    since = 3
    fields = ExtractingAnswerKey.fields | {"labels"}
    defaults = {"field": "answer", "extract": "final", "key_extract": "whole"}  # noqa: RUF012
    guessed = frozenset({"match", "labels", "first_choice", "if_empty", "key_extract"})
    reads_replies = True

    def work_for_a_byte(self, plan: Plan) -> int:
        return _WORK_FOR_A_BYTE.get(plan["match"], 200)

    def foreign_choice(self, plan: Plan) -> str | None:
        return None

    def key_answers(self, plan: Plan, value: object) -> list[str]:
        match = match_of(plan)
        members = value if isinstance(value, list) else [value]
        found = list(filter(None, (_found(each, plan["key_extract"], match) for each in members)))
        if plan["match"] == "choices" and len(found) > 1:  # its members are one answer together
            found = [", ".join(found)] if all(map(match.form, found)) else []
        if "if_empty" in plan and all(member in (None, "") for member in members):
            found = [plan["if_empty"]]
        return [answer for answer in dict.fromkeys(found) if match.form(answer) is not None]

    def extracted(self, plan: Plan, value: object) -> str | None:
        match = match_of(plan)
        found = _found_in(plan, value, match)
        return found if found and match.form(found) is not None else None

    def accepts(self, plan: Plan, accepted: Sequence[str], value: object) -> bool:
        form = _form_of(plan, value)
        return form is not None and _matches(plan, accepted, form)

    def number_in(self, plan: Plan, answer: str) -> Fraction:
        return quantities_in(match_of(plan).form(answer) or "0")[0].value.coefficient

    def answer_in(self, plan: Plan, candidate: Candidate) -> bytes:
        form = _form_of(plan, candidate.get(plan["field"]))
        return b"" if form is None else b"=" + form.encode()

    def _is_right(self, plan: Plan, kept_of_key: bytes, answer: bytes) -> bool:
        return bool(answer) and _matches(plan, msgpack.unpackb(kept_of_key), answer[1:].decode())

    def score_turns_on(self, cohort: Cohort, position: int, answer: bytes, text: str) -> list[str]:
        return []  # every release has scored answer-key@3 by the tables of Unicode 14
