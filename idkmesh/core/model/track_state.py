"""What the pages hold of a track. `track.py` has the view that reads and changes it."""

from dataclasses import dataclass, field

from idkmesh_ledger.core.model.bodies import JoiningBody, RunBody, VerdictBody
from idkmesh_ledger.core.model.manifests import Caution, Files
from idkmesh_ledger.ledger.verify.pages import stored


@stored
@dataclass(frozen=True)
class Joining:
    """The entry that brought a later arm in."""

    id: str
    seq: int
    time: int
    signer: bytes  # the key that signed that entry, or its submitter's
    body: JoiningBody
    files: Files  # those that it froze for itself
    announcer: str | None  # who holds the key that announced it. None for a submission
    submitter: bytes | None  # the key that signed a submission's answers
    baseline: str | None = None  # the arm that it named as `base`
    commit: str | None = None  # of the code under test, on the announcer's word


@stored
@dataclass
class Run:
    seq: int
    arm: str | None  # the only arm that the run may record for. None allows any of its track's
    holder: str  # who holds the key that started it
    command: list[str]
    status: str | None = None  # how it ended. None while it is open
    has_recorded: bool = False
    runner: str | None = None  # the digest of the version of the cohort's runner that it names
    end_with_files: RunBody | None = None  # the entry that ended it, if that stored files


@stored
@dataclass(frozen=True)
class Disclosure:
    seq: int
    text: str
    item: str | None
    is_void: bool


@stored
@dataclass(frozen=True)
class Verdict:
    seq: int
    body: VerdictBody


@stored
@dataclass
class Tally:
    """Counts of a track's outcomes."""

    outcomes: int = 0  # every try
    filled: int = 0  # expected slots that have an outcome
    retried: int = 0  # errors that a later try followed
    retries_left: int = 0  # errored slots that may still be tried again
    asserted: int = 0  # scores that rest on the signer's word
    unscored: int = 0  # outcomes with no score yet
    without_run: int = 0
    by_other_keys: int = 0  # outcomes not signed by whoever fixed the track's terms
    errored_by_arm: dict[str, int] = field(default_factory=dict)  # slots that end in an error
    unextracted_by_arm: dict[str, int] = field(default_factory=dict)  # no answer was found
    unanswered: int = 0  # outcomes in which no answer was found, or that are blank
    first_answer: int | None = None  # the seq of the first outcome that is no error
    first: int | None = None  # the seq of the first run or outcome
    first_run: int | None = None
    last: int = 0  # the seq of the last outcome

    @property
    def errored(self) -> int:
        """How many slots have an error as their last try."""
        return sum(self.errored_by_arm.values())


@stored
@dataclass
class TrackState:
    joining: Joining | None = None  # None for the frozen arms
    tally: Tally = field(default_factory=Tally)
    verdict: Verdict | None = None
    retrospective: str | None = None  # why its terms are not known to precede its results
    earliest_date: int | None = None  # the earliest that any of its result files gives
    flags: list[str] = field(default_factory=list)  # of result files that were edited or rescored
    cautions: list[Caution] = field(default_factory=list)  # those that a rule noted
    forked_at: int | None = None  # runs or outcomes came from a branch that left at this seq
    ran_undrawn_at: int | None = None  # the first result file with rows for undrawn items
    conflicts: int = 0  # entries of another branch that contradict this one
    withdrawn: str | None = None  # why this later arm was withdrawn, if it was
    is_boxed: bool = False  # its outcomes are in a sealed box, and not yet in its slots
