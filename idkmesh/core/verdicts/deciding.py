"""The decision that a track's criterion gives on its outcomes, as they are or as they might be."""

from idkmesh_ledger.core.criteria import work
from idkmesh_ledger.core.criteria.language import later
from idkmesh_ledger.core.criteria.language.criterion import Criterion
from idkmesh_ledger.core.criteria.language.vocabulary import takes_metric
from idkmesh_ledger.core.criteria.reliability.review import Unreliable, unreliable
from idkmesh_ledger.core.criteria.verdict import Decision, decide
from idkmesh_ledger.core.model import charges
from idkmesh_ledger.core.model.analysis import Numbers, recorded_numbers
from idkmesh_ledger.core.model.contest import PRIVATE, items_outside
from idkmesh_ledger.core.model.track import (
    Track,
    disclosed_items,
    frozen_track,
    item_disclosures,
    track_with,
)
from idkmesh_ledger.core.verdicts.columns import OutcomeColumns, TrackArm
from idkmesh_ledger.core.verdicts.compiling import (
    criterion_of,
    criterion_terms,
    reads_base,
    reads_items,
)
from idkmesh_ledger.core.verdicts.scenarios import Scenario

Labels = dict[str, str]  # the verdict under the name "", and each hypothesis's under its own


def arms_read(track: Track) -> dict[str, TrackArm]:
    """The arms that a track's criterion may read, by the names that it knows them by."""
    if track.later_arm is None:
        return {arm: TrackArm(track, arm) for arm in track.arms}
    criterion, frozen = criterion_of(track), frozen_track(track.cohort)
    read = later.arms_read(criterion.program, [*criterion.lets.values(), *criterion.conditions])
    compared = {arm: TrackArm(frozen, arm) for arm in read if arm != later.NEW}
    if later.BASE in compared and later.BASE not in frozen.arms:
        compared[later.BASE] = _chosen_as_base(track)
    return {later.NEW: TrackArm(track, track.later_arm), **compared}


def baseline_of(track: Track) -> TrackArm | None:
    """The arm that a later arm's criterion reads as `base`, if it reads one."""
    return _chosen_as_base(track) if track.joining and reads_base(track.cohort) else None


def _chosen_as_base(track: Track) -> TrackArm:
    assert track.joining
    name = track.joining.baseline or next(iter(track.cohort.definition.arms))
    return TrackArm(track_with(track.cohort, name), name)


def arms_ruled_on(track: Track) -> dict[str, TrackArm]:
    """Those of `arms_read` that decide the verdict or a hypothesis."""
    criterion = criterion_of(track)
    read = later.arms_read(criterion.program, criterion.conditions)
    return {name: arm for name, arm in arms_read(track).items() if name in read}


def as_recorded(track: Track) -> Scenario:
    """The scenario that gives the verdict: the outcomes of every item that counts."""
    voided = disclosed_items(track.cohort, only_voided=True)
    return _on_the_private_part(track, Scenario(without=voided, numbers=recorded_numbers(track)))


def _on_the_private_part(track: Track, scenario: Scenario) -> Scenario:
    """The scenario without a contest's items outside the private part, which alone decides."""
    return scenario._replace(without=scenario.without | items_outside(track.cohort, PRIVATE))


def decision_of(track: Track, numbers: Numbers | None = None) -> Decision:
    """What the criterion gives. It is computed once, though a rule and the claim both ask.

    `numbers` are those of the analysis. By default they are the ones that the verdict states.
    """
    cohort, scenario = track.cohort, as_recorded(track)
    if numbers is not None:
        scenario = scenario._replace(numbers=numbers)
    state = (
        cohort.definition.digest,
        len(cohort.amendments.read()),
        cohort.awaits_draw,
        cohort.state.revealed,
        track.tally.outcomes,
        frozen_track(cohort).tally.outcomes,
        scenario.without,
        tuple((scenario.numbers or {}).items()),
    )
    key = "decision", cohort, track.number, state
    decision = track.chain.pages.remembered(
        key, lambda: _decide(track, scenario, only_labels=False)
    )
    # An IDKMesh task need not declare every arm, and those gaps are not missing outcomes.
    return decision._replace(missing=track.missing) if cohort.is_mesh else decision


def outcomes_missing(track: Track) -> int:
    """How many outcomes a table's track lacks, other than of the items that are left out."""
    return OutcomeColumns.of_track(track, as_recorded(track)).results_of_all().missing()


def labels_of(decision: Decision) -> Labels:
    """A decision's verdicts, without its figures."""
    return {"": decision.verdict, **decision.hypotheses}


def labels_under(track: Track, scenario: Scenario) -> Labels:
    """The verdicts that the criterion would give on the outcomes as the scenario has them."""
    return labels_of(_decide(track, scenario, only_labels=True))


def unreliable_in(track: Track, criterion: Criterion) -> list[Unreliable]:
    """The intervals and tests that decide for this track, and cannot keep their level."""
    columns = OutcomeColumns(track.cohort, arms_read(track), as_recorded(track))
    return unreliable(criterion, decision_of(track), columns, track.chain.allowance)


def _decide(track: Track, scenario: Scenario, only_labels: bool) -> Decision:
    allowance, criterion, arms = track.chain.allowance, criterion_of(track), arms_read(track)
    columns = OutcomeColumns(track.cohort, arms, _on_the_private_part(track, scenario))
    statistics = [step for step in criterion.program.steps if step.operation == "statistic"]
    allowance.spend(charges.DECISION + columns.work_of_a_pass)
    results = columns.results_of_all(
        read={arm for step in statistics for arm in step.arms},
        metrics=any(takes_metric(step.function) for step in statistics),
    )
    kinds = sum(1 for _ in results.items())  # of items that are alike
    allowance.spend(work.OPERATION * len(statistics) * kinds * track.cohort.definition.repeats)
    return decide(criterion, results, columns, allowance, only_labels=only_labels)


def is_outdated(track: Track) -> bool:
    """Whether the cohort took outcomes, voids or its reveal after this later arm's verdict."""
    verdict, cohort = track.state.verdict, track.cohort
    if verdict is None or track.joining is None:
        return False
    voids = (disclosure.seq for disclosure in item_disclosures(cohort) if disclosure.is_void)
    last_change = max(frozen_track(cohort).tally.last, cohort.state.revealed or 0, *voids)
    return last_change >= verdict.seq


def reads_sealed(track: Track) -> bool:
    """Whether the track's criterion needs a key or items that are not revealed yet."""
    cohort = track.cohort
    if not cohort.is_sealed or not reads_items(criterion_terms(track)):
        return False
    program = criterion_of(track).program
    operations = {step.operation for step in program.steps}
    needs_items = "item" in operations or bool(program.resample)
    if needs_items and cohort.items.state.is_sealed:
        return True
    return "key" in operations and cohort.definition.key is None
