"""Flaws that can be seen before a freeze. They are warnings, and go on the record."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain, combinations

from idkmesh_ledger.advice.classes import lookalike_texts, unknown_texts
from idkmesh_ledger.advice.weak_statistics import weak_statistics
from idkmesh_ledger.core.claims.concerns.design import shadowing_files
from idkmesh_ledger.core.criteria.language import reads
from idkmesh_ledger.core.criteria.shape import NUMBER
from idkmesh_ledger.core.history import exposure
from idkmesh_ledger.core.model.cohort import Cohort
from idkmesh_ledger.core.model.draw import stratum_of
from idkmesh_ledger.core.model.items import Item, listed_items
from idkmesh_ledger.core.model.track import frozen_track
from idkmesh_ledger.core.verdicts.columns import OutcomeColumns, TrackArm
from idkmesh_ledger.core.verdicts.compiling import criterion_of, later_criterion_of
from idkmesh_ledger.core.verdicts.scenarios import Scenario
from idkmesh_ledger.core.verdicts.weak_rules import fixed_rules, passing_constant
from idkmesh_ledger.ledger.format.encoding import pack
from idkmesh_ledger.messages import some
from idkmesh_ledger.readers.content import Content
from idkmesh_ledger.readers.recurring import recurring

_TELLING_LENGTH = 20  # two short fields, such as an answer and a choice, are often equal by design
_COHORTS_COMPARED = 5


def open_flaws(cohort: Cohort) -> list[str]:
    """The flaws that can be stated without giving away any sealed content."""
    fixed = (rule.sentence for rule in fixed_rules(frozen_track(cohort)))
    return [*fixed, *_ceilings(cohort), *_tiny_strata(cohort)]


def _tiny_strata(cohort: Cohort) -> Iterator[str]:
    column = cohort.definition.body.get("draw", {}).get("strata")
    if column is None:
        return
    items = listed_items(cohort.chain, cohort.items.state.source)
    sizes = Counter(stratum_of(item, column) for item in items)
    if tiny := [name for name, size in sizes.items() if size * cohort.item_count < sizes.total()]:
        yield f"strata whose share of the draw is under one item may get none: {some(tiny)}"


def content_flaws(cohort: Cohort, content: Content) -> list[str]:
    """The flaws in the items and the key, which anyone who has both can find again."""
    return [*item_flaws(content), *key_flaws(cohort, content)]


def item_flaws(content: Content) -> Iterator[str]:
    hashes, same = array("q"), []
    for item in content.each_item():
        if item.row:
            hashes.append(hash(pack(item.row)))
        if pair := _equal_fields(item):
            same.append(f"{item.id} ({' = '.join(pair)})")
    repeated, alike = recurring(hashes), defaultdict[bytes, list[str]](list)
    for item in content.each_item() if repeated else ():
        if item.row and hash(row := pack(item.row)) in repeated:
            alike[row] = [*alike[row], item.id][:3]
    if twins := [" = ".join(ids) for ids in alike.values() if len(ids) > 1]:
        yield f"duplicate items count as independent evidence: {some(twins)}"
    if same:
        yield f"items whose fields are identical, as after a failed edit: {some(same)}"


def _equal_fields(item: Item) -> tuple[str, str] | None:
    row = item.row or {}
    texts = {
        name: value
        for name, value in row.items()
        if type(value) is str and value and (len(value) >= _TELLING_LENGTH or len(row) == 2)
    }
    if len(set(texts.values())) == len(texts):
        return None
    return next((a, b) for a, b in combinations(texts, 2) if texts[a] == texts[b])


def key_flaws(cohort: Cohort, content: Content) -> Iterator[str]:
    classes = Counter(chain.from_iterable(content.key_records()))
    if not classes:
        return
    if cohort.items.count in classes.values():
        yield "the key has one class: the same answer is right for every item"
    if constant := passing_constant(frozen_track(cohort), content.key_records):
        yield constant


def _ceilings(cohort: Cohort) -> Iterator[str]:
    """A warning for each recent cohort whose control got all the shared items right.

    The control is the first arm, and no other can beat a perfect score.
    """
    control, *others = cohort.definition.arms or [""]
    tracks = map(frozen_track, exposure.sharing(cohort))
    earlier = [track for track in tracks if track.tally.outcomes]
    for track in earlier[-_COHORTS_COMPARED:] if others else ():
        arm = control if control in track.arms else next(iter(track.arms))
        columns = OutcomeColumns(track.cohort, {arm: TrackArm(track, arm)}, Scenario())
        scores = [
            score
            for position, (repeats,) in zip(
                columns.positions, columns.scores_by_item(), strict=True
            )
            if cohort.items.positions_with(track.cohort.items.identity(position))
            for score in repeats
            if isinstance(score, float)
        ]
        if scores and min(scores) == 1:
            yield (
                f"the control is at ceiling: arm {arm} of {track.cohort.id} "
                f"got all {len(scores):,} of its outcomes on these items right"
            )


def coming_cautions(cohort: Cohort, content: Content) -> Iterator[str]:
    """Warnings of what the cohort's claim will or may say.

    They stay off the record, as the claim finds them itself.
    """
    criterion = criterion_of(frozen_track(cohort))
    yield from dict.fromkeys(unknown_texts(criterion, content))
    yield from lookalike_texts(criterion, content)
    criteria = list(filter(None, [criterion, later_criterion_of(cohort)]))
    columns = OutcomeColumns.of_track(frozen_track(cohort))
    yield from dict.fromkeys(weak_statistics(criteria, columns, content))
    if criterion.program.errors == "exclude" and (samples := next(reads.unpaired(criterion), None)):
        yield (
            f"unpaired-difference: once errors are excluded, a rule compares "
            f"{some(dict.fromkeys(arm for arm, _ in samples))} over different items. Use wins(), "
            'mcnemar_p() or a mean of differences, or errors = "incorrect"'
        )
    program = criterion.program  # what an analysis makes of an error is its own affair
    shape, read = (
        program.shape,
        {program.steps[at].name for at in program.needed(criterion.conditions)},
    )
    numbers = sorted(name for name in read if shape.values.get(name) == NUMBER)
    if numbers and criterion.program.errors != "exclude":
        yield (
            f"an errored outcome has no {some(numbers)}, so a single error can make the verdict "
            'UNDEFINED. errors = "exclude" under [criterion] drops it instead'
        )
    if hiding := shadowing_files(cohort):
        yield f"shadowed-module: Python may load {some(hiding)} in place of its own; rename it"
