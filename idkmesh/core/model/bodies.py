"""The body of each kind of entry, as `schemas/entries.json` defines it.

A rule gets a body only once it fits its schema. A text that names an object or an entry is a
digest, `b3:...`. A schema's integer may arrive as a whole float, so rules convert what they count.
"""

from typing import Literal, NotRequired, Protocol, TypedDict, TypeVar

from idkmesh_ledger.core.model.criterion_terms import CriterionTerms

Body = TypeVar("Body", covariant=True)

Candidate = dict[str, object]  # what an arm produced for an item: any JSON, by field
Metrics = dict[str, float]
Values = dict[str, float | str]


class Signed(Protocol[Body]):
    """An entry whose body has this type."""

    @property
    def body(self) -> Body:
        """What the entry says."""

    @property
    def id(self) -> str:
        """The digest of the entry's bytes."""

    @property
    def seq(self) -> int:
        """The entry's position. Entries of a kept branch take that of their `fork` entry."""

    @property
    def signer(self) -> bytes:
        """The public key that signed the entry."""

    @property
    def time(self) -> int:
        """When the entry was written, on its signer's word, in microseconds since 1970."""


class KeyBody(TypedDict):
    key: str
    roles: list[str]
    name: NotRequired[str]
    replaces: NotRequired[str]


class RedactionBody(TypedDict):
    object: str
    reason: str


class UpgradeBody(TypedDict):
    rules: int


class After(TypedDict):
    after: str


Extraction = str | After | list[str | After]


class Plan(TypedDict, total=False):
    """An evaluator with its settings. Which of them it takes is up to the evaluator."""

    evaluator: str
    document: str  # an IDKMesh EvaluatorPlan
    field: str
    fields: list[str]
    min_agreement: float
    # Of an answer key.
    match: str
    tolerance: float
    first_choice: int
    labels: list[str]
    if_empty: str
    extract: Extraction
    key_extract: Extraction
    # Of a script.
    command: list[str]
    timeout: float
    env: list[str]
    network: bool
    agreement: float
    batch: int
    wheels: str
    against: str
    # Of a harness.
    scorer: str
    metric: str
    filter: str


class PlanBody(Plan, total=False):
    cohort: str


class ArmTerms(TypedDict):
    name: str
    model: NotRequired[str]


class ReadingTerms(TypedDict, total=False):
    rows: str
    columns: list[str]
    encoding: str
    sheet: str
    separator: str
    quoting: str


class ResultsTerms(TypedDict):
    read: ReadingTerms
    map: dict[str, str]


class ItemsFile(TypedDict):
    path: str
    group: str


class Inputs(TypedDict):
    """The frozen files from which the items and the key were read, and how."""

    items: list[ItemsFile]
    id_field: str
    key: NotRequired[str]
    key_field: NotRequired[str]
    read: NotRequired[ReadingTerms]
    read_key: NotRequired[ReadingTerms]
    in_memory: NotRequired[list[str]]
    examples: NotRequired[str]
    folders: NotRequired[list[str]]


class Seal(TypedDict):
    commitment: str
    paths: list[str]


class DrawTerms(TypedDict, total=False):
    """What a beacon's round is to draw. With no `items`, all count, and only a seed is drawn."""

    items: int
    strata: str  # a column of the items


class ContestTerms(TypedDict):
    final: str  # which entry of each key counts: "last", or "best" on the public part
    split: NotRequired[str]  # the column of the key file that gives each item's part
    closes: NotRequired[str]  # in UTC. The keeper enforces this and `per_day`; no rule does
    per_day: NotRequired[int]


class Seen(TypedDict, total=False):
    """The items that an author declares to have seen."""

    seen: str  # a manifest of their ids
    seen_all: Literal[True]


class Range(TypedDict):
    """The least and the most that a declared number may be."""

    min: float
    max: float


class Analysis(TypedDict):
    """A frozen script that turns the frozen arms' outcomes into numbers for the criterion."""

    command: list[str]
    gives: list[str]  # the names of those numbers
    tolerance: float  # by how much each may differ when it is computed again
    timeout: float  # seconds
    wheels: NotRequired[str]


class NamedFile(TypedDict):
    path: str
    object: str


class Terms(TypedDict, total=False):
    """The part of a cohort's definition that an amendment may replace."""

    title: str
    confounds: list[str]
    due: str
    results: ResultsTerms
    criterion: CriterionTerms
    key: str  # the key's records
    source: str  # the cohort file
    protocol: NamedFile  # the study's plan, in its authors' words
    runner: NamedFile  # the code that produces the outcomes


class AmendedTerms(Terms, total=False):
    key_file: str  # the edited file that `key` was read from


class CohortBody(Terms, Seen):
    """A cohort's definition. Of the optional fields, an IDKMesh cohort has only `source`."""

    id: str
    format: str
    files: str
    file: NotRequired[str]
    root: NotRequired[str]
    arms: NotRequired[list[ArmTerms]]
    repeats: NotRequired[int]
    retries: NotRequired[int]
    packed: NotRequired[Literal[True]]
    metrics: NotRequired[list[str]]
    values: NotRequired[dict[str, str]]
    ranges: NotRequired[dict[str, Range]]
    analysis: NotRequired[Analysis]
    submissions: NotRequired[int]
    contest: NotRequired[ContestTerms]
    runners: NotRequired[list[str]]
    plan: NotRequired[str]
    items: NotRequired[str]
    inputs: NotRequired[Inputs]
    sealed: NotRequired[Seal]
    draw: NotRequired[DrawTerms]


class Retraction(TypedDict):
    example: str
    reason: str


class CalibrationBody(TypedDict):
    cohort: str
    definition: str
    examples: str
    retracted: NotRequired[list[Retraction]]


class FreezeBody(Seen):
    cohort: str
    definition: str
    uncalibrated: NotRequired[str]
    retrospective: NotRequired[Literal[True]]
    round: NotRequired[int]  # of the beacon, if the cohort has a draw
    box_key: NotRequired[str]  # of a contest: the X25519 key that submissions are sealed with
    warnings: NotRequired[list[str]]


class OfFrozenCohort(TypedDict):
    """What every entry after the freeze starts with."""

    cohort: str
    freeze: str  # the id of the freeze, or of the amendment that took its place


class AmendmentBody(OfFrozenCohort, AmendedTerms):
    reason: str
    answers: NotRequired[str]
    warnings: NotRequired[list[str]]
    round: NotRequired[int]  # the beacon's round, in place of the one that the freeze named


class DrawBody(OfFrozenCohort):
    signature: str  # the beacon's signature of the round that the governing terms name


class JoiningBody(OfFrozenCohort):
    """What an `arm` and a `submission` have in common."""

    arm: str
    model: NotRequired[str]


class ArmBody(JoiningBody):
    files: NotRequired[str]
    baseline: NotRequired[str]
    commit: NotRequired[str]


class WithdrawalBody(OfFrozenCohort):
    arm: str
    reason: str


class SubmissionBody(JoiningBody):
    answers: NotRequired[str]
    box: NotRequired[str]  # in a contest, in place of `answers`
    key: str
    signature: str


class StatedStanding(TypedDict):
    arm: str
    score: float | None
    low: float | None
    high: float | None


class StandingsBody(OfFrozenCohort):
    arms: list[StatedStanding]
    scores: NotRequired[str]  # a box with what a script said, for its keeper. No rule reads it


class RunBody(OfFrozenCohort, total=False):
    """An entry that starts a run has `command`. One that ends a run has `ends` and `status`."""

    arm: str
    command: list[str]
    runner: str  # the digest of the cohort's runner as this run has it. Absent if it has other code
    ends: str
    status: str
    exit_code: int
    detail: str
    files: str


class Delivery(OfFrozenCohort, total=False):
    """What the outcomes of one import have in common."""

    run: str
    source: str
    unread: str  # the object that holds the candidates' fields that nothing reads


class Payload(TypedDict, total=False):
    """What an outcome says, apart from its slot."""

    candidate: Candidate
    detached: str
    score: float
    error: str
    note: str
    metrics: Metrics
    values: Values


class Documents(TypedDict, total=False):
    """The objects of an attempt at an IDKMesh task."""

    patch: str
    manifest: str
    result: str
    logs: str


_Try = TypedDict("_Try", {"try": int})


class OutcomeBody(Delivery, Payload, Documents, _Try):
    item: str
    arm: str
    repeat: int


class PackBody(Delivery):
    chunks: str
    compression: NotRequired[Literal["zstd"]]  # of each chunk
    count: int
    arm: NotRequired[str]


class RevealBody(OfFrozenCohort):
    salt: str
    opening: str
    examples: str
    scores: NotRequired[str]
    notes: NotRequired[str]
    values: NotRequired[str]


class VerdictBody(OfFrozenCohort):
    verdict: str
    values: dict[str, float | None]
    arm: NotRequired[str]
    hypotheses: NotRequired[dict[str, str]]
    incomplete: NotRequired[str]


class BurnBody(OfFrozenCohort):
    cause: str
    reason: str


class SupersessionBody(TypedDict):
    old: str
    new: str
    reason: str


class DisclosureBody(TypedDict):
    cohort: str
    text: str
    arm: NotRequired[str]
    item: NotRequired[str]
    void: NotRequired[Literal[True]]


class ForkBody(TypedDict):
    entries: str
    holdings: str
