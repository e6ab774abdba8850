"""`outcome`: one arm's result on one item. It comes after the freeze, and an answer is final.

A *slot* is an item, an arm and a repeat. It belongs to a *track*: the cohort's frozen arms, or one
arm that joined later. Only an error earns a slot another *try*, as often as was frozen, and every
try is kept.

Checks 1 to 5 are about who delivers the outcome, and are made once for a whole import. Checks 6 to
12 are about the outcome itself. The rows of a pack and of a submission go through those too.
Checks 9 to 11 read no state, and are in `summary.py`.
"""

from contextlib import suppress
from functools import cached_property

from idkmesh_ledger.core.evaluators import undecidable
from idkmesh_ledger.core.evaluators.registry import evaluator_of
from idkmesh_ledger.core.evaluators.sameness import answer_hash, is_same
from idkmesh_ledger.core.model.bodies import Delivery, OutcomeBody, Signed
from idkmesh_ledger.core.model.cohort import frozen_cohort
from idkmesh_ledger.core.model.manifests import SOURCE, Source
from idkmesh_ledger.core.model.outcome import Outcome, outcome_in
from idkmesh_ledger.core.model.slots import ASSERTED, ERRORED, UNSCORED, Slot, Try
from idkmesh_ledger.core.model.track import Track, track_with
from idkmesh_ledger.core.model.track_state import Run
from idkmesh_ledger.core.model.unread import note_unread
from idkmesh_ledger.core.rules import pairwise
from idkmesh_ledger.core.rules.kept import BranchEntry, note_first_result, note_results
from idkmesh_ledger.core.rules.result_files import note_date, note_source
from idkmesh_ledger.core.rules.run import note_recorded, require_open_run, require_runner
from idkmesh_ledger.core.rules.summary import Summariser, Summary, summariser_of
from idkmesh_ledger.ledger.format.findings import RefusedError, refuse
from idkmesh_ledger.ledger.verify.chain import Chain

DELIVERY_FIELDS = tuple(Delivery.__annotations__)


class Intake:
    """A delivery of outcomes that a track has agreed to take, and what holds for all of them."""

    def __init__(self, track: Track, is_by_other_key: bool) -> None:
        self.track = track
        self.is_by_other_key = is_by_other_key  # not signed by whoever fixed the track's terms
        self.run: Run | None = None  # the announced run that they come from
        self.source: Source | None = None  # the manifest of the file that they come from
        self.mapped_source: str | None = None  # that manifest's digest, if --map chose its columns
        self.evaluator = evaluator_of(track.cohort)
        self.key = self.evaluator.open_key(track.cohort)

    @cached_property
    def summariser(self) -> Summariser:
        """The cohort's summariser, for the outcomes that come without a summary."""
        return summariser_of(self.track.cohort)


def rule(chain: Chain, *entries: Signed[OutcomeBody]) -> None:
    """Record each entry's outcome. The chain passes several only if they share their delivery."""
    # 1. It names the cohort's freeze.
    cohort = frozen_cohort(chain, entries[0].body)
    outcomes = [outcome_in(entry.body) for entry in entries]
    summaries = [] if cohort.is_mesh else summariser_of(cohort).summaries_of_sound(outcomes)
    by_track: dict[int, Intake] = {}
    by_arm: dict[str, Intake] = {}
    for number, (entry, outcome) in enumerate(zip(entries, outcomes, strict=True)):
        if outcome.arm not in by_arm:
            track = track_with(cohort, outcome.arm)
            if track.number not in by_track:
                by_track[track.number] = open_intake(track, entry)
            by_arm[outcome.arm] = by_track[track.number]
        summary = summaries[number] if number < len(summaries) else None
        record_outcome(by_arm[outcome.arm], outcome, entry.seq, summary)
        note_unread(chain, entry.seq, entry.body)


def open_intake(track: Track, entry: Signed[Delivery]) -> Intake:
    """Check who delivers outcomes to a track, and note their run and their file."""
    body, cohort = entry.body, track.cohort
    # 2. Its signer is one of the cohort's runners, if the cohort names any.
    holder = require_runner(cohort, entry.signer)
    # 3. The track is open: it has no verdict, and no burn or reveal has closed it.
    track.require_open("outcome")
    intake = Intake(track, is_by_other_key=holder != track.start.holder)
    # 4. If it names a run, that run is open, and the signer started it.
    if "run" in body:
        intake.run = require_open_run(track, body["run"], holder)
        note_recorded(track, body["run"])
    # 5. If it names a result file, that file's manifest is sound. A file that is older than the
    #    freeze is not refused: it makes the track retrospective.
    if "source" in body:
        source = SOURCE.read(track.chain, body["source"], cohort.version.number)
        note_source(track, source, entry.seq, is_from_run="run" in body)
        intake.source = source
        if source.get("options", {}).get("columns"):
            had_other_columns = track.mapped_sources.edit()  # by source. A row may yet show one
            had_other_columns.setdefault(body["source"], False)
            had_other_columns[body["source"]] |= "unread" in body
            intake.mapped_source = body["source"]
    return intake


def record_outcome(
    intake: Intake, outcome: Outcome, seq: int, summary: Summary | None = None
) -> None:
    """Fill one slot. An outcome that has its summary has passed checks 9 to 11."""
    slot, earlier = open_slot(intake, outcome.item, outcome.arm, outcome.repeat, outcome.attempt)
    summary = summary or _checked_summary(intake, outcome, seq)
    fill_slot(intake, outcome.arm, slot, earlier, summary, seq)


def _checked_summary(intake: Intake, outcome: Outcome, seq: int) -> Summary:
    summariser = intake.summariser
    if intake.track.cohort.is_mesh:
        # 9 and 10, for an IDKMesh task: its fields equal those derived from its documents.
        status = _status_in_mesh_cohort(intake, outcome, seq)
        summariser.require_no_stray_note(outcome, status)
    else:
        status = summariser.checked_status(outcome)
    return summariser.summaries([outcome], [status])[0]


def open_slot(
    intake: Intake, item: str, arm: str, repeat: int, attempt: int
) -> tuple[Slot, list[Try]]:
    """The slot that an outcome may fill, and that slot's earlier tries."""
    track = intake.track
    # 6. Its item, arm and repeat are the track's.
    slot = track.slot_of(item, arm, repeat)
    # 7. The slot is still open, and this is its next try.
    earlier = track.slots.tries(slot)
    if earlier and not track.takes_another(earlier):
        detail = _why_closed(track, _slot_name(item, arm, repeat), earlier[-1])
        raise refuse("duplicate-outcome", detail)
    next_try = len(earlier) + 1
    if attempt != next_try:
        code = "duplicate-outcome" if attempt < next_try else "unknown-slot"
        raise refuse(code, f"{_slot_name(item, arm, repeat)} is at try {next_try}, not {attempt}")
    # 8. If its run is for one arm, it is of that arm.
    if intake.run and intake.run.arm not in (None, arm):
        raise refuse("unknown-slot", f"its run is for another arm than {arm!r}")
    return slot, earlier


def fill_slot(
    intake: Intake, arm: str, slot: Slot, earlier: list[Try], summary: Summary, seq: int
) -> None:
    """Check the score of an outcome that has passed all else, and store it."""
    track, status = intake.track, summary.status
    # 12. Under an open key, its score is the one that the key gives. Under `against`, it is a tie
    #     for the baseline's arm, and any other arm's comes after its baseline.
    if status == ASSERTED:
        pairwise.require_comparable(track, slot, summary.score, summary.note)
    if intake.evaluator.has_key and status != ERRORED:
        _check_against_key(intake, arm, slot, summary)

    _count(intake, arm, slot, summary, earlier, seq)
    if summary.detached or intake.mapped_source:
        _note_grounds_for_cautions(intake, summary)
    recorded = Try(
        status,
        summary.is_unanswered,
        seq,
        summary.score or 0.0,
        summary.content_hash,
        summary.answer_hash,
        summary.metrics,
    )
    track.slots.record(slot, len(earlier) + 1, recorded)
    if summary.values:
        track.slots.set_values(slot, summary.values)


def _check_against_key(intake: Intake, arm: str, slot: Slot, summary: Summary) -> None:
    """Refuse a wrong score. Keep the answer, for a reveal or a corrected key to score."""
    track, key, answer, text = intake.track, intake.key, summary.answer, summary.dependent_text
    right_score = None  # while the key is sealed
    if key:
        right_score = intake.evaluator.score_by(key, track.cohort.plan, slot.position, answer)
    # For a few rare characters, the score depends on the version of Unicode. A writer is stopped.
    # A verifier takes either score here, and then says "could not tell" of the whole cohort.
    is_undecidable = False
    if text or (key and key.has_dependent_texts):
        remedy = f"Give that outcome of arm {arm!r} an `error` in place of its answer"
        is_undecidable = undecidable.note_answer(track.cohort, slot.position, answer, text, remedy)
    if summary.score not in ((0, 1) if is_undecidable else (right_score,)):
        detail = f"it states the score {summary.score}, but the key gives {right_score}"
        raise refuse("wrong-score", detail)
    track.slots.set_answer(slot, answer)
    if text:
        track.slots.set_dependent_text(slot, text)


def _status_in_mesh_cohort(intake: Intake, outcome: Outcome, seq: int) -> int:
    from idkmesh_ledger.core.evaluators import patch, patch_tasks  # few ledgers need them

    track = intake.track
    status = patch.check_attempt(track.cohort, outcome, seq)
    # A ResultManifest dates its attempt, as a result file does.
    if "manifest" in outcome.documents:
        date = patch.start_of(patch_tasks.document(track.chain, outcome.documents["manifest"]))
        if date is not None:
            what = f"the attempt at {outcome.item}"
            note_date(track, date, what, intake.source, is_from_run=intake.run is not None)
    return status


def _count(
    intake: Intake, arm: str, slot: Slot, summary: Summary, earlier: list[Try], seq: int
) -> None:
    """Bring the track's tally up to date with a try that is about to be stored."""
    track, tally, status = intake.track, intake.track.edit().tally, summary.status
    tally.outcomes += 1
    tally.first = tally.first or seq
    tally.last = seq
    if earlier:  # it replaces an error
        tally.retried += 1
        tally.retries_left -= 1
        tally.errored_by_arm[arm] -= 1
    elif not (track.cohort.is_mesh and _is_spare_attempt(track, slot)):
        tally.filled += 1
    if status == ERRORED:
        tally.errored_by_arm[arm] = tally.errored_by_arm.get(arm, 0) + 1
        if len(earlier) < track.retries:
            tally.retries_left += 1
    else:
        tally.first_answer = tally.first_answer or seq
    if summary.is_unextracted:
        tally.unextracted_by_arm[arm] = tally.unextracted_by_arm.get(arm, 0) + 1
    tally.asserted += status == ASSERTED
    tally.unscored += status == UNSCORED
    tally.unanswered += summary.is_unanswered
    tally.without_run += intake.run is None
    tally.by_other_keys += intake.is_by_other_key


def _is_spare_attempt(track: Track, slot: Slot) -> bool:
    """Whether this arm has attempted this IDKMesh task already. Only one attempt is expected."""
    repeats = range(1, track.slots.repeats + 1)
    return any(track.slots.tries(slot._replace(repeat=repeat)) for repeat in repeats)


def _note_grounds_for_cautions(intake: Intake, summary: Summary) -> None:
    """Note what a reader may later be warned of."""
    track = intake.track
    # A detached candidate is an object of its own. Once redacted, no script can read it again.
    if summary.detached:
        is_scored_from_it = intake.evaluator.runs_script and summary.status != ERRORED
        is_analysed = track.joining is None and track.cohort.definition.analysis is not None
        if is_scored_from_it or is_analysed:
            track.note_evidence(summary.detached)
    # A file with further columns gave --map a choice of which one to score.
    if intake.mapped_source and (summary.has_fields_no_rule_reads or summary.detached):
        track.mapped_sources.edit()[intake.mapped_source] = True


def _slot_name(item: str, arm: str, repeat: int) -> str:
    return f"item {item!r}, arm {arm!r}, repeat {repeat}"


def _why_closed(track: Track, slot: str, last: Try) -> str:
    spent = f", and {track.retries} retries were frozen" if last.status == ERRORED else ""
    unwritten_from = track.chain.unwritten_from
    if unwritten_from and last.seq >= unwritten_from:  # both are in the commit under way
        return f"{slot} is given twice, with different outcomes{spent}. Leave one out"
    remedy = (
        "Nothing replaces an outcome; if it is wrong, say so with `append disclosure`. To resume "
        "a run, record the open slots alone with --only-missing"
    )
    if spent:
        remedy += f". To try errors again, freeze with --supersedes {track.cohort.id}"
    return f"{slot} already has another outcome, at entry {last.seq}{spent}. {remedy}"


def on_branch(kept: BranchEntry[OutcomeBody]) -> None:
    """For an outcome of another branch, which `rule` has just accepted or refused.

    Either way, the track's first result is dated no later than the split of the two branches.
    An accepted outcome has filled its slot. A refused one fills none and, unless it only repeats a
    recorded try, *contests* its track: that track's verdict reads CONTESTED from then on.
    """
    if kept.refusal:
        _note_date_of_refused(kept)
    weigh_on_branch(kept)


def _note_date_of_refused(kept: BranchEntry[OutcomeBody]) -> None:
    """Note the date of a refused outcome's file, which still counts against the track's order."""
    body, track = kept.body, kept.track(kept.body["cohort"], kept.body["arm"])
    if "source" in body and track and track.cohort.is_frozen:
        with kept.salvaging():
            source = SOURCE.read(kept.chain, kept.hold_needed(body["source"]))
            if "started" in source:
                note_date(track, int(source["started"]), source["name"], source, "run" in body)


def weigh_on_branch(kept: BranchEntry[OutcomeBody]) -> None:
    """All that `on_branch` does, apart from reading the outcome's file."""
    track = kept.track(kept.body["cohort"], kept.body["arm"])
    note_results(kept, track)
    note_first_result(track, kept.split)
    if not kept.refusal:
        return
    # Only an outcome that was refused for coming second can be a mere repeat.
    if track and kept.refusal in ("closed", "duplicate-outcome"):
        outcome = outcome_in(kept.body)
        with suppress(RefusedError):  # one for an unknown slot repeats nothing
            slot = track.slot_for(outcome)
            if _is_forgiven_rerun(track, slot, outcome):
                note_recorded(track, kept.body.get("run", ""))
                return
            if _is_exact_repeat(track, slot, outcome):
                return
    kept.note_conflict(track)


def _is_forgiven_rerun(track: Track, slot: Slot, outcome: Outcome) -> bool:
    """Whether the outcome differs from the slot's last try only in metrics, as a rerun would.

    The answer's hash covers the values too. Cohorts of rules 1 forgive no difference.
    """
    tries = track.slots.tries(slot)
    if not tries or not track.cohort.version.forgives_second_machine:
        return False
    has_same_answer = tries[-1].answer_hash == answer_hash(track.cohort, outcome)
    return has_same_answer and outcome.score in (None, tries[-1].score)


def _is_exact_repeat(track: Track, slot: Slot, outcome: Outcome) -> bool:
    """Whether the outcome equals any recorded try of the slot, metrics included."""
    # `is_same` leaves out the values that a script gave, so compare those here.
    if not all(track.slots.has_value(slot, name, value) for name, value in outcome.values.items()):
        return False
    return any(
        is_same(track.cohort, recorded, outcome) and outcome.score in (None, recorded.score)
        for recorded in track.slots.tries(slot)
    )
