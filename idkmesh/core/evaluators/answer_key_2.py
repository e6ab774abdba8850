"""answer-key@2: an answer is extracted from the candidate, and must match one of the key's."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import msgpack

from idkmesh_ledger.core.evaluators.answer_key import AnswerKey
from idkmesh_ledger.core.evaluators.answer_key_text import agree, comparable, extract
from idkmesh_ledger.core.model import unicode_17
from idkmesh_ledger.core.model.answers import answer_text
from idkmesh_ledger.core.model.bodies import Candidate, Plan
from idkmesh_ledger.core.model.cohort import Cohort
from idkmesh_ledger.core.model.keys import Key, key_in_form
from idkmesh_ledger.ledger.format.encoding import pack
from idkmesh_ledger.ledger.format.findings import refuse
from idkmesh_ledger.ledger.verify.chain import Chain

MAX_ACCEPTED = 1000
MAX_ACCEPTED_CHARACTERS = 65_536  # of one item, since each of its outcomes reads them all


def _found_in(plan: Plan, value: object) -> str | None:
    """The part of a candidate's value that the plan takes for its answer."""
    text = "" if value is None else answer_text(value)
    if "if_empty" in plan and extract(text, "whole") is None:
        return plan["if_empty"]
    return extract(text, plan["extract"])


def _form_of(plan: Plan, value: object) -> str | None:
    """The answer in a candidate's value, in the form in which the plan compares it."""
    found = _found_in(plan, value)
    return None if found is None else comparable(found, plan)


def _marked(form: str | None) -> bytes:
    """The form as bytes after "=", so that an empty one (from `if_empty`) is still an answer."""
    return b"" if form is None else b"=" + form.encode()


def _folded_as_in_unicode_17(plan: Plan, text: str) -> str:
    """Fold the capitals that are new in Unicode 17. `comparable` folds all the other letters."""
    return unicode_17.fold_new_capitals(text) if plan["match"] == "text" else text


def _matches(plan: Plan, accepted: Sequence[str], form: str | None) -> bool:
    if form is None:
        return False
    for answer in accepted:
        right = comparable(answer, plan)
        if right is not None and agree(form, right, plan):
            return True
    return False


class ExtractingAnswerKey(AnswerKey):
    since = 2
    fields = AnswerKey.fields | {
        *("match", "tolerance", "first_choice", "extract", "key_extract", "if_empty")
    }
    required = frozenset({"field", "match", "extract", "key_extract"})
    defaults = {  # noqa: RUF012
        "field": "answer",
        "match": "exact",
        "extract": "whole",
        "key_extract": "whole",
    }
    extracts = True

    def work_for_a_byte(self, plan: Plan) -> int:
        return 60

    def foreign_choice(self, plan: Plan) -> str | None:
        ways = [plan["extract"], plan["key_extract"]]
        if any(way == "final" or (isinstance(way, list) and "final" in way) for way in ways):
            return "final"
        return plan["match"] if plan["match"] in ("math", "choices", "squad") else None

    def kept_semantics(self, new: Cohort, old: Cohort) -> str | None:
        same = new.plan == old.plan and self._keeps_every_answer(new, old)
        return f"{new.plan['evaluator']} with the same settings and key" if same else None

    def _are_same_answers(self, one: bytes, other: bytes) -> bool:
        return set(msgpack.unpackb(one)) == set(msgpack.unpackb(other))

    def key(self, chain: Chain, digest: str) -> Key:
        return key_in_form(chain, digest, "texts")

    def _kept_of_key(self, record: object) -> bytes:
        accepted: list[Any] = record if isinstance(record, list) else [record]
        if not 0 < len(accepted) <= MAX_ACCEPTED or set(map(type, accepted)) != {str}:
            detail = f"its key must have 1 to {MAX_ACCEPTED:,} texts for each item"
            raise refuse("malformed", detail)
        if sum(map(len, accepted)) > MAX_ACCEPTED_CHARACTERS:
            limit = f"{MAX_ACCEPTED_CHARACTERS:,} characters"
            raise refuse("malformed", f"an item's answers in its key have over {limit}")
        return pack(accepted)

    def key_answers(self, plan: Plan, value: object) -> list[str]:
        members = value if isinstance(value, list) else [value]
        texts = [answer_text(member) for member in members if member is not None]
        found = list(filter(None, (extract(text, plan["key_extract"]) for text in texts)))
        if "if_empty" in plan and not any(texts):
            found = [plan["if_empty"]]
        return [answer for answer in dict.fromkeys(found) if comparable(answer, plan) is not None]

    def extracted(self, plan: Plan, value: object) -> str | None:
        found = _found_in(plan, value)
        return found if found and comparable(found, plan) is not None else None

    def accepts(self, plan: Plan, accepted: Sequence[str], value: object) -> bool:
        return _matches(plan, accepted, _form_of(plan, value))

    def number_in(self, plan: Plan, answer: str) -> Fraction:
        return Fraction(comparable(answer, plan) or 0)

    def answer_in(self, plan: Plan, candidate: Candidate) -> bytes:
        return _marked(_form_of(plan, candidate.get(plan["field"])))

    def _is_right(self, plan: Plan, kept_of_key: bytes, answer: bytes) -> bool:
        return bool(answer) and _matches(plan, msgpack.unpackb(kept_of_key), answer[1:].decode())

    def _answer_in_unicode_17(self, plan: Plan, text: str) -> bytes:
        found = _found_in(plan, unicode_17.renormalised(text))
        if found is None:
            return _marked(None)
        return _marked(comparable(_folded_as_in_unicode_17(plan, found), plan))

    def _kept_in_unicode_17(self, plan: Plan, key_texts: list[str]) -> bytes:
        normal_texts = map(unicode_17.renormalised, key_texts)
        return pack([_folded_as_in_unicode_17(plan, text) for text in normal_texts])
