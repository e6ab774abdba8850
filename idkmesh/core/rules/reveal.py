"""`reveal`: a cohort's sealed files become public, and the outcomes that waited are scored.

A cohort may seal its key, its items or its script. Its definition then has only a *commitment*: a
salted hash of an *opening*, which lists those files. Outcomes that could give the secret away are
recorded without a score. The reveal publishes the salt and the opening.

It closes every track that exists by then to further runs and outcomes, since their authors could
now see the answers. See `Track.require_open`.

In a contest the salt also gives the secret key of the boxes, so this one entry opens them all.
"""

from dataclasses import replace
from typing import NamedTuple, cast

from idkmesh_ledger.core.evaluators import undecidable
from idkmesh_ledger.core.evaluators.registry import evaluator_of
from idkmesh_ledger.core.history import examples, exposure
from idkmesh_ledger.core.model import charges
from idkmesh_ledger.core.model.bodies import RevealBody, Signed, Values
from idkmesh_ledger.core.model.boxes import box_secret
from idkmesh_ledger.core.model.cohort import Cohort, frozen_cohort
from idkmesh_ledger.core.model.contest import split_of
from idkmesh_ledger.core.model.examples import Calibration
from idkmesh_ledger.core.model.items import ItemSet, table_items
from idkmesh_ledger.core.model.manifests import (
    NOTES,
    OPENED_EXAMPLES,
    OPENING,
    SCORES,
    VALUES,
    Example,
    Opening,
)
from idkmesh_ledger.core.model.slots import ASSERTED, RECOMPUTED, UNSCORED, Slot
from idkmesh_ledger.core.model.track import Track, later_tracks, tracks_of
from idkmesh_ledger.core.rules import boxes, pairwise
from idkmesh_ledger.core.rules.files import hold_for_good, require_plain_paths
from idkmesh_ledger.core.rules.kept import BranchEntry, note_every_item_exposed, note_results
from idkmesh_ledger.core.rules.standings import settle_published
from idkmesh_ledger.core.rules.summary import require_in_range, require_values
from idkmesh_ledger.core.verdicts import charging
from idkmesh_ledger.ledger.format.encoding import encode
from idkmesh_ledger.ledger.format.entry import Entry
from idkmesh_ledger.ledger.format.findings import refuse
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.ledger.verify.holdings import NEEDED
from idkmesh_ledger.store.objects import digest_of

_DOMAIN = b"idkmesh-ledger/seal/v1\n"

Waiting = list[tuple[Track, Slot]]


class Stated(NamedTuple):
    """What a reveal says of each slot that waits for a script."""

    scores: list[float | None]
    notes: list[str] | None = None
    values: list[Values] | None = None


def commitment(salt: bytes, opening: Opening | Example) -> str:
    """The hash of sealed content. Salted, since six yes/no answers fall to 64 guesses."""
    return digest_of(_DOMAIN + salt + encode(opening))


def rule(chain: Chain, entry: Signed[RevealBody]) -> None:
    """Complete the cohort's definition with what it sealed, and score what waited."""
    body = entry.body
    # 1. It names the freeze of a cohort that is still sealed. A burned or concluded one will do.
    cohort = frozen_cohort(chain, body)
    if not cohort.is_sealed:
        raise refuse("bad-reveal", f"{cohort.id} has nothing that is still sealed")
    # 2. Its salt and opening give the frozen commitment, and it opens just the sealed paths.
    salt = bytes.fromhex(body["salt"])
    opening = OPENING.read(chain, body["opening"], cohort.version.number)
    if commitment(salt, opening) != cohort.definition.body["sealed"]["commitment"]:
        raise refuse("bad-reveal", f"this content does not open the commitment of {cohort.id}")
    if opening["files"].keys() != set(cohort.definition.sealed_paths):
        raise refuse("bad-reveal", "it opens other files than the cohort sealed")
    #    In a contest, the salt gives the frozen key of the boxes, and each of them is opened.
    if cohort.is_contest:
        require_frozen_box_key(cohort, salt)
        boxes.open_all(chain, cohort.id, box_secret(salt))
        cohort = frozen_cohort(chain, body)
    # 3. It supplies the items, the key and the split if, and only if, they were sealed. The items
    #    have the frozen ids, and the key and the split have one member for each.
    unseal_definition(cohort, opening, entry.seq)
    cohort.edit().reveal_time = entry.time
    # 4. It opens the sealed examples of the freeze's calibration and of the latest one. Under a
    #    key, each gets the score that its calibration recorded.
    _open_examples(cohort, salt, OPENED_EXAMPLES.read(chain, body["examples"]))

    # 5. For a script, it states one score for each outcome that waits. A command@2 script adds
    #    the declared values, and may add notes. For a key it states none: the rules compute them.
    stated = Stated(
        SCORES.read(chain, body["scores"]) if "scores" in body else [],
        NOTES.read(chain, body["notes"]) if "notes" in body else None,
        VALUES.read(chain, body["values"]) if "values" in body else None,
    )
    for track in tracks_of(cohort):
        chain.allowance.spend(charging.of_reading(track) + charges.SCORE * track.tally.unscored)
    score_waiting(cohort, waiting_slots(cohort), stated)
    # 6. Every standing that the keeper published under the seal turns out to be true.
    settle_published(cohort)
    if cohort.is_contest:
        with chain.allowance.waived():  # they have been paid for
            boxes.show_outcomes(cohort, box_secret(salt), cast(Entry, entry))


def require_frozen_box_key(cohort: Cohort, salt: bytes) -> None:
    """Refuse a salt whose secret key is not that of the contest's boxes."""
    from idkmesh_ledger.ledger.format.boxes import box_key_of  # few ledgers need it

    if box_key_of(box_secret(salt)).hex() != cohort.freeze.body["box_key"]:
        raise refuse("bad-reveal", f"its secret does not give the `box_key` that {cohort.id} froze")


def waiting_slots(cohort: Cohort, tracks: list[Track] | None = None) -> Waiting:
    """The slots whose outcome has no score yet: the frozen arms', then each later arm's."""
    return [
        (track, slot)
        for track in tracks or tracks_of(cohort)
        for slot, last_try in track.slots.filled()
        if last_try.status == UNSCORED
    ]


def unseal_definition(cohort: Cohort, opening: Opening, seq: int) -> None:
    """Complete the definition with what it sealed, as the reveal with this seq does."""
    chain, definition, evaluator = cohort.chain, cohort.definition, evaluator_of(cohort)
    lacks_items = cohort.items.state.is_sealed
    lacks_key = evaluator.holds_key(definition.inputs) and definition.key is None
    if ("items" in opening) != lacks_items or ("key" in opening) != lacks_key:
        raise refuse("bad-reveal", "it does not supply exactly what the cohort lacks")
    has_split = "split" in definition.body.get("contest", ())
    if len(opening.get("split", ())) != (cohort.items.count if has_split else 0):
        raise refuse("bad-reveal", "it gives each item a part just if the cohort has a `split`")
    if has_split:
        split_of(cohort).write(opening["split"])
    require_plain_paths(opening["files"])
    hold_for_good(chain, opening["files"], seq)
    definition = replace(definition, files=definition.files | opening["files"])
    if lacks_items:
        chain.holdings.hold(opening["items"], NEEDED, seq)
        opened = _take_opened_items(cohort, opening["items"])
        definition = replace(definition, item_set=opened.number)
    if lacks_key:
        chain.holdings.hold(opening["key"], NEEDED, seq)
        evaluator.take_key(chain, opening["key"], cohort.items.count)
        definition = replace(definition, key=opening["key"])
    cohort.define(definition)
    if lacks_items:
        exposure.note_item_files(cohort)
    cohort.edit().revealed = seq


def _take_opened_items(cohort: Cohort, digest: str) -> ItemSet:
    """The items with their content. Their ids and groups were public, and must be the same."""
    sealed, opened = cohort.items, table_items(cohort.chain, digest)
    has_same_ids = all(was == now for was, now in sealed.same_ids(opened))
    has_same_groups = list(opened.state.groups.items()) == list(sealed.state.groups.items())
    if opened.state.is_sealed or not has_same_ids or not has_same_groups:
        raise refuse("bad-reveal", "its items do not have the frozen ids")
    # Only now can other cohorts be compared with this one, so it is noted as a freeze notes it.
    if cohort.definition.has_open_key:
        opened.note_open_key(cohort.state.seq)
    opened.edit().cohorts.append(cohort.id)
    return opened


def _open_examples(cohort: Cohort, salt: bytes, listed: list[Example]) -> None:
    """Two calibrations matter: the one that the freeze rested on, and the latest."""
    opened = {commitment(salt, example): example for example in listed}
    cohort.opened_examples.write(opened)
    state = cohort.edit()
    _open_calibration(cohort, cohort.freeze.calibration, opened)
    # The latest one's examples now belong to their items, like any that were never sealed.
    for example in _open_calibration(cohort, state.calibration, opened):
        examples.remember(cohort, example)
    cohort.sealed_examples.write({})


def _open_calibration(
    cohort: Cohort, calibration: Calibration | None, opened: dict[str, Example]
) -> list[Example]:
    """Fill in what a calibration's sealed examples hid. Gives those examples, in the open."""
    found = []
    for judged in calibration.examples.values() if calibration else ():
        if judged.sealed is None:
            continue
        example = opened.get(judged.sealed)
        if example is None or example["expect"] != judged.expect:
            raise refuse("bad-reveal", "it does not open every sealed calibration example")
        examples.require_right_score(cohort, example, judged.score)
        judged.item, judged.label = example["item"], example["class"]
        judged.opened_id = examples.example_id(cohort, example)
        found.append(example)
    return found


def score_waiting(cohort: Cohort, waiting: Waiting, stated: Stated) -> None:
    """Score these slots: by the key that is now open, or as stated for a script."""
    evaluator, (scores, notes, values) = evaluator_of(cohort), stated
    _take_values(cohort, waiting, scores, values)
    if len(scores) != (0 if evaluator.has_key else len(waiting)):
        raise refuse("wrong-score", "it must state one score for each outcome that a script judges")
    if notes is not None and (not evaluator.is_guarded or len(notes) != len(scores)):
        raise refuse("malformed", "its notes must be one for each score by command@2 or later")
    if evaluator.has_key:
        _score_by_key(cohort, waiting)
    else:
        _take_scores(waiting, scores, notes or [""] * len(scores))


def _take_values(
    cohort: Cohort, waiting: Waiting, scores: list[float | None], values: list[Values] | None
) -> None:
    """A command@2 script also gives the cohort's declared values, which waited with its scores."""
    declared = cohort.definition.values if evaluator_of(cohort).is_guarded else {}
    if not declared and values is None:
        return
    if not declared or values is None or not len(values) == len(scores) == len(waiting):
        raise refuse("malformed", "it must state values exactly for a script that gives them")
    for (track, slot), score, given in zip(waiting, scores, values, strict=True):
        require_values({} if score is None else declared, given)
        require_in_range(cohort.definition.ranges, given)
        track.slots.set_values(slot, given)


def _score_by_key(cohort: Cohort, waiting: Waiting) -> None:
    """Score the answers that were recorded under the seal, by the key that is now open."""
    remedy = f"Leave it sealed, and freeze a successor with --supersedes {cohort.id}"
    for track, slot in waiting:
        answer = track.slots.answer(slot)
        # For a few rare characters, a score depends on the version of Unicode. That stops a
        # writer, and makes a verifier say "could not tell". Most answers have no such text.
        text = track.slots.dependent_text(slot)
        undecidable.note_answer(cohort, slot.position, answer, text, remedy)
        score = evaluator_of(cohort).score_answer(cohort, slot.position, answer)
        assert score is not None
        track.slots.give_score(slot, RECOMPUTED, score)
        track.edit().tally.unscored -= 1


def _take_scores(waiting: Waiting, scores: list[float | None], notes: list[str]) -> None:
    """Take a script's scores on the signer's word. Only `reproduce` runs the script again."""
    for (track, slot), score, note in zip(waiting, scores, notes, strict=True):
        pairwise.require_comparable(track, slot, score, note)
        tally = track.edit().tally
        if score is None:
            # What the script could not score stays unscored for good, and counts as a missing
            # outcome, so that a verdict must hold whatever its score. An error may count as 0,
            # which a keeper could then force on a rival.
            tally.filled -= 1
            continue
        track.slots.give_score(slot, ASSERTED, score)
        tally.asserted += 1
        tally.unscored -= 1


def on_branch(kept: BranchEntry[RevealBody]) -> None:
    """For a reveal of another branch, which `rule` has just accepted or refused.

    Either way, the secret counts as public from the split of the two branches. Each track that took
    sealed outcomes in this chain since then is *contested*, and its verdict reads CONTESTED:
    whoever recorded them may have seen the key. A refused reveal always contests the frozen arms.
    """
    frozen = kept.track(kept.body["cohort"])  # the frozen arms. None if this chain lacks the cohort
    note_results(kept, frozen)
    note_every_item_exposed(frozen, kept.split)
    for track in later_tracks(frozen.cohort) if frozen else ():
        if not track.joined_after_reveal and _recorded_since_split(track, kept):
            track.edit().conflicts += 1
    if kept.refusal:
        kept.note_conflict(frozen)
    elif frozen and _recorded_since_split(frozen, kept):
        kept.note_conflict(frozen, code="closed")


def _recorded_since_split(track: Track, kept: BranchEntry[RevealBody]) -> bool:
    """Whether the track took an outcome in this chain, between the split and the `fork` entry."""
    # The other branch's outcomes carry the seq of the `fork` entry, so the range leaves them out.
    since_split = range(kept.split, kept.entry.seq)
    if track.is_boxed:
        return track.tally.last in since_split
    track.chain.allowance.spend(charging.of_reading(track) + charges.TRY * track.tally.outcomes)
    return any(
        recorded.seq in since_split
        for slot, last_try in track.slots.filled()
        if last_try.seq >= kept.split
        for recorded in track.slots.tries(slot)
    )
