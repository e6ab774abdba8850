"""`freeze`: a draft becomes a frozen cohort, whose definition no `cohort` entry can replace.

Runs and outcomes must name this entry, which is how the chain shows that they came after it.
"""

from collections.abc import Callable

from idkmesh_ledger.core.history import examples, exposure, lineage
from idkmesh_ledger.core.model.bodies import FreezeBody, Signed
from idkmesh_ledger.core.model.branches import item_sets_on_branches
from idkmesh_ledger.core.model.cohort import Cohort, Freeze, declared_seen, get_cohort
from idkmesh_ledger.core.model.draw import OtherRound
from idkmesh_ledger.core.model.examples import GREEN, MISSING, RED, Calibration
from idkmesh_ledger.core.model.items import item_set_numbers
from idkmesh_ledger.core.model.track import frozen_track
from idkmesh_ledger.core.rules.contest import require_box_key
from idkmesh_ledger.core.rules.draw import require_round
from idkmesh_ledger.core.rules.kept import BranchEntry, earlier_of
from idkmesh_ledger.ledger.format.findings import Finding, RefusedError, refuse
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.messages import some


def rule(chain: Chain, entry: Signed[FreezeBody]) -> None:
    """Freeze a draft, unless something in this ledger speaks against its definition."""
    body = entry.body
    cohort = get_cohort(chain, body["cohort"])
    # 1. The cohort is a draft.
    cohort.require_draft("it cannot be frozen again")
    # 2. The entry names the draft's latest definition, and that definition is complete. It names
    #    a round just if the cohort has a draw, and a key for boxes just if it is a contest.
    if body["definition"] != cohort.definition.digest:
        raise refuse("malformed", f"{body['definition']} is not the definition of {cohort.id}")
    if reason := cohort.definition.unfreezable:
        raise refuse("malformed", f"{cohort.id} is not ready to be frozen: {reason}")
    require_round("round" in body, is_due=cohort.awaits_draw)
    require_box_key(cohort, body)

    # Check 6 asks whether it is retrospective, so mark that now. A refusal undoes every change.
    if "retrospective" in body:
        frozen_track(cohort).make_retrospective("its author declared that results already existed")
    calibration = examples.current_calibration(cohort)
    predecessors = list(lineage.ancestors(cohort).values())
    seen = declared_seen(chain, body)
    _require_all(
        # 3. No verdict's label reads like another.
        lambda: require_distinct_labels(cohort),
        # 4. It supersedes every burned cohort that has one of its items.
        lambda: require_declared_lineage(cohort, exposure.burned_sharing(cohort)),
        # 5. If a predecessor was burned for an evaluator defect, this cohort scores in another
        #    way, and its calibration, if it has one, came after that burn.
        lambda: lineage.require_new_semantics(cohort, predecessors, calibration),
        # 6. Its calibration is green, or is missing and may be waived.
        lambda: _require_calibration(cohort, calibration, "uncalibrated" in body, predecessors),
        # 7. Each item that has an outcome in this ledger is declared seen.
        lambda: _require_declared_seen(cohort, seen, entry.seq),
    )

    cohort.edit().freeze = Freeze(
        id=entry.id,
        seq=entry.seq,
        time=entry.time,
        signer=entry.signer,
        first_id=entry.id,  # an amendment can move `id` and `seq`, but never these two
        first_seq=entry.seq,
        holder=chain.roster.members[entry.signer.hex()]["holder"],
        rules=cohort.version.number,  # from now on, an upgrade of the ledger changes nothing for it
        body=body,
        calibration=calibration,
    )
    if "round" in body:
        _note_round(cohort, entry.seq)
    # So that later cohorts on the same items, or the same items file, find this one.
    cohort.items.edit().cohorts.append(cohort.id)
    exposure.note_item_files(cohort)


def _note_round(cohort: Cohort, seq: int) -> None:
    state = cohort.edit()
    state.first_round_at = earlier_of(state.first_round_at, seq)


def _require_all(*checks: Callable[[], None]) -> None:
    """Run every check, so that an author hears all the objections at once."""
    findings: list[Finding] = []
    for check in checks:
        try:
            check()
        except RefusedError as error:
            findings += error.findings
    if findings:
        raise RefusedError(findings)


def require_distinct_labels(cohort: Cohort) -> None:
    """Refuse a label such as "PA55", which a reader could take for another."""
    # These are slow to load, and most commands freeze nothing.
    from idkmesh_ledger.core.criteria.language import labels, later, reads
    from idkmesh_ledger.core.verdicts.compiling import criterion_of, shape_of

    if not cohort.version.refuses_lookalike_labels:  # the first version of the rules
        return
    terms = cohort.definition.criterion
    given = reads.labels(criterion_of(frozen_track(cohort)))
    if "later_arms" in terms:
        given += reads.labels(later.later_criterion(terms, shape_of(cohort)))
    lookalike = next(iter(labels.lookalikes(*given)), None)
    if lookalike:
        raise refuse("lookalike-label", f"{lookalike}. Give it a name that nobody could mistake")


def require_declared_lineage(cohort: Cohort, sharing_items: list[Cohort]) -> None:
    """Refuse a cohort that does not supersede, directly or not, a burned one among these."""
    predecessors = lineage.ancestors(cohort)
    for other in sharing_items:
        if other.is_burned and other.id not in predecessors:
            raise refuse(
                "undeclared-lineage",
                f"{cohort.id} shares items with the burned cohort {other.id}. "
                f"Say so with --supersedes {other.id}, or leave those items out",
            )


def _require_calibration(
    cohort: Cohort, calibration: Calibration | None, is_waived: bool, predecessors: list[Cohort]
) -> None:
    """Refuse a freeze unless its calibration is green, or is missing and rightly waived.

    `calibration` is None if none covers the present definition and examples.
    """
    if not examples.can_be_calibrated(cohort):  # as with scores that a harness reports
        return
    # Examples that its items already have must be run. No waiver excuses that.
    if calibration is None and examples.live_examples(cohort):
        detail = f"earlier examples for these items have not been run; `calibrate {cohort.id}`"
        raise refuse("uncalibrated", detail)
    # Green: it judged enough examples rightly, among them a good one and a bad one.
    if calibration and calibration.status == GREEN:
        return
    # Red: it misjudged too many. No waiver excuses that either.
    if calibration and calibration.status == RED:
        raise refuse("uncalibrated", _why_red(calibration))
    # Missing: it lacks such examples. The author may waive that, on the record. After an
    # evaluator defect, a waiver counts only for a retrospective cohort, which does not claim
    # that it was frozen before its results existed.
    defective = [old.id for old in predecessors if old.is_defective]
    is_retrospective = frozen_track(cohort).state.retrospective is not None
    if not is_waived or (defective and not is_retrospective):
        raise refuse("uncalibrated", _why_missing(cohort, calibration, defective))


def _why_red(calibration: Calibration) -> str:
    plans = some(name for name, status in calibration.plans.items() if status == RED)
    mistakes = (
        f"{'rejects' if example.expect == 'accept' else 'accepts'} "
        f"{example.label or 'the example'} {key[:12]}"
        for key, example in calibration.examples.items()
        if example.is_misjudged
    )
    return (
        f"the calibration of {plans} is red: the evaluator {some(mistakes)}. Fix the plan, "
        "or retract a mistaken example with a reason. A red calibration cannot be waived"
    )


def _why_missing(cohort: Cohort, calibration: Calibration | None, defective: list[str]) -> str:
    statuses = calibration.plans if calibration else {cohort.id: MISSING}
    plans = some(name for name, status in statuses.items() if status == MISSING)
    lacking = f"{plans} lacks a legitimate example accepted and an adversarial one rejected"
    remedy = "Name a table of them as `examples` under [plan]"
    if cohort.is_mesh:
        remedy = f"Run `calibrate {cohort.id} EXAMPLES` on its draft (`append cohort` makes one)"
    if defective:
        return (
            f"{lacking}. After the evaluator defect of {some(defective)}, only a retrospective "
            f"freeze can waive that. {remedy}"
        )
    return f"{lacking}. {remedy}, or waive it on the record with --uncalibrated REASON"


def _require_declared_seen(cohort: Cohort, declared: list[str] | None, seq: int) -> None:
    """Refuse items that have outcomes but are not in `declared`, where None declares them all."""
    if declared is None:  # every item is declared seen
        return
    with_outcomes = exposure.exposed(cohort, seq, only_by_outcomes=True)
    undeclared = with_outcomes - {cohort.position(item) for item in declared}
    if undeclared:
        raise refuse("seen-item", exposure.seen_message(exposure.ids_at(cohort, undeclared)))


def on_branch(kept: BranchEntry[FreezeBody]) -> None:
    """For a freeze of another branch, which `rule` has just accepted or refused.

    A refused one *contests* its cohort, whose verdict then reads CONTESTED. It does not if this
    chain has already frozen that cohort with an identical body. Any round that it names counts as
    named at the split.
    """
    track = kept.track(kept.body["cohort"])  # the frozen arms. None if this chain lacks the cohort
    if track and "round" in kept.body:
        _note_round(track.cohort, kept.split)
    if not kept.refusal:
        return
    if track and kept.refusal in ("malformed", "already-frozen"):
        _assume_any_items_if_unknown(kept, track.cohort)
    if track and kept.refusal == "already-frozen" and kept.body == track.cohort.freeze.body:
        return
    kept.note_conflict(track)
    if track and "round" in kept.body:
        track.cohort.other_rounds.edit().append(OtherRound(int(kept.body["round"]), None))


def _assume_any_items_if_unknown(kept: BranchEntry[FreezeBody], cohort: Cohort) -> None:
    """The other branch may go on to run what it froze, so we must know which items it exposes.

    It may have frozen another definition than ours, whose items none of its `cohort` entries has
    told us. Then assume that they are any of those now in the ledger.
    """
    known = item_sets_on_branches(kept.chain)
    if kept.body["definition"] != cohort.definition.digest and cohort.id not in known.read():
        known.edit()[cohort.id] = list(item_set_numbers(kept.chain).read().values())
