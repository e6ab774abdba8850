"""The outcomes of one file, or of one call, between being read and being committed."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from idkmesh_ledger.core.model.manifests import Source
from idkmesh_ledger.core.model.outcome import Outcome
from idkmesh_ledger.readers.spool import column_of
from idkmesh_ledger.store.objects import Blob

if TYPE_CHECKING:  # most imports run no script
    from idkmesh_ledger.scripts.answers import Answer


@dataclass
class Imported:
    """The outcomes of one file or call. An outcome's *row number* is its index in `outcomes`."""

    name: str  # for messages
    outcomes: Sequence[Outcome]
    only_missing: bool  # leave out the rows for slots that hold another outcome
    cautions: list[str]
    manifest: Source | None = None
    files: dict[str, Blob] = field(default_factory=dict)  # to store, by path
    compressed: Blob | None = None  # to store in place of the result file
    script_answers: dict[int, "Answer"] = field(default_factory=dict)  # by row number
    left_open: set[int] = field(default_factory=set)  # the numbers of rows that got no score
    undrawn: int = 0  # how many further rows were for items that were not drawn

    def __post_init__(self) -> None:
        self.arms = list(dict.fromkeys(column_of(self.outcomes, "arm")))

    @property
    def file(self) -> str | None:
        """The digest of the result file, if one is stored."""
        return self.manifest.get("file") if self.manifest else None

    def place_of(self, row_number: int) -> str:
        """Where the user's file has a row, for a message."""
        return f"{self.name}, {self.outcomes[row_number].place}"
