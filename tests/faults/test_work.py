"""The bound on a verifier's work, and how writers keep within it. Nothing here is timed."""

import re

import pytest

import idkmesh_ledger
from idkmesh_ledger.audit.verification import Request, audit_of, opened, verification_of
from idkmesh_ledger.ledger.verify import allowance
from idkmesh_ledger.ledger.verify.allowance import PATIENCE
from idkmesh_ledger.reports.leaderboard.writing import board_of
from idkmesh_ledger.write import home
from idkmesh_ledger.write.foresight import account_of, foreseen_work
from support import costly
from support.contests import PUBLIC, Contest
from support.forgery import Forger
from support.lab import rows

ITEMS = {f"q{n}": "yes" for n in range(60)}
GATE = {"later_arms": {"pass_if": "low(mean(new.score - base.score)) > -0.1"}}


def verifiers(lab, observer=None):
    """The allowance of one who has verified the whole ledger."""
    with opened(str(lab.place)) as store:
        audit = audit_of(store, Request(patience=1000), observer)
        assert verification_of(audit, Request()).ok
    return audit.chain.allowance


def writers(lab, measuring_above=None):
    """The bytes and the work in a writer's account."""

    def totals(chain):
        return account_of(chain).earning_bytes.read(), foreseen_work(chain, measuring_above)

    with lab.open() as ledger:
        return ledger._begin().read(totals)


def allow(monkeypatch, fixed, for_a_byte=0):
    monkeypatch.setattr(allowance, "FOR_A_LEDGER", fixed)
    monkeypatch.setattr(allowance, "FOR_A_BYTE", for_a_byte)


def answered(arm, right, errors=0, blank=0, missing=0):
    answers = ["yes"] * right + [""] * blank + ["no"] * len(ITEMS)
    given = [{"item": item, "answer": answer} for item, answer in zip(ITEMS, answers, strict=False)]
    given[:errors] = [{"item": row["item"], "error": "429"} for row in given[:errors]]
    return [{**row, "arm": arm} for row in given[: len(given) - missing]]


def gate(lab):
    lab.freeze(answers=ITEMS, arms=["base"], packed=True, criterion=GATE)
    lab.record(answered("base", 40))


def join(lab, arm, **flaws):
    lab.ok("append", "arm", "quiz", arm)
    lab.record(answered(arm, 45, **flaws))
    return lab.ok("verdict", "quiz", "--arm", arm, "--incomplete", "it broke")


def compressed(lab):
    return [
        "compression" in each.body for each in Forger(lab.place).entries() if each.kind == "pack"
    ]


# A verifier.


@pytest.mark.parametrize("kind", costly.KINDS)
def test_work_that_few_bytes_ask_for_again_is_charged_again(lab, kind, monkeypatch):
    next_round = costly.KINDS[kind](lab, scale=0.1)
    honest, copier = verifiers(lab), costly.Copier(lab.place)
    for number in range(2):
        next_round(copier, number)
    copier.write()
    copied = verifiers(lab)
    assert copied.stored_bytes - honest.stored_bytes < 8000
    assert copied.spent - honest.spent > 1_000_000

    allow(monkeypatch, fixed=honest.spent + 1_000_000)
    done = lab.cli("verify-chain", "--json")
    assert (done.code, done.codes) == (3, ["unavailable"])
    assert f"{PATIENCE}=10" in done.out


def test_the_bound_is_exact_and_patience_multiplies_it(lab, monkeypatch):
    lab.conclude()
    needed, whole = verifiers(lab), lab.ok("verify-chain")
    allow(monkeypatch, fixed=needed.spent - needed.stored_bytes, for_a_byte=1)
    assert lab.ok("verify-chain") == whole
    allow(monkeypatch, fixed=needed.spent - needed.stored_bytes - 1, for_a_byte=1)
    assert lab.cli("verify-chain").code == 3
    with pytest.raises(idkmesh_ledger.UnavailableError, match=PATIENCE):
        idkmesh_ledger.verify_chain(lab.place)
    monkeypatch.setenv(PATIENCE, "2")
    assert lab.ok("verify-chain") == whole
    monkeypatch.setenv(PATIENCE, "lots")
    assert lab.cli("verify-chain").code == 2


def test_each_stored_byte_earns_once(lab):
    costly.build("rows", lab, scale=0.02, rounds=3)
    objects = sum(path.stat().st_size for path in lab.place.glob("objects/*/*"))
    entries = sum(len(entry.raw) for entry in Forger(lab.place).entries())
    assert verifiers(lab).stored_bytes == entries + objects


def test_one_who_watches_the_rows_go_by_has_the_same_bound(lab):
    gate(lab)
    seen = []
    assert verifiers(lab, seen.append).spent == verifiers(lab).spent
    assert sum(entry.kind == "outcome" for entry in seen) == len(ITEMS)


def test_a_forged_signature_outranks_a_spent_allowance(lab, monkeypatch):
    costly.build("rows", lab, scale=0.02, rounds=1)
    segment = min(lab.place.glob("log/*/*.seg"))
    data = segment.read_bytes()
    segment.write_bytes(data[:-1] + bytes([data[-1] ^ 1]))
    allow(monkeypatch, fixed=0)
    assert lab.cli("verify-chain").code == 1


def test_a_leaderboard_has_as_much_again_for_its_ranks(lab, monkeypatch):
    gate(lab)
    join(lab, "one", errors=2)
    with opened(str(lab.place)) as store:
        audit = audit_of(store, Request())
        board_of(audit, Request(), address=None)
    allow(monkeypatch, fixed=max(verifiers(lab).spent, audit.chain.allowance.spent))
    assert len(lab.ok("leaderboard")["arms"]) == 2


# A writer.


def with_flawed_arms(lab):
    gate(lab)
    for arm, flaws in {
        "whole": {},
        "bad": {"errors": 2, "blank": 3},
        "gap": {"missing": 2},
    }.items():
        join(lab, arm, **flaws)
    lab.ok("append", "arm", "quiz", "empty")
    lab.ok("append", "disclosure", "quiz", "--item", "q1", "--text", "wrong")
    edited = lab.cohort_file(
        answers=ITEMS | {"q2": "no"}, arms=["base"], packed=True, criterion=GATE
    )
    lab.ok("append", "amendment", "quiz", edited, "--reason", "a wrong key")


def with_cohorts_on_the_same_items(lab):
    for name in ("one", "two", "three"):
        lab.freeze(name, criterion={"pass_if": "low(mean(B.score - A.score)) > 0"})
    for name in ("one", "two", "three"):
        lab.record(rows("A", wrong=["q1"])[:3] + rows("B")[:3], name)


def with_a_sealed_contest(lab):
    contest = Contest(lab)
    contest.freeze()
    for name in ("ann", "bob"):
        contest.enter(name, PUBLIC[:2])
    lab.ok("append", "standings", "cup")


def with_a_revealed_contest(lab):
    with_a_sealed_contest(lab)
    lab.ok("append", "reveal", "cup")


@pytest.mark.parametrize(
    "study",
    [
        with_flawed_arms,
        with_cohorts_on_the_same_items,
        with_a_sealed_contest,
        with_a_revealed_contest,
    ],
)
def test_a_writer_never_thinks_that_more_is_left_than_a_verifier_has(lab, study):
    study(lab)
    verifier = verifiers(lab)
    left = allowance.allowed_for(verifier.stored_bytes) - verifier.spent
    for has_index in (True, False):
        for measuring_above in (None, 0):
            if not has_index:
                home.index_path(str(lab.place)).unlink(missing_ok=True)
            earning_bytes, work = writers(lab, measuring_above)
            assert earning_bytes <= verifier.stored_bytes
            assert allowance.allowed_for(earning_bytes) - work <= left


def test_what_was_refused_or_only_tried_is_not_in_the_account(lab):
    gate(lab)
    before = writers(lab)
    lab.ok("append", "arm", "quiz", "tried", "--dry-run")
    lab.refused("append", "outcome", "quiz", lab.write("again.jsonl", answered("base", 1)))
    assert writers(lab) == before


def test_arms_are_taken_until_the_ledger_cannot_afford_one(lab, monkeypatch):
    gate(lab)
    allow(monkeypatch, fixed=100_000_000)
    joined = 0
    while lab.cli("append", "arm", "quiz", f"a{joined}", "--dry-run").code == 0:
        assert join(lab, f"a{joined}")["warnings"] == []
        joined += 1
        assert joined < 100, "no arm is ever refused"
    assert joined > 4  # by the estimates alone there was room for three at most
    detail = lab.refused("append", "arm", "quiz", "more", exit_code=2)["detail"]
    assert ("cheaper rule" in detail, "new ledger" in detail) == (True, True)
    assert len(lab.claim()["later_arms"]) == joined

    monkeypatch.setenv(PATIENCE, re.search(f"{PATIENCE}=([0-9]+)", detail)[1])
    assert PATIENCE in lab.ok("append", "arm", "quiz", "more")["warnings"][0]


@pytest.mark.parametrize("is_sealed", [True, False])
def test_an_arm_whose_verdict_is_to_come_leaves_room_for_hundreds(lab, is_sealed):
    """It is sealed and has an error, or is only announced. Neither can be measured."""
    rule = GATE["later_arms"]["pass_if"] + " and high(mean(new.time - base.time)) < 5"
    terms = {"criterion": {"later_arms": {"pass_if": rule}}, "sealed": ["key.json"] * is_sealed}
    lab.freeze(answers=ITEMS, arms=["base"], packed=True, metrics=["time"], **terms)
    left = []
    for arm in ("base", "one", "two"):
        if arm != "base":
            lab.ok("append", "arm", "quiz", arm)
        if arm == "base" or is_sealed:
            given = answered(arm, 45, errors=1)
            lab.record([{**row, "time": n / 7} for n, row in enumerate(given)])
        earning_bytes, work = writers(lab)
        left.append(allowance.allowed_for(earning_bytes) - work)
    assert 200 * (left[1] - left[2]) < left[2]


def test_a_freeze_that_the_ledger_cannot_afford_is_refused_and_a_cheaper_one_taken(
    lab, monkeypatch
):
    allow(monkeypatch, fixed=20_000_000)
    file = lab.cohort_file(criterion={"pass_if": "low(mean(B.score - A.score)) > 0"})
    assert "cheaper rule" in lab.refused("freeze", file, exit_code=2)["detail"]
    assert lab.conclude()["verdict"] == lab.claim()["verdict"] == "PASS"


@pytest.mark.parametrize(("fixed", "is_compressed"), [(10**9, True), (20_000_000, False)])
def test_a_pack_too_dense_to_pay_for_itself_is_stored_plain(lab, monkeypatch, fixed, is_compressed):
    lab.freeze(arms=["A"], repeats=2000, packed=True, criterion={"pass_if": 'accuracy("A") > 0'})
    allow(monkeypatch, fixed, for_a_byte=1500)
    receipt = lab.record([{**row, "repeat": n + 1} for row in rows("A") for n in range(2000)])
    assert (receipt["recorded"], compressed(lab)) == (8000, [is_compressed])
    assert not any(PATIENCE in warning for warning in receipt["warnings"])
    assert lab.claim()["outcomes"] == 8000


def test_results_past_the_bound_are_recorded_with_a_warning_that_says_how_to_go_on(
    lab, monkeypatch
):
    lab.freeze(arms=["A"], repeats=1000, packed=True, criterion={"pass_if": 'accuracy("A") > 0'})
    allow(monkeypatch, fixed=10_000_000)
    receipt = lab.record([{**row, "repeat": n + 1} for row in rows("A") for n in range(1000)])
    assert (receipt["recorded"], lab.cli("verify-chain").code) == (4000, 3)
    monkeypatch.setenv(PATIENCE, re.search(f"{PATIENCE}=([0-9]+)", receipt["warnings"][-1])[1])
    assert lab.claim()["outcomes"] == 4000


def test_a_writer_that_catches_up_with_a_costly_ledger_stops_too(lab, monkeypatch):
    costly.build("rows", lab, scale=0.05, rounds=5)
    allow(monkeypatch, fixed=10_000_000)
    done = lab.cli("status")
    assert (done.code, PATIENCE in done.err) == (3, True)


def test_submissions_cannot_push_a_contest_past_the_bound(lab, monkeypatch):
    contest = Contest(lab)
    contest.freeze()
    allow(monkeypatch, fixed=60_000_000)
    for taken in range(20):
        file = contest.sign(f"team{taken}", PUBLIC[:2])
        if (done := lab.cli("--json", "append", "submission", file)).code:
            break
        lab.ok("append", "standings", "cup")
    assert (taken > 1, done.code, done.codes) == (True, 1, ["closed"])
    assert lab.cli("verify-chain").code == 0
    lab.ok("append", "reveal", "cup")
    assert len(lab.claim("cup")["later_arms"]) == taken


# The writer's estimate repeats the verifier's sums, so each kind of claim is held to them alone.


def with_a_judged_arm(lab, **flaws):
    gate(lab)
    join(lab, "one", **flaws)


def with_gaps(lab):
    with_a_judged_arm(lab, missing=2)


def with_errors_and_blanks(lab):
    with_a_judged_arm(lab, errors=2, blank=3)


def with_a_disclosure(lab):
    with_a_judged_arm(lab)
    lab.ok("append", "disclosure", "quiz", "--item", "q1", "--text", "wrong")


def with_a_late_key(lab):
    with_a_judged_arm(lab)
    edited = lab.cohort_file(
        answers=ITEMS | {"q2": "no"}, arms=["base"], packed=True, criterion=GATE
    )
    lab.ok("append", "amendment", "quiz", edited, "--reason", "a wrong key")


def with_a_reveal_after_the_verdict(lab):
    lab.write("quiz/notes.txt", "for later")
    criterion = {"pass_if": "low(mean(A.score)) > 0.1"}
    lab.freeze(
        answers=ITEMS, arms=["A"], criterion=criterion, files=["notes.txt"], sealed=["notes.txt"]
    )
    lab.record(answered("A", 40))
    lab.ok("verdict", "quiz")
    lab.ok("append", "reveal", "quiz")


@pytest.mark.parametrize(
    ("study", "most_if_measured"),
    [
        (with_a_judged_arm, 1.1),
        (with_gaps, 1.1),
        (with_errors_and_blanks, 1.1),
        (with_a_disclosure, 1.1),
        (with_a_late_key, 2.1),  # a claim counts twice if its verdict was on other terms
        (with_a_reveal_after_the_verdict, 2.1),
        (with_a_revealed_contest, 10),  # a track with no outcome is only estimated
    ],
)
def test_a_writer_foresees_what_a_verifier_spends_and_not_far_more(lab, study, most_if_measured):
    study(lab)
    spent = verifiers(lab).spent
    (_, estimated), (_, measured) = writers(lab), writers(lab, measuring_above=0)
    assert spent <= estimated <= 10 * spent
    assert spent <= measured <= most_if_measured * spent
