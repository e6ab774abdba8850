"""What a chain remembers of when a key could sign, and of when an object was first named."""

from idkmesh_ledger.ledger.verify.holdings import ATTACHED, NEEDED
from idkmesh_ledger.ledger.verify.pages import Pages
from idkmesh_ledger.ledger.verify.roster import ADMIN, Roster
from support.sketch import NOTHING, Sketch, refused

OLD, NEW = bytes([1] * 32), bytes([2] * 32)


def test_a_key_that_was_replaced_signs_no_later_entry_or_checkpoint():
    roster = Roster(Pages())
    roster.assign(0, OLD, [ADMIN], "ann", None)
    roster.assign(3, NEW, [ADMIN], "ann", OLD)
    assert roster.require(NEW, ADMIN, "key")["holder"] == OLD.hex()
    for role in (ADMIN, None):
        with refused("unauthorized", "was retired at entry 3"):
            roster.require(OLD, role, "anchor")
    assert (roster.active_at(3), roster.active_at(4)) == ([OLD], [NEW])


def test_an_object_dates_from_the_first_entry_that_names_it():
    holdings = Sketch().chain.holdings
    assert holdings.first_seq(NOTHING) is None
    holdings.hold(NOTHING, ATTACHED, 3)
    holdings.hold(NOTHING, NEEDED, 9)
    assert holdings.first_seq(NOTHING) == 3
