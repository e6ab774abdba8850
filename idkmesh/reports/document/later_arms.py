"""Every arm that joined after the freeze, each with its score, its verdict and its own doubts."""

from collections.abc import Iterator

from idkmesh_ledger.core.model.track import WITHDRAWN
from idkmesh_ledger.messages import count
from idkmesh_ledger.reports.document.answers import order_of
from idkmesh_ledger.reports.document.blocks import Block, Fact, Facts, Item, Paragraph, Tone
from idkmesh_ledger.reports.document.cautions import caution_item
from idkmesh_ledger.reports.document.findings import sentence
from idkmesh_ledger.reports.document.notes import notes_of_track
from idkmesh_ledger.reports.document.opening import findings, later_rule
from idkmesh_ledger.reports.document.scores import scores_in_words, standing_in_words, unnamed
from idkmesh_ledger.reports.document.shown import Shown
from idkmesh_ledger.reports.document.signing import key_in_words
from idkmesh_ledger.reports.document.verdicts import qualified, verdict_of, withdrawal_in_words

PASSED_OVER = "the final ranking counts another submission by the same signer"


def later_arms(shown: Shown) -> Iterator[Block]:
    if not shown.later_arms:
        return
    said = []
    if not shown.is_headed_by_later_arms:  # or else the opening has their rule
        rule = later_rule(shown)
        said += ["None changes the verdict above."]
        said += [f"The rule for each: {rule}." if rule else "No rule judges them."]
    tried = shown.cohort.later_arms[0].tried
    if tried > 1:
        said.append(f"{how_many(shown, tried)}, and no figure is corrected for that.")
    if said:
        yield Paragraph(" ".join(said))
    yield Facts([_later_arm(track, shown) for track in shown.later_arms])


def how_many(shown: Shown, number: int) -> str:
    if shown.cohort.contest:
        return f"The contest has {count(number, 'submission')}"
    return f"{count(number, 'arm')} joined later"


def arm_verdict(track: Shown) -> str:
    """A later arm's verdict in words. Empty if no rule judges it and nothing weakens its score."""
    claim = track.claim
    if track.has_own_rule or claim.conflicts or claim.state == WITHDRAWN:
        return qualified(track, claim.verdict)
    return "after the fact" if claim.order == "retrospective" else ""


def arm_figures(track: Shown) -> list[str]:
    """A later arm's score, and then the numbers that its rule reads, in words."""
    texts = dict.fromkeys([*scores_in_words(track), *findings(track).deciding])
    return [unnamed(text, track) for text in texts]


def _later_arm(track: Shown, cohort: Shown) -> Fact:
    assert track.arm
    tone: Tone = verdict_of(track).tone if track.claim.verdict else "plain"
    if track.own_grave:
        tone = "weak"
    # Particulars that the cohort's own caution has are given there.
    items = [
        caution_item(each, None if each in cohort.claim.cautions else track.claim)
        for each in track.own_grave
    ]
    items += [*_origin(track, cohort), *notes_of_track(track, cohort)]
    text = " ".join(map(sentence, arm_figures(track))) or _without_a_score(track)
    if track.arm.withdrawn:
        text = withdrawal_in_words(track.arm.withdrawn)
    word = arm_verdict(track) or ("in doubt" if track.own_grave else "")
    return Fact(track.arm.arm, word, text, tone, items)


def _without_a_score(track: Shown) -> str:
    if track.scored:
        return "Its values are recorded, and give no score by themselves."
    is_final = track.cohort.contest is not None and not track.claim.sealed
    return "It has no score." if is_final else "It has no score yet."


def _origin(track: Shown, cohort: Shown) -> Iterator[Item]:
    arm = track.arm
    assert arm
    facts = [f"{'submitted' if arm.submitter else 'announced'} at entry {arm.seq}"]
    if arm.signed_by and (arm.submitter or arm.signed_by != cohort.claim.signed_by):
        facts[0] += f" by {key_in_words(arm.signed_by, track.has_signers)}"
    if arm.submitter:
        facts[0] += ", blind" if arm.blind else ", not blind"
    if track.is_passed_over:
        facts.append(PASSED_OVER)
    if arm.model:
        facts.append(f"model: {arm.model}")
    if arm.baseline:
        facts.append(f"baseline: {arm.baseline}")
    if arm.commit:
        facts.append(f"said to be of commit {arm.commit}")
    if arm.files:
        facts.append(f"with {count(len(arm.files), 'frozen file')}")
    yield Item("; ".join(facts))
    order = order_of(track)
    if order.word != order_of(cohort).word:
        reasons = "; ".join(item.text for item in order.items)
        yield Item(f"{order.word} ({reasons})" if reasons else order.word, "Fixed beforehand")
    if track.scored and track.scored.arms:  # otherwise a standing is its score
        yield from (
            Item(unnamed(standing_in_words(each, track), track)) for each in track.claim.standings
        )
