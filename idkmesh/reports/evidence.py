"""What a report shows beyond the claim, read from the verified ledger."""

from typing import NamedTuple

from idkmesh_ledger.core.model.criterion_terms import CriterionTerms
from idkmesh_ledger.reports.effects import Effect
from idkmesh_ledger.reports.frozen import Script
from idkmesh_ledger.reports.grid import Grid
from idkmesh_ledger.reports.timeline import Event


class Evidence(NamedTuple):
    facts: dict[str, list[str]]  # what was frozen, apart from the criterion
    criterion: CriterionTerms  # here since a draft's claim has none
    scripts: list[Script]
    amendable_files: dict[str, Script]  # the protocol and the runner, under those names
    key_changes: dict[int, list[str]]  # by the seq of the amendment
    effects: dict[str, list[Effect]]  # by hypothesis; "" is the verdict
    events: list[Event]
    grid: Grid | None  # None while there is no score to show
