"""The fields of a claim, which are also those of `verify-chain --json`."""

from dataclasses import dataclass, field
from typing import TypedDict

from idkmesh_ledger.core.criteria.figures import (
    ArmSummary,
    CostSummary,
    IntervalFigures,
    ValueSummary,
)
from idkmesh_ledger.core.model.bodies import NamedFile, Retraction, Terms
from idkmesh_ledger.core.model.criterion_terms import CriterionTerms
from idkmesh_ledger.core.model.manifests import Caution

MAX_LISTED_ITEMS = 1000

ExampleClaim = TypedDict(
    "ExampleClaim",
    {"id": str, "item": str | None, "class": str, "expect": str, "score": float, "misjudged": bool},
)


class ClaimCaution(Caution):
    grave: bool  # the record could give another verdict or rank, or the test is not what it seems


class SignedBy(TypedDict):
    key: str  # its fingerprint
    name: str | None  # from the reader's list of signers. None if no line of it vouches for the key


class BurnClaim(TypedDict):
    seq: int
    cause: str
    reason: str


class DisclosureClaim(TypedDict):
    seq: int
    item: str | None
    void: bool
    text: str


class ChangedTerms(Terms, total=False):
    round: int  # of the draw


class AmendmentClaim(TypedDict):
    seq: int
    reason: str
    before_outcomes: bool  # if so, its terms took the place of the freeze's
    changed: list[str]  # the names of the terms
    old: ChangedTerms  # those terms as the freeze, or the amendment before, had them
    new: ChangedTerms
    diffs: dict[str, list[str]]  # line diffs of the protocol and the runner, if they changed
    verdict: str | None  # under its terms, once the cohort is concluded
    hypotheses: dict[str, str]


class RunClaim(TypedDict):
    seq: int
    arm: str | None  # the only arm that the run may record for
    command: list[str]  # on its signer's word
    status: str | None  # how it ended. None while it is open


class StandingClaim(TypedDict):
    """The latest figures that a keeper published for an arm, by the frozen `rank_by`."""

    seq: int
    arm: str
    score: float | None
    low: float | None  # the ends of the 95% bootstrap interval
    high: float | None


class DrawClaim(TypedDict):
    round: int  # of the beacon, as the governing terms name it
    time: str  # when that round is due
    anchored: bool  # a trusted anchor covers those terms five minutes before
    items: int | None  # how many it draws. None if it draws only a seed
    pool: int  # how many items were frozen
    randomness: str | None  # None until the draw is recorded


class ContestClaim(TypedDict):
    split: str | None  # the column of the key that gives each item's part
    closes: str | None
    per_day: int | None
    final: str  # which entry of each key counts: "last" or "best"
    keys: int  # how many signing keys have entered. More keys mean more tries
    submissions: int
    parts: dict[str, int] | None  # how many items each part has, once a split is revealed
    passed_over: list[str]  # after the reveal: the entries that the final ranking leaves out


class ScriptClaim(TypedDict):
    """The terms on which a script of command@2 or later runs."""

    network: bool
    env: list[str]
    agreement: float
    wheels: list[str]  # the paths of its frozen libraries. If empty, it uses those installed
    against: str | None  # the arm that the others are judged against: their scores are win rates


class AnalysisClaim(TypedDict):
    """The frozen analysis script, and who vouches for its numbers."""

    command: list[str]
    wheels: list[str]  # as for a script that scores
    gives: list[str]
    tolerance: float
    # "reported" on the signer's word, or "recomputed" by `reproduce`. With no numbers it is
    # "not-run", before the verdict or for want of outcomes, or "failed", on the signer's word.
    status: str
    numbers: dict[str, float | None] | None
    decides: bool  # a rule reads one of the numbers


@dataclass(frozen=True)
class Exposure:
    status: str  # "fresh", "exposed" or "unknown"
    reason: str | None  # why it is unknown
    count: int  # items with earlier runs, outcomes or a revealed key, or declared seen
    items: list[str]  # the first MAX_LISTED_ITEMS of them
    shared_with: list[str]
    uncompared: list[str]  # cohorts whose items are still sealed


@dataclass(frozen=True)
class Calibration:
    status: str  # "green", "waived" or "not-applicable"; for a draft also "red" or "missing"
    waiver: str | None
    later: str | None  # the status of a calibration made after the freeze
    blind_to: list[str]
    examples: list[ExampleClaim]
    retracted: list[Retraction]
    doubts: list[str]  # objections that the rules could not know of at the freeze


@dataclass(frozen=True)
class Coverage:
    expected: int
    recorded: int
    errored: int  # slots whose last try is an error
    retried: int  # further errors, each followed by another try
    unused_retries: int  # errored slots that could have been tried again
    missing: int
    unscored: int
    runs: int
    unfinished_runs: int
    failed_runs: int
    without_run: int
    by_other_keys: int  # outcomes that a key other than the freezer's signed
    errored_by_arm: dict[str, int]


@dataclass(frozen=True)
class Result:
    computed: str  # what the criterion gives on the outcomes as they stand
    rule: str | None
    values: dict[str, float | None]
    criterion: CriterionTerms
    n: int
    effective_n: int  # less every item that a disclosure names
    without_disclosed: str | None
    without_voids: str | None
    incomplete: str | None  # the author's reason for concluding with outcomes missing
    arms: list[ArmSummary]
    costs: list[CostSummary]
    hypotheses: dict[str, str] = field(default_factory=dict)  # each one's label, like `computed`
    numbers: dict[str, float | None] = field(default_factory=dict)  # each call in a rule
    intervals: list[IntervalFigures] = field(default_factory=list)
    within_noise: list[str] = field(default_factory=list)  # hypotheses; "" is the verdict
    measured: list[ValueSummary] = field(default_factory=list)
    against: str | None = None  # with such an arm, each accuracy is a win rate against it


@dataclass(frozen=True)
class ArmClaim:
    """The claim about a later arm. A field that Claim has too means the same, for this arm."""

    arm: str
    model: str | None
    entry: str  # the id of the entry that announced or submitted the arm
    seq: int
    files: dict[str, str]
    submitter: str | None  # the fingerprint of the key that signed its answers
    blind: bool  # an outsider signed the answers while what scores them was sealed
    state: str
    order: str
    order_note: str | None
    anchored_by: list[str]
    anchored_at: str | None
    outcomes_beyond_pin: int
    coverage: Coverage
    outcomes: int
    missing: int
    scores: str
    verdict: str | None
    result: Result | None
    conflicts: int
    disclosures: list[DisclosureClaim]
    flags: list[str]
    rerun: bool
    cautions: list[ClaimCaution]
    assurance: str
    freeze_pinned: bool  # the reader's pin fixes its own entry
    witnessed: bool
    exposure: Exposure
    unextracted: dict[str, int]
    tried: int  # how many later arms the cohort has, this one included
    terms_entry: str | None
    signed_by: SignedBy | None  # of its own entry, or of its submission
    runs: list[RunClaim]
    standings: list[StandingClaim]
    baseline: str | None = None  # the arm that its rule reads as `base`
    commit: str | None = None  # of the code that a gate tried, on the announcer's word
    withdrawn: str | None = None  # the reason
    draw: DrawClaim | None = None  # its cohort's, which was public before it joined


@dataclass(frozen=True)
class Claim:
    id: str
    title: str
    state: str
    definition_digest: str
    freeze: str | None
    freeze_seq: int | None
    freeze_pinned: bool
    outcomes_beyond_pin: int
    assurance: str  # were the terms fixed beforehand: "recorded", "ordered" or "preregistered"
    order: str
    order_note: str | None  # why the order is not stronger
    anchored_by: list[str]
    anchored_at: str | None
    exposure: Exposure
    calibration: Calibration
    coverage: Coverage
    outcomes: int
    missing: int
    evaluators: list[str]
    scores: str
    sealed: bool
    verdict: str | None
    result: Result | None
    conflicts: int
    supersedes: list[str]
    superseded_by: list[str]
    burns: list[BurnClaim]
    confounds: list[str]
    disclosures: list[DisclosureClaim]
    flags: list[str]
    freeze_warnings: list[str]
    rules: int  # the version that judges it
    unextracted: dict[str, int]  # by arm, the outcomes in which no answer was found
    witnessed: bool  # the reader's witnesses cosigned the freeze in time, and the verdict
    rerun: bool  # `reproduce` got every one of its script's scores again
    cautions: list[ClaimCaution]
    amendments: list[AmendmentClaim]
    due: str | None
    script: ScriptClaim | None
    terms_entry: str | None  # the id of the entry that fixed the terms which govern: the pin
    signed_by: SignedBy | None  # of that entry. None for a draft
    runs: list[RunClaim]
    standings: list[StandingClaim]
    hypotheses: dict[str, str] = field(default_factory=dict)  # as `verdict` is
    later_arms: list[ArmClaim] = field(default_factory=list)
    tolerance: float | None = None  # by how much a number may miss the key's
    protocol: NamedFile | None = None  # these two as they govern
    runner: NamedFile | None = None
    analysis: AnalysisClaim | None = None
    draw: DrawClaim | None = None
    contest: ContestClaim | None = None
