"""What an arm produced for an item: its whole answer, and its other fields."""

from typing import NamedTuple

from idkmesh_ledger.audit.table.collecting import Collected
from idkmesh_ledger.audit.table.unread import UnreadFields
from idkmesh_ledger.audit.unread_fields import joined
from idkmesh_ledger.core.evaluators.registry import evaluator_of
from idkmesh_ledger.core.evaluators.sameness import scored_fields
from idkmesh_ledger.core.model.bodies import Candidate, OutcomeBody
from idkmesh_ledger.core.model.cohort import Cohort
from idkmesh_ledger.core.model.manifests import CANDIDATE
from idkmesh_ledger.core.model.outcome import outcome_in
from idkmesh_ledger.ledger.verify.holdings import REDACTED
from idkmesh_ledger.readers.long_answers import take_whole_answer

_USUAL_FIELD = "answer"


class Produced(NamedTuple):
    answer: object
    fields: Candidate


class Candidates:
    """Reads the candidates of one cohort."""

    def __init__(self, cohort: Cohort) -> None:
        self._cohort = cohort
        self._evaluator = evaluator_of(cohort)
        self._unread = UnreadFields(cohort)
        named = scored_fields(cohort)
        self._answer_field = named[0] if len(named) == 1 else _USUAL_FIELD

    def is_redacted(self, body: OutcomeBody) -> bool:
        """Whether the outcome's candidate was in an object that has been withheld since."""
        holdings = self._cohort.chain.holdings
        return "detached" in body and holdings.state(body["detached"]) == REDACTED

    def lacks_fields(self, body: OutcomeBody) -> bool:
        """Whether the object with the outcome's unread fields has been withheld."""
        holdings = self._cohort.chain.holdings
        return "unread" in body and holdings.state(body["unread"]) == REDACTED

    def fetch(self, body: OutcomeBody) -> Candidate | None:
        """The outcome's candidate, if other objects hold it and are not redacted."""
        chain = self._cohort.chain
        if self._cohort.is_mesh:
            attempt: Candidate = dict(outcome_in(body).documents)
            if "patch" in body:
                patch = chain.holdings.read(body["patch"])
                attempt[self._answer_field] = patch.decode(errors="backslashreplace")
            return attempt
        if self.is_redacted(body):
            return None
        detached = CANDIDATE.read(chain, body["detached"]) if "detached" in body else None
        if unread := self._unread.of(body):
            return joined(body.get("candidate", {}) if detached is None else detached, unread)
        return detached

    def produced(self, outcome: Collected) -> Produced:
        """The answer and the other fields of an outcome whose candidate was fetched if need be."""
        in_entry = outcome.body.get("candidate", {})
        if outcome.fetched is None and "detached" in outcome.body:  # it was redacted
            return Produced(None, {})
        fields = dict(in_entry if outcome.fetched is None else outcome.fetched)
        field = self._answer_field
        if not self._evaluator.has_key:
            return Produced(fields.pop(field, None), fields)
        # The rules scored the entry's own field, and no rule holds the rest against it. So what
        # disagrees with it is shown as another field, and never as the answer.
        scored = in_entry.get(field)
        if fields.get(field) == scored:
            fields.pop(field, None)
        return Produced(take_whole_answer(fields, field, scored, self._cohort.plan), fields)

    def extracted(self, body: OutcomeBody) -> str | None:
        """What an answer key found in the outcome's answer, if it found anything."""
        if not self._evaluator.has_key or "error" in body:
            return None
        scored = body.get("candidate", {}).get(self._answer_field)
        return self._evaluator.extracted(self._cohort.plan, scored)
