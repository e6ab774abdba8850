"""A track: some arms of a cohort that share an order, a coverage and a verdict.

The frozen arms are one track. Each later arm or submission is another. A track has its own runs,
slots and verdict, which is why no later arm can change what is known of the frozen ones.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple, NotRequired, TypedDict

from idkmesh_ledger.core.model import charges
from idkmesh_ledger.core.model.bodies import AmendedTerms, JoiningBody, Signed
from idkmesh_ledger.core.model.boxes import BAD_BOX
from idkmesh_ledger.core.model.cohort import Cohort
from idkmesh_ledger.core.model.manifests import Caution, Files
from idkmesh_ledger.core.model.outcome import Outcome
from idkmesh_ledger.core.model.slots import ERRORED, Slot, Slots, Try
from idkmesh_ledger.core.model.track_state import (
    Disclosure,
    Joining,
    Run,
    Tally,
    TrackState,
)
from idkmesh_ledger.ledger.format.findings import refuse
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.ledger.verify.holdings import raw_digest
from idkmesh_ledger.ledger.verify.pages import HashTable, Page
from idkmesh_ledger.messages import some

# The stages of a track.
DRAFT, FROZEN, CONCLUDED, BURNED = "draft", "frozen", "concluded", "burned"
WITHDRAWN = "withdrawn"  # only a later arm can be
CONTESTED = "CONTESTED"

_FIRST_LATER_NUMBER = 2**31  # a frozen track has its cohort's number, which is below this
_NOTED_OF_A_CODE = 20


class Start(NamedTuple):
    """The entry that fixed a track's terms, against which its order is judged."""

    seq: int
    time: int
    holder: str  # who holds the key that signed it


class Naming(TypedDict):
    """The fields by which an entry says which track it is about."""

    cohort: str
    arm: NotRequired[str]


class Track:
    """A view of one track's pages, good until the pages are next rolled back."""

    def __init__(self, cohort: Cohort, number: int) -> None:
        self.cohort, self.chain, self.number = cohort, cohort.chain, number
        self._state = Page(cohort.chain.pages, f"track/{number}", TrackState)
        self.joining = self.state.joining
        self.later_arm = self.joining.body["arm"] if self.joining else None

    @property
    def state(self) -> TrackState:
        """What has happened to the track. Change it only through `edit`."""
        return self._state.read()

    def edit(self) -> TrackState:
        """The state, to be changed in place."""
        return self._state.edit()

    def under(self, terms: AmendedTerms) -> "Track":
        """A view of this track as if these terms governed. Its recorded scores stay as they are."""
        return Track(self.cohort.under(terms), self.number)

    # What it is.

    @property
    def label(self) -> str:
        """How a message names the track."""
        return f"arm {self.later_arm!r} of {self.cohort.id}" if self.joining else self.cohort.id

    @property
    def naming(self) -> Naming:
        """The fields by which an entry says that it is about this track."""
        if self.later_arm is None:
            return Naming(cohort=self.cohort.id)
        return Naming(cohort=self.cohort.id, arm=self.later_arm)

    @property
    def arms(self) -> dict[str, str | None]:
        """Its arms, each with its model if it names one."""
        if self.joining is None:
            return self.cohort.definition.arms
        return {self.joining.body["arm"]: self.joining.body.get("model")}

    @property
    def submitter(self) -> bytes | None:
        """The key that signed the track's answers. None unless the track is a submission."""
        return self.joining.submitter if self.joining else None

    @property
    def retries(self) -> int:
        """How many more tries an error earns."""
        return 0 if self.submitter else self.cohort.definition.retries

    @property
    def start(self) -> Start:
        """The `arm` entry that announced it, or else the cohort's freeze. Refuses a draft."""
        if self.joining and self.joining.announcer:
            return Start(self.joining.seq, self.joining.time, self.joining.announcer)
        freeze = self.cohort.freeze
        return Start(freeze.seq, freeze.time, freeze.holder)

    @property
    def joined_after_reveal(self) -> bool:
        """Whether it is a later arm that joined when the sealed files were public already."""
        revealed = self.cohort.state.revealed
        return self.joining is not None and revealed is not None and revealed <= self.joining.seq

    # Where it stands.

    @property
    def stage(self) -> str:
        """DRAFT, FROZEN, CONCLUDED, WITHDRAWN or BURNED."""
        if self.cohort.is_burned:
            return BURNED
        if not self.cohort.is_frozen:
            return DRAFT
        if self.state.withdrawn:
            return WITHDRAWN
        return CONCLUDED if self.state.verdict else FROZEN

    @property
    def order(self) -> str:
        """How well the chain alone shows that the track's terms came before its outcomes."""
        if not self.cohort.is_frozen:
            return "not-frozen"
        return "retrospective" if self.state.retrospective else "chain-order"

    @property
    def conflicts(self) -> int:
        """How many entries of other branches contest the track, or the arm it is `against`."""
        if self.joining and "against" in self.cohort.plan:
            return self.state.conflicts + frozen_track(self.cohort).conflicts
        return self.state.conflicts

    @property
    def verdict(self) -> str | None:
        """The recorded verdict, or CONTESTED after a conflict. None before there is one.

        Whoever rejoins two branches picks which one stands, and so could pick the verdict.
        """
        if self.state.verdict is None:
            return None
        return CONTESTED if self.conflicts else self.state.verdict.body["verdict"]

    @property
    def hypotheses(self) -> dict[str, str]:
        """The verdict on each hypothesis, once the track has a verdict."""
        stated = self.state.verdict.body.get("hypotheses", {}) if self.state.verdict else {}
        return dict.fromkeys(stated, CONTESTED) if self.conflicts else dict(stated)

    @property
    def tally(self) -> Tally:
        """The counts of its outcomes."""
        return self.state.tally

    @property
    def expected(self) -> int:
        """How many slots should get an outcome."""
        definition = self.cohort.definition
        if self.cohort.is_mesh:
            return sum(len(task.arms) for task in definition.tasks.values())
        return self.cohort.item_count * len(self.arms) * definition.repeats

    @property
    def missing(self) -> int:
        """How many of the `expected` slots have no outcome."""
        return self.expected - self.tally.filled

    @property
    def has_silent_run(self) -> bool:
        """Whether a run may have shown results that the ledger does not hold."""
        return any(not (run.status and run.has_recorded) for run in self.runs.read().values())

    @property
    def has_run(self) -> bool:
        """Whether the track can have shown anybody a result. An error shows none."""
        state, tally = self.state, self.tally
        answered = tally.outcomes - tally.errored - tally.retried
        return bool(answered or self.has_silent_run or state.retrospective or state.forked_at)

    @property
    def is_closed_by_reveal(self) -> bool:
        """Whether the reveal came after the track began, and so ended its outcomes."""
        return self.cohort.state.revealed is not None and not self.joined_after_reveal

    def require_open(self, what: str) -> None:
        """Refuse a run or an outcome that comes after the verdict, a burn or the reveal.

        One that comes before the cohort's draw is refused too.
        """
        if self.stage != FROZEN:
            ending = self.stage
        elif self.submitter or (self.joining and self.cohort.is_contest):  # even a refused one
            ending = "a submission"
        elif self.is_closed_by_reveal:
            ending = "revealed"
        else:
            self.cohort.require_drawn(what)
            return
        raise refuse("closed", f"{self.label} is {ending} and takes no {what}{self._way_on()}")

    def _way_on(self) -> str:
        if self.joining:
            takes_no_arm = self.cohort.is_burned or self.cohort.is_contest
            return "" if takes_no_arm else ". Add another with `append arm`"
        remedy = f". Freeze a new cohort with --supersedes {self.cohort.id}"
        if self.cohort.takes_later_arms and not self.cohort.is_burned:
            remedy += ", or add a model with `append arm` and give --arm"
        return remedy

    # Its slots.

    @cached_property
    def slots(self) -> Slots:
        """The tries in its slots."""
        definition, items = self.cohort.definition, self.cohort.items.count
        return Slots(self.chain.pages, self.number, list(self.arms), definition, items)

    def arm_number(self, arm: str) -> int:
        """The place of an arm among this track's. Refuses one that it lacks."""
        number = self.slots.arms.get(arm)
        if number is None:
            detail = f"{self.cohort.id} has no arm {arm!r}; its arms are {some(self.arms, 10)}"
            if not self.arms:
                detail = f"{self.cohort.id} has no arm {arm!r}, and froze none"
            if self.cohort.is_contest:
                detail += ". `submit` enters the contest"
            elif self.cohort.takes_later_arms:
                detail += ". `append arm` adds a later one"
            raise refuse("unknown-slot", detail)
        return number

    def slot_for(self, outcome: Outcome) -> Slot:
        """The slot that an outcome is for."""
        return self.slot_of(outcome.item, outcome.arm, outcome.repeat)

    def slot_of(self, item: str, arm: str, repeat: int) -> Slot:
        """The slot of this item, arm and repeat. Refuses one that was not frozen."""
        cohort, repeats = self.cohort, self.slots.repeats
        slot = Slot(cohort.position(item), self.arm_number(arm), repeat)
        if not 1 <= repeat <= repeats:
            detail = f"{cohort.id} has repeats 1 to {repeats}, and no repeat {repeat}"
            raise refuse("unknown-slot", detail)
        if cohort.has_sample and slot.position not in cohort.counted:
            raise refuse("unknown-slot", f"item {item!r} of {cohort.id} was not drawn")
        if cohort.is_mesh and arm not in (arms := cohort.definition.tasks[item].arms):
            raise refuse("unknown-slot", f"{item} declares only the arms {some(arms, 10)}")
        return slot

    def takes_another(self, tries: list[Try]) -> bool:
        """Whether a slot with these tries is open: empty, or an error with a retry left."""
        return not tries or (tries[-1].status == ERRORED and len(tries) <= self.retries)

    # The box of a submission to a contest.

    @property
    def is_boxed(self) -> bool:
        """Whether its outcomes are still in their box."""
        return self.state.is_boxed

    @property
    def has_bad_box(self) -> bool:
        """Whether the reveal found that its box did not hold its outcomes."""
        return any(caution["code"] == BAD_BOX for caution in self.state.cautions)

    def put_in_box(self, seq: int) -> None:
        """Count every slot as given at this seq and awaiting the reveal, though all stay empty."""
        state = self.edit()
        state.is_boxed, tally = True, state.tally
        tally.outcomes = tally.filled = tally.unscored = tally.without_run = self.expected
        tally.first = tally.first_run = tally.first_answer = tally.last = seq

    def take_out_of_box(self) -> None:
        """Undo the counts of `put_in_box`, so that the rows can be recorded. The seqs stay."""
        state = self.edit()
        state.is_boxed, tally = False, state.tally
        tally.outcomes = tally.filled = tally.unscored = tally.without_run = 0

    # Its longer lists, each on a page of its own.

    @property
    def runs(self) -> Page[dict[str, Run]]:
        """Its runs, by the id of the entry that started each."""
        return Page(self.chain.pages, f"runs/{self.number}", dict)

    @property
    def own_disclosures(self) -> Page[list[Disclosure]]:
        """The disclosures that were made of this track. Those of items go to the frozen one."""
        return Page(self.chain.pages, f"disclosures/{self.number}", list)

    @property
    def disclosures(self) -> list[Disclosure]:
        """The track's disclosures. A later arm's list starts with those that name an item."""
        own = self.own_disclosures.read()
        return [*item_disclosures(self.cohort), *own] if self.joining else own

    @property
    def mapped_sources(self) -> Page[dict[str, bool]]:
        """The sources that --map read, and whether each had columns that nothing scores."""
        return Page(self.chain.pages, f"mapped/{self.number}", dict)

    def settings_of(self, arm: str) -> Page[dict[str, str]]:
        """The first fingerprint that each of a harness's settings had for this arm."""
        return Page(self.chain.pages, f"settings/{self.number}/{arm}", dict)

    # What weakens its claim.

    def make_retrospective(self, reason: str) -> None:
        """Give up, for good, the claim that the track's terms came before its results."""
        if self.state.retrospective is None:
            self.edit().retrospective = reason

    def note_caution(self, code: str, detail: str) -> None:
        """Put a caution on the track's claim. Only the first few with each code are kept."""
        noted = [caution["detail"] for caution in self.state.cautions if caution["code"] == code]
        if detail not in noted and len(noted) < _NOTED_OF_A_CODE:
            self.edit().cautions.append(Caution(code=code, detail=detail))

    def note_evidence(self, digest: str) -> None:
        """Note an object that is needed to compute one of the track's scores again."""
        if self.number not in tracks_resting_on(self.chain, digest):
            _evidence(self.chain).add(raw_digest(digest), self.number.to_bytes(4))


def _evidence(chain: Chain) -> HashTable:
    return HashTable(chain.pages, "evidence", 32, 4, buckets=512)


def tracks_resting_on(chain: Chain, digest: str) -> list[int]:
    """The numbers of the tracks that have a score which rests on this object."""
    return [int.from_bytes(number) for number in _evidence(chain).find(raw_digest(digest))]


def _track(cohort: Cohort, number: int) -> Track:
    # A draft's slots change with its definition, so only a frozen cohort's view is kept.
    if not cohort.is_frozen:
        return Track(cohort, number)
    return cohort.chain.pages.remembered(("track", cohort, number), lambda: Track(cohort, number))


def frozen_track(cohort: Cohort) -> Track:
    """The track of the arms that the cohort's definition names."""
    return _track(cohort, cohort.number)


def find_later_track(cohort: Cohort, arm: str) -> Track | None:
    """The track of the later arm with this name, if there is one."""
    number = cohort.later_arms.read().get(arm)
    return None if number is None else _track(cohort, number)


def later_tracks(cohort: Cohort) -> list[Track]:
    """The track of each later arm and submission, in the order of joining."""
    cohort.chain.allowance.spend(charges.TRACK * (1 + len(cohort.later_arms.read())))
    return [_track(cohort, number) for number in cohort.later_arms.read().values()]


def tracks_of(cohort: Cohort) -> list[Track]:
    """The frozen track, and then the later ones."""
    return [frozen_track(cohort), *later_tracks(cohort)]


def track_with(cohort: Cohort, arm: str | None) -> Track:
    """The track that has this arm. For no arm, or an unknown one, the frozen track."""
    if arm is None or arm in cohort.definition.arms:
        return frozen_track(cohort)
    return find_later_track(cohort, arm) or frozen_track(cohort)


def named_track(cohort: Cohort, later_arm: str | None) -> Track:
    """The later arm's track, or with no name the frozen one. Refuses any other name."""
    if later_arm is None:
        return frozen_track(cohort)
    track = find_later_track(cohort, later_arm)
    if track is None:
        remedy = f"`append arm {cohort.id} NAME` adds one"
        if later_arm in cohort.definition.arms:
            remedy = "That arm was frozen with the cohort, so leave --arm out"
        raise refuse("unknown-slot", f"{cohort.id} has no later arm {later_arm!r}. {remedy}")
    return track


def all_arms(cohort: Cohort) -> list[str]:
    """The frozen arms, and then the later ones."""
    return [*cohort.definition.arms, *cohort.later_arms.read()]


def has_run(cohort: Cohort) -> bool:
    """Whether a cohort can have shown anybody a result. Any later arm counts."""
    return bool(cohort.later_arms.read()) or frozen_track(cohort).has_run


def item_disclosures(cohort: Cohort) -> Iterator[Disclosure]:
    """The disclosures that name an item, which hold for every track."""
    disclosures = frozen_track(cohort).own_disclosures.read()
    cohort.chain.allowance.spend(charges.TRACK * len(disclosures))
    return (disclosure for disclosure in disclosures if disclosure.item is not None)


def disclosed_items(cohort: Cohort, *, only_voided: bool) -> frozenset[int]:
    """Among the items that count, the positions of those that a disclosure names, or voids."""
    chosen = (each for each in item_disclosures(cohort) if each.is_void or not only_voided)
    positions = (cohort.items.position(disclosure.item or "") for disclosure in chosen)
    return frozenset(each for each in positions if each is not None and each in cohort.counted)


def add_later_track(
    cohort: Cohort,
    entry: Signed[JoiningBody],
    files: Files,
    submitter: bytes | None = None,
    *,
    baseline: str | None = None,
    commit: str | None = None,
) -> Track:
    """Add the track of an arm that this entry announces or, with a submitter, submits."""
    chain = cohort.chain
    counter = Page(chain.pages, "later-tracks", int)
    number = _FIRST_LATER_NUMBER + counter.read()
    counter.write(counter.read() + 1)
    announcer = None if submitter else chain.roster.members[entry.signer.hex()]["holder"]
    signer = submitter or entry.signer
    joining = Joining(
        entry.id,
        entry.seq,
        entry.time,
        signer,
        entry.body,
        files,
        announcer,
        submitter,
        baseline,
        commit,
    )
    chain.pages.put(f"track/{number}", TrackState(joining))
    cohort.later_arms.edit()[entry.body["arm"]] = number
    return _track(cohort, number)
