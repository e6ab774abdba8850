"""Who signed a track's terms, by the reader's own list. The ledger's key list plays no part."""

from datetime import datetime
from typing import NamedTuple

from idkmesh_ledger.core.claims.fields import SignedBy
from idkmesh_ledger.core.claims.reader import Reader
from idkmesh_ledger.core.model.track import Track
from idkmesh_ledger.ledger.format.allowed_signers import Signers
from idkmesh_ledger.ledger.format.public_keys import fingerprint
from idkmesh_ledger.ledger.format.times import iso_time, moment


class Signature(NamedTuple):
    """The key that signed, and what is known of when."""

    key: bytes
    stated: datetime  # the entry's own time, which its signer chose
    seen: datetime  # the earliest time at which an anchor or the reader shows that it existed

    def signed_by(self, signers: Signers) -> SignedBy:
        """The key's fingerprint, and its name in the reader's list.

        A line with a period must hold at both times, since an expired key can backdate.
        """
        name = signers.name_of(self.key, self.stated, self.seen)
        return SignedBy(key=fingerprint(self.key), name=name)

    def outside_period(self, signers: Signers, what: str) -> str | None:
        """A warning, if the key is listed and gets no name. `what` is the thing that it signed."""
        listings = signers.listings_of(self.key)
        if not listings or self.signed_by(signers)["name"] is not None:
            return None
        as_stated = [listing for listing in listings if listing.is_valid_at(self.stated)]
        cause = f"it is dated {iso_time(self.stated)}, outside that line's period"
        if as_stated:
            cause = "its date is its signer's word, and no anchor that you trust is in that period"
        return f"{(as_stated or listings)[0].place} does not count for {what}: {cause}"


def signature_of(track: Track, reader: Reader) -> Signature | None:
    """The signature of a later arm's entry, or else of the freeze or amendment that governs.

    A submission's is its submitter's. A draft has none.
    """
    signed = track.joining or track.cohort.state.freeze
    if signed is None:
        return None
    stated = moment(signed.time)
    covering = (anchor for anchor in reader.anchors if anchor.by and anchor.size > signed.seq)
    times = filter(None, [*(anchor.time for anchor in covering), reader.now])
    return Signature(signed.signer, stated, min(times, default=stated))
