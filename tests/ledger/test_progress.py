"""Progress follows the work done, also where one entry holds nearly all of it."""

from itertools import pairwise

import pytest

import idkmesh_ledger
from idkmesh_ledger.ledger.format.segments import segment_name
from idkmesh_ledger.ledger.verify import meter

ITEMS = {f"q{number}": "yes" for number in range(100)}


class Listener(idkmesh_ledger.Console):
    def __init__(self):
        self.steps = []

    def progress(self, activity, done, total):
        if activity == "checking entries":
            self.steps.append((done, total))


def answers(arm):
    return [{"item": item, "arm": arm, "answer": "yes"} for item in ITEMS]


@pytest.fixture
def packed(lab, monkeypatch):
    lab.freeze(answers=ITEMS, packed=True)
    for arm in "AB":
        lab.record(answers(arm))
    monkeypatch.setattr(meter, "STEP", 20)
    return lab


@pytest.mark.parametrize("is_observed", [False, True])
def test_it_rises_evenly_through_all_packs(packed, is_observed):
    heard, size = Listener(), packed.ok("verify-chain")["size"]
    if is_observed:
        idkmesh_ledger.outcomes("quiz", packed.place, console=heard)
    else:
        idkmesh_ledger.verify_chain(packed.place, console=heard)
    assert {total for _, total in heard.steps} == {size + 200}
    done = [0, *(done for done, _ in heard.steps), size + 200]
    assert all(0 <= after - before <= 20 for before, after in pairwise(done))


def test_damage_that_the_meter_meets_first_is_reported_as_without_it(packed):
    last = packed.place / segment_name(packed.ok("verify-chain")["size"] - 1)
    content = last.read_bytes()
    last.unlink()
    last.write_bytes(content[:-1])
    heard = Listener()
    findings = idkmesh_ledger.verify_chain(packed.place, console=heard).findings
    assert findings == idkmesh_ledger.verify_chain(packed.place).findings
    assert [finding.code for finding in findings] == ["truncated"] and heard.steps


def test_a_submission_is_not_checked_in_silence(lab, monkeypatch):
    lab.freeze(answers=ITEMS)
    idkmesh_ledger.new_key(lab.folder / "guest.key")
    file = lab.write("r.jsonl", answers("guest"))
    lab.ok("submit", "quiz", file, "--arm", "guest", "--key", "guest.key", "-o", "s.submission")
    size = lab.ok("append", "submission", "s.submission")["size"]
    monkeypatch.setattr(meter, "STEP", 20)
    heard = Listener()
    idkmesh_ledger.verify_chain(lab.place, console=heard)
    assert [total for _, total in heard.steps] == [size] * 5
