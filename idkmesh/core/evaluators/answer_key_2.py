"""answer-key@2: an answer is extracted from the candidate, and must match one of the key's."""

from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any

from idkmesh_ledger.core.evaluators.answer_key import AnswerKey
from idkmesh_ledger.core.evaluators.answer_key_text import agree, comparable, extract
from idkmesh_ledger.core.evaluators.base import Body
from idkmesh_ledger.core.state.answers import answer_fingerprint, answer_text
from idkmesh_ledger.core.state.cohort import Cohort
from idkmesh_ledger.core.state.items import key_column
from idkmesh_ledger.ledger.format.findings import refuse
from idkmesh_ledger.ledger.verify.chain import Chain

MAX_ACCEPTED = 1000
MAX_ACCEPTED_CHARACTERS = 65_536  # of one item, since each of its outcomes reads them all
_PAGE = 1024
_SHORT, _REMEMBERED = 100, 2**14


def _accepted(record: Any) -> list[str]:
    answers: list[str] = record if type(record) is list else [record]
    if not 0 < len(answers) <= MAX_ACCEPTED or set(map(type, answers)) != {str}:
        raise refuse("malformed", f"its key must have 1 to {MAX_ACCEPTED:,} texts for each item")
    if sum(map(len, answers)) > MAX_ACCEPTED_CHARACTERS:
        detail = f"an item's answers in its key have over {MAX_ACCEPTED_CHARACTERS:,} characters"
        raise refuse("malformed", detail)
    return answers


def _key_of(cohort: Cohort, position: int) -> list[str]:
    page: list[list[str]] = cohort.pages.get(
        f"accepted/{cohort.definition['key']}/{position // _PAGE}"
    )
    return page[position % _PAGE]


def _matches(plan: Mapping[str, Any], accepted: Sequence[str], given: str | None) -> bool:
    forms = (comparable(each, plan) for each in accepted)
    return given is not None and any(f is not None and agree(given, f, plan) for f in forms)


def _found(plan: Mapping[str, Any], value: object) -> str | None:
    text = "" if value is None else answer_text(value)
    if "if_empty" in plan and extract(text, "whole") is None:
        return str(plan["if_empty"])
    return extract(text, plan["extract"])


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

    def kept_semantics(self, new: Cohort, old: Cohort) -> str | None:
        if new.key is None or old.key is None or new.plan != old.plan:
            return None
        same = all(
            at is not None and set(_key_of(new, at)) == set(_key_of(old, was))
            for was, at in old.items.same_ids(new.items)
        )
        return f"{new.plan['evaluator']} with the same settings and key" if same else None

    def take_key(self, chain: Chain, digest: str, count: int) -> None:
        name, pages = f"accepted/{digest}", chain.pages
        if pages.get(name) is None:
            chain.holdings.check(digest)
            records, total = map(_accepted, islice(chain.holdings.records(digest), count + 1)), 0
            while page := list(islice(records, _PAGE)):
                alike = {tuple(each): each for each in page}  # held once, to save memory
                pages.put(f"{name}/{total // _PAGE}", [alike[tuple(each)] for each in page])
                for position, answers in enumerate(page, total):
                    key_column(pages, digest).set(position, answer_fingerprint(answers[0]))
                total += len(page)
            pages.put(name, [total])
        if pages.get(name) != [count]:
            raise refuse("malformed", f"key manifest {digest} does not have one answer an item")

    def key_answers(self, plan: Mapping[str, Any], value: object) -> list[str]:
        members = value if isinstance(value, list) else [value]
        texts = [answer_text(each) for each in members if each is not None]
        found = list(filter(None, (extract(text, plan["key_extract"]) for text in texts)))
        if "if_empty" in plan and not any(texts):
            found = [plan["if_empty"]]
        return [each for each in dict.fromkeys(found) if comparable(each, plan) is not None]

    def extracted(self, plan: Mapping[str, Any], value: object) -> str | None:
        found = _found(plan, value)
        return found if found and comparable(found, plan) is not None else None

    def accepts(self, plan: Mapping[str, Any], accepted: Sequence[str], value: object) -> bool:
        return _matches(plan, accepted, self._form(plan, value))

    def _form(self, plan: Mapping[str, Any], value: object) -> str | None:
        found = _found(plan, value)
        return None if found is None else comparable(found, plan)

    def score(self, cohort: Cohort, position: int, candidate: Body) -> float | None:
        if cohort.key is None:
            return None
        plan, accepted = cohort.plan, _key_of(cohort, position)
        value = candidate.get(plan["field"])
        if type(value) is not str or len(accepted) > 1 or len(value) + len(accepted[0]) > _SHORT:
            return float(self.accepts(plan, accepted, value))
        known = cohort.pages.memo.setdefault("short answers", {})  # most keys have few classes
        if (score := known.get(pair := (cohort.definition["plans"][0], value, *accepted))) is None:
            if len(known) >= _REMEMBERED:
                known.clear()
            score = known[pair] = float(self.accepts(plan, accepted, value))
        return float(score)

    def hold(self, cohort: Cohort, slot: int, candidate: Body) -> None:
        form = self._form(cohort.plan, candidate.get(cohort.plan["field"]))
        cohort.pages.edit(f"held/{cohort.number}/{slot // _PAGE}")[str(slot)] = form

    def score_held(self, cohort: Cohort, slot: int) -> float:
        form = cohort.pages.get(f"held/{cohort.number}/{slot // _PAGE}")[str(slot)]
        return float(_matches(cohort.plan, _key_of(cohort, slot // cohort.slots.per_item), form))

    def judge_answer(self, cohort: Cohort, slot: int, body: Body) -> None:
        super().judge_answer(cohort, slot, body)
        if not body.get("score"):
            answer = body.get("candidate", {}).get(cohort.plan["field"])
            if self._form(cohort.plan, answer) is None:
                counts = cohort.pages.edit(f"unextracted/{cohort.number}")
                arm = cohort.slots.arm_of(slot)
                counts[arm] = counts.get(arm, 0) + 1

    def unextracted(self, cohort: Cohort) -> dict[str, int]:
        return dict(cohort.pages.get(f"unextracted/{cohort.number}") or {})
