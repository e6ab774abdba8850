"""What a writer remembers of the work that a verifier will have. No verifier reads these pages."""

from dataclasses import dataclass

from idkmesh_ledger.core.model.cohort import Cohort
from idkmesh_ledger.core.model.track import Track
from idkmesh_ledger.ledger.verify.pages import Page, stored


@stored
@dataclass
class Prices:
    """The estimated work of computing each of a cohort's programs once."""

    terms: str  # identifies the terms that were priced
    own: int = 0  # the frozen arms' criterion
    later: int = 0  # the criterion for later arms
    ranking: int = 0
    amended: int = 0  # the frozen arms', under each late amendment together
    later_amended: int = 0


@stored
@dataclass
class Measurement:
    """The work that a track's verdict and claim took."""

    state: list[int | str]  # of the track and its cohort at the time
    units: int


def kept_prices(cohort: Cohort) -> Page[Prices | None]:
    """The latest estimate of the work that a cohort's programs take. None before the first."""
    return Page(cohort.chain.pages, f"account/prices/{cohort.number}", lambda: None)


def kept_measurement(track: Track) -> Page[Measurement | None]:
    """The latest measurement of a track's work. None before the first."""
    return Page(track.chain.pages, f"account/measured/{track.number}", lambda: None)
