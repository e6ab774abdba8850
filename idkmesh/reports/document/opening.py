"""What a reader must see first, from the claim alone."""

from collections.abc import Callable, Iterator

from idkmesh_ledger.core.model.contest import PRIVATE
from idkmesh_ledger.messages import count
from idkmesh_ledger.reports.document import methods
from idkmesh_ledger.reports.document.answers import ANSWERS
from idkmesh_ledger.reports.document.blocks import Fact, Item, Opening
from idkmesh_ledger.reports.document.contest import entered
from idkmesh_ledger.reports.document.findings import Findings, findings_of, sentence
from idkmesh_ledger.reports.document.ranking import best_first, can_be_ranked, leaves_out_a_score
from idkmesh_ledger.reports.document.scores import scores_in_words, unnamed
from idkmesh_ledger.reports.document.shown import Shown
from idkmesh_ledger.reports.document.signing import who_signed
from idkmesh_ledger.reports.document.verdicts import qualified, verdict_of
from idkmesh_ledger.reports.plain import listed
from idkmesh_ledger.reports.wording.rules import named

FIGURES_IN_OPENING = 3
_ARMS_IN_QUESTION = 3


def opening_of(shown: Shown) -> Opening:
    return Opening(
        question_of(shown),
        _subject(shown),
        verdict_of(shown),
        [fact for find in _FINDINGS for fact in find(shown)],
        [fact for answer in (*ANSWERS, who_signed) if (fact := answer(shown))],
    )


def title_of(shown: Shown) -> str:
    """The authors' own title, unless it only repeats the id."""
    title = shown.cohort.title.strip()
    return "" if title == shown.cohort.id else title


def question_of(shown: Shown) -> str:
    """The title, or else what the rule asks."""
    if shown.arm is None and title_of(shown):
        return title_of(shown)
    claim, wording = shown.claim, shown.wording
    if claim.result is None or wording is None:
        return f"A draft of the experiment {claim.id}"
    if _is_ruled_by_later_rule(shown) and shown.later_criterion:
        wording = shown.wording_for_any(shown.later_criterion, f"a {shown.later_noun}")
    if question := wording.question():
        return question
    if shown.cohort.contest and not shown.arm:
        return f"Who ranks first in the contest {claim.id}?"
    arms = [arm for track in shown.heading_tracks for arm in track.claim.coverage.errored_by_arm]
    items = count(claim.result.n - len(shown.voided), "item")
    if len(arms) == 1:
        return f"How does {named(arms[0])} do on {items}?"
    who = listed(list(map(named, arms))) if 0 < len(arms) <= _ARMS_IN_QUESTION else "the arms"
    return f"How do {who} compare on {items}?"


def _subject(shown: Shown) -> str:
    claim = shown.claim
    facts = list(_what_it_is(shown))
    if claim.result:
        facts.append(_items(shown))
    if claim.result and not shown.arm:
        facts.append(_who_takes_part(shown))
    if claim.due and not (claim.verdict or claim.burns):
        facts.append(f"due {claim.due}")
    return ", ".join(facts)


def _what_it_is(shown: Shown) -> Iterator[str]:
    cohort, arm = shown.cohort, shown.arm
    if arm is None:
        yield f"{'Contest' if cohort.contest else 'Cohort'} {cohort.id}"
        return
    title = f" ({title_of(shown)})" if title_of(shown) else ""
    yield f"{shown.later_noun.capitalize()} {arm.arm} of {cohort.id}{title}"
    if arm.tried > 1:
        yield f"one of {arm.tried:,} tried"
    if shown.is_passed_over:
        yield "left out of the final ranking"
    if arm.baseline:
        yield f"baseline {arm.baseline}"


def _items(shown: Shown) -> str:
    contest = shown.cohort.contest
    if contest and (parts := contest["parts"]):
        return f"{count(parts[PRIVATE], 'private item')} of {sum(parts.values()):,}"
    return items_in_words(shown)


def _who_takes_part(shown: Shown) -> str:
    """How many arms or submissions there are.

    It explains "arm", which a reader first meets here.
    """
    claim = shown.claim
    if claim.contest:
        return entered(claim.contest)
    frozen, later = len(claim.coverage.errored_by_arm), len(claim.later_arms)
    arms = count(frozen, "arm")
    if later:
        arms = f"{count(frozen, 'frozen arm')}, {count(later, 'later arm')}"
    return f"{arms} ({'system' if frozen + later == 1 else 'systems'} under test)"


def items_in_words(shown: Shown) -> str:
    """How many items the figures rest on."""
    assert shown.claim.result
    voided = len(shown.voided)
    items = count(shown.claim.result.n - voided, "item")
    return f"{items} (and {voided:,} void)" if voided else items


def _is_ruled_by_later_rule(shown: Shown) -> bool:
    result = shown.claim.result
    return result is not None and not shown.has_own_rule and not result.hypotheses


def later_rule(shown: Shown) -> str | None:
    criterion = shown.later_criterion
    if criterion is None:
        return None
    arm = "the submission" if shown.cohort.contest else "the arm"
    return shown.wording_for_any(criterion, arm).ruling(criterion)


def _rule(shown: Shown) -> Iterator[Fact]:
    if shown.wording and shown.has_own_rule:
        yield Fact("Rule", text=f"{shown.wording.ruling(shown.wording.criterion)}.")
    elif _is_ruled_by_later_rule(shown) and (rule := later_rule(shown)):
        yield Fact("Rule", text=f"For each {shown.later_noun}: {rule}.")


def _hypotheses(shown: Shown) -> Iterator[Fact]:
    claim, wording = shown.claim, shown.wording
    for name, ruling in wording.criterion.get("hypotheses", {}).items() if wording else ():
        assert wording
        word = qualified(shown, claim.hypotheses.get(name))
        if claim.verdict is None and shown.scored:
            word += f", so far {shown.scored.hypotheses[name]}"
        yield Fact(f"Hypothesis {name}", word, f"Its rule: {wording.ruling(ruling)}.")


def findings(shown: Shown) -> Findings:
    if shown.scored is None or shown.wording is None:
        return Findings([], [])
    return findings_of(shown.scored, shown.wording, shown.figure)


def _effect(shown: Shown) -> Iterator[Fact]:
    if deciding := findings(shown).deciding:
        name = "Effect, with gaps" if shown.claim.missing else "Effect"
        yield _figures(name, deciding)
    elif shown.is_headed_by_ranking:
        yield from _ranking(shown)
    elif shown.is_headed_by_later_arms:
        yield from _latest_arm(shown.later_arms[-1])
    elif scores := scores_in_words(shown):
        yield _figures("Scores", scores)


def _ranking(shown: Shown) -> Iterator[Fact]:
    rank_by = shown.later_terms.get("rank_by")
    if not can_be_ranked(shown):
        yield Fact("Scores", text="They leave errors out, so they are listed below with no rank.")
    elif ranked := best_first(shown):
        name = "Best scores" if len(ranked) > 1 else "Scores"
        if leaves_out_a_score(shown):
            name += " of those with no gap"
        yield _figures(name, [each.words for each in ranked])
    elif rank_by and not shown.claim.sealed:
        yield Fact("Ranking", text=f"It goes by {rank_by}, which only a leaderboard works out.")


def _win_rates(shown: Shown) -> Iterator[Fact]:
    if (script := shown.claim.script) and script["against"]:
        baseline = named(script["against"])
        text = f"Each score is a win rate against {baseline}, whose own answers score one half."
        yield Fact("Scale", text=text)


def _latest_arm(latest: Shown) -> Iterator[Fact]:
    assert latest.arm
    figures = findings(latest).deciding or scores_in_words(latest)
    word = f"{latest.arm.arm}: {qualified(latest, latest.claim.verdict)}"
    yield Fact("Latest arm", word, sentence(unnamed(figures[0], latest)) if figures else "")


def _figures(name: str, texts: list[str]) -> Fact:
    if len(texts) == 1:
        return Fact(name, text=sentence(texts[0]))
    items = [Item(text) for text in texts[:FIGURES_IN_OPENING]]
    if more := len(texts[FIGURES_IN_OPENING:]):
        items.append(Item(f"and {more:,} more below"))
    return Fact(name, items=items)


# What follows the verdict, in this order.
_FINDINGS: tuple[Callable[[Shown], Iterator[Fact]], ...] = (
    _rule,
    _hypotheses,
    _effect,
    methods.analysis,
    _win_rates,
)
