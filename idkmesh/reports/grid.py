"""Items by arm: every item is counted, and the most telling few are listed."""

from collections import Counter
from math import fsum
from typing import NamedTuple

from idkmesh_ledger.core.criteria.language import later
from idkmesh_ledger.core.criteria.results import ERROR, MISSING, Cells, Repeats
from idkmesh_ledger.core.evaluators.registry import evaluator_of
from idkmesh_ledger.core.model.contest import PRIVATE, items_outside
from idkmesh_ledger.core.model.track import Track, tracks_of
from idkmesh_ledger.core.verdicts.columns import OutcomeColumns, TrackArm
from idkmesh_ledger.core.verdicts.compiling import criterion_of
from idkmesh_ledger.core.verdicts.deciding import arms_read
from idkmesh_ledger.core.verdicts.scenarios import Scenario
from idkmesh_ledger.messages import count, some
from idkmesh_ledger.reports.plain import Figures

MAX_ITEMS = 30
MAX_ARMS = 8  # unless a rule reads more
_KINDS = (
    "on which the arms disagree",
    "with an error or a gap",
    "below full marks",
    "with full marks",
)


class Grid(NamedTuple):
    arms: list[str]
    rows: list[tuple[str, Cells]]
    summary: str


def _scores(repeats: Repeats) -> list[float]:
    return [cell for cell in repeats if not isinstance(cell, str)]


def _kind(cells: Cells) -> int:
    """An index into _KINDS. An arm with an error or a gap takes no part in a disagreement."""
    totals = [fsum(s) for arm in cells if len(s := _scores(arm)) == len(arm)]
    if len(set(totals)) > 1:
        return 0
    if len(totals) < len(cells):
        return 1
    return 2 if totals[0] < len(cells[0]) else 3


def _ruled_on(track: Track) -> list[TrackArm]:
    """The arms that the track's rules read. With no rules, those that the latest arm's reads."""
    criterion = criterion_of(track)
    read = later.arms_read(criterion.program, criterion.conditions)
    if read or track.joining:
        return [arm for name, arm in arms_read(track).items() if name in (*read, later.NEW)]
    scored = [other for other in tracks_of(track.cohort)[1:] if _has_scores(other)]
    return _ruled_on(scored[-1]) if scored and criterion_of(scored[-1]).conditions else []


def _has_scores(track: Track) -> bool:
    return bool(track.tally.outcomes) and not track.tally.unscored


def grid_of(track: Track) -> Grid | None:
    """The track's scores by item and arm, ruled-on arms first. None while there is no score."""
    cohort = track.cohort
    if not cohort.is_frozen or not evaluator_of(cohort).gives_scores:
        return None
    tracks = filter(_has_scores, [track] if track.joining else tracks_of(cohort))
    scored = {name: TrackArm(each, name) for each in tracks for name in each.arms}
    if not scored:
        return None
    ruled_on = {arm.name: arm for arm in _ruled_on(track) if _has_scores(arm.track)}
    every = {**ruled_on, **scored}
    arms = dict(list(every.items())[: max(MAX_ARMS, len(ruled_on))])
    compared = list(ruled_on if len(ruled_on) > 1 else arms)

    listed: list[list[tuple[str, Cells]]] = [[] for _ in _KINDS]
    tally = Counter[int]()
    by_item = OutcomeColumns(cohort, arms, Scenario()).scores_by_item()
    not_private = items_outside(cohort, PRIVATE)
    ids = (each for each in enumerate(cohort.item_ids()) if each[0] in cohort.counted)
    for (position, item), cells in zip(ids, by_item, strict=True):
        if position in not_private:
            continue
        kind = _kind(cells[: len(compared)])
        tally[kind] += 1
        if tally[kind] <= MAX_ITEMS:
            listed[kind].append((item, cells))
    rows = [row for of_a_kind in listed for row in of_a_kind][:MAX_ITEMS]

    total = tally.total()
    kinds = ", ".join(f"{tally[kind]:,} {_KINDS[kind]}" for kind in sorted(tally))
    going_by = f", going by {some(compared, MAX_ARMS)}" if len(compared) < len(every) else ""
    noun = "private item" if not_private else "item"
    summary = f"{count(total, noun)}, in this order{going_by}: {kinds}."
    if total > len(rows):
        summary += (
            f" Only the first {len(rows)} are listed, which are no fair sample; "
            f"{total - len(rows):,} are left out."
        )
    if len(every) > len(arms):
        summary += f" Only {len(arms)} of {len(every):,} arms are shown."
    return Grid(list(arms), rows, summary)


def total_of(repeats: Repeats) -> float:
    return fsum(_scores(repeats))


def repeats_in_words(repeats: Repeats, figure: Figures) -> str:
    scores = _scores(repeats)
    if len(repeats) == 1:
        return figure(scores[0]) if scores else "error" if ERROR in repeats else "no outcome"
    parts = [f"{figure(fsum(scores))} of {len(scores):,}"] if scores else []
    parts += [count(repeats.count(ERROR), "error")] if ERROR in repeats else []
    parts += [f"{repeats.count(MISSING):,} missing"] if MISSING in repeats else []
    return ", ".join(parts)
