"""The fields of candidates that nothing reads, which wait in an object that can be redacted.

The object is compressed records, `[item, arm, repeat, try, fields]`. No rule opens it.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress

from idkmesh_ledger.core.evaluators.sameness import needed_fields
from idkmesh_ledger.core.model.bodies import Candidate, OutcomeBody
from idkmesh_ledger.core.model.cohort import Cohort, find_cohort
from idkmesh_ledger.core.model.outcome import SlotAndTry
from idkmesh_ledger.core.model.stored_files import unpacked_object
from idkmesh_ledger.ledger.format.encoding import decode_records
from idkmesh_ledger.ledger.format.findings import RefusedError, refuse
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.ledger.verify.holdings import REDACTED

_RECORD_TYPES = [str, str, int, int, dict]


def slot_and_try_of(body: OutcomeBody) -> SlotAndTry:
    """An outcome's item, arm, repeat and try, with which its record starts."""
    return body["item"], body["arm"], int(body["repeat"]), int(body["try"])


def unread_records(cohort: Cohort, digest: str) -> Iterator[tuple[SlotAndTry, Candidate]]:
    """Each record in an object of unread fields, less any field that something does read.

    Such a field counts only where the rules saw it.
    """
    needed = needed_fields(cohort)
    if needed is None:
        return
    try:
        for record in decode_records(unpacked_object(cohort.chain, digest)):
            if type(record) is not list or list(map(type, record)) != _RECORD_TYPES:
                raise ValueError("a record is not an item, an arm, a repeat, a try and its fields")
            item, arm, repeat, attempt, fields = record
            for name in needed:
                fields.pop(name, None)
            yield (item, arm, repeat, attempt), fields
    except ValueError as error:
        cohort.chain.holdings.check(digest)  # damage is the truer finding
        raise refuse("malformed", f"the unread fields in {digest}: {error}") from None


def joined(candidate: Candidate, unread: Candidate) -> Candidate:
    """A candidate with its unread fields, in the order of their names."""
    fields = unread | candidate
    return {name: fields[name] for name in sorted(fields)}


def restore_candidates(chain: Chain, bodies: Iterable[OutcomeBody]) -> None:
    """Give these outcomes' candidates their unread fields back, unless those were redacted."""
    waiting = defaultdict[tuple[str, str], dict[SlotAndTry, list[OutcomeBody]]](dict)
    for body in bodies:
        if "unread" in body:
            by_slot = waiting[body["cohort"], body["unread"]]
            by_slot.setdefault(slot_and_try_of(body), []).append(body)
    for (cohort_id, digest), by_slot in waiting.items():
        cohort = find_cohort(chain, cohort_id)  # a kept branch may name any
        if cohort is None or not cohort.is_frozen or chain.holdings.state(digest) in (0, REDACTED):
            continue
        with suppress(RefusedError):  # they are then listed as signed, and `outcomes` says why
            for slot_and_try, fields in unread_records(cohort, digest):
                for body in by_slot.pop(slot_and_try, ()):
                    body["candidate"] = joined(body.get("candidate", {}), fields)
