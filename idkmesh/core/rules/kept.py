"""What every kind's `on_branch` works with. `fork.py` says when that is called.

A `fork` entry *keeps* the entries of another branch: each is stored, and judged here by its kind's
rule. If the rule refuses it, it is a *conflict*, unless it only repeats what this branch says. A
conflict may also *contest* a track, whose verdict then reads CONTESTED.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Generic

from idkmesh_ledger.core.model import charges
from idkmesh_ledger.core.model.bodies import Body, OfFrozenCohort, Signed
from idkmesh_ledger.core.model.branches import item_sets_on_branches, tried_on_branches
from idkmesh_ledger.core.model.cohort import find_cohort
from idkmesh_ledger.core.model.track import Track, track_with
from idkmesh_ledger.ledger.format.entry import Entry
from idkmesh_ledger.ledger.format.findings import UNSUPPORTED, RefusedError
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.ledger.verify.holdings import NEEDED, Source


@dataclass
class BranchEntry(Generic[Body]):
    """An entry of another branch, just after its kind's rule has judged it here."""

    chain: Chain
    entry: Signed[Body]
    refusal: str | None  # the code under which the rule refused it, if it did
    split: int  # the first seq of this chain that its branch never saw
    conflicts: dict[str, None] = field(default_factory=dict)  # the codes to list it under

    @property
    def body(self) -> Body:
        """What the entry says."""
        return self.entry.body

    def track(self, cohort_id: str, arm: str | None = None) -> Track | None:
        """The track here that has this arm, or else the frozen one. None for an unknown cohort."""
        cohort = find_cohort(self.chain, cohort_id)
        return track_with(cohort, arm) if cohort else None

    def note_conflict(self, contested: Track | None = None, code: str | None = None) -> None:
        """List the entry as a conflict, by default under its refusal, and contest this track."""
        self.conflicts[code or self.refusal or ""] = None
        if contested:
            contested.edit().conflicts += 1

    @contextmanager
    def salvaging(self) -> Iterator[None]:
        """A block that reads what it can from a refused entry. A refusal only undoes it."""
        with suppress(RefusedError), attempt(self.chain, self.entry.seq):
            yield

    def hold_needed(self, digest: str) -> str:
        """Bar the redaction of an object that we read for a refused entry. Gives its digest."""
        self.chain.holdings.hold(digest, NEEDED, self.entry.seq)
        return digest


def list_if_refused(kept: BranchEntry[object]) -> None:
    """For a kind with no `on_branch` of its own: a refusal is a conflict, and contests nothing."""
    if kept.refusal:
        kept.note_conflict()


def note_results(kept: BranchEntry[OfFrozenCohort], track: Track | None) -> None:
    """Note that a branch may have seen results, whether or not its entry is refused here.

    Nobody can tell when after the split that was, so it counts as at the split itself.
    """
    freeze = track.cohort.state.freeze if track else None
    if freeze is None or freeze.id != kept.body["freeze"]:
        _note_results_of_another_freeze(kept, track)
    if track:
        state = track.edit()
        state.forked_at = earlier_of(state.forked_at, kept.split)


def _note_results_of_another_freeze(kept: BranchEntry[OfFrozenCohort], track: Track | None) -> None:
    item_sets = list(item_sets_on_branches(kept.chain).read().get(kept.body["cohort"], ()))
    if track:
        item_sets.append(track.cohort.items.number)
        track.make_retrospective("another branch recorded results for it under another freeze")
    tried = tried_on_branches(kept.chain).edit()
    for number in item_sets:
        tried[number] = earlier_of(tried.get(number), kept.split)


def note_first_result(track: Track | None, split: int) -> None:
    """Date a track's first run or outcome no later than the split. Later anchors come too late."""
    if track:
        tally = track.edit().tally
        tally.first = earlier_of(tally.first, split)


def note_every_item_exposed(track: Track | None, split: int) -> None:
    """Date a track's first run no later than the split, which exposes its items from then on."""
    if track:
        tally = track.edit().tally
        tally.first_run = earlier_of(tally.first_run, split)


def earlier_of(seq: int | None, other: int) -> int:
    """The earlier of two seqs, of which the first may be unknown."""
    return other if seq is None else min(seq, other)


def apply_or_refuse(chain: Chain, entry: Entry) -> str | None:
    """Put a kept entry through its kind's rule. If that refuses it, undo it and give the code."""
    try:
        with attempt(chain, entry.seq):
            chain.judge(entry)
    except RefusedError as error:
        if error.code == UNSUPPORTED:
            raise
        return error.code
    return None


class _WatchedSource:
    """Passes objects on, and remembers which were asked for."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self.read: dict[str, None] = {}

    def stream(self, digest: str) -> Iterator[bytes]:
        """The object's bytes."""
        self.read[digest] = None
        return self._source.stream(digest)


@contextmanager
def attempt(chain: Chain, seq: int) -> Iterator[None]:
    """A block that a refusal undoes, except that the objects it read can never be redacted."""
    chain.allowance.spend(charges.KEPT_ENTRY)
    source = chain.holdings.source
    watched = chain.holdings.source = _WatchedSource(source)
    try:
        with chain.pages.atomically():
            yield
    except RefusedError:
        # Were one of them redacted, nobody could reach the same refusal again.
        for digest in watched.read:
            chain.holdings.hold(digest, NEEDED, seq)
        raise
    finally:
        chain.holdings.source = source
