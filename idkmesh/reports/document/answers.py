"""How far a verdict can be relied on: the claim's three questions, answered in plain words."""

from collections import defaultdict
from collections.abc import Iterator

from idkmesh_ledger.core.claims.analysis import FAILED, REPORTED
from idkmesh_ledger.messages import count, some
from idkmesh_ledger.reports.document.blocks import Fact, Item, Tone
from idkmesh_ledger.reports.document.cautions import caution_item, lead_of
from idkmesh_ledger.reports.document.ranking import key_correction
from idkmesh_ledger.reports.document.shown import Shown
from idkmesh_ledger.reports.plain import listed

_ASSURANCES = ("recorded", "ordered", "preregistered")  # from the weakest
FIXED = "Fixed beforehand?"
_SCORES = "Who scored it?"
DOUBTS = "What could change it?"


def fixed_beforehand(shown: Shown) -> Fact:
    answer = _order_of_weakest(shown)
    return answer._replace(items=[*answer.items, *_draw(shown)])


def _draw(shown: Shown) -> Iterator[Item]:
    draw = shown.claim.draw
    if draw is None:
        return
    what = f"{draw['items']:,} of the {count(draw['pool'], 'item')}" if draw["items"] else "a seed"
    source = f"round {draw['round']} of the public beacon drand"
    if draw["randomness"] is None:
        yield Item(f"{source}, due at {draw['time']}, is to pick {what}; it is not recorded yet")
    elif draw["anchored"]:
        when = f"at {draw['time']}, after an outside party had attested the cohort's terms"
        yield Item(f"{source} picked {what} {when}")
    else:
        yield Item(f"{source} picked {what}, but nothing shows that the terms came first")


def _order_of_weakest(shown: Shown) -> Fact:
    """The answer to "Fixed beforehand?" for the weakest track that the headline speaks of."""
    tracks = shown.heading_tracks
    weakest = min(tracks, key=_strength)
    answer, assurance = order_of(weakest), weakest.claim.assurance
    if weakest is shown:
        return answer
    as_weak = [track for track in shown.later_arms if _strength(track) == _strength(weakest)]
    arms = some(track.arm.arm for track in as_weak if track.arm)
    if assurance == "recorded":
        text = f"Recorded after results existed: {arms}."
        return Fact(FIXED, "Not for every arm", text, "weak", code=answer.code)
    if assurance == "preregistered":
        text = f"The pin covers the terms for {arms}, and none of their results."
        return answer._replace(text=text)
    # An arm with no outcome yet takes even the latest pin to be in time.
    if not any(track.claim.outcomes for track in tracks if track.claim.assurance != assurance):
        return answer
    text = f"Outside evidence shows that the terms came first, but not for {arms}."
    return Fact(FIXED, "In part on the authors' word", text, "limited", code=answer.code)


def _strength(track: Shown) -> tuple[int, bool]:
    """A sort key for a track's evidence of order. A timestamp beats a pin, which has no time."""
    return _ASSURANCES.index(track.claim.assurance), track.claim.order == "anchored"


def order_of(shown: Shown) -> Fact:
    """The answer to "Fixed beforehand?" for one track alone."""
    claim = shown.claim
    word, text, tone = _order(shown)
    items = list(_why_no_stronger(shown)) if claim.assurance != "preregistered" else []
    return Fact(FIXED, word, text, tone, items, f"{claim.assurance}, {claim.order}")


def _order(shown: Shown) -> tuple[str, str, Tone]:
    claim, (start, _) = shown.claim, shown.start
    whose = _whose_results(shown)
    if claim.order == "not-frozen":
        return "No", "It is a draft, which can still change.", "weak"
    if claim.order == "retrospective":
        return "No", "It was recorded after results existed.", "weak"
    if claim.order == "anchored":
        text = (
            f"{', '.join(claim.anchored_by)} attested the {start} at {claim.anchored_at}, before "
            f"any result{whose} was entered. That does not show when the results were produced."
        )
        return "Yes, by an outside timestamp", text, "strong"
    if claim.assurance == "preregistered":
        text = f"The pin covers the {start}, and none of the results{whose}."
        return "Yes, if you had this pin before the results", text, "strong"
    text = f"The {start} comes first in their own record. No outside evidence confirms that."
    return "On the authors' word", text, "limited"


def _whose_results(shown: Shown) -> str:
    """Words such as " of this arm". Empty if the evidence came before every track's results."""
    if shown.arm:
        return " of this arm"
    is_of_all = all(arm.claim.assurance == "preregistered" for arm in shown.later_arms)
    return "" if is_of_all else " of the frozen arms"


def _why_no_stronger(shown: Shown) -> Iterator[Item]:
    claim, (start, _) = shown.claim, shown.start
    if claim.order_note:
        yield Item(claim.order_note)
    if shown.is_pinned and claim.assurance == "ordered":
        if claim.freeze_pinned:
            yield Item("your pin comes after the first run or outcome")
        else:
            yield Item(f"the {start} is NOT fixed by your pin")


def who_scored(shown: Shown) -> Fact:
    """The answer to "Who scored it?", for the weakest track that the headline speaks of."""
    tracks = [track for track in shown.heading_tracks if track.claim.outcomes]
    if not tracks:
        return Fact(_SCORES, "Nobody yet", "It has no outcomes.")
    weaker = (answer for answer in map(_scorer, tracks) if answer.tone != "strong")
    return next(weaker, _scorer(tracks[0]))


def _scorer(shown: Shown) -> Fact:
    claim = shown.claim
    items = [caution_item(each) for each in claim.cautions if each["code"] == "asserted-values"]
    tone: Tone = "limited" if items else "strong"
    what = "value" if claim.result and not claim.result.arms else "score"
    is_reported = claim.analysis is not None and claim.analysis["status"] in (REPORTED, FAILED)
    if is_reported and (claim.rerun or claim.scores == "recomputed"):
        text = f"The {what}s were computed again here, but the analysis was not."
        return Fact(_SCORES, "In part the authors", text, "limited", items, REPORTED)
    if claim.rerun:
        text = "The frozen script ran again here, and gave every score."
        return Fact(_SCORES, "This check did", text, tone, items, "recomputed")
    if claim.scores == "recomputed":
        text = "Every score was computed again from the recorded answers."
        if what == "value":
            text = "The rule itself compares each recorded value with the key or the items."
        return Fact(_SCORES, "This check did", text, tone, items, claim.scores)
    if claim.sealed:
        cohort = shown.cohort
        is_kept = cohort.standings or any(arm.standings for arm in cohort.later_arms)
        word = "The keeper, so far" if is_kept else "Not checkable yet"
        text = f"What is needed to check the {what}s stays sealed until the reveal."
        return Fact(_SCORES, word, text, "limited", items, "still-sealed")
    text = f"The {what}s are as reported, and were not computed again here."
    return Fact(_SCORES, "The authors or their runner", text, "limited", items, claim.scores)


def what_could_change_it(shown: Shown) -> Fact:
    items = [caution_item(caution, shown.claim) for caution in shown.grave]
    number = sum(len(track.own_grave) for track in shown.heading_tracks[1:]) + len(items)
    items += _of_later_arms(shown)
    # Another key may change no rank, and so be no grave caution, and still change the scores.
    correction = key_correction(shown) if shown.is_headed_by_ranking else None
    if correction:
        text = f"the answer key was corrected at entry {correction}, after the results"
        items.append(Item(f"{text}; a leaderboard gives the ranks under both keys"))
    if number:
        return Fact(DOUBTS, count(number, "grave caution"), "", "weak", items)
    if pending := "The corrected answer key" if correction else _pending(shown):
        return Fact(DOUBTS, pending, _never_ruled_out(shown), "limited", items)
    return Fact(DOUBTS, "Nothing on the record", _never_ruled_out(shown), "strong", items)


def _of_later_arms(shown: Shown) -> Iterator[Item]:
    """An item for each grave caution of later arms, naming them. The details are with each arm."""
    arms = defaultdict[tuple[str, str], dict[str, None]](dict)
    for track in shown.later_arms:
        assert track.arm
        for caution in track.own_grave:
            arms[lead_of(caution), caution["code"]][track.arm.arm] = None
    for (lead, code), names in arms.items():
        noun = shown.later_noun if len(names) == 1 else f"{shown.later_noun}s"
        yield Item(f"see the {noun} {some(names)}", lead, code)


def _pending(shown: Shown) -> str | None:
    claim = shown.claim
    if claim.result is None:
        return "Anything, until it is frozen"
    if shown.arm and shown.arm.withdrawn:
        return "It was withdrawn, and has no result"
    if claim.sealed and claim.verdict is None:
        return "The reveal, which is still to come"
    if claim.verdict == "INCOMPLETE" and claim.analysis and claim.analysis["status"] == FAILED:
        return "The analysis, which gave no numbers"
    if claim.draw and claim.draw["randomness"] is None:
        return "The draw, which is still to come"
    is_of_later_arms = shown.is_headed_by_later_arms
    tracks = shown.later_arms if is_of_later_arms else [shown]
    open_tracks = [t for t in tracks if t.claim.verdict in (None, "INCOMPLETE")]
    open_tracks = [t for t in open_tracks if not (t.arm and t.arm.withdrawn)]
    if missing := sum(track.claim.missing for track in open_tracks):
        return f"The {count(missing, 'missing outcome')}"
    return "It is not concluded" if claim.verdict is None and not is_of_later_arms else None


def _never_ruled_out(shown: Shown) -> str:
    tracks = shown.heading_tracks
    doubts = ["an earlier private trial"]
    if shown.cohort.contest or any(track.arm and track.arm.submitter for track in tracks):
        doubts = ["a leaked answer key", "one person entering under many names"]
    if any(track.claim.assurance != "preregistered" for track in tracks):
        doubts.append("a record rebuilt afterwards")
    doubts.append("made-up answers" if shown.claim.scores == "recomputed" else "made-up results")
    return f"The ledger cannot rule out {listed(doubts, 'or')}."


# The opening asks these in this order.
ANSWERS = (fixed_beforehand, who_scored, what_could_change_it)
