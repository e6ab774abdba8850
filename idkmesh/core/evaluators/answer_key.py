"""answer-key@1: a candidate is right when its answer reads the same as the key's."""

from collections.abc import Callable, Mapping, Sequence
from itertools import repeat
from typing import Any, TypeVar

from idkmesh_ledger.core.evaluators.base import Body, Evaluator
from idkmesh_ledger.core.state.answers import answer_fingerprint
from idkmesh_ledger.core.state.cohort import Cohort

T = TypeVar("T")


def answers_in(
    cohort: Cohort, said: Sequence[Body], read: Callable[[Any], T], *, skip_right: bool = False
) -> dict[int, T]:
    """By place, the answer in each that is no error. `skip_right` goes by the stated score."""
    field = cohort.plan["field"]
    return {
        at: read(body.get("candidate", {}).get(field))
        for at, body in enumerate(said)
        if "error" not in body and not (skip_right and body.get("score"))
    }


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

    def scores(
        self, cohort: Cohort, positions: Sequence[int], says: Sequence[int], said: Sequence[Body]
    ) -> list[float | None]:
        if cohort.key is None:
            return [None] * len(positions)
        given = answers_in(cohort, said, answer_fingerprint)
        right = cohort.key.matches(positions, map(given.get, says, repeat(b"")))
        if len(given) == len(said):
            return list(map(float, right))
        return [float(each) if at in given else None for at, each in zip(says, right, strict=True)]

    def note_answers(
        self, cohort: Cohort, slots: Sequence[int], says: Sequence[int], said: Sequence[Body]
    ) -> None:
        if cohort.key is None:
            given = answers_in(cohort, said, answer_fingerprint)
            for slot, at in zip(slots, says, strict=True):
                if at in given:
                    cohort.slots.answers.set(slot, given[at])

    def score_held(self, cohort: Cohort, slot: int) -> float:
        assert cohort.key is not None
        return float(
            cohort.key.get(slot // cohort.slots.per_item) == cohort.slots.answers.get(slot)
        )
