"""What evaluating costs, in the units of a verifier's allowance: about one draw of a resample.

No figure here decides whether a ledger is valid: a writer refuses by it, and a verifier gives up.
"""

from math import isqrt

OPERATION = 500  # one step on exact fractions
RESAMPLE = 200  # drawing and keeping one resample, apart from the work for each unit drawn
NEW_VALUE = 1300  # making and sorting an aggregate's fraction, unless it is remembered
CELL = 50  # reading one cell
SHORT_BITS = 1024  # a result of up to this many bits adds nothing to an operation's cost

# What a writer lets one criterion need.
FOR_A_CRITERION = 2_500_000_000
FOR_AN_OUTCOME = 15_000
# The same limits for the rule or the ranking of each later arm. They leave room for
# three intervals of a difference between two medians, or the like.
FOR_A_LATER_ARM = 250_000_000
FOR_ITS_SLOT = 14 * FOR_AN_OUTCOME
# A single call that costs more than an interval is named as the cause of a refusal.
FOR_AN_INTERVAL = 50_000_000

RANKED_AGGREGATES = ("quantile", "auc", "spearman", "macro_f1", "kappa")


def of_length(bits: int) -> int:
    """The units that a number of so many bits adds to an operation."""
    return bits * bits // 4096


def of_function(function: str, total: int) -> int:
    """The units that a scalar function adds to an operation, given counts that come to `total`."""
    match function:
        case "exact_low" | "exact_high":
            return 20_000 * isqrt(total)
        case "diff_low" | "diff_high":
            return 1_000_000  # mostly for the quantile of its level
        case "sign_p":
            return 50 * total
        case "fisher_p":
            return total * total // 50
        case "wilson_low" | "wilson_high":
            return 10 * OPERATION
    return 0


def of_drawing(units: int, runs: int) -> int:
    """The work of drawing one resample of so many `units`, which fall into `runs` of equal ones."""
    return RESAMPLE + units + runs // 2


def of_weighing(function: str, rows: int) -> int:
    """The work of computing an aggregate of so many rows in one resample.

    An aggregate made of sums remembers its values, and pays separately for each new one.
    """
    return NEW_VALUE + rows * 2 if function in RANKED_AGGREGATES else 2 * CELL + rows // 4
