"""`append reveal`: opening what a cohort sealed, and scoring the answers that waited for it."""

from collections.abc import Iterator
from datetime import UTC, datetime

from idkmesh_ledger.core.claims.contest import has_closed
from idkmesh_ledger.core.evaluators.registry import evaluator_of
from idkmesh_ledger.core.model.bodies import RevealBody
from idkmesh_ledger.core.model.boxes import box_secret
from idkmesh_ledger.core.model.cohort import Cohort, get_cohort
from idkmesh_ledger.core.model.manifests import Opening
from idkmesh_ledger.core.model.track import FROZEN, all_arms, tracks_of
from idkmesh_ledger.core.rules import boxes
from idkmesh_ledger.core.rules.pairwise import has_baseline
from idkmesh_ledger.core.rules.reveal import Stated, Waiting, waiting_slots
from idkmesh_ledger.ledger.format.encoding import pack
from idkmesh_ledger.ledger.format.entry import Entry
from idkmesh_ledger.ledger.format.findings import refuse
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.ledger.verify.holdings import MAX_READ_BYTES
from idkmesh_ledger.ledger.write.batch import Batch
from idkmesh_ledger.messages import count
from idkmesh_ledger.scripts.answers import Answer
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.user.places import StrPath
from idkmesh_ledger.write.close.judging import SealedJudge
from idkmesh_ledger.write.contest.kept_scores import SlotName
from idkmesh_ledger.write.contest.trials import undone
from idkmesh_ledger.write.receipts import Receipt
from idkmesh_ledger.write.secrets import Secret, objects_of, opening_of, secret_for
from idkmesh_ledger.write.session import Session, naming


def _before_the_deadline(cohort: Cohort) -> list[str]:
    """A warning, if the reveal would end a contest early."""
    closes = cohort.definition.body.get("contest", {}).get("closes")
    if closes is None or has_closed(cohort, datetime.now(UTC)):
        return []
    ending = f"{cohort.id} closes at {closes}, but takes no submission after the reveal"
    return [f"{ending}. It will have the grave caution revealed-early for good"]


def _without_baselines(cohort: Cohort) -> list[str]:
    """A warning, if some candidates have nothing to be judged against."""
    waiting = waiting_slots(cohort) if "against" in cohort.plan else []
    if unpaired := sum(not has_baseline(track, slot) for track, slot in waiting):
        return [
            f"arm {cohort.plan['against']!r} has no answer to judge {count(unpaired, 'outcome')} "
            "against, so the reveal leaves them missing for good"
        ]
    return []


def _open_slots(cohort: Cohort) -> Iterator[str]:
    """A warning for each track that lacks outcomes, or has errors with tries left."""
    ending = "and takes none after the reveal"
    for track in tracks_of(cohort):
        if track.stage == FROZEN and track.missing:
            yield f"{track.label} lacks {count(track.missing, 'outcome')}, {ending}"
        if track.stage == FROZEN and track.tally.retries_left:
            errors = count(track.tally.retries_left, "error")
            yield f"{track.label} has {errors} with tries left, {ending}"


def _sealed_examples(cohort: Cohort) -> list[str]:
    calibrations = filter(None, [cohort.freeze.calibration, cohort.state.calibration])
    examples = (
        example for calibration in calibrations for example in calibration.examples.values()
    )
    return sorted({example.sealed for example in examples if example.sealed})


class Opener:
    """Holds the secret and, for a sealed script, the judge that gathers its scores."""

    def __init__(
        self, session: Session, cohort_id: str, secret_file: StrPath | None, skip_unscorable: bool
    ) -> None:
        def load_secret(chain: Chain) -> tuple[Secret, bool, bool]:
            cohort = get_cohort(chain, cohort_id)
            secret = secret_for(chain.id, cohort_id, secret_file)
            opening_of(cohort, secret)  # refuses the wrong secret
            return secret, evaluator_of(cohort).runs_script, cohort.is_contest

        self._cohort_id, self._warn = cohort_id, session.warn
        self.secret, has_script, self.is_contest = session.read(load_secret)
        self.judge: SealedJudge | None = None
        if has_script:
            self.judge = SealedJudge(session, cohort_id, self.secret, skip_unscorable)

    def stage(self, batch: Batch) -> Opening:
        """Offer a batch everything that was sealed. It stores none of it unless it has a reveal."""
        opening = opening_of(get_cohort(batch.chain, self._cohort_id), self.secret)
        for digest in objects_of(opening):
            batch.put(self.secret.content(digest))
        return opening

    def add_reveal(self, batch: Batch) -> Entry:
        """Add the `reveal` entry to a batch, with everything that was sealed."""
        cohort = get_cohort(batch.chain, self._cohort_id)
        examples = [self.secret.open(sealed) for sealed in _sealed_examples(cohort)]
        body = RevealBody(
            cohort=cohort.id,
            freeze=cohort.freeze.id,
            salt=self.secret.salt.hex(),
            opening=batch.put_manifest(self.stage(batch)),
            examples=batch.put_manifest(examples),
        )
        if self.judge:
            scores, notes, values = self._stated_for_all(batch.chain)
            body["scores"] = batch.put_manifest(scores)
            if notes is not None and self._have_room(notes):
                body["notes"] = batch.put_manifest(notes)
            if values is not None:
                body["values"] = batch.put_manifest(values)
        with batch.chain.allowance.waived():  # nothing may keep the results sealed
            return batch.add("reveal", body)

    def _have_room(self, notes: list[str]) -> bool:
        """Whether the script's notes fit in one object. Warns if not.

        A script that quotes answers would otherwise let long ones stop the reveal.
        """
        has_room = len(pack(notes)) <= MAX_READ_BYTES
        if not has_room:
            self._warn(f"the script's notes are left out: they have over {MAX_READ_BYTES:,} bytes")
        return has_room

    def _stated_for_all(self, chain: Chain) -> Stated:
        with undone(chain):  # the slots of a box wait only once it has been opened
            boxes.open_all(chain, self._cohort_id, box_secret(self.secret.salt))
            cohort = get_cohort(chain, self._cohort_id)
            return self.stated_for(cohort, waiting_slots(cohort))

    def stated_for(self, cohort: Cohort, waiting: Waiting) -> Stated:
        """What the script said of each of these slots. Nothing, where a key scores them."""
        if self.judge is None:
            return Stated([])
        items, answers = list(cohort.item_ids()), list[Answer | None]()
        for track, slot in waiting:
            name = SlotName(list(track.arms)[slot.arm], items[slot.position], slot.repeat)
            if name not in self.judge.replies:
                raise InputError("more outcomes came in while the script ran; reveal again")
            reply = self.judge.replies[name]
            answers.append(reply if isinstance(reply, Answer) else None)
        notes = [answer.note if answer else "" for answer in answers]
        has_values = evaluator_of(cohort).is_guarded and cohort.definition.values
        return Stated(
            scores=[answer.score if answer else None for answer in answers],
            notes=notes if any(notes) else None,
            values=[answer.values if answer else {} for answer in answers] if has_values else None,
        )


def reveal(
    session: Session, cohort_id: str, secret_file: StrPath | None, skip_unscorable: bool
) -> Receipt:
    """Publish what a cohort sealed. Writes nothing if that has been done."""

    def losses(chain: Chain) -> list[str] | None:
        """A warning of each thing that the reveal would end. None if it has been made."""
        cohort = get_cohort(chain, cohort_id)
        if cohort.freeze and cohort.state.revealed is not None:
            return None
        if not cohort.is_sealed:
            raise refuse("bad-reveal", f"{cohort_id} has nothing sealed")
        opening_of(cohort, secret_for(chain.id, cohort_id, secret_file))  # refuses a wrong secret
        return [*_open_slots(cohort), *_without_baselines(cohort), *_before_the_deadline(cohort)]

    warnings = session.read(losses)
    if warnings is None:
        return session.commit(lambda batch: Receipt(cohort=cohort_id))
    session.caution(warnings)
    opener = Opener(session, cohort_id, secret_file, skip_unscorable)
    if opener.judge:
        opener.judge.ask(session.read(lambda chain: all_arms(get_cohort(chain, cohort_id))))
    receipt = session.commit(
        lambda batch: naming(Receipt(cohort=cohort_id), opener.add_reveal(batch))
    )
    if opener.judge:
        opener.judge.scorer.recorded()
    return receipt
