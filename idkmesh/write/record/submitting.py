"""`submit`, by an outsider who has only the published ledger."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from idkmesh_ledger.advice.leak_check import LeakCheck
from idkmesh_ledger.audit.submission_file import SUBMISSION, SubmissionFile, read_submission
from idkmesh_ledger.audit.verification import Request, opened, sound_audit
from idkmesh_ledger.core.claims.blind import is_blind
from idkmesh_ledger.core.claims.subject import LedgerFacts
from idkmesh_ledger.core.evaluators.registry import evaluator_of
from idkmesh_ledger.core.evaluators.sameness import scored_fields
from idkmesh_ledger.core.model.bodies import SubmissionBody
from idkmesh_ledger.core.model.cohort import Cohort, get_cohort
from idkmesh_ledger.core.model.manifests import SubmittedRow
from idkmesh_ledger.core.model.outcome import Outcome
from idkmesh_ledger.core.model.slots import Slot
from idkmesh_ledger.core.model.track import frozen_track
from idkmesh_ledger.core.rules.boxes import fill_from
from idkmesh_ledger.core.rules.kinds import KINDS
from idkmesh_ledger.core.rules.submission import signed_message
from idkmesh_ledger.core.verdicts.compiling import criterion_of
from idkmesh_ledger.ledger.format.encoding import encode
from idkmesh_ledger.ledger.format.entry import Entry
from idkmesh_ledger.ledger.format.findings import needs_upgrade, refuse
from idkmesh_ledger.ledger.format.public_keys import Signer, fingerprint, format_public
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.ledger.verify.holdings import StoredSource
from idkmesh_ledger.messages import shown
from idkmesh_ledger.readers.content import Content, frozen_view
from idkmesh_ledger.readers.rows import Options, as_stated
from idkmesh_ledger.store.base import Store
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.store.objects import Blob, digest_of
from idkmesh_ledger.user.arm_names import require_arm_names
from idkmesh_ledger.user.console import Console
from idkmesh_ledger.user.outputs import check_output, write_output
from idkmesh_ledger.user.places import StrPath, find_place
from idkmesh_ledger.write.contest import entering, sending
from idkmesh_ledger.write.contest.intake import require_free_counter
from idkmesh_ledger.write.contest.trials import undone
from idkmesh_ledger.write.keys import own_signer
from idkmesh_ledger.write.record.checking import ImportCheck
from idkmesh_ledger.write.record.committing import only_scored
from idkmesh_ledger.write.record.reading import read_file, without_companions
from idkmesh_ledger.write.record.sources import located, read_result_file
from idkmesh_ledger.write.record.undrawn import drawn_rows


@dataclass(frozen=True)
class Submission:
    """The file that `submit` wrote, and what it holds."""

    file: str
    cohort: str
    arm: str
    freeze: str
    submitter: str  # the key's fingerprint
    outcomes: int  # these two count the rows that were read: none, for a file that is only sent
    errors: int
    blind: bool  # if the keeper appends it before the reveal
    dry_run: bool
    warnings: list[str]
    entry: str | None = None  # this and the next two are set once it has been sent
    seq: int | None = None
    receipt: str | None = None  # the file with the proof of that entry


def _rows(
    cohort: Cohort,
    files: Sequence[StrPath],
    options: Options,
    model: str | None,
    warnings: list[str],
) -> list[SubmittedRow]:
    """The rows to submit, in the slots' order. Adds to `warnings`."""
    track = frozen_track(cohort)
    content = Content(cohort)
    frozen = replace(frozen_view(track, content), arms={str(options.arm): model})
    check = ImportCheck(frozen, content, cohort.items.count, criterion_of(track))
    rows: dict[Slot, SubmittedRow] = {}
    for file in without_companions(list(map(read_result_file, files)), frozen.rules):
        results, _, _ = read_file(file, frozen, options, check)
        warnings += [*results.warnings, *(f"{code}: {detail}" for code, detail in results.cautions)]
        drawn = drawn_rows(cohort, str(file.path), results.rows, options)
        if undrawn := len(results.rows) - len(drawn):
            warnings.append(
                f"{file.path}: rows for items that were not drawn are left out: {undrawn:,}"
            )
        for outcome in drawn:
            row = _as_submitted(cohort, outcome)
            with located(f"{file.path}, {outcome.place}"):
                slot = _slot_for(cohort, outcome)
                if rows.setdefault(slot, row) != row:
                    raise refuse("duplicate-outcome", f"item {outcome.item!r} has two answers")
    warnings += check.warnings
    return [rows[slot] for slot in sorted(rows)]


def _slot_for(cohort: Cohort, outcome: Outcome) -> Slot:
    position, repeats = cohort.position(outcome.item), cohort.definition.repeats
    if not 1 <= outcome.repeat <= repeats:
        detail = f"{cohort.id} has repeats 1 to {repeats}, and no repeat {outcome.repeat}"
        raise refuse("unknown-slot", detail)
    return Slot(position, 0, outcome.repeat)


def _as_submitted(cohort: Cohort, outcome: Outcome) -> SubmittedRow:
    """The outcome as a row, with only what is scored. The rest stays with the submitter."""
    kept = only_scored(as_stated(outcome, evaluator_of(cohort)), scored_fields(cohort))
    row = SubmittedRow(item=kept.item, repeat=kept.repeat, candidate=kept.candidate)
    if kept.score is not None:
        row["score"] = kept.score
    if kept.error is not None:
        row["error"] = kept.error
    if kept.metrics:
        row["metrics"] = kept.metrics
    if kept.values:
        row["values"] = kept.values
    return row


def answers_blob(rows: list[SubmittedRow]) -> Blob:
    """The manifest that an open submission names as `answers`."""
    try:
        return Blob.of_bytes(encode(rows))
    except ValueError as error:
        raise InputError(f"a ledger cannot hold these answers: {error}") from None


def _tried(chain: Chain, submission: SubmissionFile, box_content: bytes | None = None) -> bool:
    """Apply the keeper's rule to our copy, in memory, so that a refusal comes here first.

    Gives whether the arm would be blind.
    """
    with undone(chain):
        track = submission.arm_in(chain)
        if track is None:
            if submission.box is not None:
                require_free_counter(chain, submission)
            body, chain.unwritten_from = dict(submission.body), chain.size
            entry = Entry(body, "submission", [], b"", chain.size, b"", 0, b"", b"")
            KINDS["submission"].rule(chain, entry)
            track = submission.arm_in(chain)
            if track and box_content is not None:
                fill_from(track, box_content)
        return track is not None and is_blind(track, LedgerFacts(chain).siblings)


def _signed(chain: Chain, body: SubmissionBody, signer: Signer) -> SubmissionBody:
    return {**body, "signature": signer.sign(signed_message(chain.id, body)).hex()}


def _in_the_open(
    chain: Chain, body: SubmissionBody, rows: list[SubmittedRow], signer: Signer
) -> tuple[SubmissionFile, bool]:
    answers = answers_blob(rows)
    assert isinstance(chain.source, StoredSource)
    chain.source.staged[answers.digest] = answers
    signed = _signed(chain, {**body, "answers": answers.digest}, signer)
    submission = SubmissionFile(chain.id, signed, rows)
    return submission, _tried(chain, submission)


def _in_a_box(
    cohort: Cohort, body: SubmissionBody, rows: list[SubmittedRow], signer: Signer
) -> tuple[SubmissionFile, bool]:
    chain = cohort.chain
    body = {**body, "arm": entering.next_arm(cohort, body["arm"])}
    box, content = entering.box_up(cohort, body, rows)
    signed = _signed(chain, {**body, "box": digest_of(box)}, signer)
    submission = SubmissionFile(chain.id, signed, [], box)
    return submission, _tried(chain, submission, content)


def _cohort_to_enter(chain: Chain, cohort_id: str, is_sent: bool) -> Cohort:
    cohort = get_cohort(chain, cohort_id)
    if cohort.freeze and not cohort.version.has_later_arms:
        raise needs_upgrade("a submission", cohort.version.number)
    if cohort.is_mesh:
        raise InputError(f"{cohort.id} is an IDKMesh cohort, and takes no submission")
    if is_sent and not cohort.is_contest:
        raise InputError(f"{cohort.id} is no contest. Leave --send out, and send the file by hand")
    return cohort


def _verified(store: Store, request: Request) -> Chain:
    """The ledger's chain. Objects that no rule reads, such as rivals' boxes, are not fetched."""
    return sound_audit(store, replace(request, checks_objects=False)).chain


class Destination(NamedTuple):
    """Where a submission goes."""

    output: StrPath
    is_sent: bool = False  # to the ledger's own address too


def submit(
    request: Request,
    files: Sequence[StrPath],
    options: Options,
    model: str | None,
    destination: Destination,
    key: StrPath | None,
    dry_run: bool,
) -> Submission:
    """Sign the answers in these files, and write them to a file for the ledger's keeper."""
    place, console = find_place(request.place), request.console or Console()
    (output, is_sent), arm = destination, str(options.arm)
    warnings: list[str] = []
    require_arm_names(arm, model)
    check_output(output, place, SUBMISSION)
    if is_sent:
        sending.require_sendable(place, output)
    with opened(place) as store:
        chain = _verified(store, request)
        cohort = _cohort_to_enter(chain, str(request.cohort), is_sent)
        if cohort.is_contest:
            options = replace(options, arm=entering.name_in(arm))
            warnings += entering.lateness(cohort)
        rows = _rows(cohort, files, options, model, warnings)
        if cohort.is_contest:
            warnings += entering.zero_tiny_numbers(rows)
            warnings += sending.dropped_entry(chain, output)
        signer = own_signer(key, console, dry_run)
        public = format_public(signer.public)
        body = SubmissionBody(
            arm=arm, cohort=cohort.id, freeze=cohort.freeze.id, key=public, signature=""
        )
        if model is not None:
            body["model"] = model
        if not cohort.is_contest:
            submission, blind = _in_the_open(chain, body, rows, signer)
        elif earlier := entering.made_before(cohort, output, body, rows):
            submission, blind = earlier, _tried(chain, earlier)
        else:
            submission, blind = _in_a_box(cohort, body, rows, signer)
    data = submission.encode()
    warnings += LeakCheck().in_value(submission.body, "the submission")
    warnings += LeakCheck().in_rows(rows, "the answers")
    for warning in warnings:
        console.warn(warning)
    result = replace(_described(submission, output, rows, blind, dry_run), warnings=warnings)
    if dry_run:
        return result
    if submission.box is not None:
        entering.remember(submission, rows)
    write_output(output, data, place, SUBMISSION)
    return _sent(result, chain, place, submission) if is_sent else result


def send_again(request: Request, file: StrPath, dry_run: bool) -> Submission:
    """Send a file that `submit` wrote for a contest, as it is."""
    place, submission = find_place(request.place), read_submission(file, only_boxed=True)
    cohort_id = submission.body["cohort"]
    if request.cohort not in (None, cohort_id):
        raise InputError(f"{file} is for {shown(cohort_id)}, not {shown(request.cohort)}")
    sending.require_sendable(place, file)
    with opened(place) as store:
        chain = _verified(store, request)
        submission.require_for(chain)
        _cohort_to_enter(chain, cohort_id, is_sent=True)
        result = _described(submission, file, [], _tried(chain, submission), dry_run)
    return result if dry_run else _sent(result, chain, place, submission)


def _described(
    submission: SubmissionFile, file: StrPath, rows: list[SubmittedRow], blind: bool, dry_run: bool
) -> Submission:
    return Submission(
        file=str(file),
        cohort=submission.body["cohort"],
        arm=submission.body["arm"],
        freeze=submission.body["freeze"],
        submitter=fingerprint(submission.submitter),
        outcomes=len(rows),
        errors=sum("error" in row for row in rows),
        blind=blind,
        dry_run=dry_run,
        warnings=[],
    )


def _sent(result: Submission, chain: Chain, place: str, submission: SubmissionFile) -> Submission:
    sent = sending.send(chain, place, submission, result.file)
    return replace(result, entry=sent.entry, seq=sent.seq, receipt=sent.receipt)
