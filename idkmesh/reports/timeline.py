"""What happened to each cohort, in the order of the chain."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, NamedTuple

from idkmesh_ledger.audit.browsing import cohorts_of
from idkmesh_ledger.audit.verification import Verification
from idkmesh_ledger.core.claims.fields import Claim
from idkmesh_ledger.ledger.format.entry import Entry
from idkmesh_ledger.ledger.format.times import iso_time, moment
from idkmesh_ledger.messages import count, some

EVENTS_AT_EACH_END = 15
_WHAT = {
    "cohort": "Defined",
    "plan": "Plan",
    "calibration": "Calibrated",
    "freeze": "Frozen",
    "draw": "Drawn",
    "arm": "Arm announced",
    "withdrawal": "Arm withdrawn",
    "amendment": "Amended",
    "submission": "Arm submitted",
    "standings": "Standings published",
    "reveal": "Revealed",
    "verdict": "Concluded",
    "burn": "Burned",
    "supersession": "Supersession",
    "disclosure": "Disclosure",
}


class Event(NamedTuple):
    first: int  # seq
    last: int
    kind: str  # of entry; "gap" for events that are left out
    what: str
    detail: str = ""
    time: str = ""
    attested: bool = False  # else the time is only its signer's claim

    @property
    def entries(self) -> str:
        return str(self.first) if self.first == self.last else f"{self.first}\N{EN DASH}{self.last}"

    @property
    def words(self) -> str:
        return f"{self.what}: {self.detail}" if self.detail else self.what

    @property
    def when(self) -> str:
        time = self.time.replace("T", " ").removesuffix("Z")
        return f"{'attested' if self.attested else 'claimed'} {time}" if time else ""


@dataclass
class _Outcomes:
    """Outcomes of one cohort with none of its other entries, and no anchor, between them."""

    first: int
    time: int
    forked: bool
    arms: Counter[str] = field(default_factory=Counter)
    errors: Counter[str] = field(default_factory=Counter)
    lasts: dict[str, int] = field(default_factory=dict)  # the seq of each arm's last one

    def split_off(self, arm: str, entry: Entry) -> "_Outcomes":
        """Take out the outcomes of one arm, all of which this entry holds."""
        return _Outcomes(
            entry.seq,
            entry.time,
            self.forked,
            Counter({arm: self.arms.pop(arm)}),
            Counter({arm: self.errors.pop(arm, 0)}),
            {arm: self.lasts.pop(arm)},
        )

    def event(self) -> Event:
        detail = some([f"{number:,} of arm {arm}" for arm, number in self.arms.items()])
        detail += f"; {count(self.errors.total(), 'error')}" if self.errors.total() else ""
        what = count(self.arms.total(), "outcome") + _branch(self.forked)
        last, time = max(self.lasts.values()), iso_time(moment(self.time))
        return Event(self.first, last, "outcome", what, detail, time)


def _branch(forked: bool) -> str:
    return ", on a forked branch" if forked else ""


def _event(entry: Entry, forked: bool) -> Event:
    body = entry.body
    what = _WHAT.get(entry.kind, entry.kind)
    detail = next((body[k] for k in ("evaluator", "verdict", "cause", "item") if k in body), "")
    if entry.kind == "run":
        what, detail = f"Run {body.get('status', 'started')}", body.get("arm", "")
    elif "arm" in body:
        what = "Arm concluded" if entry.kind == "verdict" else what
        detail = body["arm"] + (f": {detail}" if detail else "")
    elif entry.kind == "supersession":
        detail = f"{body['new']} supersedes {body['old']}: {body['reason']}"
    elif entry.kind == "amendment":
        detail = body["reason"]
    elif entry.kind == "burn":
        detail = f"declared cause: {detail}"
    elif "void" in body:
        what = "Item voided"
    time = iso_time(moment(entry.time))
    return Event(entry.seq, entry.seq, entry.kind, what + _branch(forked), detail, time)


class Timeline:
    """Collects each cohort's events. Give `observe` to an audit, and then ask for `events`."""

    def __init__(self) -> None:
        self._tracks: dict[str, list[Event | _Outcomes]] = defaultdict(list)
        self._anchor_times: dict[int, str] = {}
        self._last_anchor = -1
        self._submissions: set[int] = set()  # their seqs

    def observe(self, entry: Entry) -> None:
        forked = entry.is_kept
        if entry.kind == "anchor":
            self._anchor_times[entry.seq] = iso_time(moment(entry.time))
            self._last_anchor = entry.seq
        elif entry.kind == "outcome":
            self._fold(entry, forked)
        elif entry.kind == "submission":
            self._submit(entry, forked)
        else:
            for cohort in cohorts_of(entry):
                self._tracks[cohort].append(_event(entry, forked))

    def _fold(self, entry: Entry, forked: bool) -> None:
        track, arm = self._tracks[entry.body["cohort"]], entry.body["arm"]
        fold = track[-1]
        if not (isinstance(fold, _Outcomes) and self._belongs(entry, fold)):
            fold = _Outcomes(entry.seq, entry.time, forked)
            track.append(fold)
        fold.lasts[arm] = entry.seq
        fold.arms[arm] += 1
        if "error" in entry.body:
            fold.errors[arm] += 1

    def _belongs(self, outcome: Entry, fold: _Outcomes) -> bool:
        if outcome.seq in self._submissions or fold.first in self._submissions:
            # A contest's outcomes are told at the reveal, and belong with their own submission.
            return fold.first == outcome.seq
        return fold.first > self._last_anchor and fold.forked == outcome.is_kept

    def _submit(self, entry: Entry, forked: bool) -> None:
        """Adds a submission, and moves its outcomes after it: an audit reports those first."""
        track, arm = self._tracks[entry.body["cohort"]], entry.body["arm"]
        fold = track[-1] if track else None
        own = []
        if isinstance(fold, _Outcomes) and fold.lasts.get(arm) == entry.seq:
            own.append(fold.split_off(arm, entry))
            if not fold.arms:
                track.pop()
        track += [_event(entry, forked), *own]
        self._submissions.add(entry.seq)

    def events(self, claim: Claim, result: Verification) -> list[Event]:
        own = [e if isinstance(e, Event) else e.event() for e in self._tracks[claim.id]]
        own = [_as_freeze(event, governing(claim)) for event in own]
        last = max(event.last for event in own)
        anchors = map(self._anchor, _anchors_of(claim, result, last))
        forks = (_fork(fork) for fork in result.forks if fork["seq"] >= own[0].first)
        events = sorted([*own, *anchors, *forks], key=lambda event: event.first)
        return list(_bounded(list(_plans_folded(events))))

    def _anchor(self, anchor: Mapping[str, Any]) -> Event:
        seq, covers = anchor["seq"], f"a {anchor['kind']} of entries 0 to {anchor['through']}"
        if anchor["by"]:
            detail = f"{covers}, by {', '.join(anchor['by'])}"
            return Event(seq, seq, "anchor", "Anchored", detail, anchor["time"], attested=True)
        return Event(seq, seq, "anchor", "Unchecked anchor", covers, self._anchor_times[seq])


def governing(claim: Claim) -> int | None:
    """The seq of the amendment that has taken the place of the freeze."""
    return max((each["seq"] for each in claim.amendments if each["before_outcomes"]), default=None)


def _as_freeze(event: Event, governs: int | None) -> Event:
    """Marks the governing amendment as the freeze, and the ones before it as replaced."""
    if governs is None or event.kind not in ("freeze", "amendment"):
        return event
    if event.first == governs:
        return event._replace(kind="freeze", what="Amended, in place of the freeze")
    return event._replace(kind="replaced") if event.first < governs else event


def _fork(fork: Mapping[str, Any]) -> Event:
    kept, conflicts = count(fork["kept"], "entry", "entries"), len(fork["conflicts"])
    detail = f"{kept} of another branch of the ledger, {conflicts:,} in conflict"
    return Event(fork["seq"], fork["seq"], "fork", "Fork rejoined", detail)


def _anchors_of(claim: Claim, result: Verification, last: int) -> Iterator[Mapping[str, Any]]:
    """The anchors that cover the governing terms, up to a trusted one that covers `last`."""
    frozen = governing(claim) or claim.freeze_seq
    for anchor in result.anchors:
        if frozen is not None and anchor["through"] >= frozen:
            yield anchor
            if anchor["by"] and anchor["through"] >= last:
                return


def _plans_folded(events: list[Event]) -> Iterator[Event]:
    """Merges each run of plan events into one, since an IDKMesh cohort has a plan a task."""
    for is_plan, group in groupby(events, lambda event: event.what == _WHAT["plan"]):
        run = list(group)
        if is_plan:
            evaluators = some(list(dict.fromkeys(event.detail for event in run)))
            run = [
                run[0]._replace(last=run[-1].last, what=count(len(run), "plan"), detail=evaluators)
            ]
        yield from run


def _bounded(events: list[Event]) -> Iterator[Event]:
    """Cuts a timeline to its two ends and the first event of each kind, which show the order."""
    firsts = {(e.kind, e.attested): at for at, e in reversed(list(enumerate(events)))}
    kept = set(firsts.values())
    middle = range(EVENTS_AT_EACH_END, len(events) - EVENTS_AT_EACH_END)
    for is_left_out, group in groupby(range(len(events)), lambda n: n in middle and n not in kept):
        some_events = [events[at] for at in group]
        if is_left_out and len(some_events) > 1:
            what = f"{count(len(some_events), 'event')} left out"
            yield Event(some_events[0].first, some_events[-1].last, "gap", what)
        else:
            yield from some_events
