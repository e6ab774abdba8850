"""What can be said of a criterion before any outcome exists."""

from collections.abc import Mapping

from idkmesh_ledger.core.criteria.criterion import Criterion
from idkmesh_ledger.core.criteria.evaluation import Evaluation
from idkmesh_ledger.core.criteria.results import MISSING, Results
from idkmesh_ledger.store.text import shown


def unreachable(criterion: Criterion, group_sizes: Mapping[str, int]) -> list[str]:
    """A sentence for each rule that certainly cannot hold, or cannot fail, with so many items."""
    shape = criterion.shape
    results = Results(shape)
    for group, size in group_sizes.items():
        results.add(group, ((MISSING,) * shape.repeats,) * len(shape.arms), size)
    evaluation = Evaluation(criterion, results, fill_gaps=True)
    n = sum(group_sizes.values())
    sentences = []
    for rule in criterion.rules:
        truth = evaluation.truth(rule.condition)
        if True not in truth or False not in truth:
            sentences.append(
                f"The rule for {rule.verdict}, {shown(rule.when)}, cannot "
                f"{'fail' if True in truth else 'hold'} at n = {n}, whatever the outcomes."
            )
    return sentences
