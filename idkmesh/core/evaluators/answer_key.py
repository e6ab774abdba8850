"""answer-key@1: a candidate is right when its answer reads the same as the key's."""

from idkmesh_ledger.core.evaluators.base import Evaluator
from idkmesh_ledger.core.model import charges, unicode_17
from idkmesh_ledger.core.model.answers import answer_fingerprint
from idkmesh_ledger.core.model.bodies import Candidate, Plan
from idkmesh_ledger.core.model.cohort import Cohort


class AnswerKey(Evaluator):
    fields = frozenset({"field", "scorer", "filter"})
    required = frozenset({"field"})
    defaults = {"field": "answer"}  # noqa: RUF012
    inputs = frozenset({"key", "key_field", "examples"})
    has_key = True

    def kept_semantics(self, new: Cohort, old: Cohort) -> str | None:
        same = new.plan["field"] == old.plan["field"] and self._keeps_every_answer(new, old)
        return f"{new.plan['evaluator']} with the same key" if same else None

    def _keeps_every_answer(self, new: Cohort, old: Cohort) -> bool:
        if new.definition.key is None or old.definition.key is None:
            return False  # a sealed key cannot be compared
        new_key = self.key(new.chain, new.definition.key)
        old_key = self.key(old.chain, old.definition.key)
        return all(
            now is not None and self._are_same_answers(new_key.kept(now), old_key.kept(then))
            for then, now in old.items.same_ids(new.items)
        )

    def _are_same_answers(self, one: bytes, other: bytes) -> bool:
        return one == other

    def blind_spots(self, cohort: Cohort) -> list[str]:
        return ["a wrong key", "a lucky guess"]

    def read_fields(self, plan: Plan) -> list[str]:
        return [plan["field"]]

    def is_built_in(self, cohort: Cohort) -> bool:
        return cohort.definition.key is not None

    def awaits_reveal(self, cohort: Cohort) -> bool:
        return cohort.definition.key is None

    def answer_in(self, plan: Plan, candidate: Candidate) -> bytes:
        value = candidate.get(plan["field"])
        return b"" if value is None else answer_fingerprint(value)

    def score_turns_on(self, cohort: Cohort, position: int, answer: bytes, text: str) -> list[str]:
        plan = cohort.plan
        cohort.chain.allowance.spend(charges.RARE_CHARACTER * len(text))
        later_answer = self._answer_in_unicode_17(plan, text) if text else answer
        if cohort.definition.key is None:  # the key is sealed, so any changed answer may matter
            return unicode_17.changed_characters(text) if later_answer != answer else []
        key = self.key(cohort.chain, cohort.definition.key)
        key_texts = key.dependent_texts(position)
        if later_answer == answer and not key_texts:
            return []
        kept = key.kept(position)
        later_kept = self._kept_in_unicode_17(plan, key_texts) if key_texts else kept
        if self._is_right(plan, kept, answer) == self._is_right(plan, later_kept, later_answer):
            return []
        return unicode_17.changed_characters("".join([text, *key_texts]))

    def _answer_in_unicode_17(self, plan: Plan, text: str) -> bytes:
        return answer_fingerprint(unicode_17.renormalised(text))

    def _kept_in_unicode_17(self, plan: Plan, key_texts: list[str]) -> bytes:
        return answer_fingerprint(unicode_17.renormalised(key_texts[0]))
