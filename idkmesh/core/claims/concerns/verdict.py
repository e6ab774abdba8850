"""Cautions about whether the same record could give another verdict."""

from bisect import bisect_right
from collections.abc import Iterator

from idkmesh_ledger.core.claims.concerns.record import counts_by_arm
from idkmesh_ledger.core.claims.subject import Note, Subject
from idkmesh_ledger.core.criteria.language import reads
from idkmesh_ledger.core.criteria.results import ERROR
from idkmesh_ledger.core.model.slots import UNSCORED, Slot
from idkmesh_ledger.core.model.track import Track, disclosed_items, frozen_track
from idkmesh_ledger.core.verdicts.columns import OutcomeColumns, TrackArm
from idkmesh_ledger.core.verdicts.deciding import arms_read, as_recorded, labels_under
from idkmesh_ledger.core.verdicts.last_tries import LastTries
from idkmesh_ledger.core.verdicts.scenarios import Scenario, Selection, among, errored_slots
from idkmesh_ledger.core.verdicts.what_if import could_differ
from idkmesh_ledger.messages import count, some

_Trial = tuple[int, int]  # an item's position and a repeat: a slot without its arm
# Two maps: the trials in doubt, by the criterion's name for each arm; and counts, by its own name.
_InDoubt = tuple[dict[str, set[_Trial]], dict[str, int]]


def errors_decide(subject: Subject) -> Iterator[str]:
    """The verdict could differ had the errors of any arm that it reads been answered."""
    if could_differ(subject.track, _errors_of(subject)):
        by_arm = counts_by_arm({arm.name: _errored(arm) for arm in subject.arms_ruled_on.values()})
        yield f"the verdict could differ had the errors been answered ({by_arm})"


def _errored(arm: TrackArm) -> int:
    return arm.track.tally.errored_by_arm.get(arm.name, 0)


def _errors_of(subject: Subject) -> dict[str, Selection]:
    return {name: errored_slots for name, arm in subject.arms_ruled_on.items() if _errored(arm)}


def unanswered_decide(subject: Subject) -> Iterator[str]:
    """An arm has more blank or unextracted answers than another, and the excess could decide."""
    in_doubt = _beside_blanks if "against" in subject.cohort.plan else _unanswered_in_excess
    excess, counts = in_doubt(subject)
    arms = subject.arms_ruled_on
    doubtful = {name: _among(arms[name], trials) for name, trials in excess.items() if trials}
    if could_differ(subject.track, doubtful):
        cause = "blank or unextracted answers"
    elif _decide_only_with(subject.track, doubtful, _errors_of(subject)):
        cause = "the errors together with blank or unextracted answers"
    else:
        return
    by_arm = counts_by_arm(counts)
    detail = f"the verdict could differ but for {cause} ({by_arm})"
    if subject.cohort.definition.criterion.get("unanswered") == "incorrect":
        yield Note(f"{detail}, which the criterion counts as incorrect")
    else:
        yield detail


def _decide_only_with(
    track: Track, blanks: dict[str, Selection], errors: dict[str, Selection]
) -> bool:
    """Whether blanks and errors could decide together, where the errors alone could not."""
    if not blanks or not errors or could_differ(track, errors):
        return False
    both = blanks | errors
    for name in blanks.keys() & errors.keys():
        both[name] = _either(blanks[name], errors[name])
    return could_differ(track, both)


def _either(one: Selection, other: Selection) -> Selection:
    return lambda tries: one(tries) + other(tries)


def _unanswered_in_excess(subject: Subject) -> _InDoubt:
    arms = subject.arms_ruled_on
    if len(arms) < 2 or not any(arm.track.tally.unanswered for arm in arms.values()):
        return {}, {}
    voids = as_recorded(subject.track).without
    unanswered = {name: _unanswered(arm, voids) for name, arm in arms.items()}
    fewest = min(unanswered.values(), key=len)
    excess = {name: _excess(slots, fewest) for name, slots in unanswered.items()}
    return excess, {arms[name].name: len(unanswered[name]) for name in arms}


def _beside_blanks(subject: Subject) -> _InDoubt:
    """The trials in doubt under `against`, where a blank on either side moves an arm's score."""
    baseline = TrackArm(frozen_track(subject.cohort), subject.cohort.plan["against"])
    voids = as_recorded(subject.track).without
    blank_baselines = _blank(baseline, voids)
    excess, counts = {}, {baseline.name: len(blank_baselines)}
    for name, arm in subject.arms_ruled_on.items():
        if arm.name != baseline.name:
            own = _blank(arm, voids)
            fewer, more = sorted([own, blank_baselines], key=len)
            excess[name], counts[arm.name] = _excess(more, fewer), len(own)
    return excess, counts


def _blank(arm: TrackArm, voids: frozenset[int]) -> list[_Trial]:
    blank = arm.slots_in(LastTries.unanswered) if arm.track.tally.unanswered else []
    return _trials(blank, voids)


def _unanswered(arm: TrackArm, voids: frozenset[int]) -> list[_Trial]:
    """The trials, on items that count, in which the arm gave no answer and scored 0."""

    def got_nothing(tries: LastTries) -> list[Slot]:
        offsets = {slot: tries.offset_of(slot) for slot in tries.unanswered()}
        return [
            slot
            for slot, offset in offsets.items()
            if tries.statuses[offset] != UNSCORED and not tries.scores[offset]
        ]

    return _trials(arm.slots_in(got_nothing), voids)


def _trials(slots: list[Slot], voids: frozenset[int]) -> list[_Trial]:
    return [(slot.position, slot.repeat) for slot in slots if slot.position not in voids]


def _excess(own: list[_Trial], others: list[_Trial]) -> set[_Trial]:
    """Trials that only `own` left unanswered: as many of them as `own` has more than `others`."""
    shared = set(others)
    return set([trial for trial in own if trial not in shared][: len(own) - len(others)])


def _among(arm: TrackArm, trials: set[_Trial]) -> Selection:
    return among(Slot(position, arm.number, repeat) for position, repeat in trials)


def many_tries(subject: Subject) -> Iterator[str]:
    """Later arms had outcomes on these items before a frozen arm that the rule reads."""
    frozen = frozen_track(subject.cohort)
    read = [name for name, arm in subject.arms_ruled_on.items() if arm.track.joining is None]
    if not read:
        return
    first_answers = subject.ledger.first_answers_of_later_arms(subject.cohort)
    by_then = bisect_right(first_answers, frozen.tally.last)
    earlier = first_answers[:by_then]
    if subject.track.joining and subject.track.tally.first_answer in earlier:
        earlier.remove(subject.track.tally.first_answer)  # an arm is no rival of its own
    if not earlier:
        return

    def came_after(tries: LastTries) -> list[Slot]:
        return tries.slots_where(seq >= earlier[0] for seq in tries.seqs())

    late = [name for name in read if _has_any(subject.arms_ruled_on[name], came_after)]
    if late:
        arms = some(dict.fromkeys(subject.arms_ruled_on[name].name for name in late))
        detail = f"{count(len(earlier), 'later arm')} had outcomes before {arms} did"
        if could_differ(subject.track, dict.fromkeys(late, came_after)):
            yield f"{detail}, so the best of them could have been entered under that name"
        else:
            yield Note(f"{detail}, but what came after them does not decide")


def _has_any(arm: TrackArm, selection: Selection) -> bool:
    return any(map(selection, arm.last_tries()))


def voids_decide(subject: Subject) -> Iterator[str]:
    """The verdict, or that of a hypothesis, differs with the voided items left in."""
    if labels := _other_labels(subject, subject.result.without_voids, without=frozenset()):
        yield f"{labels} with the voided items left in"


def disclosed_items_decide(subject: Subject) -> Iterator[str]:
    """The verdict, or that of a hypothesis, differs without the items that a disclosure names."""
    disclosed = disclosed_items(subject.cohort, only_voided=False)
    if labels := _other_labels(subject, subject.result.without_disclosed, without=disclosed):
        yield f"{labels} without the disclosed items"


def _other_labels(subject: Subject, verdict: str | None, without: frozenset[int]) -> str | None:
    """The labels that change without these items, in words. Empty or None if none does.

    `verdict` is the verdict without them, or None if just those are left out already.
    """
    result = subject.result
    if verdict != result.computed:
        return verdict
    if not result.hypotheses:
        return None
    labels = labels_under(subject.track, Scenario(without))
    changed = [name for name, label in result.hypotheses.items() if labels[name] != label]
    return some(f"{name} {labels[name]}" for name in changed)


def resampling_noise(subject: Subject) -> Iterator[str]:
    """An end of an interval lies so near its cut-off that other resamples might cross it."""
    if names := subject.result.within_noise:
        which = some(name or "the verdict" for name in names)
        yield f"{which} lies so near a cut-off that other resamples might differ"


def unpaired_difference(subject: Subject) -> Iterator[str]:
    """A rule compares arms over different items."""
    drops_errors = subject.criterion.program.errors == "exclude" and any(
        arm.track.tally.errored for arm in subject.arms_ruled_on.values()
    )
    for samples in reads.unpaired(subject.criterion):
        arms = sorted({arm for arm, _ in samples})
        subsets = {frozenset(subset for arm, subset in samples if arm == each) for each in arms}
        if len(subsets) > 1 or (drops_errors and _errors_differ(subject, arms)):
            yield f"a rule compares {some(arms)} over different items"
            return


def _errors_differ(subject: Subject, arms: list[str]) -> bool:
    """Whether on some item, one of these arms has more errors than another."""
    columns = OutcomeColumns(subject.cohort, arms_read(subject.track), Scenario())
    items = columns.results(arms, metrics=False).items()
    return any(len({repeats.count(ERROR) for repeats in cells}) > 1 for cells, _ in items)
