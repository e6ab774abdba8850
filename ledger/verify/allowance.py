"""How much computing a ledger may ask of a verifier, beyond reading it."""

from collections.abc import Hashable

from idkmesh_ledger.store.errors import UnavailableError

FOR_A_LEDGER = 5_000_000_000


class Allowance:
    """Counted in units of work, not in seconds, so every machine gives up at one point."""

    def __init__(self, patience: float = 1) -> None:
        self._patience, self._left = patience, FOR_A_LEDGER * patience
        self._granted: dict[Hashable, int] = {}

    def grant(self, reason: Hashable, units: int) -> None:
        """Allow `units` more in all for this reason, however often it is given."""
        if (more := units - self._granted.get(reason, 0)) > 0:
            self._granted[reason] = units
            self._left += more * self._patience

    def spend(self, units: int) -> None:
        self._left -= units
        if self._left < 0:
            raise UnavailableError(
                "this ledger's criteria need more computing than a verifier gives unasked, so "
                "nothing is known of its verdicts. To allow ten times as much, verify with "
                "--patience 10"
            )
