"""A verdict in a few words. Its label stands alone only where nothing takes it back."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from idkmesh_ledger.core.claims.analysis import FAILED, REPORTED
from idkmesh_ledger.core.criteria.language.labels import DESCRIPTIVE, INCOMPLETE, UNDEFINED
from idkmesh_ledger.core.model.criterion_terms import RulingTerms
from idkmesh_ledger.messages import count, some
from idkmesh_ledger.reports.document.blocks import Fact, Tone
from idkmesh_ledger.reports.document.ranking import key_correction, leaders
from idkmesh_ledger.reports.document.shown import Shown
from idkmesh_ledger.reports.plain import listed
from idkmesh_ledger.reports.wording.rules import is_pass_or_fail, named

_HYPOTHESES_NAMED = 3
_LEADERS_NAMED = 3
_UNSETTLED = {
    INCOMPLETE: "Missing outcomes could still change it.",
    UNDEFINED: "The rule cannot be worked out on these outcomes.",
}
_PASS_OR_FAIL = {"PASS": "The rule was met.", "FAIL": "The rule was not met."}


def verdict_of(shown: Shown) -> Fact:
    claim = shown.claim
    if claim.conflicts:
        return _verdict(
            "contested", "A forked branch contradicts it, so no verdict stands.", "weak"
        )
    if claim.burns:
        was = f"Its verdict, {_labels(shown)}, no longer stands."
        gloss = f"Its authors retired it. {was if claim.verdict else 'It had no verdict.'}"
        return _verdict("burned", gloss, "weak")
    if shown.arm and shown.arm.withdrawn:
        return _verdict("withdrawn", withdrawal_in_words(shown.arm.withdrawn), "weak")
    if shown.is_headed_by_later_arms:
        return _of_later_arms(shown)
    if claim.verdict is None:
        return _verdict("no verdict", _so_far(shown), "weak")
    word = qualified(shown, _labels(shown))
    if claim.order == "retrospective":
        return _verdict(word, "The rule may have been chosen with the results in view.", "weak")
    labels = [claim.verdict] if shown.has_own_rule else claim.hypotheses.values()
    if unsettled := [_UNSETTLED[label] for label in labels if label in _UNSETTLED]:
        has_failed = claim.analysis is not None and claim.analysis["status"] == FAILED
        return _verdict(
            word, "The analysis gave no numbers." if has_failed else unsettled[0], "weak"
        )
    return _verdict(word, _gloss(shown), "plain")


def withdrawal_in_words(reason: str) -> str:
    return f"No outcome was recorded for it. Its authors' reason: “{reason}”"


def _verdict(word: str, gloss: str, tone: Tone) -> Fact:
    return Fact("Verdict", word, gloss, tone)


def qualified(shown: Shown, label: str | None) -> str:
    """A verdict's or hypothesis's label with what weakens it, as in "PASS, but burned"."""
    claim = shown.claim
    if claim.conflicts:
        return "contested"
    if label is None:
        return "withdrawn" if shown.arm and shown.arm.withdrawn else "no verdict"
    if claim.burns:
        return f"{label}, but burned"
    if claim.order == "retrospective":
        return f"{label}, after the fact"
    analysis = claim.analysis
    is_reported = analysis and analysis["decides"] and analysis["status"] == REPORTED
    return f"{label}, as reported" if is_reported else label


def _labels(shown: Shown) -> str:
    """The verdict or, where there is no rule to give one, those of the hypotheses."""
    claim = shown.claim
    return (
        hypotheses_in_brief(shown)
        if claim.hypotheses and not shown.has_own_rule
        else str(claim.verdict)
    )


def hypotheses_in_brief(shown: Shown) -> str:
    hypotheses = shown.claim.hypotheses
    if len(hypotheses) <= _HYPOTHESES_NAMED:
        return ", ".join(map(" ".join, hypotheses.items()))
    return f"hypotheses: {_tally(hypotheses.values())}"


def _tally(labels: Iterable[str]) -> str:
    return "; ".join(f"{number:,} {label}" for label, number in Counter(labels).items())


def _gloss(shown: Shown) -> str:
    claim = shown.claim
    assert claim.result and claim.verdict
    if not shown.has_own_rule:
        return "Each hypothesis has its own rule." if claim.hypotheses else "No rule judges it."
    if is_pass_or_fail(claim.result.criterion):
        return _PASS_OR_FAIL[claim.verdict]
    return "The frozen rules give this label."


def _so_far(shown: Shown) -> str:
    if shown.claim.result is None:
        return "This is a draft."
    if shown.scored is None or not shown.has_own_rule:
        return "It has not been concluded."
    if shown.claim.analysis and shown.claim.analysis["decides"]:
        return "It has not been concluded, and its analysis runs only then."
    return f"It has not been concluded; so far the outcomes give {shown.scored.computed}."


def _of_later_arms(shown: Shown) -> Fact:
    arms = shown.later_arms
    is_weak = any(arm.claim.conflicts or arm.claim.order == "retrospective" for arm in arms)
    is_weak |= any(arm.claim.verdict in _UNSETTLED for arm in arms)
    tone: Tone = "weak" if is_weak else "plain"
    if shown.later_criterion is None and shown.cohort.contest:
        return _of_a_contest(shown, tone)
    if shown.later_criterion is None:
        word = f"{count(len(arms), 'later arm')}, scores only"
        return _verdict(word, "They joined after the freeze. No rule judges them.", tone)
    labels = _tally(qualified(arm, arm.claim.verdict) for arm in arms)
    each = "Each is judged alone." if shown.cohort.contest else "Each joined after the freeze."
    return _verdict(f"{shown.later_noun}s: {labels}", " ".join([each, *_failures(arms)]), tone)


def _of_a_contest(shown: Shown, tone: Tone) -> Fact:
    """The verdict of a contest with no rule to pass or fail: who won, once that can be said."""
    submissions = count(len(shown.later_arms), "submission")
    if shown.claim.sealed:
        gloss = "The final ranking comes when the keeper reveals what is sealed."
        return _verdict(f"{submissions}, no winner yet", gloss, tone)
    first = leaders(shown)
    if tone == "weak" or not first:
        gloss = "This report names no winner. The contest's leaderboard has its ranking."
        return _verdict(f"{submissions}, scores only", gloss, tone)
    who = listed(list(map(named, first))) if len(first) <= _LEADERS_NAMED else f"{len(first):,}"
    word = f"{who} ranks first" if len(first) == 1 else f"{who} tie for first"
    if key_correction(shown):
        word += ", by the uncorrected answer key"
    gloss = "That is by the final scores. No rule tests whether a lead is more than chance."
    return _verdict(word, gloss, tone)


def _failures(arms: list[Shown]) -> Iterator[str]:
    """For each verdict that is no success, a sentence with the arms that got it, latest first."""
    by_label = defaultdict[str, list[str]](list)
    for track in reversed(arms):
        if track.arm and track.claim.verdict and not is_success(track):
            by_label[qualified(track, track.claim.verdict)].append(track.arm.arm)
    return (f"{label}: {some(names)}." for label, names in by_label.items())


def is_success(shown: Shown) -> bool:
    """Whether nothing failed or is unsettled. Where later arms head the claim, one is enough."""
    claim = shown.claim
    if shown.is_headed_by_later_arms:
        return shown.later_criterion is None or any(map(is_success, shown.later_arms))
    if claim.result is None or claim.verdict is None:
        return False
    rulings = claim.result.criterion.get("hypotheses", {})
    return _is_met(claim.verdict, claim.result.criterion) and all(
        _is_met(label, rulings[name]) for name, label in claim.hypotheses.items()
    )


def _is_met(label: str, ruling: RulingTerms) -> bool:
    """Whether a label is a success.

    PASS and DESCRIPTIVE always are. Where the ruling cannot give PASS, so is any label but FAIL
    that a rule gives by holding.
    """
    if label.upper() in ("PASS", DESCRIPTIVE):
        return True
    others = [*(rule["verdict"] for rule in ruling["rules"]), ruling["otherwise"] or ""]
    if "PASS" in map(str.upper, others):
        return False
    return label.upper() != "FAIL" and label not in (*_UNSETTLED, ruling["otherwise"])
