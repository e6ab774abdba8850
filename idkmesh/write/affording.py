"""Keeps a ledger within the work that a verifier gives it unasked.

New work that would pass the bound is refused, while it has no results. Results are never refused:
a pack is stored so that its bytes pay for it, and if that is not enough the user is told.
"""

from collections.abc import Callable
from math import ceil

from idkmesh_ledger.core.model import charges
from idkmesh_ledger.core.model.track import Track
from idkmesh_ledger.core.verdicts import charging
from idkmesh_ledger.ledger.format.findings import refuse
from idkmesh_ledger.ledger.verify.allowance import PATIENCE, allowed_for
from idkmesh_ledger.ledger.write.batch import Batch
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.write.foresight import (
    account_of,
    foreseen_work,
    work_of_filled,
    work_of_ranking,
    work_of_scoring,
)

_REFUSED = {"freeze", "arm", "submission"}
_WARNED_OF = {"pack", "verdict", "amendment", "disclosure", "standings", "reveal", "fork"}


def require_affordable(batch: Batch, warn: Callable[[str], None]) -> None:
    """Refuse a finished batch that adds a track which the ledger cannot afford, or warn."""
    is_new_work = bool(batch.kinds & _REFUSED)
    if not is_new_work and not batch.kinds & _WARNED_OF:  # the others earn far more than they cost
        return
    account = account_of(batch.chain)
    allowed = allowed_for(account.earning_bytes.read())
    aim = _aim(account.charged_by_rules.read(), allowed)
    work = foreseen_work(batch.chain, measuring_above=aim if is_new_work else allowed)
    if work <= allowed:
        return
    patience = f"{PATIENCE}={ceil(work / allowed)}"
    cause = (
        f"verifying this ledger would take about {work:,} units of work, and a verifier gives one "
        f"of its size {allowed:,}"
    )
    if not is_new_work or work <= allowed * account.patience:
        warn(
            f"{cause}. Nothing is lost, but its readers and writers may be told 'could not tell' "
            f"unless they set {patience}. Say so where you publish it, and go on in a new ledger"
        )
    elif "submission" in batch.kinds:
        detail = f"with this submission, {cause}. Its keeper can go on in a new ledger"
        raise refuse("closed", f"{detail}, or here with {patience}")
    else:
        raise InputError(
            f"with the outcomes still to come, {cause}. Nothing was written. Freeze a cheaper "
            "rule, such as one with fewer intervals, or start a new ledger. To go on here, you "
            f"and every reader must set {patience}"
        )


def may_compress(track: Track, rows: int, plain_bytes: int, compressed_bytes: int) -> bool:
    """Whether a pack of these sizes leaves the ledger, and its leaderboard, well within bounds."""
    cohort, account = track.cohort, account_of(track.chain)
    allowed = allowed_for(account.earning_bytes.read() + compressed_bytes)
    if work_of_ranking(cohort) > allowed:
        return False
    of_pack = charges.PACKED_ROW * rows + charging.of_chunks(cohort, plain_bytes)
    of_pack += work_of_scoring(cohort, rows)
    work = foreseen_work(track.chain) + of_pack + work_of_filled(track)
    return work <= _aim(account.charged_by_rules.read() + of_pack, allowed)


def _aim(charged_by_rules: int, allowed: int) -> int:
    """The work to stay under, which leaves room for that of verdicts and claims to double.

    A void or an amendment can double it.
    """
    return (charged_by_rules + allowed) // 2
