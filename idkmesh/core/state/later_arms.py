"""An arm that joined after the freeze is a cohort of one arm, so every rule of outcomes fits it.

A cohort and its later arms are its *parts*. Each has its own record, tally, runs and slots, which
is why no later arm can change what is known of the cohort.
"""

from collections import ChainMap
from functools import cached_property
from typing import Any, TypedDict, cast

from idkmesh_ledger.core.state.cohort import (
    BURNED,
    FROZEN,
    Cohort,
    Definition,
    Record,
    frozen_cohort,
    new_tally,
)
from idkmesh_ledger.ledger.format.entry import Entry
from idkmesh_ledger.ledger.format.findings import refuse
from idkmesh_ledger.ledger.format.public_keys import fingerprint
from idkmesh_ledger.ledger.verify.chain import Chain

_FIRST_NUMBER = 2**31  # above that of any cohort


class Joining(TypedDict):
    """The entry that brought an arm in."""

    id: str
    seq: int
    body: dict[str, Any]
    files: dict[str, str]
    submitter: str | None  # the key, in hex, that signed its answers


class LaterArm(Cohort):
    """`id` is the cohort's. What its own record lacks, such as burns, is the cohort's too."""

    def __init__(self, cohort: Cohort, name: str) -> None:
        self.cohort, self.name, self._page = cohort, name, _page(cohort, name)
        own = cohort.pages.get(self._page)
        self.joining: Joining = own["joining"]
        record = ChainMap(own, cast(dict[str, Any], cohort.record))
        super().__init__(cohort.chain, cohort.id, cast(Record, record))

    @cached_property
    def definition(self) -> Definition:
        whole, joined = self.cohort.definition, self.joining["body"]
        arm = {"name": self.name, **({"model": joined["model"]} if "model" in joined else {})}
        return {
            **whole,
            "body": {**whole["body"], "arms": [arm]},
            "arms": [self.name],
            "expected": whole["expected"] // len(whole["arms"]),
            "retries": 0 if self.joining["submitter"] else whole["retries"],
        }

    @property
    def whole(self) -> Cohort:
        return self.cohort

    @property
    def label(self) -> str:
        return f"arm {self.name!r} of {self.id}"

    @property
    def naming(self) -> dict[str, str]:
        return {"cohort": self.id, "arm": self.name}

    @property
    def state(self) -> str:
        return BURNED if self.cohort.state == BURNED else self.record["state"]

    @property
    def submitter(self) -> str | None:
        key = self.joining["submitter"]
        return fingerprint(bytes.fromhex(key)) if key else None

    @property
    def joined_after_reveal(self) -> bool:
        revealed = self.record["revealed"]
        return revealed is not None and revealed <= self.joining["seq"]

    @property
    def disclosures(self) -> list[dict[str, Any]]:
        """Its own, and those of the cohort that name an item."""
        return [each for each in self.cohort.disclosures if "item" in each] + super().disclosures

    def edit(self) -> Record:
        record: Record = self.pages.edit(self._page)
        return record

    def require_open(self, what: str) -> None:
        if self.state != FROZEN or self.joining["submitter"]:
            end = "a submission" if self.state == FROZEN else self.state
        elif self.record["revealed"] is not None and not self.joined_after_reveal:
            end = "revealed"
        else:
            return
        remedy = "" if end == BURNED else ". Add another with `append arm`"
        raise refuse("closed", f"{self.label} is {end} and takes no {what}{remedy}")


def _page(cohort: Cohort, name: str) -> str:
    return f"later-arm/{cohort.number}/{name}"


def find_later_arm(cohort: Cohort, name: str) -> LaterArm | None:
    # The reveal completes the cohort's definition, from which the arm's is derived.
    key = _page(cohort, name), cohort.record["revealed"]
    arm: LaterArm | None = cohort.pages.memo.get(key)
    if arm is None and cohort.pages.get(key[0]):
        arm = cohort.pages.memo[key] = LaterArm(cohort, name)
    return arm


def later_arms(cohort: Cohort) -> list[LaterArm]:
    return list(filter(None, (find_later_arm(cohort, name) for name in cohort.later_arm_names)))


def parts_of(cohort: Cohort) -> list[Cohort]:
    return [cohort, *later_arms(cohort)]


def part_of(cohort: Cohort, arm: str | None) -> Cohort:
    """The later arm of this name, or else the cohort itself."""
    if arm is None or arm in cohort.slots.arms:
        return cohort
    return find_later_arm(cohort.whole, arm) or cohort.whole


def get_part(cohort: Cohort, later_arm: str | None) -> Cohort:
    """For what only a later arm has apart from its cohort: a verdict, or the end of a run."""
    if later_arm is None:
        return cohort
    if arm := find_later_arm(cohort, later_arm):
        return arm
    remedy = f"`append arm {cohort.id} NAME` adds one"
    if later_arm in cohort.slots.arms:
        remedy = "That arm was frozen with the cohort, so leave --arm out"
    raise refuse("unknown-slot", f"{cohort.id} has no later arm {later_arm!r}. {remedy}")


def frozen_part(chain: Chain, entry: Entry) -> Cohort:
    return part_of(frozen_cohort(chain, entry), entry.body.get("arm"))


def new_later_arm(
    cohort: Cohort, entry: Entry, files: dict[str, str], submitter: bytes | None = None
) -> LaterArm:
    """Its order is judged from its announcement. A submission has none, and names the freeze."""
    pages, name = cohort.pages, entry.body["arm"]
    counter = pages.edit("later-arms", lambda: [_FIRST_NUMBER])
    number, counter[0] = counter[0], counter[0] + 1
    announced: dict[str, Any] = {}
    if not submitter:
        holder = cohort.chain.roster.members[entry.signer.hex()]["holder"]
        announced = {"seq": entry.seq, "time": entry.time, "holder": holder}
    joining = Joining(
        id=entry.id,
        seq=entry.seq,
        body=entry.body,
        files=files,
        submitter=submitter.hex() if submitter else None,
    )
    record: dict[str, Any] = {
        "number": number,
        "joining": joining,
        "state": FROZEN,
        "freeze": {**cohort.freeze, **announced, "calibration": None},
        "retrospective": None,
        "verdict": None,
        "flags": [],
        "rekeyed": [],
        "cautions": [],
        "started": None,
        "forked_at": None,
        "conflicts": 0,
    }
    pages.put(_page(cohort, name), record)
    pages.put(f"tally/{number}", new_tally())
    pages.edit(f"later-arms/{cohort.number}", list).append(name)
    return cast(LaterArm, find_later_arm(cohort, name))
