"""What the rules remember of calibrations. An example belongs to its item, in whichever cohort."""

from dataclasses import dataclass

from idkmesh_ledger.core.model.bodies import Retraction
from idkmesh_ledger.core.model.manifests import Example
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.ledger.verify.pages import Page, stored

# The status of a plan's calibration.
GREEN, RED, MISSING = "green", "red", "missing"
_ACCEPTED_FROM = 0.5


def is_right(expect: str, score: float) -> bool:
    """Whether an evaluator that gave this score judged an example as it was expected to."""
    return (score >= _ACCEPTED_FROM) == (expect == "accept")


@stored
@dataclass
class JudgedExample:
    """An example as one calibration judged it. The reveal fills in what a sealed one hid."""

    expect: str
    score: float
    item: str | None
    label: str  # the class of example that its author named, if any
    sealed: str | None  # its commitment
    opened_id: str | None = None  # the id that a sealed one would have had in the open

    @property
    def is_misjudged(self) -> bool:
        """Whether the evaluator accepted what it should reject, or the reverse."""
        return not is_right(self.expect, self.score)


@stored
@dataclass(frozen=True)
class Calibration:
    seq: int
    definition: str  # the digest of the definition that was calibrated
    is_after_freeze: bool
    defects_before: int  # how many cohorts had been burned for an evaluator defect by then
    status: str  # the worst status in `plans`
    plans: dict[str, str]  # the status of each, by IDKMesh task or else by the cohort's id
    examples: dict[str, JudgedExample]  # by id


@stored
@dataclass
class KeptExample:
    """An example that later calibrations of its item must include."""

    identity: bytes  # of its item
    example: Example  # without its item's id and its score, which depend on the cohort
    cohorts: list[str]  # those that have run it


@stored
@dataclass(frozen=True)
class KeptRetraction:
    identity: bytes  # of the example's item
    retraction: Retraction
    cohort: str  # the one that made it


def kept_examples(chain: Chain, item_set: int) -> Page[dict[str, KeptExample]]:
    """By id, the examples that cohorts on this item set have run."""
    return Page(chain.pages, f"examples/{item_set}", dict)


def kept_retractions(chain: Chain, item_set: int) -> Page[list[KeptRetraction]]:
    """The retractions that cohorts on this item set have made."""
    return Page(chain.pages, f"retractions/{item_set}", list)
