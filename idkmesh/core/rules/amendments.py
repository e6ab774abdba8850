"""The rule for `amendment`: before any result it governs, and after one it changes nothing.

One that governs takes the place of the freeze. Later entries must name it, and dates, pins and
anchors are held against it.
"""

from collections.abc import Iterator
from copy import copy
from typing import Any

from idkmesh_ledger.core.evaluators.registry import evaluator_of
from idkmesh_ledger.core.rules import calibration, lineage
from idkmesh_ledger.core.rules.definitions import check_criterion
from idkmesh_ledger.core.rules.freeze import check_labels
from idkmesh_ledger.core.rules.outcomes import gist, rescore
from idkmesh_ledger.core.state.cohort import (
    BURNED,
    FROZEN,
    TERMS,
    Cohort,
    frozen_cohort,
    get_cohort,
)
from idkmesh_ledger.core.state.slots import ERRORED, RECOMPUTED
from idkmesh_ledger.ledger.format.entry import Entry
from idkmesh_ledger.ledger.format.findings import refuse
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.ledger.verify.pages import Pages, dump_page

MAX_AMENDMENTS = 20  # each costs a verifier one more verdict
Terms = dict[str, Any]


def would_govern(cohort: Cohort) -> bool:
    has_begun = cohort.tally["first"] is not None or cohort.later_arm_names
    return cohort.state == FROZEN and not has_begun and cohort.record["revealed"] is None


def changed_items(cohort: Cohort, terms: Terms) -> list[int]:
    """The positions at which these terms' key is not the one that governs."""
    if terms.get("key") == cohort.definition["body"].get("key"):
        return []
    old, new = map(cohort.chain.holdings.records, (cohort.definition["body"]["key"], terms["key"]))
    return [at for at, (was, now) in enumerate(zip(old, new, strict=True)) if was != now]


def answered_slots(cohort: Cohort, positions: list[int]) -> Iterator[int]:
    per_item = cohort.slots.per_item
    for slot in (at * per_item + each for at in positions for each in range(per_item)):
        if (tries := cohort.slots.tries(slot)) and tries[-1].kind != ERRORED:
            yield slot


def amendment(chain: Chain, entry: Entry) -> None:
    cohort, body = frozen_cohort(chain, entry), entry.body
    terms = {name: body[name] for name in TERMS if name in body}
    check_terms(cohort, terms)
    frozen = cohort.definition["body"]
    before = {name: frozen[name] for name in TERMS if name in frozen}
    record = {"seq": entry.seq, "reason": body["reason"], "terms": terms, "governed": before}
    record["before_outcomes"] = would_govern(cohort)
    if record["before_outcomes"]:
        _govern(cohort, terms, entry)
    elif terms.get("results") != frozen.get("results"):
        detail = (
            f"{cohort.id} has a run, an outcome or a later arm, so its [results] are fixed. Undo "
            f"that edit, or freeze a successor with --supersedes {cohort.id}"
        )
        raise refuse("already-frozen", detail)
    elif evaluator_of(cohort).has_key and (positions := changed_items(cohort, terms)):
        _rescore(cohort, terms, positions, entry)
    chain.pages.edit(f"amendments/{cohort.number}", list).append(record)


def check_terms(cohort: Cohort, terms: Terms) -> None:
    if cohort.state == BURNED or len(cohort.amendments) == MAX_AMENDMENTS:
        cause = "is burned" if cohort.state == BURNED else f"has {MAX_AMENDMENTS} amendments"
        raise refuse("closed", f"{cohort.id} {cause}. Freeze a successor instead")
    frozen = cohort.definition["body"]
    if cohort.is_mesh or ("key" in terms) != ("key" in frozen):
        detail = f"only a cohort file can be amended, and only a key that {cohort.id} froze openly"
        raise refuse("already-frozen", detail)
    if "key" in terms:
        evaluator_of(cohort).take_key(cohort.chain, terms["key"], cohort.items.count)
    amended = cohort.under(terms)
    check_criterion(
        cohort.chain, amended.definition["body"], cohort.plan["evaluator"], cohort.items
    )
    check_labels(amended)


def _govern(cohort: Cohort, terms: Terms, entry: Entry) -> None:
    is_rekeyed = terms.get("key") != cohort.definition["body"].get("key")
    cohort.define(cohort.under(terms).definition)
    if is_rekeyed:  # what the freeze asked of its key, it asks of this one
        lineage.check_semantics(cohort, list(lineage.ancestors(cohort).values()), None)
        calibration.require_examples_hold(cohort)
    freeze = cohort.freeze.copy()
    body = {**freeze["body"], "warnings": entry.body.get("warnings", [])}
    freeze.update({"id": entry.id, "seq": entry.seq, "time": entry.time, "body": body})
    cohort.edit()["freeze"] = freeze


def _rescore(cohort: Cohort, terms: Terms, positions: list[int], entry: Entry) -> None:
    """The rules keep only a hash of each answer, so the entry says them again."""
    slots, body = list(answered_slots(cohort, positions)), entry.body
    answers = (
        cohort.chain.holdings.manifest(body["answers"], "answers") if "answers" in body else []
    )
    gists = [gist(cohort, evaluator_of(cohort), each) for each in answers]
    if gists != [cohort.slots.gist(slot) for slot in slots]:
        raise refuse("wrong-score", "it does not repeat the answers to the items whose key changes")
    number = len(cohort.amendments)
    cohort.edit()["rekeyed"].append(number)
    cohort.pages.put(
        f"rekeyed/{cohort.number}/{number}", [terms, dict.fromkeys(map(str, positions))]
    )
    for slot, answer in zip(slots, answers, strict=True):
        rescore(cohort, number, slot, answer)


def as_amended(cohort: Cohort, number: int) -> Cohort:
    """A scratch copy of the cohort, as if a late amendment governed."""
    pages, chain = cohort.pages, copy(cohort.chain)
    chain.pages = Pages(
        lambda name: None if pages.get(name) is None else dump_page(pages.get(name))
    )
    scratch = get_cohort(chain, cohort.id)
    scratch.define(scratch.under(cohort.amendments[number]["terms"]).definition)
    for slot, score in (pages.get(f"rescored/{cohort.number}/{number}") or {}).items():
        scratch.slots.score(int(slot), RECOMPUTED, score)
    return scratch
