"""What a caution's function is given to look at."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from blake3 import blake3

from idkmesh_ledger.core.claims.fields import Claim, Result
from idkmesh_ledger.core.claims.ranks import Rankings
from idkmesh_ledger.core.claims.reader import Reader
from idkmesh_ledger.core.claims.siblings import Siblings
from idkmesh_ledger.core.criteria.language.criterion import Criterion
from idkmesh_ledger.core.model.cohort import Cohort, all_cohorts
from idkmesh_ledger.core.model.items import listed_items
from idkmesh_ledger.core.model.track import Track, frozen_track, later_tracks, tracks_resting_on
from idkmesh_ledger.core.verdicts.columns import TrackArm
from idkmesh_ledger.core.verdicts.compiling import criterion_of
from idkmesh_ledger.core.verdicts.deciding import arms_ruled_on
from idkmesh_ledger.ledger.verify.administration import redactions
from idkmesh_ledger.ledger.verify.chain import Chain


class LedgerFacts:
    """What is searched for once in a whole ledger, however many claims are made."""

    def __init__(self, chain: Chain) -> None:
        self._chain = chain
        # What is wrong with a cohort's rules, by its id and whether they are its later arms'.
        self.weak_rules: dict[tuple[str, bool], list[str]] = {}
        self.rankings = Rankings()
        self._item_columns: dict[str, set[str]] = {}
        self._pools: dict[int, bytes] = {}  # by the number of an item set
        self._first_answers: dict[str, list[int]] = {}  # by the id of a cohort

    def item_columns(self, cohort: Cohort) -> set[str]:
        """The names of the columns of a table's items."""
        source = cohort.items.state.source
        if source not in self._item_columns:
            items = listed_items(self._chain, source)
            self._item_columns[source] = {name for item in items for name in item.row or ()}
        return self._item_columns[source]

    def have_one_pool(self, cohort: Cohort, other: Cohort) -> bool:
        """Whether two cohorts have just the same items under the same ids, in whatever order."""
        if cohort.items.count != other.items.count:
            return False
        return cohort.items.number == other.items.number or self._pool(cohort) == self._pool(other)

    def _pool(self, cohort: Cohort) -> bytes:
        items = cohort.items
        if items.number not in self._pools:
            listed = enumerate(cohort.item_ids())
            hashes = (blake3(items.identity(at) + item.encode()).digest() for at, item in listed)
            self._pools[items.number] = blake3(b"".join(sorted(hashes))).digest()
        return self._pools[items.number]

    def first_answers_of_later_arms(self, cohort: Cohort) -> list[int]:
        """The seq of each later arm's first answer, here or in a cohort on the same items."""
        if cohort.id not in self._first_answers:
            others = [other for other in self._with_later_arms if other.id != cohort.id]
            others = self.siblings.on_same_items(cohort, among=others) if others else []
            tracks = (track for each in [cohort, *others] for track in later_tracks(each))
            seqs = (track.tally.first_answer for track in tracks)
            self._first_answers[cohort.id] = sorted(filter(None, seqs))
        return self._first_answers[cohort.id]

    @cached_property
    def siblings(self) -> Siblings:
        """Which cohorts have the same items."""
        return Siblings(list(all_cohorts(self._chain)))

    @cached_property
    def redacted_evidence(self) -> Counter[int]:
        """By track number, how many objects that its scores rest on have been redacted."""
        redacted = (redaction["object"] for redaction in redactions(self._chain).read())
        return Counter(
            number for digest in redacted for number in tracks_resting_on(self._chain, digest)
        )

    @cached_property
    def _with_later_arms(self) -> list[Cohort]:
        return [cohort for cohort in all_cohorts(self._chain) if cohort.later_arms.read()]

    @cached_property
    def with_draws(self) -> list[Cohort]:
        """The cohorts that have named a round of the beacon, here or on a forked branch."""
        return [cohort for cohort in all_cohorts(self._chain) if cohort.state.first_round_at]

    @cached_property
    def running_with_sealed_items(self) -> list[str]:
        """The ids of the cohorts that have begun, and whose items nobody can compare yet."""
        sealed = (cohort for cohort in all_cohorts(self._chain) if cohort.items.state.is_sealed)
        return [
            cohort.id
            for cohort in sealed
            if frozen_track(cohort).tally.first or cohort.later_arms.read()
        ]


class Note(str):
    """The sentence of a caution that can be grave, but here leaves the verdict in no doubt."""


@dataclass
class Subject:
    """A track, with all of its claim but the cautions."""

    track: Track
    claim: Claim
    ledger: LedgerFacts
    reader: Reader

    @property
    def cohort(self) -> Cohort:
        """The track's cohort."""
        return self.track.cohort

    @property
    def result(self) -> Result:
        """The claim's result. Only a draft has none."""
        assert self.claim.result
        return self.claim.result

    @cached_property
    def criterion(self) -> Criterion:
        """The compiled criterion that gives the track its verdict."""
        return criterion_of(self.track)

    @cached_property
    def arms_ruled_on(self) -> dict[str, TrackArm]:
        """The arms that decide the track's verdict or a hypothesis, by their names in the rules."""
        return arms_ruled_on(self.track)
