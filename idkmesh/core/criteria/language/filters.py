"""Finds a comparison of arms on items that the results of one of them picked.

On the items that A got wrong, any other arm beats A, and so would A itself on a second run.
"""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

from idkmesh_ledger.core.criteria.arithmetic.operations import ZERO
from idkmesh_ledger.core.criteria.language.criterion import Criterion
from idkmesh_ledger.core.criteria.language.forms import Forms
from idkmesh_ledger.core.criteria.language.program import COHORT, ITEM, Program
from idkmesh_ledger.core.criteria.language.vocabulary import COMPARISONS

Arms = frozenset[str]


class _Filter(NamedTuple):
    """An expression that says which items count."""

    step: int
    reads: Arms
    applies_to: Arms  # those whose results it lets through


def picking_arms(criterion: Criterion) -> list[str]:
    """The arms whose results pick the items on which a rule compares them with another."""
    program = criterion.program
    needed = program.needed(criterion.conditions)
    reads: dict[int, Arms] = {}
    measures: dict[int, Arms] = {}  # the same, less what only chooses
    for at in needed:
        step = program.steps[at]
        measured = step.inputs[1:] if step.operation in ("aggregate", "if") else step.inputs
        reads[at] = frozenset(step.arms).union(*(reads[source] for source in step.inputs))
        measures[at] = frozenset(step.arms).union(*(measures[source] for source in measured))

    forms = Forms(program)
    picking: set[str] = set()
    for at in needed:
        step = program.steps[at]
        if step.operation in COMPARISONS and step.level == COHORT and len(measures[at]) > 1:
            filters = list(_filters_under(program, at, reads, measures))
            for found in filters:
                if not _is_fair(found, filters, measures[at], forms):
                    picking |= found.reads & measures[at]
    return sorted(picking)


def _filters_under(
    program: Program, root: int, reads: dict[int, Arms], measures: dict[int, Arms]
) -> Iterator[_Filter]:
    """Each `where=` that reads an arm, and each `if(c, x, 0)` or `c * x` that does its work."""
    for at in program.needed([root]):
        step = program.steps[at]
        candidates = []
        if step.operation == "aggregate":
            candidates = [(step.inputs[0], measures[at])]
        elif step.operation == "if" and step.level == ITEM:
            if any(program.steps[branch].value == ZERO for branch in step.inputs[1:]):
                candidates = [(step.inputs[0], measures[at])]
        elif step.operation == "*" and step.level == ITEM:
            orders = step.inputs, step.inputs[::-1]
            candidates = [(by, measures[of]) for by, of in orders if reads[by] < measures[of]]
        for chooser, applies_to in candidates:
            if reads[chooser] and applies_to:
                yield _Filter(chooser, reads[chooser], applies_to)


def _is_fair(found: _Filter, filters: list[_Filter], compared: Arms, forms: Forms) -> bool:
    """Whether it is an arm's own, treats the arms alike, or is mirrored for the other arm."""
    involved = (found.reads | found.applies_to) & compared
    for one, other in combinations(sorted(involved), 2):  # an arm's own has no pair
        swapped = {one: other, other: one}
        mirror = forms.of(found.step, swapped)
        if mirror == forms.of(found.step, {}):
            continue
        if len(found.applies_to) > 1:
            return False
        applies_to = {swapped.get(arm, arm) for arm in found.applies_to}
        mirrors = (twin for twin in filters if twin.applies_to == applies_to)
        if all(forms.of(twin.step, {}) != mirror for twin in mirrors):
            return False
    return True
