"""The rule for `reveal`: sealed content must open its commitment, and then scores can be given."""

from typing import Any

from idkmesh_ledger.core.evaluators.base import check_values
from idkmesh_ledger.core.evaluators.registry import evaluator_of
from idkmesh_ledger.core.rules import calibration, standings
from idkmesh_ledger.core.rules.definitions import check_paths, hold_files
from idkmesh_ledger.core.rules.exposure import has_open_key, note_item_files, note_open_key
from idkmesh_ledger.core.state.cohort import Cohort, frozen_cohort
from idkmesh_ledger.core.state.items import table_items
from idkmesh_ledger.core.state.later_arms import parts_of
from idkmesh_ledger.core.state.slots import ASSERTED, RECOMPUTED, UNSCORED
from idkmesh_ledger.ledger.format.encoding import encode
from idkmesh_ledger.ledger.format.entry import Entry
from idkmesh_ledger.ledger.format.findings import refuse
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.ledger.verify.holdings import NEEDED
from idkmesh_ledger.store.objects import digest_of

_DOMAIN = b"idkmesh-ledger/seal/v1\n"


def commitment(salt: bytes, opening: dict[str, Any]) -> str:
    """Salted, since six yes/no answers fall to 64 guesses."""
    return digest_of(_DOMAIN + salt + encode(opening))


def unscored_slots(cohort: Cohort) -> list[tuple[Cohort, int]]:
    """Those of the cohort, then those of each later arm."""
    return [
        (part, slot)
        for part in parts_of(cohort)
        for slot, last in part.slots.filled(cohort.items.count)
        if last[0] == UNSCORED
    ]


def reveal(chain: Chain, entry: Entry) -> None:
    body = entry.body
    cohort = frozen_cohort(chain, entry)
    if not cohort.is_sealed:
        raise refuse("bad-reveal", f"{cohort.id} has nothing that is still sealed")
    salt = bytes.fromhex(body["salt"])
    opening = chain.holdings.manifest(body["opening"], "opening")
    sealed = cohort.definition["body"]["sealed"]
    if commitment(salt, opening) != sealed["commitment"]:
        raise refuse("bad-reveal", f"this content does not open the commitment of {cohort.id}")
    if opening["files"].keys() != set(sealed["paths"]):
        raise refuse("bad-reveal", "it opens other files than the cohort sealed")
    _complete_definition(cohort, opening, entry.seq)
    cohort.edit()["revealed"] = entry.seq
    _open_examples(cohort, salt, chain.holdings.manifest(body["examples"], "opened-examples"))
    scores = chain.holdings.manifest(body["scores"], "scores") if "scores" in body else []
    values = chain.holdings.manifest(body["values"], "values") if "values" in body else None
    _give_values(cohort, scores, values)
    _score(cohort, scores)
    if "notes" in body:
        notes = chain.holdings.manifest(body["notes"], "notes")
        if not evaluator_of(cohort).is_guarded or len(notes) != len(scores):
            raise refuse("malformed", "its notes must be one for each score by command@2")
    standings.check_published(cohort)


def _complete_definition(cohort: Cohort, opening: dict[str, Any], seq: int) -> None:
    chain, definition, items = cohort.chain, cohort.definition.copy(), cohort.items
    lacks_key = evaluator_of(cohort).holds_key(definition["body"]["inputs"]) and not cohort.key
    if ("items" in opening) != items.record["sealed"] or ("key" in opening) != lacks_key:
        raise refuse("bad-reveal", "it does not supply exactly what the cohort lacks")
    check_paths(opening["files"])
    hold_files(chain, opening["files"], seq)
    definition["files"] = {**definition["files"], **opening["files"]}
    if "items" in opening:
        chain.holdings.hold(opening["items"], NEEDED, seq)
        opened = table_items(chain, opening["items"])
        moved = any(was != now for was, now in items.same_ids(opened))
        if moved or opened.record["sealed"] or opened.record["groups"] != items.record["groups"]:
            raise refuse("bad-reveal", "its items do not have the frozen ids")
        if has_open_key(cohort):
            note_open_key(opened, cohort.record["seq"])
        definition["items"] = opened.number
        opened.edit()["cohorts"].append(cohort.id)
    if "key" in opening:
        chain.holdings.hold(opening["key"], NEEDED, seq)
        evaluator_of(cohort).take_key(chain, opening["key"], items.count)
        definition["key"] = opening["key"]
    cohort.define(definition)
    if "items" in opening:
        note_item_files(cohort)


def _open_examples(cohort: Cohort, salt: bytes, openings: list[dict[str, Any]]) -> None:
    """Those that the freeze rested on, and those of the latest calibration."""
    opened = {commitment(salt, opening): opening for opening in openings}
    cohort.pages.put(f"opened-examples/{cohort.number}", opened)
    latest = cohort.edit()["calibration"]
    for calibrated in filter(None, [cohort.freeze["calibration"], latest]):
        for example in calibrated["examples"].values():
            if "sealed" not in example:
                continue
            opening = opened.get(example["sealed"])
            if opening is None or opening["expect"] != example["expect"]:
                raise refuse("bad-reveal", "it does not open every sealed calibration example")
            calibration.check_score(cohort, {**opening, "score": example["score"]})
            opens = calibration.example_id(cohort, opening)
            example.update({"item": opening["item"], "class": opening["class"], "opens": opens})
            if calibrated is latest:
                calibration.remember(cohort, opening)
    cohort.pages.put(f"sealed-examples/{cohort.number}", {})


def _give_values(
    cohort: Cohort, scores: list[float | None], values: list[dict[str, Any]] | None
) -> None:
    """A sealed script's values waited with its scores."""
    declared = cohort.slots.values if evaluator_of(cohort).is_guarded else {}
    if not declared and values is None:
        return
    waiting = unscored_slots(cohort)
    if not declared or values is None or not len(values) == len(scores) == len(waiting):
        raise refuse("malformed", "it must state values exactly for a script that gives them")
    for (part, slot), score, given in zip(waiting, scores, values, strict=True):
        check_values({} if score is None else declared, given)
        part.slots.set_values(slot, given)


def _score(cohort: Cohort, stated: list[float | None]) -> None:
    waiting, evaluator = unscored_slots(cohort), evaluator_of(cohort)
    if len(stated) != (0 if evaluator.has_key else len(waiting)):
        raise refuse("wrong-score", "it must state one score for each outcome that a script judges")
    for number, (part, slot) in enumerate(waiting):
        tally = part.edit_tally()
        if (score := evaluator.score_held(part, slot)) is not None:
            part.slots.score(slot, RECOMPUTED, score)
        elif (score := stated[number]) is not None:
            part.slots.score(slot, ASSERTED, score)
            tally["asserted"] += 1
        else:
            # What the script could not score is a gap, so that claiming a failure buys nothing.
            tally["filled"] -= 1
        tally["unscored"] -= score is not None
