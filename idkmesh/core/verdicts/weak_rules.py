"""Rules that ask nothing of an arm: one that cannot fail, and one that a constant answer meets."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

from idkmesh_ledger.core.criteria.evaluation import Evaluation
from idkmesh_ledger.core.criteria.language import reads
from idkmesh_ledger.core.criteria.language.criterion import Criterion
from idkmesh_ledger.core.evaluators.base import Evaluator
from idkmesh_ledger.core.evaluators.command import TIE
from idkmesh_ledger.core.evaluators.registry import evaluator_of
from idkmesh_ledger.core.model import charges
from idkmesh_ledger.core.model.bodies import Plan
from idkmesh_ledger.core.model.track import Track
from idkmesh_ledger.core.verdicts.columns import OutcomeColumns
from idkmesh_ledger.core.verdicts.compiling import criterion_of
from idkmesh_ledger.core.verdicts.deciding import (
    Labels,
    arms_read,
    arms_ruled_on,
    labels_under,
)
from idkmesh_ledger.core.verdicts.scenarios import (
    ALL_RIGHT,
    ALL_WRONG,
    Doubt,
    Fill,
    Scenario,
    every_slot,
)
from idkmesh_ledger.core.verdicts.what_if import right_or_wrong
from idkmesh_ledger.messages import shown

KeyRecords = Callable[[], Iterable[list[str]]]  # gives each item's accepted answers, in order


class FixedRule(NamedTuple):
    """A rule whose truth does not depend on the outcomes."""

    asks_nothing: bool  # it cannot fail, or it leaves a label other than FAIL as the only one
    sentence: str


def fixed_rules(track: Track) -> Iterator[FixedRule]:
    """Each rule that certainly cannot hold, or cannot fail, with so many items."""
    criterion, items = criterion_of(track), track.cohort.item_count
    columns = OutcomeColumns(track.cohort, arms_read(track), _every_arm(track, None))
    evaluation = Evaluation(
        criterion.program, columns, track.chain.allowance, fill_gaps=True, resamples=False
    )
    return fixed_rules_in(criterion, evaluation, items)


def fixed_rules_in(criterion: Criterion, evaluation: Evaluation, items: int) -> Iterator[FixedRule]:
    """As `fixed_rules`, given the criterion's evaluation with every outcome a gap."""
    for name, ruling in criterion.rulings.items():
        truths = [evaluation.truth(rule.condition) for rule in ruling.rules]
        none_can_hold = not any(True in truth for truth in truths)
        wins_by_default = none_can_hold and (ruling.otherwise or "").upper() != "FAIL"
        for rule, truth in zip(ruling.rules, truths, strict=True):
            if True in truth and False in truth:
                continue
            whose = f"{rule.verdict} of {name}" if name else rule.verdict
            cannot = "fail" if True in truth else "hold"
            sentence = (
                f"The rule for {whose}, {shown(rule.when)}, cannot {cannot} at n = {items}, "
                "whatever the outcomes."
            )
            yield FixedRule(True in truth or wins_by_default, sentence)


def passing_constant(track: Track, key_records: KeyRecords) -> str | None:
    """A sentence, if giving one answer to every item would pass where wrong answers would not."""
    criterion = criterion_of(track)
    reads_answers = reads.names_read(criterion) & right_or_wrong(track.cohort)
    if not reads_answers:
        return None
    # A rule that only compares arms gives the same whatever answer they share.
    if reads.only_compares_scores(criterion) and "against" not in track.cohort.plan:
        return None
    if_right = labels_under(track, _every_arm(track, ALL_RIGHT))
    if_wrong = labels_under(track, _every_arm(track, ALL_WRONG))
    passing = _passing_labels(track, if_right, if_wrong)
    if not passing:
        return None
    evaluator = evaluator_of(track.cohort)
    plan: Plan = {**track.cohort.plan, "extract": "whole"}
    positions = track.cohort.foreseen

    def counted_records() -> Iterator[list[str]]:
        return (each for position, each in enumerate(key_records()) if position in positions)

    for answer in _best_constants(evaluator, plan, counted_records):
        read = sum(len(answer) + sum(map(len, accepted)) for accepted in key_records())
        scoring = charges.SCORE * track.cohort.items.count + evaluator.work_for_a_byte(plan) * read
        track.chain.allowance.spend(scoring)
        scores = [float(evaluator.accepts(plan, accepted, answer)) for accepted in key_records()]
        labels = labels_under(track, _every_arm(track, _by_item(scores, answer)))
        for name, label in passing.items():
            if labels[name] == label:
                whose = f"{label} of {name}" if name else label
                return f"the constant answer {shown(answer)} would give {whose}"
    return None


def _by_item(scores: list[float], answer: str) -> Fill:
    return Fill(lambda slot: scores[slot.position], answer)


def _every_arm(track: Track, fill: Fill | None) -> Scenario:
    if fill is not None:  # a rating does not follow from an answer's being right
        fill = fill._replace(moves_numbers=False)
    doubts = dict.fromkeys(arms_ruled_on(track), Doubt(every_slot, fill))
    for name, arm in arms_ruled_on(track).items():
        if arm.name == track.cohort.plan.get("against"):  # whatever it answers
            doubts[name] = Doubt(every_slot, Fill(lambda slot: TIE))
    return Scenario(doubts=doubts)


def _passing_labels(track: Track, if_right: Labels, if_wrong: Labels) -> Labels:
    """By ruling, the label that right answers earn and wrong ones do not. PASS, where it exists."""
    passing = {}
    for name, ruling in criterion_of(track).rulings.items():
        labels = [*(rule.verdict for rule in ruling.rules), ruling.otherwise or ""]
        label = next((label for label in labels if label.upper() == "PASS"), if_right[name])
        if if_right[name] != if_wrong[name] != label and label in labels:
            passing[name] = label
    return passing


def _best_constants(evaluator: Evaluator, plan: Plan, key_records: KeyRecords) -> list[str]:
    """The commonest answer, and the middle number: any that most items have, in any spelling."""
    counts = Counter(answer for accepted in key_records() for answer in accepted)
    best = [answer for answer, _ in counts.most_common(1)]
    if plan.get("match") == "number":
        by_size = sorted(counts.elements(), key=partial(evaluator.number_in, plan))
        best += by_size[len(by_size) // 2 :][:1]
    return list(dict.fromkeys(best))
