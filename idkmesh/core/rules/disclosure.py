"""`disclosure`: a remark on the record. It changes no verdict, unless it voids an item."""

from idkmesh_ledger.core.model.bodies import DisclosureBody, Signed
from idkmesh_ledger.core.model.cohort import get_cohort
from idkmesh_ledger.core.model.track import FROZEN, Track, named_track
from idkmesh_ledger.core.model.track_state import Disclosure
from idkmesh_ledger.core.rules.kept import BranchEntry
from idkmesh_ledger.ledger.format.findings import refuse
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.ledger.verify.roster import AUTHOR


def rule(chain: Chain, entry: Signed[DisclosureBody]) -> None:
    """Add a remark to a track. Any key may make one at any time, even of a draft."""
    body = entry.body
    # 1. Its cohort exists, and so does its later arm or its item. It does not name both.
    track = named_track(get_cohort(chain, body["cohort"]), body.get("arm"))
    if "arm" in body and ("item" in body or "void" in body):
        raise refuse("malformed", "an item is disclosed for the whole cohort, not for one arm")
    if "item" in body:
        track.cohort.position(body["item"])
    if "void" in body:
        _require_voidable(track, entry)
    disclosure = Disclosure(entry.seq, body["text"], body.get("item"), is_void="void" in body)
    track.own_disclosures.edit().append(disclosure)


def _require_voidable(track: Track, entry: Signed[DisclosureBody]) -> None:
    cohort = track.cohort
    # 2. A void is signed by an author, and names an item of a frozen cohort.
    track.chain.roster.require(entry.signer, AUTHOR, "voiding an item")
    frozen_at = cohort.freeze.seq
    if "item" not in entry.body:
        raise refuse("malformed", "a void must name its item; give --item")
    # 3. The criterion allows voids, and the cohort has no verdict or burn yet.
    if not cohort.definition.criterion["voids"]:
        raise refuse(
            "already-frozen",
            f"the criterion frozen at entry {frozen_at} allows no voids. Disclose the item "
            "without --void: the verdict without it is then shown beside the verdict",
        )
    if track.stage != FROZEN:
        raise refuse("closed", f"{cohort.id} is {track.stage}; disclose without --void")


def on_branch(kept: BranchEntry[DisclosureBody]) -> None:
    """A refused disclosure contests its track."""
    if kept.refusal:
        kept.note_conflict(kept.track(kept.body["cohort"], kept.body.get("arm")))
