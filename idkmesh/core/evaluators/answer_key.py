"""answer-key@1: a candidate is right when its answer reads the same as the key's."""

from collections.abc import Mapping
from typing import Any

from idkmesh_ledger.core.evaluators.base import Body, Evaluator
from idkmesh_ledger.core.state.answers import answer_fingerprint
from idkmesh_ledger.core.state.cohort import Cohort


class AnswerKey(Evaluator):
    fields = frozenset({"field", "scorer", "filter"})
    required = frozenset({"field"})
    defaults = {"field": "answer"}  # noqa: RUF012
    inputs = frozenset({"key", "key_field", "examples"})
    has_key = True

    def kept_semantics(self, new: Cohort, old: Cohort) -> str | None:
        if new.key is None or old.key is None or new.plan["field"] != old.plan["field"]:
            return None  # of a sealed key there is no telling
        pairs = old.items.same_ids(new.items)
        same = all(at is not None and new.key.get(at) == old.key.get(was) for was, at in pairs)
        return f"{new.plan['evaluator']} with the same key" if same else None

    def blind_spots(self, cohort: Cohort) -> list[str]:
        return ["a wrong key", "a lucky guess"]

    def read_fields(self, plan: Mapping[str, Any]) -> list[str]:
        return [plan["field"]]

    def is_built_in(self, cohort: Cohort) -> bool:
        return cohort.key is not None

    def awaits_reveal(self, cohort: Cohort) -> bool:
        return cohort.key is None

    def score(self, cohort: Cohort, position: int, candidate: Body) -> float | None:
        if cohort.key is None:
            return None
        answer = answer_fingerprint(candidate.get(cohort.plan["field"]))
        return 1.0 if cohort.key.get(position) == answer else 0.0

    def hold(self, cohort: Cohort, slot: int, candidate: Body) -> None:
        cohort.slots.answers.set(slot, answer_fingerprint(candidate.get(cohort.plan["field"])))

    def score_held(self, cohort: Cohort, slot: int) -> float:
        assert cohort.key is not None
        return float(
            cohort.key.get(slot // cohort.slots.per_item) == cohort.slots.answers.get(slot)
        )
