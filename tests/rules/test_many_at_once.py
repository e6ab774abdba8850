"""Outcomes that are judged or recorded together fare as they would one by one."""

import random

import pytest

from idkmesh_ledger.core.model.chunks import MAX_CHUNK_BYTES
from idkmesh_ledger.ledger.format.entry import parse_entry
from idkmesh_ledger.ledger.format.segments import frame, segment_name
from idkmesh_ledger.ledger.verify import chain
from support.forgery import Forger
from support.packs import chunk_files, rows_in, unpacked
from support.trees import new_signer

ANSWERS = {f"q{number}": "yes" for number in range(300)}
WRONG = {"score": 0.0}
FORGED, CUT, STRANGER = "has another's signature", "is no entry", "is by an unknown key"


def sign_outcomes(lab, faults):
    """A segment with an outcome for each item, changed by `faults`. Its first seq, and entries."""
    forger, raws = Forger(lab.place), []
    before, own = forger.entries()[-1], forger.signer
    first, said = before.seq + 1, {"candidate": {"answer": "yes"}, "score": 1.0}
    shared = {"cohort": "quiz", "freeze": forger.last("freeze").id, "arm": "A", "repeat": 1}
    for number, item in enumerate(ANSWERS):
        fault = faults.get(number, {})
        body = {**shared, **said, "item": item, "try": 1, **(fault if type(fault) is dict else {})}
        forger.signer = new_signer() if fault == STRANGER else own
        entry = forger.sign("outcome", body, before)
        before = parse_entry(entry.raw[:-64] + before.raw[-64:]) if fault == FORGED else entry
        raws.append(before.raw[1:] if fault == CUT else before.raw)
    forger.store.create(segment_name(first), frame(raws))
    forger.sign_checkpoint()
    return first, raws


@pytest.mark.parametrize(
    ("faults", "code", "at"),
    [
        ({100: FORGED}, "bad-signature", 100),
        ({100: FORGED, 101: WRONG}, "bad-signature", 100),
        ({100: WRONG, 101: FORGED}, "wrong-score", 100),
        ({100: WRONG, 101: CUT}, "wrong-score", 100),
        ({100: STRANGER}, "unauthorized", 100),
        ({100: CUT}, "malformed", 100),
        ({100: WRONG, 101: {"item": "none"}, 102: {"more": 1}}, "wrong-score", 100),
        ({255: WRONG, 256: FORGED}, "wrong-score", 255),
        ({256: {"item": "q255"}}, "duplicate-outcome", 256),
        ({100: {"item": "q99"}}, "duplicate-outcome", 100),
        ({100: {"repeat": 1.0, "try": 1.0, "score": 1}, 101: {"repeat": True}}, "malformed", 101),
        ({100: {"freeze": "b3:" + "0" * 64}}, "not-frozen", 100),
        ({100: {"run": "b3:" + "0" * 64}}, "malformed", 100),
        ({100: {"source": "b3:" + "0" * 64}}, "missing-object", 100),
    ],
)
def test_a_long_run_has_the_finding_of_its_first_entry_at_fault(lab, monkeypatch, faults, code, at):
    lab.freeze(answers=ANSWERS)
    first, raws = sign_outcomes(lab, faults)
    monkeypatch.setattr(chain, "RUN_BYTES", sum(map(len, raws[:256])))  # where a second run begins
    together = lab.cli("verify-chain", "--json").json["findings"]
    assert [(each["code"], each["seq"]) for each in together] == [(code, first + at)]
    monkeypatch.setattr(chain, "RUN_BYTES", 1)
    assert lab.cli("verify-chain", "--json").json["findings"] == together


def test_retries_and_later_arms_within_a_run_give_the_same_claim(lab, monkeypatch):
    dice = random.Random(1)
    lab.freeze(answers=ANSWERS, retries=2)
    lab.ok("append", "arm", "quiz", "C")
    slots = [{"item": item, "arm": arm} for item in list(ANSWERS)[:60] for arm in "ABC"]
    errors = [{**slot, "error": "timeout"} for slot in dice.sample(slots * 2, 60)]
    answers = [{**slot, "answer": dice.choice(["yes", "no"])} for slot in dice.sample(slots, 150)]
    assert lab.record(errors + answers)["recorded"] == 210
    together = lab.claim()
    assert together["coverage"]["retried"] and together["later_arms"]
    monkeypatch.setattr(chain, "RUN_BYTES", 1)
    assert lab.claim() == together


def listed(lab):
    return [each["body"] for each in lab.ok("log", "--kind", "outcome", "-n", 0)["entries"]]


ORDERS = {
    "shuffled": lambda rows: random.Random(1).sample(rows, len(rows)),
    "a stretch": lambda rows: rows[450:1050],
    "two swapped": lambda rows: [*rows[:500], rows[900], *rows[501:900], rows[500], *rows[901:]],
}


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("packed", [False, True])
def test_rows_in_any_order_are_scored_by_their_own_items(lab, packed, order):
    dice = random.Random(1)
    key = {f"q{number}": dice.choice("abc") for number in range(1100)}
    lab.freeze(answers=key, topic="long " * 30, packed=packed)  # its items are read in several runs
    given = [{"item": item, "arm": "A", "answer": dice.choice("abc")} for item in key]
    given = ORDERS[order](given)
    stranger = [*given[:300], {**given[300], "item": "other"}, *given[301:]]
    file = lab.write("stranger.jsonl", stranger)
    assert "line 301" in lab.refused("append", "outcome", "quiz", file)["detail"]
    lab.record(given)
    scores = [(row["item"], float(row["answer"] == key[row["item"]])) for row in given]
    assert [(body["item"], body["score"]) for body in listed(lab)] == scores
    assert lab.claim()["result"]["arms"][0]["correct"] == sum(score for _, score in scores)


@pytest.mark.parametrize("packed", [False, True])
def test_answers_that_python_calls_equal_stay_apart(lab, packed):
    answers = [1, True, 1.0, 0.0, -0.0, False, [1], [1.0]]
    lab.freeze(answers={f"q{number}": "1" for number in range(len(answers))}, packed=packed)
    with lab.open() as ledger:
        given = [{"item": f"q{n}", "arm": "A", "answer": each} for n, each in enumerate(answers)]
        ledger.record("quiz", given, as_is=True)
    assert repr([body["candidate"]["answer"] for body in listed(lab)]) == repr(answers)
    assert [body["score"] for body in listed(lab)] == [1, 0, 1, 0, 0, 0, 0, 0]


@pytest.mark.parametrize("long", ["item", "answer"])
def test_a_chunk_ends_before_its_bytes_or_its_rows_payloads_pass_the_limit(lab, long):
    fill = {"item": "", "answer": "", long: "x" * 8000}
    given = [
        {"item": item + fill["item"], "arm": "A", "answer": f"{n % 3}{fill['answer']}"}
        for n, item in enumerate(ANSWERS)
    ]
    lab.freeze(answers={row["item"]: "yes" for row in given}, packed=True)
    with lab.open() as ledger:
        ledger.record("quiz", given, as_is=True)
    chunks = [unpacked(file.read_bytes()) for file in chunk_files(lab)]
    assert len(chunks) == 3 and max(map(len, chunks)) <= MAX_CHUNK_BYTES
    kept = [(row[0], row[-1]["candidate"]["answer"]) for data in chunks for row in rows_in(data)]
    assert kept == [(row["item"], row["answer"]) for row in given]
    assert lab.findings() == []
