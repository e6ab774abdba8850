"""The part of an outcome's rule that reads no state: checks 9 to 11, and what is kept of it.

It needs only the cohort's terms and what the outcome says, and takes most of the time. So the
chunks of a pack can go through it on other cores. `outcome.py` has the rest, in order.
"""

from contextlib import suppress
from typing import NamedTuple

from idkmesh_ledger.core.evaluators.base import Evaluator
from idkmesh_ledger.core.evaluators.registry import evaluator_named, evaluator_of
from idkmesh_ledger.core.evaluators.sameness import Sameness
from idkmesh_ledger.core.model.answers import version_dependent_text
from idkmesh_ledger.core.model.bodies import Payload, Plan, Range, Values
from idkmesh_ledger.core.model.chunks import Chunk, read_chunk
from idkmesh_ledger.core.model.cohort import Cohort
from idkmesh_ledger.core.model.outcome import Outcome, outcome_with
from idkmesh_ledger.core.model.slots import ASSERTED, ERRORED, RECOMPUTED, UNSCORED, packed_metrics
from idkmesh_ledger.ledger.format.findings import RefusedError, refuse
from idkmesh_ledger.messages import shown, some


class OutcomeTerms(NamedTuple):
    """What a cohort asks of each outcome at present, as plain data."""

    cohort: str
    plan: Plan
    metrics: list[str]
    values: dict[str, str]
    ranges: dict[str, Range]
    has_key_file: bool
    status: int  # of an outcome that is no error


class Summary(NamedTuple):
    """All that the rest of the rule needs of what an outcome says. It has no candidate."""

    status: int
    score: float | None
    note: str | None
    answer: bytes  # under a key, in the form that is compared. Empty if it has none
    dependent_text: str  # under a key, its `version_dependent_text`
    is_unextracted: bool  # the evaluator searched the candidate for an answer, and found none
    is_unanswered: bool  # that, or it is blank
    content_hash: bytes
    answer_hash: bytes
    metrics: bytes
    values: Values
    detached: str | None
    has_unread_fields: bool


def outcome_terms(cohort: Cohort) -> OutcomeTerms:
    """The cohort's terms, good until its next amendment or its reveal."""
    definition, evaluator = cohort.definition, evaluator_of(cohort)
    if evaluator.is_built_in(cohort):  # an open key, which check 12 holds the score against
        status = RECOMPUTED
    elif evaluator.awaits_reveal(cohort):  # a sealed key or script
        status = UNSCORED
    else:  # a script or a harness, which the rules never run
        status = ASSERTED
    return OutcomeTerms(
        cohort=cohort.id,
        plan=cohort.plan,
        metrics=definition.metrics,
        values=definition.values,
        ranges=definition.ranges,
        has_key_file="key" in definition.inputs,
        status=status,
    )


class Summariser:
    """Checks and summarises outcomes under one cohort's terms."""

    def __init__(self, terms: OutcomeTerms, evaluator: Evaluator) -> None:
        self.terms, self._evaluator = terms, evaluator
        self._sameness = Sameness(evaluator, terms.plan, terms.has_key_file)
        self._metrics = frozenset(terms.metrics)
        self._read_fields = frozenset(evaluator.read_fields(terms.plan))

    def checked_status(self, outcome: Outcome) -> int:
        """How an outcome of a table's cohort counts."""
        status = self.terms.status if outcome.error is None else ERRORED
        # 9. It has the metrics and values that the cohort declares, each within its range.
        self._require_declared_fields(outcome, status)
        # 10. It has a score just if one is due: not as an error, and not under a seal.
        if status != RECOMPUTED:
            self._require_score_if_due(outcome.score, status)
        return status

    def summary(self, outcome: Outcome, status: int) -> Summary:
        """The summary of an outcome that counts so."""
        evaluator, plan, sameness = self._evaluator, self.terms.plan, self._sameness
        # 11. It has a note only beside the score of a script, from command@2 on.
        if outcome.note is not None and not (evaluator.is_guarded and status == ASSERTED):
            raise refuse("malformed", "a note goes only with a score by command@2 or later")
        answer, dependent_text, is_unextracted = b"", "", False
        if evaluator.has_key and status != ERRORED:
            answer = evaluator.answer_in(plan, outcome.candidate)
            dependent_text = version_dependent_text(outcome.candidate.get(plan["field"]))
            is_unextracted = evaluator.extracts and not answer
        is_unanswered = status != ERRORED and (is_unextracted or sameness.is_blank(outcome))
        has_unread_fields = not self._read_fields.issuperset(outcome.candidate)
        return Summary(
            status,
            outcome.score,
            outcome.note,
            answer,
            dependent_text,
            is_unextracted,
            is_unanswered,
            sameness.given_hash(outcome),
            sameness.answer_hash(outcome),
            packed_metrics(self.terms.metrics, outcome.metrics),
            outcome.values,
            outcome.detached,
            has_unread_fields,
        )

    def _require_declared_fields(self, outcome: Outcome, status: int) -> None:
        terms = self.terms
        if outcome.documents:
            raise refuse("malformed", "only an IDKMesh cohort takes patches and their documents")
        if terms.values or outcome.values:
            # An error has no values. Those of a sealed script come with the reveal.
            has_none = status == ERRORED or (self._evaluator.is_guarded and status == UNSCORED)
            require_values({} if has_none else terms.values, outcome.values)
            require_in_range(terms.ranges, outcome.values)
        if status != ERRORED and (lacking := self._metrics.difference(outcome.metrics)):
            detail = f"every outcome of {terms.cohort} must carry {some(sorted(lacking))}"
            raise refuse("malformed", detail)

    def _require_score_if_due(self, score: float | None, status: int) -> None:
        gives_scores = self._evaluator.gives_scores
        if score is not None and not gives_scores:
            detail = f"the outcomes of {self.terms.cohort} have values, and no score"
            raise refuse("wrong-score", detail)
        is_due = status == ASSERTED and gives_scores
        if is_due and score is None:
            detail = "it needs a score, since it is no error and nothing is sealed"
            raise refuse("wrong-score", detail)
        if not is_due and score is not None:
            raise refuse("wrong-score", "it may have no score, since it is an error or is sealed")


def require_values(declared: dict[str, str], values: Values) -> None:
    """Refuse values that are not exactly the declared ones, each of its declared type."""
    given = {name: "text" if isinstance(value, str) else "number" for name, value in values.items()}
    if given != declared:
        wanted = some([f"{name} ({kind})" for name, kind in declared.items()], 10) or "none"
        raise refuse("malformed", f"its values must be exactly: {wanted}")


def require_in_range(ranges: dict[str, Range], values: Values) -> None:
    """Refuse a number outside its range. Each is compared as the float64 that the rules keep."""
    for name, limits in ranges.items():
        least, most = float(limits["min"]), float(limits["max"])
        if name in values and not least <= float(values[name]) <= most:
            raise refuse(
                "malformed",
                f"its {shown(name)} is {values[name]}, outside the frozen range of {limits['min']} "
                f"to {limits['max']}. Correct it, or leave the row out if it stands for no answer",
            )


def summarised_chunk(
    digest: str, stored: bytes, is_compressed: bool, rules: int, terms: OutcomeTerms | None
) -> Chunk[Summary | Payload]:
    """A chunk, with a summary in place of each payload.

    From the first that fails a check, the payloads stay whole, for the rule to judge in their turn:
    a fault in a slot or in an earlier row comes first. With no terms, all stay whole.
    """
    chunk = read_chunk(digest, stored, is_compressed, rules)
    said: list[Summary | Payload] = [*chunk.payloads]
    if terms:
        terms = OutcomeTerms(*terms)  # a worker gets the list of its fields
        summariser = Summariser(terms, evaluator_named(terms.plan["evaluator"]))
        with suppress(RefusedError):
            for index, payload in enumerate(chunk.payloads):
                outcome = outcome_with(item="", arm="", repeat=1, attempt=1, payload=payload)
                said[index] = summariser.summary(outcome, summariser.checked_status(outcome))
    return Chunk(chunk.items, chunk.arms, chunk.repeats, chunk.tries, chunk.indexes, said)
