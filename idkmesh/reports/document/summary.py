"""A claim in a few words, and as a paragraph for a paper. Neither says more than its opening."""

from collections.abc import Iterator

from idkmesh_ledger.audit.verification import Verification
from idkmesh_ledger.core.model.contest import PRIVATE
from idkmesh_ledger.messages import count
from idkmesh_ledger.reports.document.answers import fixed_beforehand, who_scored
from idkmesh_ledger.reports.document.blocks import Marked, Summary
from idkmesh_ledger.reports.document.cautions import caution_item, lead_of
from idkmesh_ledger.reports.document.findings import sentence
from idkmesh_ledger.reports.document.later_arms import (
    PASSED_OVER,
    arm_figures,
    arm_verdict,
    how_many,
)
from idkmesh_ledger.reports.document.opening import findings, items_in_words, later_rule, title_of
from idkmesh_ledger.reports.document.scores import scores_in_words
from idkmesh_ledger.reports.document.shown import Shown
from idkmesh_ledger.reports.document.verdicts import hypotheses_in_brief, is_success, verdict_of
from idkmesh_ledger.reports.wording.rules import named


def summary_of(shown: Shown, result: Verification) -> Summary:
    grave = [*shown.grave, *(caution for arm in shown.later_arms for caution in arm.own_grave)]
    return Summary(
        name=shown.name,
        verdict=_verdict(shown),
        is_success=is_success(shown),
        order=_order(shown),
        later_arms=None if _speaks_of_later_arms(shown) else _later_arms(shown),
        cautions=list(dict.fromkeys(map(lead_of, grave))),
        paragraph=" ".join(_paragraph(shown, result)),
    )


def _speaks_of_later_arms(shown: Shown) -> bool:
    """Whether the short verdict is about the later arms. A burn or a fork takes their place."""
    return shown.is_headed_by_later_arms and not (shown.claim.burns or shown.claim.conflicts)


def _counted(word: str, cautions: int) -> str:
    return f"{word}, {count(cautions, 'caution')}" if cautions else word


def _verdict(shown: Shown) -> Marked:
    verdict, claim = verdict_of(shown), shown.claim
    word = verdict.word
    if shown.has_own_rule and claim.hypotheses and not (claim.burns or claim.conflicts):
        word += f" ({hypotheses_in_brief(shown)})"
    arms = shown.later_arms if _speaks_of_later_arms(shown) else []
    cautions = len(shown.grave) + sum(len(arm.own_grave) for arm in arms)
    is_in_doubt = cautions and verdict.tone == "plain"
    return Marked(_counted(word, cautions), "limited" if is_in_doubt else verdict.tone)


def _order(shown: Shown) -> Marked:
    tone = fixed_beforehand(shown).tone
    if tone == "strong":
        is_anchored = all(track.claim.order == "anchored" for track in shown.heading_tracks)
        return Marked("fixed first, timestamped" if is_anchored else "fixed first, by a pin", tone)
    if tone == "limited":
        return Marked("fixed first, authors say", tone)
    return Marked(
        "not fixed first" if shown.claim.assurance == "recorded" else "not all fixed first", tone
    )


def _later_arms(shown: Shown) -> Marked | None:
    if not shown.later_arms:
        return None
    cautions = sum(len(arm.own_grave) for arm in shown.later_arms)
    word = _counted(count(len(shown.later_arms), shown.later_noun), cautions)
    return Marked(word, "limited" if cautions else "plain")


def _paragraph(shown: Shown, result: Verification) -> Iterator[str]:
    claim = shown.claim
    yield from _how_it_was_fixed(shown, f"the ledger {result.origin}")
    yield from _pool(shown)
    if claim.result:
        yield from _what_came_of_it(shown)
        yield from _each_later_arm(shown)
    if shown.grave:
        yield f"To weigh with it: {_cautions(shown, are_own=False)}."
    yield "The ledger cannot show that no experiment was run outside it."
    if claim.terms_entry:
        yield f"The pin of its terms is {claim.terms_entry}."
    yield (
        f"The ledger's first {count(result.size, 'entry', 'entries')} can be checked with "
        f"idkmesh-ledger; the last has the id {result.head}."
    )


def _cautions(shown: Shown, *, are_own: bool) -> str:
    items = map(caution_item, shown.own_grave if are_own else shown.grave)
    return "; ".join(f"{item.lead.lower()} ({item.text.removesuffix('.')})" for item in items)


def _how_it_was_fixed(shown: Shown, ledger: str) -> Iterator[str]:
    claim, (start, _) = shown.claim, shown.start
    title = f" (“{title_of(shown)}”)" if title_of(shown) else ""
    subject = f"The experiment {claim.id}{title}"
    if claim.order == "not-frozen":
        yield f"{subject} is a draft in {ledger}: it is not frozen, and can still change."
        return
    amended = (
        f", and amended at entry {shown.governing_amendment}" if shown.governing_amendment else ""
    )
    yield f"{subject} was frozen at entry {claim.freeze_seq} of {ledger}{amended}."
    if shown.arm:
        among = f", as one of {shown.arm.tried:,} that were tried" if shown.arm.tried > 1 else ""
        yield f"The arm {named(shown.arm.arm)} joined it at entry {shown.arm.seq}{among}."
    if shown.is_passed_over:
        yield sentence(PASSED_OVER)
    if claim.order == "retrospective":
        yield (
            "It was recorded after results existed, so the ledger does not show that its design "
            "came first."
        )
    elif whose := _anchored_in_time(shown):
        yield (
            f"{', '.join(claim.anchored_by)} attested that {start} at {claim.anchored_at}, "
            f"before any run or outcome was entered for {whose}."
        )
    else:
        yield (
            f"That {start} precedes every outcome recorded for it, in a chain signed "
            "by the ledger's own key holders; no trusted anchor confirms this order."
        )


def _anchored_in_time(shown: Shown) -> str | None:
    """Whose results all came after a trusted anchor: "it", "its frozen arms", or None."""
    if shown.claim.order != "anchored":
        return None
    if all(arm.claim.order == "anchored" for arm in shown.later_arms):
        return "it"
    return "its frozen arms" if shown.claim.outcomes else None


def _pool(shown: Shown) -> Iterator[str]:
    """Sentences on a draw or a private part, by which only some of the frozen items count."""
    draw, contest = shown.cohort.draw, shown.cohort.contest
    if draw and draw["items"]:
        were = "are to be" if draw["randomness"] is None else "were"
        yield (
            f"From a frozen pool of {count(draw['pool'], 'item')}, {draw['items']:,} {were} drawn "
            f"by round {draw['round']} of the public beacon drand."
        )
    if contest and contest["parts"]:
        pool, private = sum(contest["parts"].values()), contest["parts"][PRIVATE]
        yield f"It is a contest, scored on the private part: {private:,} of {count(pool, 'item')}."


def _what_came_of_it(shown: Shown) -> Iterator[str]:
    claim, wording = shown.claim, shown.wording
    assert wording
    if shown.has_own_rule:
        yield f"Its rule is: {wording.ruling(wording.criterion)}."
    items, gives = items_in_words(shown), "gave" if claim.burns else "gives"
    if claim.conflicts:
        yield f"It has {items}, and is contested by a forked branch, so no verdict stands."
    elif shown.arm and shown.arm.withdrawn:
        yield "It was withdrawn before any outcome was recorded for it."
    elif claim.verdict and shown.has_own_rule:
        yield f"On {items}, that {gives} the verdict {claim.verdict}."
    elif claim.verdict or shown.is_headed_by_later_arms:
        yield f"It has {items}, and no rule of its own."
    else:
        yield f"It has {items}, and has not been concluded."
    for name, ruling in wording.criterion.get("hypotheses", {}).items():
        label = "no verdict" if claim.conflicts else claim.hypotheses.get(name, "no verdict")
        yield f"The hypothesis {name} ({wording.ruling(ruling)}) gets {label}."
    yield from map(sentence, dict.fromkeys([*findings(shown).deciding, *scores_in_words(shown)]))
    if claim.missing and claim.outcomes:
        yield f"These figures leave out {count(claim.missing, 'missing outcome')}."
    if (scorer := who_scored(shown)).tone == "limited":
        yield scorer.text
        yield from (sentence(item.text) for item in scorer.items)
    if late := sum(not each["before_outcomes"] for each in claim.amendments):
        yield f"This leaves aside {count(late, 'amendment')} made post hoc."


def _each_later_arm(shown: Shown) -> Iterator[str]:
    if not shown.later_arms:
        return
    number, rule = how_many(shown, len(shown.later_arms)), later_rule(shown)
    yield f"{number}, each under the rule: {rule}." if rule else f"{number}."
    for track in shown.later_arms:
        assert track.arm
        said = [arm_verdict(track), *(arm_figures(track) or ["no score"])]
        if track.is_passed_over:
            said.append(PASSED_OVER)
        if track.own_grave:
            said.append(f"to weigh with it: {_cautions(track, are_own=True)}")
        yield f"For {named(track.arm.arm)}: {'; '.join(filter(None, said))}."
