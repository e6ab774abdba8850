"""measured@1: an outcome has values and no score. The criterion may compare them with a key."""

from collections.abc import Mapping
from typing import Any

from idkmesh_ledger.core.evaluators.reported import Reported
from idkmesh_ledger.core.state.cohort import Cohort


class Measured(Reported):
    since = 2
    fields = frozenset({"filter"})
    inputs = frozenset({"key", "key_field"})
    gives_scores = False

    def holds_key(self, inputs: Mapping[str, Any]) -> bool:
        return "key" in inputs

    def kept_semantics(self, new: Cohort, old: Cohort) -> str | None:
        # The criterion does the judging here, so mending it is a change of evaluator.
        same = all(
            new.definition["body"].get(field) == old.definition["body"].get(field)
            for field in ("values", "criterion")
        )
        if same and super().kept_semantics(new, old):
            return f"{new.plan['evaluator']} with the same values, criterion and files"
        return None
