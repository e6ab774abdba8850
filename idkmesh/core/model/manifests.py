"""The manifests that bodies name, as `schemas/manifests.json` defines them, and how to read one."""

from typing import Generic, Literal, NamedTuple, NotRequired, TypedDict, TypeVar

from idkmesh_ledger.core.model.bodies import Candidate, Metrics, Payload, Values
from idkmesh_ledger.ledger.verify.chain import Chain

T = TypeVar("T")

Files = dict[str, str]  # by path, the digest of each


class Caution(TypedDict):
    code: str
    detail: str


class SourceOptions(TypedDict, total=False):
    arm: str
    item: str
    repeat: int
    columns: dict[str, str]


class Source(TypedDict):
    """The result file, or the rows in memory, that some outcomes came from."""

    name: str
    format: str
    file: NotRequired[str]  # the digest of the user's own bytes
    compressed: NotRequired[str]  # the object that is stored in its place
    companions: NotRequired[Files]
    options: NotRequired[SourceOptions]
    started: NotRequired[int]  # the latest moment at which the results can have been begun
    clock_skew: NotRequired[str]  # why that date is wrong
    flags: NotRequired[list[str]]
    cautions: NotRequired[list[Caution]]
    settings: NotRequired[dict[str, dict[str, str]]]  # by arm and name, a fingerprint
    left_out: NotRequired[int]
    left_open: NotRequired[int]  # how many of its rows got no score from the script
    unknown_rows: NotRequired[int]  # those for items that were not frozen
    undrawn: NotRequired[int]  # how many of its rows were for items that were not drawn
    columns: NotRequired[list[str]]  # the file's own, if `options` chose among them
    as_is: NotRequired[Literal[True]]  # the checks for a misread column were skipped


_Class = TypedDict("_Class", {"class": str}, total=False)


class Example(_Class, total=False):
    """A calibration example. A sealed one shows only `sealed`, `expect` and `score`."""

    item: str
    expect: str  # "accept" or "reject"
    score: float
    candidate: Candidate
    patch: str
    sealed: str  # the commitment to the rest


class Opening(TypedDict):
    """What a cohort sealed."""

    files: Files
    items: NotRequired[str]
    key: NotRequired[str]
    split: NotRequired[list[str]]  # of a contest: the part of each item


class Log(TypedDict):
    object: str
    sha256: str
    size: int


class SubmittedRow(TypedDict):
    """An outcome of a submission. It has no note, and nothing of it is detached."""

    item: str
    repeat: int
    candidate: NotRequired[Candidate]
    score: NotRequired[float]
    error: NotRequired[str]
    metrics: NotRequired[Metrics]
    values: NotRequired[Values]


class Manifest(NamedTuple, Generic[T]):
    """One shape of manifest, with the type that it is read as."""

    shape: str

    def read(self, chain: Chain, digest: str, rules: int | None = None) -> T:
        """The manifest's content. Refuses one that does not fit the shape under these rules."""
        content: T = chain.holdings.manifest(digest, self.shape, rules or chain.horizon)
        return content


ANSWERS = Manifest[list[Payload]]("answers")
CANDIDATE = Manifest[Candidate]("candidate")
DIGESTS = Manifest[list[str]]("digests")
EXAMPLES = Manifest[list[Example]]("examples")
FILES = Manifest[Files]("files")
IDS = Manifest[list[str]]("ids")
LOGS = Manifest[dict[str, Log]]("logs")
NOTES = Manifest[list[str]]("notes")
OPENED_EXAMPLES = Manifest[list[Example]]("opened-examples")
OPENING = Manifest[Opening]("opening")
SCORES = Manifest[list[float | None]]("scores")
SOURCE = Manifest[Source]("source")
SUBMITTED = Manifest[list[SubmittedRow]]("submitted")
VALUES = Manifest[list[Values]]("values")
