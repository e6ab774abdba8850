"""Which object holds the unread fields of an entry's outcomes. Only a writer looks this up."""

from idkmesh_ledger.core.model.bodies import Delivery
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.ledger.verify.holdings import raw_digest
from idkmesh_ledger.ledger.verify.pages import HashTable


def _by_seq(chain: Chain) -> HashTable:
    return HashTable(chain.pages, "unread", 8, 32, buckets=512)


def note_unread(chain: Chain, seq: int, delivery: Delivery) -> None:
    """Remember the `unread` object of an accepted outcome or pack, if it names one."""
    if "unread" in delivery:
        _by_seq(chain).add(seq.to_bytes(8, "little"), raw_digest(delivery["unread"]))


def unread_at(chain: Chain, seq: int) -> list[str]:
    """The `unread` objects of the entry at `seq`. Only a `fork`, for its branch, has several."""
    found = _by_seq(chain).each(seq.to_bytes(8, "little"))
    return list(dict.fromkeys(f"b3:{digest.hex()}" for digest in found))
