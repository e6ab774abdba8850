"""When two outcomes count as the same: in all that they say, or only in their answers."""

from collections.abc import Collection

from blake3 import blake3

from idkmesh_ledger.core.evaluators.base import Evaluator
from idkmesh_ledger.core.evaluators.registry import evaluator_of
from idkmesh_ledger.core.model.answers import answer_text
from idkmesh_ledger.core.model.bodies import Candidate, Plan
from idkmesh_ledger.core.model.cohort import Cohort
from idkmesh_ledger.core.model.outcome import NOT_GIVEN, Outcome, content_hash
from idkmesh_ledger.core.model.slots import ANSWER_HASH_BYTES, Try
from idkmesh_ledger.ledger.format.encoding import pack

_SPACES = " \t\n\r\f\v\u00a0\u202f"


class Sameness:
    """Hashes outcomes, and tells which are blank, under one plan. It reads no ledger state."""

    def __init__(self, evaluator: Evaluator, plan: Plan, has_key_file: bool) -> None:
        self._evaluator, self._has_key_file = evaluator, has_key_file
        self._takes_empty_answers = "if_empty" in plan
        self._names_fields = "fields" in plan or bool(evaluator.read_fields(plan))
        self._named_fields = plan.get("fields", evaluator.read_fields(plan))

    def given_hash(self, outcome: Outcome) -> bytes:
        """The hash of what an outcome says, without the values that a scoring script added."""
        return _given_hash(self._evaluator, outcome)

    def answer_hash(self, outcome: Outcome) -> bytes:
        """The hash of an outcome's answer, without what two honest machines record differently."""
        candidate, documents = outcome.candidate, outcome.documents
        if fields := self._fields_with_the_answer(outcome):
            answer = [answer_text(candidate.get(name)) for name in fields]
            stored = outcome.detached if self._evaluator.runs_script else None
        else:
            answer = [answer_text(candidate)]
            stored = outcome.detached or documents.get("patch") or documents.get("manifest")
        values = None if outcome.values is NOT_GIVEN else outcome.values
        content = pack([outcome.error is not None, answer, stored, values])
        return blake3(content).digest(ANSWER_HASH_BYTES)

    def is_blank(self, outcome: Outcome) -> bool:
        """Whether an outcome that a key or a script must judge has nothing for an answer."""
        evaluator = self._evaluator
        if not evaluator.gives_scores:  # the criterion compares its texts with the key
            texts = [value for value in outcome.values.values() if isinstance(value, str)]
            return self._has_key_file and bool(texts) and all(map(_is_empty, texts))
        is_scored_by_answer = evaluator.has_key or (evaluator.runs_script and not outcome.detached)
        if not is_scored_by_answer or self._takes_empty_answers:
            return False
        for name in self._fields_with_the_answer(outcome) or outcome.candidate:
            if not _is_empty(outcome.candidate.get(name)):
                return False
        return True

    def _fields_with_the_answer(self, outcome: Outcome) -> list[str]:
        """The candidate's fields that hold the answer. Empty if the whole candidate is it."""
        if self._names_fields:
            return self._named_fields
        return ["answer"] if self._evaluator.is_reported or "answer" in outcome.candidate else []


def _given_hash(evaluator: Evaluator, outcome: Outcome) -> bytes:
    return content_hash(outcome._replace(values=NOT_GIVEN) if evaluator.is_guarded else outcome)


def given_hash(cohort: Cohort, outcome: Outcome) -> bytes:
    """`Sameness.given_hash`, for one outcome of a cohort."""
    return _given_hash(evaluator_of(cohort), outcome)


def answer_hash(cohort: Cohort, outcome: Outcome) -> bytes:
    """`Sameness.answer_hash`, for one outcome of a cohort."""
    has_key_file = "key" in cohort.definition.inputs
    return Sameness(evaluator_of(cohort), cohort.plan, has_key_file).answer_hash(outcome)


def is_same(cohort: Cohort, recorded: Try, outcome: Outcome) -> bool:
    """Whether an outcome only repeats a recorded one. A computed score follows from the rest."""
    if recorded.content_hash != given_hash(cohort, outcome):
        return False
    return not evaluator_of(cohort).is_reported or recorded.score == (outcome.score or 0.0)


def _is_empty(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip(_SPACES))


def scored_fields(cohort: Cohort) -> list[str]:
    """All the fields of a candidate that are needed to score it."""
    return evaluator_of(cohort).read_fields(cohort.plan) or list(cohort.plan.get("fields", ()))


def needed_fields(cohort: Cohort) -> list[str] | None:
    """The fields of a candidate that anything reads. None if all must stay in its outcome."""
    if not cohort.version.sets_fields_aside or cohort.is_mesh or cohort.definition.analysis:
        return None
    evaluator = evaluator_of(cohort)
    if evaluator.is_reported:
        return ["answer"]  # no score rests on it, but `answer_hash` does
    if evaluator.runs_script and not evaluator.gets_only_its_fields:
        return None
    return scored_fields(cohort) or None


def fields_hash(fields: Candidate) -> bytes:
    """A hash of a candidate's fields, equal for any that `content_hash` takes to be the same."""
    return content_hash(Outcome("", "", 0, candidate=fields))


def needed_part(candidate: Candidate, needed: Collection[str]) -> Candidate:
    """The candidate with only these fields."""
    return {name: candidate[name] for name in needed if name in candidate}


def unread_part(candidate: Candidate, needed: Collection[str]) -> Candidate:
    """The candidate without these fields."""
    return {name: value for name, value in candidate.items() if name not in needed}
