"""What a verifier earns and is charged, by the prices in the docs and in `holdings.py`."""

import pytest

from idkmesh_ledger.core.model import charges
from idkmesh_ledger.core.model.track import item_disclosures, later_tracks
from idkmesh_ledger.ledger.verify.allowance import (
    PATIENCE,
    Allowance,
    OutOfPatienceError,
    readers_patience,
)
from idkmesh_ledger.store.errors import InputError
from support.sketch import Sketch


def test_the_last_unit_is_allowed_and_no_more_until_it_is_renewed():
    allowance = Allowance(patience=2)
    with allowance.judging(10):
        allowance.spend(2 * (5 * 10**9 + 7000 * 10))
    with pytest.raises(OutOfPatienceError, match=f"{PATIENCE}=20"):
        allowance.spend(1)
    allowance.renew()
    assert allowance.spent == 0


def test_waived_work_has_no_limit_and_leaves_the_account_as_it_was():
    allowance = Allowance()
    allowance.spend(5)
    with allowance.waived():
        allowance.spend(10**15)
    assert (allowance.spent, allowance.patience) == (5, 1)


def test_a_byte_earns_once_however_often_it_is_read_or_checked():
    allowance = Allowance()
    for digest, size in [("a", 10), ("a", 30), ("a", 5), ("b", 7), ("a", 30), ("b", 2)]:
        allowance.note_read(digest, size)
    earned = [allowance.stored_bytes]
    for size in (30, 7, 100):
        allowance.note_checked(size)
        earned.append(allowance.stored_bytes)
    assert earned == [37, 37, 37, 137]


@pytest.mark.parametrize(("given", "patience"), [("", 1), ("10", 10), ("9" * 9, 10**9 - 1)])
def test_patience_is_a_whole_number(monkeypatch, given, patience):
    monkeypatch.setenv(PATIENCE, given)
    assert readers_patience() == patience


@pytest.mark.parametrize("given", ["0", "-1", "1.5", "lots", "\u0663", "1" + "0" * 9])
def test_any_other_patience_is_bad_input(monkeypatch, given):
    monkeypatch.setenv(PATIENCE, given)
    with pytest.raises(InputError, match=PATIENCE):
        readers_patience()


@pytest.mark.parametrize(
    ("way", "price"),
    [("check", 10_000 + 8), ("read", 10_000 + 8 * 51), ("records", 10_000 + 8 * 11 + 2 * 600)],
)
def test_each_reading_of_an_object_is_charged_and_only_the_first_earns(way, price):
    sketch = Sketch()
    allowance, digest = sketch.chain.allowance, sketch.put("yes", "yes")  # 8 bytes
    spent, earned = allowance.spent, allowance.stored_bytes
    for _ in range(2):
        list(getattr(sketch.chain.holdings, way)(digest) or ())
    assert (allowance.spent - spent, allowance.stored_bytes - earned) == (2 * price, 8)


@pytest.mark.parametrize(("listing", "looked_at"), [(later_tracks, 3), (item_disclosures, 1)])
def test_each_track_and_disclosure_that_is_looked_at_is_charged(listing, looked_at):
    (sketch := Sketch(rules=2)).frozen()
    for arm in "BC":
        sketch.about("arm", arm=arm)
    sketch.add("disclosure", cohort="quiz", text="a remark")
    sketch.chain.allowance.renew()
    listing(sketch.cohort())
    assert sketch.chain.allowance.spent == looked_at * charges.TRACK
