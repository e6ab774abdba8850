"""What a writing verb gives back. The fields are those of its `--json` output."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypedDict

from idkmesh_ledger.core.model.bodies import StatedStanding
from idkmesh_ledger.core.model.branches import Conflict

if TYPE_CHECKING:
    from idkmesh_ledger.core.claims.fields import (
        AmendmentClaim,
        AnalysisClaim,
        ClaimCaution,
        ExampleClaim,
    )


@dataclass(kw_only=True)
class Receipt:
    """What a verb wrote, and the ledger's `size` and `head` afterwards."""

    entry: str | None = None  # the verb's main entry; None if it had nothing to write
    seq: int | None = None
    cohort: str | None = None
    written: int = 0  # entries in all
    size: int = 0
    head: str = ""
    dry_run: bool = False
    warnings: list[str] = field(default_factory=list)


class DrawStatus(TypedDict):
    """The draw of a frozen cohort."""

    round: int
    time: str  # when the beacon publishes it
    anchor_by: str  # the latest time that an anchor of the terms may bear
    items: int | None  # how many it draws. None if it draws only a seed
    randomness: str | None  # None until it is recorded


@dataclass(kw_only=True)
class CohortReceipt(Receipt):
    """Where a cohort stands after `append cohort` or `freeze`."""

    state: str
    order: str
    definition_digest: str
    freeze: str | None
    items: int
    arms: list[str]
    supersedes: list[str]
    secret: str | None = None  # the file that must be backed up
    draw: DrawStatus | None = None
    anchor: str | None = None  # the anchor entry that followed
    understood: list[str] = field(default_factory=list)  # what was read, in words


@dataclass(kw_only=True)
class DrawReceipt(Receipt):
    """What the beacon's round picked."""

    draw: DrawStatus
    drawn: list[str]  # the ids of the items that count
    seed: int | None  # of every run of the frozen arms. None until the round is recorded
    file: str | None = None  # to which the items were written


@dataclass(kw_only=True)
class ArmReceipt(Receipt):
    """The receipt for an arm that joined a frozen cohort."""

    arm: str
    anchor: str | None = None


@dataclass(kw_only=True)
class SubmissionReceipt(Receipt):
    """The receipt for an outsider's submission. It is `blind` if it came before the reveal."""

    arm: str
    submitter: str  # the key's fingerprint
    outcomes: int
    blind: bool


@dataclass(kw_only=True)
class StandingsReceipt(Receipt):
    """The latest published standing of each arm."""

    arms: list[StatedStanding] = field(default_factory=list)
    waiting: list[str] = field(default_factory=list)  # arms that outcomes may still move


@dataclass(kw_only=True)
class CalibrationReceipt(Receipt):
    """How the evaluator judged each calibration example."""

    status: str  # "green", "red" or "missing"
    plans: dict[str, str]
    examples: list["ExampleClaim"]


class AttemptJudgement(TypedDict):
    """How an attempt at an IDKMesh task was scored."""

    item: str
    arm: str
    score: float | None
    basis: str  # "manifest", "bare-patch" or "asserted"
    findings: list[str]


@dataclass(kw_only=True)
class OutcomeReceipt(Receipt):
    """What became of the rows of an import, and how many outcomes are still `missing`."""

    recorded: int = 0
    repeated: int = 0  # were in the ledger already
    left_out: int = 0  # under only_missing: differed from what the ledger had
    left_open: int = 0  # the script could not score them, or they lack their baseline
    undrawn: int = 0  # were for items that were not drawn
    errors: int = 0
    missing: int = 0
    order: str = ""
    later_arm: str | None = None  # if the outcomes were for one: `order` is then its own
    judgements: list[AttemptJudgement] = field(default_factory=list)  # of IDKMesh attempts
    understood: list[str] = field(default_factory=list)  # what was read, in words
    unknown_rows: int = 0  # under only_known: were for items that the cohort lacks
    # For `append redaction`: each stored result file, or else the objects with the rows' fields.
    redactable: list[str] = field(default_factory=list)


@dataclass(kw_only=True)
class VerdictReceipt(Receipt):
    """A verdict, with the figures and cautions that its claim will show."""

    verdict: str
    values: dict[str, float | None]
    order: str
    missing: int
    result: dict[str, Any]  # as in a claim
    confounds: list[str]
    hypotheses: dict[str, str] = field(default_factory=dict)
    anchor: str | None = None
    cautions: list["ClaimCaution"] = field(default_factory=list)  # as in a claim
    amendments: list["AmendmentClaim"] = field(default_factory=list)  # as in a claim
    baseline: str | None = None  # the arm that a later arm's rule read as `base`
    analysis: "AnalysisClaim | None" = None  # as in a claim


@dataclass(kw_only=True)
class GateReceipt(Receipt):
    """Where a gate's arm stands after one call. `written` counts the entries of all its steps."""

    arm: str
    passed: bool = False  # its verdict is PASS, on results that came after its announcement
    verdict: str | None = None
    waiting_for: str | None = None  # why it has no verdict yet
    baseline: str | None = None
    commit: str | None = None
    attempts: int = 0  # the arm's runs, in all calls
    tried: int = 0  # the cohort's later arms
    run: str | None = None  # the id of the run that this call made, if any
    exit_code: int | None = None  # of that run's command
    order: str = ""
    missing: int = 0
    errors: int = 0
    result: dict[str, Any] | None = None  # as in a claim
    cautions: list["ClaimCaution"] = field(default_factory=list)  # as in a claim
    anchor: str | None = None


@dataclass(kw_only=True)
class AmendmentReceipt(Receipt):
    """Which terms a cohort's latest amendment changed, and what it counts for."""

    before_outcomes: bool = False  # if true, the amendment governs, and is the entry to pin
    changed: list[str] = field(default_factory=list)
    diffs: dict[str, list[str]] = field(default_factory=dict)  # of the protocol and the runner
    verdict: str | None = None  # post hoc, if the cohort is concluded
    draw: DrawStatus | None = None
    anchor: str | None = None


@dataclass(kw_only=True)
class ForkReceipt(Receipt):
    """What `rejoin` found: where the copies split, and how many entries it kept of the other."""

    fork_at: int | None = None  # the first seq that differs. None if one copy continued the other
    kept: int = 0
    conflicts: list[Conflict] = field(default_factory=list)
