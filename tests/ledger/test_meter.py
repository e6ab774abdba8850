"""How far a replay says that it has come, when entries hold rows."""

from types import SimpleNamespace

import pytest

from idkmesh_ledger.core.rules.kinds import KINDS
from idkmesh_ledger.ledger.verify import meter
from idkmesh_ledger.ledger.verify.audit import audit_store
from idkmesh_ledger.store.directory import DirectoryStore
from support.forgery import Forger
from support.sketch import Sketch

(PACK,) = (name for name, kind in KINDS.items() if kind.row_count)


@pytest.fixture(autouse=True)
def tell_every_step(monkeypatch):
    monkeypatch.setattr(meter, "STEP", 1)


def totals_told(entries, rows):
    """For a log of these kinds and counts, while so many rows are read at each step."""
    sketch, totals = Sketch(), []
    log = [sketch.sign(kind, count=count).raw for kind, count in entries]
    walk = SimpleNamespace(size=0, again=lambda: log)
    chain = SimpleNamespace(kinds={name: KINDS[name] for name in (PACK, "key")}, observer=None)
    counting = meter.Meter(lambda _, total: totals.append(total), chain, walk, len(log))
    for count in rows:
        counting.row(count)
    return totals


def test_the_log_is_read_ahead_only_once_rows_outnumber_entries():
    assert totals_told([(PACK, 100)], rows=[1, 1, 1]) == [2, 3, 101]
    assert totals_told([(PACK, 100)], rows=[0, 0, 0]) == [1, 1, 1]


@pytest.mark.parametrize(
    ("kind", "count", "total"),
    [
        (PACK, 7, 109),
        (PACK, -7, 102),
        (PACK, "7", 102),
        ("key", 7, 102),
        ("fork", 7, 102),  # a kind that this chain does not know
    ],
)
def test_an_entry_that_is_yet_to_be_judged_may_state_anything(kind, count, total):
    assert totals_told([(PACK, 100), (kind, count)], rows=[1] * 5)[-1] == total


def test_rows_count_during_a_replay_and_not_after_it(lab):
    Forger(lab.place).append("key", {"key": Sketch().key("new"), "roles": ["runner"]})
    with_rows = KINDS["key"]._replace(rule=lambda chain, entry: list(chain.each_row("abc")))
    kinds, told = {**KINDS, "key": with_rows}, []
    audit = audit_store(DirectoryStore(lab.place), kinds, progress=lambda *step: told.append(step))
    list(audit.chain.each_row("abc"))
    assert [done for what, done, _ in told if what == "checking entries"] == [1, 2, 3, 4, 5]
