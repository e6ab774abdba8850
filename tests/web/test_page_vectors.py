"""The page answers as the command line does."""

import random
import re

import pytest

from idkmesh_ledger import verify_chain
from support.contests import ID, KEY, PRIVATE, PUBLIC, Contest
from support.vectors import FOLDER, VECTORS, each, within

pytestmark = pytest.mark.interop


@each(VECTORS)
def test_a_vector_gives_its_finding_or_its_claims(page, vector, monkeypatch):
    monkeypatch.chdir(FOLDER)
    expected, reader = vector["expected"], {"trust": "public", **vector["reader"]}
    answer = page.check(vector["ledger"], **reader)
    codes = {finding["code"] for finding in expected["findings"]}
    status = "unknown" if codes == {"unsupported-version"} else "failed" if codes else "verified"
    assert answer.status == status, answer.text
    result = page.downloaded()
    assert within(result, expected) == expected
    assert not re.search(r"\s--[a-z]|/ledgers|/yours", answer.text)  # it has fields, no flags
    assert bool(answer.claim) == result["integrity"]
    assert all(claim["id"] in answer.claim for claim in result["cohorts"])
    if result["integrity"]:
        assert result == verify_chain(vector["ledger"], **reader).to_json()


def test_every_kind_of_bootstrap_gives_the_same_digits_on_32_bit_webassembly(page, lab):
    measures = [
        "mean(B.x - A.x)",
        "sd(A.x)",
        "median(A.x)",
        "rmse(A.x, B.x)",
        "spearman(A.x, B.x)",
        "auc(A.x > 0, B.x)",
        "kappa(A.label, B.label)",
    ]
    lets = {f"v{number}": f"low({each})" for number, each in enumerate(measures)}
    chance, items = random.Random(1), [f"q{number}" for number in range(20)]
    lab.freeze(
        answers=dict.fromkeys(items, ""),
        plan={"evaluator": "measured@1"},
        values={"x": "number", "label": "text"},
        criterion={"let": lets, "pass_if": " and ".join(f"{name} < 1e30" for name in lets)},
    )
    lab.record(
        [
            {"item": item, "arm": arm, "x": chance.gauss(0, 1e9), "label": chance.choice("abc")}
            for item in items
            for arm in "AB"
        ]
    )
    lab.ok("verdict", "quiz")
    assert page.check(lab.place).status == "verified"
    assert page.downloaded() == lab.ok("verify-chain", "--trust", "public")


def test_a_contest_that_ran_through_serve_is_verified_before_and_after_its_reveal(page, lab):
    cup = Contest(lab)
    cup.freeze({"per_day": 5})
    with cup.serving() as url:
        for number, name in enumerate(("ann", "bob", "cat", "dan", "eve")):
            assert cup.send(url, name, PUBLIC[number:] + PRIVATE[:number]).code == 0
        cup.await_standings(5)
    sealed = page.check(lab.place)
    assert sealed.status == "verified"
    assert not re.search("gold-|guess-", sealed.text + sealed.claim)

    cup.reveal()
    cup.write({"per_day": 5}, key={**KEY, "q1": "guess-q1"})
    lab.ok("append", "amendment", ID, "--reason", "q1 was wrong")
    revealed = page.check(lab.place)
    assert revealed.status == "verified"
    assert "5 submissions from 5 signing keys" in revealed.claim
    assert page.downloaded() == lab.ok("verify-chain", "--trust", "public")
