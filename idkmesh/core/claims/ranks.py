"""The ranks that count as a result: a contest's, and those of arms that no rule judges."""

from idkmesh_ledger.core.claims.contest import passed_over
from idkmesh_ledger.core.criteria.language import reads
from idkmesh_ledger.core.model.bodies import AmendedTerms
from idkmesh_ledger.core.model.cohort import Cohort
from idkmesh_ledger.core.model.contest import PRIVATE, items_outside
from idkmesh_ledger.core.model.track import Track, all_arms, track_with
from idkmesh_ledger.core.verdicts.compiling import criterion_of
from idkmesh_ledger.core.verdicts.ranking import Ranker

Ranks = dict[str, int]  # of each arm whose score the outcomes fix


def is_ranked(track: Track) -> bool:
    """Whether the track's result is a rank: in a contest, or where it has no rules."""
    return track.cohort.is_contest or not reads.labels(criterion_of(track))


class Rankings:
    """Remembers each ranking of a cohort's arms, since every arm's claim asks for the same."""

    def __init__(self) -> None:
        self._known: dict[tuple[str, str, frozenset[int]], Ranks] = {}

    def under(self, cohort: Cohort, terms: AmendedTerms, without: frozenset[int], /) -> Ranks:
        """The ranks that these terms give, without the items at these positions."""
        view = cohort if terms == cohort.definition.terms else cohort.under(terms)
        question = cohort.id, repr((view.definition.criterion, view.definition.key)), without
        if question not in self._known:
            self._known[question] = _ranks(view, _rivals(cohort), without)
        return self._known[question]


def _ranks(cohort: Cohort, arms: list[str], without: frozenset[int]) -> Ranks:
    ranker, left_out = Ranker(cohort), without | items_outside(cohort, PRIVATE)
    return ranker.ranks({arm: ranker.score(arm, left_out) for arm in arms})


def _rivals(cohort: Cohort) -> list[str]:
    """The arms that are ranked together. Where a rule judges later arms, each stands alone."""
    if cohort.is_contest:
        return [] if cohort.is_sealed else _finalists(cohort)
    if cohort.definition.criterion.get("later_arms", {}).get("rules"):
        return list(cohort.definition.arms)
    return all_arms(cohort)


def _finalists(cohort: Cohort) -> list[str]:
    left_out = set(passed_over(cohort))
    counted = (arm for arm in all_arms(cohort) if arm not in left_out)
    return [arm for arm in counted if not track_with(cohort, arm).has_bad_box]
