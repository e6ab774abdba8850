"""`amendment`: new terms for a frozen cohort. Before any result they govern; after one, never.

One that governs takes the place of the freeze. Later entries must name it, and dates, pins and
anchors are held against it. A late one is only recorded, and the claim says what it would give.
"""

from collections.abc import Iterator

from idkmesh_ledger.core.evaluators import undecidable
from idkmesh_ledger.core.evaluators.registry import evaluator_of
from idkmesh_ledger.core.evaluators.sameness import answer_hash
from idkmesh_ledger.core.history import examples, lineage
from idkmesh_ledger.core.model import charges
from idkmesh_ledger.core.model.bodies import AmendedTerms, AmendmentBody, Signed
from idkmesh_ledger.core.model.cohort import Amendment, Cohort, frozen_cohort
from idkmesh_ledger.core.model.definition import differ_only_in_protocol, terms_in
from idkmesh_ledger.core.model.draw import OtherRound
from idkmesh_ledger.core.model.examples import is_right
from idkmesh_ledger.core.model.keys import changed_items
from idkmesh_ledger.core.model.manifests import ANSWERS
from idkmesh_ledger.core.model.outcome import outcome_with
from idkmesh_ledger.core.model.slots import ERRORED, Slot
from idkmesh_ledger.core.model.track import FROZEN, frozen_track
from idkmesh_ledger.core.rules import contest
from idkmesh_ledger.core.rules.draw import require_round
from idkmesh_ledger.core.rules.files import take_amendable_files
from idkmesh_ledger.core.rules.freeze import require_distinct_labels
from idkmesh_ledger.core.rules.kept import BranchEntry, list_if_refused
from idkmesh_ledger.core.verdicts import charging
from idkmesh_ledger.ledger.format.findings import refuse
from idkmesh_ledger.ledger.verify.chain import Chain

MAX_AMENDMENTS = 20  # each costs a verifier one more verdict
MAX_PROTOCOL_AMENDMENTS = 200  # beside those. Each costs only a comparison of two texts


def rule(chain: Chain, entry: Signed[AmendmentBody]) -> None:
    """Record the new terms, and let them govern if nobody can have seen a result."""
    # 1. It names the cohort's freeze.
    cohort = frozen_cohort(chain, entry.body)
    terms, replaced = terms_in(entry.body), cohort.definition.terms
    is_of_protocol = differ_only_in_protocol(latest_terms(cohort), terms)
    # 2 to 4.
    require_sound_terms(cohort, terms)
    # 5. Its protocol and its runner have paths of their own.
    taken = cohort.definition.paths
    take_amendable_files(chain, terms, taken, entry.seq)
    governs = would_govern(cohort)
    if governs:
        _take_the_place_of_the_freeze(cohort, terms, entry)
    else:
        # 7. A late one does not change how result files are read.
        _require_same_reading(cohort, terms)
        # 8. If it corrects the key, it repeats the recorded answers to the corrected items.
        _require_repeated_answers(cohort, terms, entry.body)
    # 9. It names a round just if it governs a cohort that has a draw.
    require_round("round" in entry.body, is_due=governs and cohort.awaits_draw)
    amendment = Amendment(entry.seq, entry.body["reason"], terms, replaced, governs, is_of_protocol)
    cohort.amendments.edit().append(amendment)


def latest_terms(cohort: Cohort) -> AmendedTerms:
    """The terms of the last amendment, whether or not it governs. With none, the frozen terms."""
    amendments = cohort.amendments.read()
    return amendments[-1].terms if amendments else cohort.definition.terms


def would_govern(cohort: Cohort) -> bool:
    """Whether an amendment made now would take the place of the freeze.

    It would if the cohort has no draw, run, outcome, later arm, reveal, verdict or burn yet.
    """
    track = frozen_track(cohort)
    has_begun = track.tally.first is not None or bool(cohort.later_arms.read())
    has_begun |= cohort.state.draw is not None
    return track.stage == FROZEN and not has_begun and cohort.state.revealed is None


def require_sound_terms(cohort: Cohort, terms: AmendedTerms) -> None:
    """The checks that hold for an early and a late amendment alike."""
    from idkmesh_ledger.core.verdicts.compiling import require_sound_criterion  # slow to load

    # 2. The cohort is not burned, and has room for another amendment of this kind.
    is_of_protocol = differ_only_in_protocol(latest_terms(cohort), terms)
    most = MAX_PROTOCOL_AMENDMENTS if is_of_protocol else MAX_AMENDMENTS
    alike = sum(each.is_of_protocol == is_of_protocol for each in cohort.amendments.read())
    if cohort.is_burned or alike == most:
        kind = " of its protocol" if is_of_protocol else ""
        cause = "is burned" if cohort.is_burned else f"has {most} amendments{kind}"
        raise refuse("closed", f"{cohort.id} {cause}. Freeze a successor instead")
    # 3. The cohort is a table's, and the terms have a key just if it froze an open one. From rules
    #    3 they may also correct a key that has been revealed. No term changes a split.
    has_key_as_frozen = ("key" in terms) == ("key" in cohort.definition.body)
    if cohort.is_mesh or not (has_key_as_frozen or has_correctable_sealed_key(cohort)):
        detail = f"only a cohort file can be amended, and only a key that {cohort.id} has shown"
        raise refuse("already-frozen", detail)
    if is_of_protocol:  # the rest of these terms have passed already
        return
    # 4. The key, the criterion and its labels would pass in a new cohort.
    if "key" in terms:
        evaluator_of(cohort).take_key(cohort.chain, terms["key"], cohort.items.count)
    amended = cohort.under(terms)
    evaluator = cohort.plan["evaluator"]
    body, rules = amended.definition.body, cohort.version.number
    require_sound_criterion(cohort.chain, body, evaluator, cohort.items, rules)
    require_distinct_labels(amended)
    contest.require_sound_terms(amended.definition.body)


def has_correctable_sealed_key(cohort: Cohort) -> bool:
    """Whether the cohort's key was sealed and is revealed, under rules that let it be amended."""
    was_revealed = cohort.definition.key is not None and not cohort.definition.has_open_key
    return was_revealed and cohort.version.corrects_revealed_keys


def _take_the_place_of_the_freeze(
    cohort: Cohort, terms: AmendedTerms, entry: Signed[AmendmentBody]
) -> None:
    has_new_key = terms.get("key") != cohort.definition.body.get("key")
    cohort.define(cohort.definition.under(terms))
    # 6. A new key that governs keeps no admitted defect, and judges the examples rightly.
    if has_new_key:
        lineage.require_new_semantics(cohort, lineage.ancestors(cohort).values(), None)
        _require_examples_hold(cohort)
    freeze = cohort.edit().freeze
    assert freeze
    freeze.id, freeze.seq, freeze.time = entry.id, entry.seq, entry.time
    freeze.signer = entry.signer
    freeze.body = {**freeze.body, "warnings": entry.body.get("warnings", [])}
    if "round" in entry.body and cohort.round is not None:
        cohort.other_rounds.edit().append(OtherRound(cohort.round, replaced_at=entry.seq))
        freeze.body["round"] = entry.body["round"]


def _require_examples_hold(cohort: Cohort) -> None:
    for key, (position, example) in examples.live_examples(cohort).items():
        charging.charge_for_listed(cohort, [example])
        if position is None or "candidate" not in example:
            continue
        if undecidable.note_example(cohort, position, example["candidate"]):
            continue
        score = evaluator_of(cohort).score(cohort, position, example["candidate"])
        if score is not None and not is_right(example["expect"], score):
            remedy = f"If it is mistaken, `calibrate {cohort.id} --retract {key[:12]}` comes first"
            raise refuse("uncalibrated", f"the new key misjudges the example {key[:12]}. {remedy}")


def _require_same_reading(cohort: Cohort, terms: AmendedTerms) -> None:
    if terms.get("results") != cohort.definition.body.get("results"):
        detail = (
            f"{cohort.id} has a run, an outcome or a later arm, so its [results] are fixed. Undo "
            f"that edit, or freeze a successor with --supersedes {cohort.id}"
        )
        raise refuse("already-frozen", detail)


def rescored_items(cohort: Cohort, terms: AmendedTerms) -> list[int]:
    """The positions of the items that these terms would score by another answer."""
    if not evaluator_of(cohort).has_key:
        return []
    return changed_items(cohort.chain, cohort.definition.key, terms.get("key"))


def answered_slots(cohort: Cohort, positions: list[int]) -> Iterator[Slot]:
    """The frozen arms' slots for these items that have an outcome which is no error, in order."""
    slots = frozen_track(cohort).slots
    for position in positions:
        for slot in slots.of_item(position):
            tries = slots.tries(slot)
            if tries and tries[-1].status != ERRORED:
                yield slot


def _require_repeated_answers(cohort: Cohort, terms: AmendedTerms, body: AmendmentBody) -> None:
    positions = rescored_items(cohort, terms)
    if not positions:
        return
    slots = frozen_track(cohort).slots
    cohort.chain.allowance.spend(charges.SCORE * len(positions) * len(slots.arms) * slots.repeats)
    recorded = [slots.tries(slot)[-1].answer_hash for slot in answered_slots(cohort, positions)]
    repeated = []
    answers = ANSWERS.read(cohort.chain, body["answers"]) if "answers" in body else []
    charging.charge_for_listed(cohort, answers)
    for answer in answers:
        outcome = outcome_with(item="", arm="", repeat=1, attempt=1, payload=answer)
        repeated.append(answer_hash(cohort, outcome))
    if repeated != recorded:
        raise refuse("wrong-score", "it does not repeat the answers to the items whose key changes")


def on_branch(kept: BranchEntry[AmendmentBody]) -> None:
    """A refused amendment is a conflict and contests nothing. Any round that it names is noted."""
    list_if_refused(kept)
    track = kept.track(kept.body["cohort"])
    if kept.refusal and track and "round" in kept.body:
        track.cohort.other_rounds.edit().append(OtherRound(int(kept.body["round"]), None))
