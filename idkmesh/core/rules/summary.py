"""The part of an outcome's rule that reads no state: checks 9 to 11, and what is kept of it.

It needs only the cohort's terms and what the outcome says, and takes most of the time. So the
chunks of a pack can go through it on other cores. `outcome.py` has the rest, in order.
"""

from collections.abc import Sequence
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
    """What the rest of the rule needs to know of an outcome, without its bulky candidate."""

    status: int
    score: float | None
    note: str | None
    answer: bytes  # under a key, in the form that is compared. Empty if it has none
    dependent_text: str  # under a key, its `version_dependent_text`
    is_unextracted: bool  # the evaluator searched the candidate for an answer, and found none
    is_unanswered: bool  # no answer was found, or the outcome is blank
    content_hash: bytes
    answer_hash: bytes
    metrics: bytes
    values: Values
    detached: str | None
    has_fields_no_rule_reads: bool  # in its candidate. Fields that were set aside do not count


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

    def summaries_of_sound(self, outcomes: Sequence[Outcome]) -> list[Summary]:
        """The summaries of a table's outcomes, up to the first that fails a check.

        The rule judges that one in its turn, since a fault in its slot or before it comes first.
        """
        statuses = []
        with suppress(RefusedError):
            for outcome in outcomes:
                statuses.append(self.checked_status(outcome))
        return self.summaries(outcomes[: len(statuses)], statuses)

    def checked_status(self, outcome: Outcome) -> int:
        """Make checks 9 to 11 on an outcome of a table, and give its status, such as ERRORED."""
        status = self.terms.status if outcome.error is None else ERRORED
        # 9. It has the metrics and values that the cohort declares, each within its range.
        self._require_declared_fields(outcome, status)
        # 10. It has a score just if one is due: not as an error, and not under a seal.
        if status != RECOMPUTED:
            self._require_score_if_due(outcome.score, status)
        # 11. It has a note only beside the score of a script, from command@2 on.
        self.require_no_stray_note(outcome, status)
        return status

    def require_no_stray_note(self, outcome: Outcome, status: int) -> None:
        """Refuse a note that goes with no script's score. Check 11, for IDKMesh tasks too."""
        if outcome.note is not None and not (self._evaluator.is_guarded and status == ASSERTED):
            raise refuse("malformed", "a note goes only with a score by command@2 or later")

    def summaries(self, outcomes: Sequence[Outcome], statuses: Sequence[int]) -> list[Summary]:
        """The summary of each outcome, given its status. One pass for each step is quickest."""
        answers = list(map(self._answer, outcomes, statuses))
        content_hashes = list(map(self._sameness.given_hash, outcomes))
        answer_hashes = list(map(self._sameness.answer_hash, outcomes))
        return list(map(self._summary, outcomes, statuses, answers, content_hashes, answer_hashes))

    def _answer(self, outcome: Outcome, status: int) -> bytes | None:
        """The outcome's answer as a key compares it. None for an error, or with no key."""
        if status == ERRORED or not self._evaluator.has_key:
            return None
        return self._evaluator.answer_in(self.terms.plan, outcome.candidate)

    def _summary(
        self,
        outcome: Outcome,
        status: int,
        answer: bytes | None,
        content_hash: bytes,
        answer_hash: bytes,
    ) -> Summary:
        dependent_text, is_unextracted = "", False
        if answer is not None:
            dependent_text = version_dependent_text(outcome.candidate.get(self.terms.plan["field"]))
            is_unextracted = self._evaluator.extracts and not answer
        is_unanswered = status != ERRORED and (is_unextracted or self._sameness.is_blank(outcome))
        has_fields_no_rule_reads = not self._read_fields.issuperset(outcome.candidate)
        return Summary(
            status,
            outcome.score,
            outcome.note,
            answer or b"",
            dependent_text,
            is_unextracted,
            is_unanswered,
            content_hash,
            answer_hash,
            packed_metrics(self.terms.metrics, outcome.metrics),
            outcome.values,
            outcome.detached,
            has_fields_no_rule_reads,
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


def summariser_of(cohort: Cohort) -> Summariser:
    """A summariser for the cohort's present terms."""
    return Summariser(outcome_terms(cohort), evaluator_of(cohort))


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
    digest: str, stored: bytes, is_compressed: bool, rules: int, terms: OutcomeTerms
) -> Chunk[Summary | Payload]:
    """A chunk, with `summaries_of_sound` in place of its payloads."""
    chunk = read_chunk(digest, stored, is_compressed, rules)
    terms = OutcomeTerms(*terms)  # a worker gets the list of its fields
    summariser = Summariser(terms, evaluator_named(terms.plan["evaluator"]))
    outcomes = [outcome_with("", "", 1, 1, payload) for payload in chunk.payloads]
    summaries = summariser.summaries_of_sound(outcomes)
    said: list[Summary | Payload] = [*summaries, *chunk.payloads[len(summaries) :]]
    return Chunk(chunk.items, chunk.arms, chunk.repeats, chunk.tries, chunk.indexes, said)
