"""Counts what a verifier is charged for, whatever the prices are."""

from unittest.mock import patch

from idkmesh_ledger.core.model import charges

_DEAR = 10**30  # more than all other work together


def times_charged(sketch, price, action, *, listed_in=charges):
    """How often the price with this name is paid while `action` runs."""
    allowance = sketch.chain.allowance
    with patch.object(listed_in, price, _DEAR), allowance.waived():
        action()
        return allowance.spent // _DEAR
