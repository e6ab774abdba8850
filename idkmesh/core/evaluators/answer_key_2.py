"""answer-key@2: an answer is extracted from the candidate, and must match one of the key's."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import islice
from typing import Any

from idkmesh_ledger.core.evaluators.answer_key import AnswerKey, answers_in
from idkmesh_ledger.core.evaluators.answer_key_text import agree, comparable, extract
from idkmesh_ledger.core.evaluators.base import Body
from idkmesh_ledger.core.state.answers import answer_fingerprint, answer_text, numbered
from idkmesh_ledger.core.state.cohort import Cohort
from idkmesh_ledger.core.state.items import key_column
from idkmesh_ledger.ledger.format.encoding import pack, unpack
from idkmesh_ledger.ledger.format.findings import refuse
from idkmesh_ledger.ledger.verify.chain import Chain

MAX_ACCEPTED = 1000
MAX_ACCEPTED_CHARACTERS = 65_536  # of one item, since each of its outcomes reads them all
_PAGE = 1024


def _accepted(record: Any) -> list[str]:
    answers: list[str] = record if type(record) is list else [record]
    if not 0 < len(answers) <= MAX_ACCEPTED or set(map(type, answers)) != {str}:
        raise refuse("malformed", f"its key must have 1 to {MAX_ACCEPTED:,} texts for each item")
    if sum(map(len, answers)) > MAX_ACCEPTED_CHARACTERS:
        detail = f"an item's answers in its key have over {MAX_ACCEPTED_CHARACTERS:,} characters"
        raise refuse("malformed", detail)
    return answers


def _page_of_key(cohort: Cohort, number: int) -> list[list[str]]:
    page: list[list[str]] = cohort.pages.get(f"accepted/{cohort.definition['key']}/{number}")
    return page


def _key_of(cohort: Cohort, position: int) -> list[str]:
    return _page_of_key(cohort, position // _PAGE)[position % _PAGE]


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
            records, total = islice(chain.holdings.records(digest), count + 1), 0
            while page := list(islice(records, _PAGE)):
                # Those that are alike are checked and held once.
                places, alike = numbered(map(pack, page))
                accepted = [_accepted(unpack(each)) for each in alike]
                marks = [answer_fingerprint(answers[0]) for answers in accepted]
                pages.put(f"{name}/{total // _PAGE}", list(map(accepted.__getitem__, places)))
                key_column(pages, digest).set(total, b"".join(map(marks.__getitem__, places)))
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

    def scores(
        self, cohort: Cohort, positions: Sequence[int], says: Sequence[int], said: Sequence[Body]
    ) -> list[float | None]:
        if cohort.key is None:
            return [None] * len(positions)
        plan, numbers = cohort.plan, {position // _PAGE for position in positions}
        given = answers_in(cohort, said, partial(self._form, plan))
        pages = {number: _page_of_key(cohort, number) for number in numbers}
        rows = zip(says, positions, strict=True)
        pairs: list[Any] = [
            (at, *pages[position // _PAGE][position % _PAGE]) for at, position in rows
        ]
        known = {  # most keys have few classes
            pair: float(_matches(plan, pair[1:], given[pair[0]]))
            for pair in set(pairs)
            if pair[0] in given
        }
        return list(map(known.get, pairs))

    def note_answers(
        self, cohort: Cohort, slots: Sequence[int], says: Sequence[int], said: Sequence[Body]
    ) -> None:
        # A right answer has a form, or its score is refused. Under a seal none has a score.
        given = answers_in(cohort, said, partial(self._form, cohort.plan), skip_right=True)
        if cohort.key is not None and None not in given.values():
            return
        for slot, at in zip(slots, says, strict=True):
            if at in given and cohort.key is None:
                cohort.pages.edit(f"held/{cohort.number}/{slot // _PAGE}")[str(slot)] = given[at]
            if at in given and given[at] is None:
                counts = cohort.pages.edit(f"unextracted/{cohort.number}")
                arm = cohort.slots.arm_of(slot)
                counts[arm] = counts.get(arm, 0) + 1

    def score_held(self, cohort: Cohort, slot: int) -> float:
        form = cohort.pages.get(f"held/{cohort.number}/{slot // _PAGE}")[str(slot)]
        return float(_matches(cohort.plan, _key_of(cohort, slot // cohort.slots.per_item), form))

    def unextracted(self, cohort: Cohort) -> dict[str, int]:
        return dict(cohort.pages.get(f"unextracted/{cohort.number}") or {})
