"""One outcome. A reader makes it from a row, a writer signs it, and the rules judge it."""

from typing import Any, Final, NamedTuple, cast

from blake3 import blake3

from idkmesh_ledger.core.model import unicode_17
from idkmesh_ledger.core.model.answers import answer_text
from idkmesh_ledger.core.model.bodies import (
    Candidate,
    Delivery,
    Documents,
    Metrics,
    OutcomeBody,
    Payload,
    Values,
)
from idkmesh_ledger.ledger.format.encoding import pack

CONTENT_HASH_BYTES = 16
# Stands for a map that an outcome leaves out. It reads as empty, and must never be changed.
NOT_GIVEN: Final[Any] = {}
_DOCUMENT_FIELDS = frozenset(Documents.__annotations__)

SlotAndTry = tuple[str, str, int, int]  # an item, an arm, a repeat and a try


class Outcome(NamedTuple):
    """What one arm did on one item, in one repeat and one try."""

    item: str
    arm: str
    repeat: int  # from 1
    attempt: int = 1  # which try, from 1. Only an error earns another
    candidate: Candidate = NOT_GIVEN
    score: float | None = None  # from 0 to 1
    error: str | None = None  # why the arm gave no candidate
    metrics: Metrics = NOT_GIVEN  # costs, such as tokens
    values: Values = NOT_GIVEN  # measurements that a criterion may read
    note: str | None = None  # a script's remark on its score
    detached: str | None = None  # the object that holds the whole candidate, if one does
    documents: Documents = NOT_GIVEN  # of an IDKMesh attempt
    place: str = ""  # where the user's file has it, such as "line 7". Never recorded


def outcome_in(body: OutcomeBody) -> Outcome:
    """The outcome that an `outcome` entry states."""
    outcome = outcome_with(body["item"], body["arm"], int(body["repeat"]), int(body["try"]), body)
    if _DOCUMENT_FIELDS.isdisjoint(body):
        return outcome
    documents = {name: value for name, value in body.items() if name in _DOCUMENT_FIELDS}
    return outcome._replace(documents=cast(Documents, documents))


def outcome_with(item: str, arm: str, repeat: int, attempt: int, payload: Payload) -> Outcome:
    """The outcome that has this slot and try, and says what the payload does."""
    return Outcome(
        item,
        arm,
        repeat,
        attempt,
        payload.get("candidate", NOT_GIVEN),
        payload.get("score"),
        payload.get("error"),
        payload.get("metrics", NOT_GIVEN),
        payload.get("values", NOT_GIVEN),
        payload.get("note"),
        payload.get("detached"),
    )


def payload_of(outcome: Outcome) -> Payload:
    """What an outcome says, as an entry or a pack states it. Empty fields are left out."""
    payload = Payload()
    if outcome.candidate:
        payload["candidate"] = outcome.candidate
    if outcome.detached is not None:
        payload["detached"] = outcome.detached
    if outcome.error is not None:
        payload["error"] = outcome.error
    if outcome.metrics:
        payload["metrics"] = dict(sorted(outcome.metrics.items()))  # as they will be stored
    if outcome.note is not None:
        payload["note"] = outcome.note
    if outcome.score is not None:
        payload["score"] = outcome.score
    if outcome.values:
        payload["values"] = outcome.values
    return payload


def body_of(outcome: Outcome, delivery: Delivery) -> OutcomeBody:
    """The body of the `outcome` entry that states this outcome."""
    return {
        **delivery,
        **payload_of(outcome),
        **outcome.documents,
        "item": outcome.item,
        "arm": outcome.arm,
        "repeat": outcome.repeat,
        "try": outcome.attempt,
    }


def content_hash(outcome: Outcome) -> bytes:
    """A hash of what an outcome says, leaving out its slot, its score and its note.

    A cell of a table counts as the JSON value that it spells, and an empty field as an absent one.
    Spellings that only a later Unicode equates count as equal, since a writer may have had that.
    """
    fields, values = [], []
    for name, value in outcome.candidate.items():
        if value is not None:
            fields.append((_field_name(name), unicode_17.renormalised(answer_text(value))))
    for name, given in outcome.values.items():
        values.append((name, given if isinstance(given, str) else float(given)))
    metrics = [(name, float(value)) for name, value in outcome.metrics.items()]
    fields.sort()
    metrics.sort()
    values.sort()
    objects = outcome.detached, outcome.documents.get("manifest"), outcome.documents.get("patch")
    content = pack([outcome.error, fields, metrics, values, objects])
    return blake3(content).digest(CONTENT_HASH_BYTES)


def _field_name(name: str) -> str:
    """A field's name as it is hashed: a table's reader may have folded it by a later Unicode."""
    return name if name.isascii() else unicode_17.renormalised(unicode_17.fold_new_capitals(name))
