"""What evaluating costs, in units of about one draw of a resample. Never measured by a clock.

No figure here decides whether a ledger is valid: a writer refuses by it, and a verifier gives up.
"""

from math import isqrt

from idkmesh_ledger.core.criteria.program import COHORT, Program
from idkmesh_ledger.store.errors import InputError

RESAMPLES = 10_000
OPERATION = 500  # one step on exact fractions
RESAMPLE = 2000  # drawing, keeping and sorting one, apart from its units
CELL = 50  # reading one cell
SHORT_BITS = 1024

# What a writer lets one criterion need. A verifier allows a whole ledger twice as much.
FOR_A_CRITERION = 2_500_000_000
FOR_AN_OUTCOME = 15_000
# An interval costs much however few its items, so each cohort or later arm with outcomes earns it.
FOR_AN_INTERVAL = 50_000_000

RANKED = ("quantile", "auc", "spearman", "macro_f1", "kappa")


def of_length(bits: int) -> int:
    """What a long number adds to an operation."""
    return bits * bits >> 12


def of_function(function: str, total: int) -> int:
    """What a scalar function adds, given counts that come to `total`."""
    if function.startswith("exact"):
        return 20_000 * isqrt(total)
    by_function = {"sign_p": 50 * total, "fisher_p": total * total // 50}
    return by_function.get(function, 10 * OPERATION * function.startswith("wilson"))


def of_weighing(function: str, rows: int) -> int:
    """What one resample costs an aggregate."""
    return OPERATION + (rows * 2 if function in RANKED else rows // 4)


def estimate(program: Program, items: int) -> int:
    """What all the steps cost, if no number is long and no two items are alike."""

    def of_steps(numbers: list[int]) -> int:
        return sum(OPERATION + of_function(program.steps[at].operation, items) for at in numbers)

    def of_aggregate(number: int) -> int:
        needed = program.needed(program.steps[number].inputs)
        cells = sum(program.steps[at].is_reading for at in needed) * program.shape.repeats
        return items * (of_steps(needed) + CELL * cells)

    steps = program.steps
    passes = {
        at: of_aggregate(at) for at, step in enumerate(steps) if step.operation == "aggregate"
    }
    total = sum(passes.values()) + of_steps([at for at, s in enumerate(steps) if s.level == COHORT])
    for step in steps:
        if step.operation == "resample":
            needed = program.needed(step.inputs, stop_at="aggregate")
            inside = [at for at in needed if at in passes]
            each = sum(of_weighing(steps[at].detail[0], items) for at in inside)
            total += sum(map(passes.__getitem__, inside))
            total += RESAMPLES * (RESAMPLE + items + each + of_steps(needed))
    return total


def require_affordable(program: Program, items: int) -> None:
    slots = items * len(program.shape.arms) * program.shape.repeats
    needed, allowed = estimate(program, items), FOR_A_CRITERION + FOR_AN_OUTCOME * slots
    if needed > allowed:
        raise InputError(
            f"criterion: over {items:,} items it costs {needed:,} units of work, which every "
            f"verifier would have to do, and the limit is {allowed:,}. Resample fewer "
            "expressions, or use se(x) for some."
        )
