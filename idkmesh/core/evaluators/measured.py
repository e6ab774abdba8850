"""measured@1: an outcome has values and no score. The criterion may compare them with a key."""

from idkmesh_ledger.core.evaluators.reported import Reported
from idkmesh_ledger.core.model.bodies import Inputs
from idkmesh_ledger.core.model.cohort import Cohort


class Measured(Reported):
    since = 2
    fields = frozenset({"filter"})
    inputs = frozenset({"key", "key_field"})
    gives_scores = False

    def holds_key(self, inputs: Inputs) -> bool:
        return "key" in inputs

    def kept_semantics(self, new: Cohort, old: Cohort) -> str | None:
        # The criterion does the judging here, so mending it is a change of evaluator.
        now, then = new.definition, old.definition
        judges_alike = now.criterion == then.criterion and now.analysis == then.analysis
        if now.values == then.values and judges_alike and super().kept_semantics(new, old):
            return f"{new.plan['evaluator']} with the same values, criterion and files"
        return None
