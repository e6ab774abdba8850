"""The outcomes that an audit saw go by. The rules keep only their hashes; these are whole."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, cast

from idkmesh_ledger.core.model.bodies import Candidate, OutcomeBody
from idkmesh_ledger.core.model.cohort import Cohort
from idkmesh_ledger.core.model.outcome import Outcome, outcome_in
from idkmesh_ledger.core.model.track import frozen_track, track_with, tracks_of
from idkmesh_ledger.core.rules.kinds import KINDS
from idkmesh_ledger.ledger.format.entry import Entry
from idkmesh_ledger.ledger.format.findings import RefusedError
from idkmesh_ledger.ledger.verify.audit import audit_store
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.readers.content import full_candidate
from idkmesh_ledger.readers.spool import SpooledRows
from idkmesh_ledger.store.base import Store


class Observed(NamedTuple):
    """An `outcome` entry, or a row of a pack or a submission."""

    seq: int
    body: OutcomeBody

    @classmethod
    def of(cls, entry: Entry) -> "Observed":
        """The `Observed` for an outcome entry that the rules have accepted."""
        return cls(entry.seq, cast(OutcomeBody, entry.body))

    @property
    def outcome(self) -> Outcome:
        """The body, as a typed `Outcome`."""
        return outcome_in(self.body)


def outcomes_in_log(store: Store, cohort_id: str) -> tuple[Chain, Sequence[Observed]]:
    """For a writer: audit the ledger, and give its chain and every outcome of one cohort."""
    outcomes = SpooledRows(Observed)

    def keep(entry: Entry) -> None:
        if entry.kind == "outcome" and entry.body["cohort"] == cohort_id:
            outcomes.append(Observed.of(entry))

    audit = audit_store(store, KINDS, observer=keep, checks_objects=False)
    if audit.findings:
        raise RefusedError(audit.findings)
    return audit.chain, outcomes


def baselines_in(cohort: Cohort, outcomes: Iterable[Observed]) -> dict[tuple[str, int], Candidate]:
    """By item and repeat, each candidate of the arm that `against` names, unless it is redacted."""
    against, baselines = cohort.plan.get("against"), {}
    for observed in outcomes if against else ():
        if observed.body["arm"] == against and "error" not in observed.body:
            outcome = observed.outcome
            candidate = full_candidate(cohort.chain, outcome)
            if candidate is not None:
                baselines[outcome.item, outcome.repeat] = candidate
    return baselines


class ObservedOutcomes:
    """The outcomes of a cohort or a track, indexed by result file and by slot for `reproduce`."""

    def __init__(self) -> None:
        self.all = SpooledRows(Observed)
        self.scored = Counter[str | None]()  # how many are no error, by source
        self._by_source = defaultdict[str, "array[int]"](lambda: array("Q"))
        self._detached = defaultdict[tuple[str, str, int], list[int]](list)

    def add(self, observed: Observed) -> None:
        """Add the next outcome."""
        body, number = observed.body, len(self.all)
        self.all.append(observed)
        self.scored[body.get("source")] += "error" not in body
        if "source" in body:
            self._by_source[body["source"]].append(number)
        if "detached" in body:
            self._detached[body["item"], body["arm"], body["repeat"]].append(number)

    def by_track(self, cohort: Cohort) -> dict[int, "ObservedOutcomes"]:
        """A cohort's outcomes, under the number of each of its tracks."""
        if not cohort.later_arms.read():
            return {frozen_track(cohort).number: self}
        by_track = {track.number: ObservedOutcomes() for track in tracks_of(cohort)}
        for observed in self.all:
            by_track[track_with(cohort, observed.body["arm"]).number].add(observed)
        return by_track

    @property
    def sources(self) -> list[str]:
        """The digests of the manifests of the outcomes' result files."""
        return list(self._by_source)

    def of_source(self, digest: str) -> Iterator[Observed]:
        """The outcomes that came from one result file, in order."""
        return (self.all[number] for number in self._by_source[digest])

    def detached(self) -> Iterator[Observed]:
        """The outcomes whose candidate is in an object of its own."""
        every = self.all if self._detached else ()
        return (observed for observed in every if "detached" in observed.body)

    def detached_in_slot_of(self, row: Outcome) -> list[Observed]:
        """The outcomes with a detached candidate that are for the same slot as this row."""
        numbers = self._detached.get((row.item, row.arm, row.repeat), ())
        return [self.all[number] for number in numbers]
