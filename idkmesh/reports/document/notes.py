"""What else is on the record, and leaves the verdict in no doubt. Each thing is said once."""

from collections.abc import Callable, Iterator

from idkmesh_ledger.core.claims.analysis import FAILED
from idkmesh_ledger.core.claims.fields import AnalysisClaim, Result
from idkmesh_ledger.core.evaluators.registry import evaluator_named
from idkmesh_ledger.messages import count, some
from idkmesh_ledger.reports.document.blocks import Item
from idkmesh_ledger.reports.document.cautions import caution_item
from idkmesh_ledger.reports.document.shown import Shown
from idkmesh_ledger.reports.plain import setting

# The opening says who scored it. The others only count what is listed here in full.
_SAID_ELSEWHERE = (
    *("asserted-values", "asserted-scores", "still-sealed"),
    *("disclosures", "freeze-warnings", "supersedes"),
)


def notes_of(shown: Shown) -> list[Item]:
    return [item for find in (*_OF_A_TRACK, *_OF_ITS_COHORT) for item in find(shown)]


def notes_of_track(track: Shown, cohort: Shown) -> Iterator[Item]:
    """The notes on a later arm that its cohort's notes do not have."""
    assert track.arm
    own = [each for each in track.arm.cautions if each not in cohort.claim.cautions]
    for caution in own:
        if not caution["grave"] and caution["code"] not in _SAID_ELSEWHERE:
            yield caution_item(caution, track.claim)
    for disclosure in track.claim.disclosures:
        if disclosure["item"] is None:
            yield Item(disclosure["text"], "Disclosed")
    yield from _unextracted(track)


def _all_is_well(shown: Shown) -> Iterator[Item]:
    """Notes that no outcome is missing and that the items are fresh, where that is so."""
    claim = shown.claim
    if claim.outcomes and not claim.missing:
        whose = " of the frozen arms" if claim.later_arms else ""
        yield Item(f"all {count(claim.coverage.expected, 'outcome')}{whose} are recorded")
    if claim.exposure.status == "fresh" and claim.order != "retrospective":
        yield Item("no item had an earlier run, outcome or revealed key in this ledger")


def _cautions(shown: Shown) -> Iterator[Item]:
    for caution in shown.claim.cautions:
        if not caution["grave"] and caution["code"] not in _SAID_ELSEWHERE:
            yield caution_item(caution, shown.claim)


def _disclosures(shown: Shown) -> Iterator[Item]:
    for each in shown.claim.disclosures:
        about = f", of item {each['item']}" if each["item"] else ""
        yield Item(
            each["text"], f"Voided item {each['item']}" if each["void"] else f"Disclosed{about}"
        )


def other_readings(result: Result, analysis: AnalysisClaim | None) -> Iterator[Item]:
    """Notes on the verdict with voided, disclosed or missing items.

    A verdict that would differ is a grave caution instead.
    """
    if result.effective_n != result.n:
        yield Item(
            f"without the items that a disclosure names, effective n = {result.effective_n:,}"
        )
    if result.without_voids == result.computed:
        yield Item("the verdict is the same with the voided items left in")
    if result.without_disclosed == result.computed:
        yield Item("the verdict is the same without the disclosed items")
    if result.incomplete:
        has_failed = analysis is not None and analysis["status"] == FAILED
        lacking = "without the analysis" if has_failed else "with outcomes missing"
        yield Item(result.incomplete, f"Concluded {lacking}")


def _other_readings(shown: Shown) -> Iterator[Item]:
    result = shown.claim.result
    if result and (shown.scored or shown.claim.verdict):
        yield from other_readings(result, shown.claim.analysis)
        if shown.claim.conflicts:
            conflicts = count(shown.claim.conflicts, "entry", "entries")
            yield Item(f"a forked branch has {conflicts} in conflict with this one")
            yield Item(f"this branch alone gives {result.computed}")


def _unextracted(shown: Shown) -> Iterator[Item]:
    if lost := [f"{number:,} of {arm}" for arm, number in shown.claim.unextracted.items()]:
        yield Item(f"answers that could not be extracted, and score 0: {', '.join(lost)}")


def _signers(shown: Shown) -> Iterator[Item]:
    if number := shown.claim.coverage.by_other_keys:
        yield Item(
            f"{count(number, 'outcome')} signed by a key other than the freezer's, "
            "which need not be another person's"
        )


def _freeze_warnings(shown: Shown) -> Iterator[Item]:
    grave = " ".join(caution["detail"] for caution in shown.grave)
    for warning in shown.claim.freeze_warnings:
        if warning.removesuffix(".") not in grave:
            yield Item(warning, "Warned at the freeze")


def _other_cohorts(shown: Shown) -> Iterator[Item]:
    claim = shown.claim
    if claim.supersedes:
        yield Item(f"it supersedes {some(claim.supersedes)}")
    has_siblings = any(each["code"] == "sibling-cohorts" for each in claim.cautions)
    if claim.exposure.shared_with and not has_siblings:
        yield Item(f"it shares items with {some(claim.exposure.shared_with)}")
    if claim.exposure.uncompared:
        yield Item(f"not compared with the sealed items of {some(claim.exposure.uncompared)}")


def _calibration(shown: Shown) -> Iterator[Item]:
    claim = shown.claim
    found = claim.calibration
    if found.examples:
        right = sum(not example["misjudged"] for example in found.examples)
        tally = f"the evaluator judged {right:,} of {count(len(found.examples), 'example')} right"
        has_script = any(evaluator_named(name).runs_script for name in claim.evaluators)
        tally += ", after the freeze" if found.later else ""
        tally += (
            ", on the signer's word" if (has_script and not claim.rerun) or claim.sealed else ""
        )
        yield Item(tally, "Calibration")
    elif found.status == "green":
        yield Item("passed, with examples derived from the key", "Calibration")
    if found.blind_to:
        yield Item("; ".join(found.blind_to), "The evaluator cannot detect")


def _scoring(shown: Shown) -> Iterator[Item]:
    script, tolerance = shown.claim.script, shown.claim.tolerance
    if tolerance:
        yield Item(f"an answer counts as right within a tolerance of {setting(tolerance)}")
    if script and script["network"]:
        yield Item("the script may use the network, and what answers it there is not frozen")
    if script and script["env"]:
        yield Item(f"the script is given {', '.join(script['env'])}, whose values are not frozen")
    if script and script["agreement"] < 1:
        share = setting(script["agreement"])
        yield Item(f"a reproduction need get only a share of {share} of the scores again")


_Notes = tuple[Callable[[Shown], Iterator[Item]], ...]
_OF_A_TRACK: _Notes = (
    _cautions,
    _disclosures,
    _other_readings,
    _unextracted,
    _signers,
    _all_is_well,
)
_OF_ITS_COHORT: _Notes = (_freeze_warnings, _other_cohorts, _calibration, _scoring)
