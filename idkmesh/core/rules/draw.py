"""`draw`: the beacon's signature of the round that the terms name. It picks the items that count.

No run, outcome, later arm or verdict comes before it, and no amendment governs after it.
"""

from idkmesh_ledger.core.model.bodies import CohortBody, DrawBody, Signed
from idkmesh_ledger.core.model.cohort import Cohort, frozen_cohort
from idkmesh_ledger.core.model.draw import Draw
from idkmesh_ledger.core.model.items import ItemSet
from idkmesh_ledger.core.rules.kept import BranchEntry
from idkmesh_ledger.ledger.anchors import beacon
from idkmesh_ledger.ledger.format.findings import refuse
from idkmesh_ledger.ledger.verify.chain import Chain


def rule(chain: Chain, entry: Signed[DrawBody]) -> None:
    """Draw the cohort's sample and seed. Any key may, since a round has only one signature."""
    # 1. It names the freeze of a cohort that has a draw.
    cohort = frozen_cohort(chain, entry.body)
    round_number = round_to_draw(cohort)
    # 2. The signature is the beacon's, for the round that the governing terms name.
    signature = bytes.fromhex(entry.body["signature"])
    require_signature(round_number, signature)
    # 3. The cohort has not been drawn yet.
    if cohort.state.draw:
        raise refuse("closed", f"{cohort.id} was drawn at entry {cohort.state.draw.seq}")
    cohort.take_draw(Draw(entry.seq, beacon.randomness_of(signature)))


def round_to_draw(cohort: Cohort) -> int:
    """The round that a frozen cohort names. Refuses one that has no draw."""
    if "round" not in cohort.freeze.body:
        raise refuse("bad-draw", f"{cohort.id} was frozen with no [draw], so all its items count")
    return int(cohort.freeze.body["round"])


def require_signature(round_number: int, signature: bytes) -> None:
    """Refuse all but the beacon's one encoding of its signature. Another would draw anew."""
    if not beacon.is_signature_of(round_number, signature):
        detail = f"this is not the signature of round {round_number} of drand's quicknet"
        raise refuse("bad-draw", detail)


def require_sound_terms(body: CohortBody, items: ItemSet) -> None:
    """For a `cohort` entry: refuse a draw from sealed items, or of more than there are."""
    if "draw" not in body:
        return
    if items.state.is_sealed:
        raise refuse("malformed", "sealed items cannot have a draw, since nobody could check it")
    if body["draw"].get("items", 0) > items.count:
        raise refuse("malformed", f"it draws more than the {items.count:,} items that it has")


def require_round(is_named: bool, is_due: bool) -> None:
    """For a `freeze` or an `amendment`: refuse a round that is lacking, or out of place."""
    if is_named != is_due:
        detail = "terms name a `round` just if they come to govern a cohort that has a draw"
        raise refuse("malformed", detail)


def on_branch(kept: BranchEntry[DrawBody]) -> None:
    """A refused draw contests the frozen arms, unless it only repeats this chain's draw."""
    if kept.refusal not in (None, "closed"):
        kept.note_conflict(kept.track(kept.body["cohort"]))
