"""The last step of an import: its outcomes go into a batch, which the rules judge."""

from collections.abc import Iterable, Iterator, Sequence

from idkmesh_ledger.core.evaluators.registry import evaluator_of
from idkmesh_ledger.core.evaluators.sameness import (
    needed_fields,
    needed_part,
    scored_fields,
    unread_part,
)
from idkmesh_ledger.core.model.bodies import Delivery
from idkmesh_ledger.core.model.cohort import Cohort
from idkmesh_ledger.core.model.manifests import Source
from idkmesh_ledger.core.model.outcome import Outcome
from idkmesh_ledger.core.model.track import track_with
from idkmesh_ledger.ledger.format.encoding import pack
from idkmesh_ledger.ledger.verify.holdings import REDACTED
from idkmesh_ledger.ledger.verify.replay import PROGRESS_STEP
from idkmesh_ledger.ledger.write.batch import Batch
from idkmesh_ledger.readers.rows import IN_MEMORY, as_stated
from idkmesh_ledger.readers.spool import column_of
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.write.receipts import OutcomeReceipt
from idkmesh_ledger.write.record.imported import Imported
from idkmesh_ledger.write.record.packing import add_entries, add_pack
from idkmesh_ledger.write.record.repeats import Repeats
from idkmesh_ledger.write.record.sifting import NumberedOutcome, Sieve
from idkmesh_ledger.write.record.sources import located
from idkmesh_ledger.write.record.unread import set_aside
from idkmesh_ledger.write.session import Session

MAX_INLINE_CANDIDATE = 16_384


class Keeping:
    """What a cohort's ledger keeps of a row. It holds no page, so it outlasts a retried commit."""

    def __init__(self, cohort: Cohort, detach: bool) -> None:
        self._evaluator, self._detach = evaluator_of(cohort), detach
        self._read_fields = self._evaluator.read_fields(cohort.plan)
        self._sealed_fields = scored_fields(cohort) if cohort.is_sealed else None
        # If this is a list, all other fields are set aside in an object that can be redacted.
        self.needed = None if detach or cohort.is_sealed else needed_fields(cohort)

    def kept(self, row: Outcome) -> Outcome:
        """The row as an outcome. A sealed cohort keeps only what is scored: the rest may leak."""
        outcome = as_stated(row, self._evaluator)
        if self._sealed_fields is None:
            return outcome
        return only_scored(outcome, self._sealed_fields)

    def prepared(self, batch: Batch, row: Outcome) -> Outcome:
        """As `kept`, less the unread fields. A long candidate, or any if asked, is detached."""
        outcome = self.kept(row)
        candidate = outcome.candidate
        try:
            size = len(pack(candidate))
        except ValueError as error:
            raise InputError(f"this cannot be recorded: {error}") from None
        if candidate and (self._detach or size > MAX_INLINE_CANDIDATE):
            detached = batch.put_manifest(candidate)
            read_by_rules = needed_part(candidate, self._read_fields)
            return outcome._replace(candidate=read_by_rules, detached=detached)
        if self.needed is not None and candidate.keys() - self.needed:
            return outcome._replace(candidate=needed_part(candidate, self.needed))
        return outcome

    def has_fields_to_set_aside(self, rows: Iterable[Outcome]) -> bool:
        """Whether any of these rows has a field to set aside."""
        if self.needed is None:
            return False
        return not all(map(set(self.needed).issuperset, column_of(rows, "candidate")))


def only_scored(outcome: Outcome, fields: list[str]) -> Outcome:
    """The outcome with only these fields of its candidate, and without the text of its error."""
    candidate = needed_part(outcome.candidate, fields)
    return outcome._replace(candidate=candidate, error=None if outcome.error is None else "error")


def _baseline_clash(imported: Imported, against: str) -> InputError:
    return InputError(
        f"{imported.name} differs from what another file or writer has just given, so its rows may "
        f"be judged against the wrong answers. Record arm {against!r} by itself, and then the rest"
    )


def _redacted_before(imported: Imported) -> str:
    return (
        f"{imported.name} was redacted, so it is not stored again, nor are any fields that would "
        "be set aside. Its new outcomes hold the rest: redact it again to see what that is"
    )


class Committer:
    """Adds imports to one batch, and counts on the receipt what became of their rows."""

    def __init__(
        self, batch: Batch, cohort: Cohort, keeping: Keeping, delivery: Delivery, session: Session
    ) -> None:
        self._batch, self._cohort, self._keeping = batch, cohort, keeping
        self._delivery, self._session = delivery, session
        self._repeats = Repeats(cohort, keeping.needed)
        self._redactable: dict[str, None] = {}
        self.receipt = OutcomeReceipt(cohort=cohort.id)

    def add(self, imports: Sequence[Imported]) -> None:
        """Add the outcomes that the ledger lacks. A baseline precedes what is judged against it."""
        against = self._cohort.plan.get("against")
        first_left_out = [self._add_baselines(imported, against) for imported in imports]
        for imported, earlier in zip(imports, first_left_out, strict=True):
            left_out = self._left_out(imported)
            if against is not None and earlier not in (None, left_out):
                raise _baseline_clash(imported, against)
            self.receipt.left_out += len(left_out)
            self.receipt.undrawn += imported.undrawn
            self.receipt.left_open += len(imported.left_open)
            self._add(imported, [arm for arm in imported.arms if arm != against], left_out)
        self.receipt.redactable = list(self._redactable)

    def _add_baselines(self, imported: Imported, against: str | None) -> set[int] | None:
        """Add the import's outcomes for the arm `against`, and give the rows that are left out.

        Gives None if the import has no such arm.
        """
        if against is None or against not in imported.arms:
            return None
        left_out = self._left_out(imported)
        were_judged_against = left_out & imported.script_answers.keys()
        if any(imported.outcomes[number].arm == against for number in were_judged_against):
            raise _baseline_clash(imported, against)
        self._add(imported, [against], left_out)
        return left_out

    def _add(self, imported: Imported, arms: list[str], left_out: set[int]) -> None:
        """Add these arms' outcomes, a track at a time."""
        batch, cohort, receipt = self._batch, self._cohort, self.receipt
        delivery = self._delivery_of(imported, len(left_out))
        is_packed = "packed" in cohort.definition.body and len(imported.outcomes) > 1
        skipped = left_out | imported.left_open
        has_fields_to_set_aside = self._keeping.has_fields_to_set_aside(imported.outcomes)
        for track in dict.fromkeys(track_with(cohort, arm) for arm in arms):
            run = delivery.get("run")
            sieve = Sieve(track, imported, arms, skipped, self._prepare, run, self._repeats)
            outcomes: Iterable[NumberedOutcome]
            outcomes = self._with_progress(sieve.new_outcomes(), len(imported.outcomes))
            if not imported.file:
                outcomes = self._listing_detached(outcomes)
            if self._is_redacted(imported):
                outcomes = self._keeping_fields_out(outcomes, imported)
            stated = delivery
            with batch.chain.allowance.waived():  # results are recorded, whatever they cost
                if has_fields_to_set_aside:
                    outcomes, stated = self._set_aside(outcomes, imported, delivery)
                if is_packed:
                    add_pack(batch, track, stated, outcomes, imported, self._session.leaks)
                else:
                    add_entries(batch, stated, outcomes, imported)
            if sieve.recorded and self._is_redacted(imported):
                self._session.warn(_redacted_before(imported))
            if sieve.recorded and (redactable := imported.file or stated.get("unread")):
                self._redactable[redactable] = None
            receipt.recorded += sieve.recorded
            receipt.errors += sieve.errors
            receipt.repeated += sieve.repeated

    def _set_aside(
        self, outcomes: Iterable[NumberedOutcome], imported: Imported, delivery: Delivery
    ) -> tuple[Iterable[NumberedOutcome], Delivery]:
        """Store the outcomes' unread fields. Gives the outcomes, and a delivery naming those."""
        batch = self._batch
        outcomes, unread = set_aside(outcomes, imported, self._keeping.needed or [], batch.closing)
        if unread is None:
            return outcomes, delivery
        if imported.file and self._is_redacted(imported):
            # They must not come back. Any digest that is redacted says that they are withheld.
            return outcomes, {**delivery, "unread": imported.file}
        return outcomes, {**delivery, "unread": batch.put(unread)}

    def _is_redacted(self, imported: Imported) -> bool:
        state = self._batch.chain.holdings.state
        return imported.file is not None and state(imported.file) == REDACTED

    def _keeping_fields_out(
        self, outcomes: Iterable[NumberedOutcome], imported: Imported
    ) -> Iterator[NumberedOutcome]:
        """Pass on a redacted file's outcomes. Refuses one that would store its unread fields."""
        needed = None if self._cohort.is_sealed else needed_fields(self._cohort)
        for row_number, outcome in outcomes:
            is_new = outcome.detached and not self._batch.chain.holdings.state(outcome.detached)
            if is_new and needed and unread_part(imported.outcomes[row_number].candidate, needed):
                raise InputError(
                    f"{imported.place_of(row_number)}: this file was redacted, and the row would "
                    "be stored whole again, as a detached candidate. Record a copy of the file "
                    "without what leaked"
                )
            yield row_number, outcome

    def _listing_detached(self, outcomes: Iterable[NumberedOutcome]) -> Iterator[NumberedOutcome]:
        for row_number, outcome in outcomes:
            if outcome.detached:
                self._redactable[outcome.detached] = None
            yield row_number, outcome

    def _prepare(self, row: Outcome) -> Outcome:
        return self._keeping.prepared(self._batch, row)

    def _with_progress(
        self, outcomes: Iterable[NumberedOutcome], total: int
    ) -> Iterator[NumberedOutcome]:
        for done, (row_number, outcome) in enumerate(outcomes):
            if total >= PROGRESS_STEP and not done % PROGRESS_STEP:
                self._session.console.progress("recording outcomes", row_number, total)
            yield row_number, outcome

    def _left_out(self, imported: Imported) -> set[int]:
        """The numbers of the rows that differ from an outcome which was final before the import."""
        row_numbers = set()
        for row_number, row in enumerate(imported.outcomes if imported.only_missing else ()):
            with located(f"{imported.name}, {row.place}"):
                track = track_with(self._cohort, row.arm)
                tries = track.slots.tries(track.slot_for(row))
                if track.takes_another(tries):
                    continue
                with self._batch.chain.allowance.waived():  # it may read a large object
                    if not self._repeats.count(tries, row, self._prepare(row)):
                        row_numbers.add(row_number)
        return row_numbers

    def _delivery_of(self, imported: Imported, left_out: int) -> Delivery:
        """The delivery for one import, which names the import's manifest if it needs one."""
        manifest = imported.manifest
        if left_out:
            manifest = manifest or Source(name=imported.name, format=IN_MEMORY)
            manifest = {**manifest, "left_out": left_out}
        if imported.undrawn:
            manifest = manifest or Source(name=imported.name, format=IN_MEMORY)
            manifest = {**manifest, "undrawn": imported.undrawn}
        if manifest and imported.left_open:
            manifest = {**manifest, "left_open": len(imported.left_open)}
        if manifest is None:
            return self._delivery
        # A file that the ledger holds, or has redacted, is named as it was.
        if imported.compressed and not self._batch.chain.holdings.state(manifest["file"]):
            manifest = {**manifest, "compressed": self._batch.put(imported.compressed)}
        for file in imported.files.values():
            self._batch.put(file)
        return {**self._delivery, "source": self._batch.put_manifest(manifest)}
