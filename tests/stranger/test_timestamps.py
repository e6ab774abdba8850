import os
import time
from datetime import UTC, datetime, timedelta

import pytest

from idkmesh_ledger.ledger.anchors.timestamp import make_request
from idkmesh_ledger.ledger.format.note import parse_note
from support import tsa
from support.forgery import Forger
from support.lab import Lab, files_of, rows
from support.loopback import serve_posts


@pytest.fixture(
    params=[tsa.Authority, pytest.param(tsa.OpensslAuthority, marks=pytest.mark.interop)]
)
def either(request, tmp_path):
    made = request.param(tmp_path / "either")
    with tsa.serve(made) as made.url:
        yield made


def order(lab, authority):
    claim = lab.claim("quiz", "--tsa-cert", authority.root_pem)
    return claim["order"], claim["order_note"]


def response(lab, authority, name="reply.tsr"):
    lab.ok("anchor", "--request", "request.tsq")
    return lab.write(name, authority.reply((lab.folder / "request.tsq").read_bytes()))


def token_for_checkpoint(lab, authority):
    text = parse_note((lab.place / "checkpoint").read_bytes()).text
    return authority.reply(make_request(text.encode(), 7))


def forge_anchor(lab, token, note=None, size=None):
    forger = Forger(lab.place)
    note = note or (lab.place / "checkpoint").read_bytes()
    size = size or len(forger.entries())
    body = {"size": size, "checkpoint": forger.put(note), "timestamp": forger.put(token)}
    return forger.append("anchor", body).seq


def test_a_freeze_anchored_before_its_outcomes_is_anchored(lab, either):
    frozen = lab.freeze()
    lab.ok("anchor", "--tsa", either.url)
    lab.record(rows("A"))
    result = lab.ok("verify-chain", "--tsa-cert", either.root_pem, "--require", "anchored")
    assert result["anchored_through"] == frozen["seq"]
    assert result["cohorts"][0]["anchored_by"] == [tsa.NAME]
    assert any("excludes no fork" in each for each in result["not_proven"])


def test_an_anchor_under_an_unknown_root_is_unchecked(lab, either, tmp_path):
    lab.freeze()
    lab.ok("anchor", "--tsa", either.url)
    lab.record(rows("A"))
    namesake = tsa.Authority(tmp_path / "namesake")
    for trust in (), ("--tsa-cert", namesake.root_pem):
        result = lab.ok("verify-chain", *trust)
        assert [(a["status"], a["time"]) for a in result["anchors"]] == [("unchecked", None)]
        assert (result["anchored_through"], result["cohorts"][0]["order"]) == (None, "chain-order")
        assert lab.cli("verify-chain", "--require", "anchored", *trust).code == 1


@pytest.mark.parametrize("activity", ["outcome", "run"])
def test_an_anchor_after_the_first_run_or_outcome_comes_too_late(lab, either, activity):
    lab.freeze()
    with lab.open() as ledger:
        if activity == "outcome":
            ledger.record("quiz", rows("A")[:1])
        else:
            with ledger.run("quiz"):
                pass
    lab.ok("anchor", "--tsa", either.url)
    lab.record(rows("B"))
    assert order(lab, either) == ("chain-order", "its anchors came after its first run or outcome")


def test_an_anchor_from_before_the_freeze_does_not_cover_it(lab, authority):
    early = response(lab, authority)
    lab.freeze()
    lab.ok("anchor", "--response", early)
    lab.record(rows("A"))
    assert order(lab, authority) == ("chain-order", None)


def test_no_anchor_lifts_a_retrospective_freeze(lab, authority):
    lab.ok("anchor", "--tsa", authority.url)
    assert lab.ok("freeze", lab.cohort_file(), "--retrospective")["anchor"]
    lab.record(rows("A"))
    assert order(lab, authority)[0] == "retrospective"


def test_results_written_between_freeze_and_anchor_are_not_anchored(lab, authority):
    lab.freeze()
    results = lab.write("results.jsonl", rows("A"))
    time.sleep(0.05)  # longer than the allowance for a file system's clock
    lab.ok("anchor", "--tsa", authority.url)
    lab.ok("append", "outcome", "quiz", results)
    assert order(lab, authority) == ("chain-order", "a result file dates from before its anchor")


@pytest.mark.parametrize(("minutes", "expected"), [(2, "anchored"), (60, "chain-order")])
def test_the_authoritys_clock_outranks_the_authors(lab, authority, minutes, expected):
    lab.freeze()
    authority.time = datetime.now(UTC).replace(microsecond=0) + timedelta(minutes=minutes)
    lab.ok("anchor", "--tsa", authority.url)
    lab.record(rows("A"))
    assert order(lab, authority)[0] == expected


def test_freeze_and_verdict_anchor_by_themselves_until_told_to_forget(lab, authority):
    lab.ok("anchor", "--tsa", authority.url)
    verdict = lab.conclude()
    result = lab.ok("verify-chain", "--tsa-cert", authority.root_pem, "--require", "anchored")
    assert (result["anchored_through"], result["head"]) == (verdict["seq"], verdict["anchor"])
    lab.ok("anchor", "--forget")
    assert lab.freeze("next", topic="next")["anchor"] is None


def test_with_the_authority_away_the_entry_stands_and_anchor_can_follow(lab, authority):
    status = [200]
    with serve_posts(lambda _, __, request: (status[0], {}, authority.reply(request))) as url:
        lab.ok("anchor", "--tsa", url)
        status[0] = 503
        done = lab.cli("freeze", lab.cohort_file())
        assert (done.code, "not anchored" in done.err) == (0, True)
        assert lab.refused("anchor", exit_code=3)["code"] == "unavailable"
        status[0] = 200
        lab.ok("anchor")
        lab.record(rows("A") + rows("B"))
        status[0] = 503
        verdict = lab.ok("verdict", "quiz")
    assert (verdict["anchor"], verdict["warnings"][0][:12]) == (None, "not anchored")
    assert order(lab, authority) == ("anchored", None)


@pytest.mark.parametrize("fault", ["page", "other-message", "replay", "flipped"])
def test_an_unusable_reply_is_never_recorded(lab, authority, fault):
    replies = {
        "page": lambda _: b"<html>",
        "other-message": lambda _: authority.reply(make_request(b"other", 1)),
        "replay": lambda _: token_for_checkpoint(lab, authority),
        "flipped": lambda request: (der := authority.reply(request))[:-1] + bytes([der[-1] ^ 1]),
    }
    with serve_posts(lambda _, __, request: (200, {}, replies[fault](request))) as url:
        assert "not anchored" in lab.refused("anchor", "--tsa", url, exit_code=3)["detail"]


@pytest.mark.parametrize(
    "url", ["", "127.0.0.1", "http://[", "http://", "http://127.0.0.1:x", "http://a:pw@127.0.0.1"]
)
def test_a_malformed_address_is_bad_input_and_is_not_remembered(lab, url):
    assert "pw" not in lab.refused("anchor", "--tsa", url, exit_code=2)["detail"]
    assert lab.freeze()["warnings"] == []


def test_a_dry_run_asks_nobody_and_remembers_nothing(lab, home):
    asked = []
    with serve_posts(lambda *request: asked.append(request)) as url:
        before = files_of(lab.folder), files_of(home / ".config")
        lab.ok("anchor", "--tsa", url, "--dry-run")
        lab.ok("anchor", "--request", "request.tsq", "--dry-run")
    assert (asked, files_of(lab.folder), files_of(home / ".config")) == ([], *before)


def test_request_and_response_files_anchor_with_no_network(lab, either):
    frozen = lab.freeze()
    reply = response(lab, either)
    lab.ok("append", "disclosure", "quiz", "--text", "written while the request travelled")
    assert [lab.ok("anchor", "--response", reply)["written"] for _ in range(2)] == [1, 0]
    lab.record(rows("A"))
    result = lab.ok("verify-chain", "--tsa-cert", either.root_pem, "--require", "anchored")
    assert result["anchored_through"] == frozen["seq"]


def test_a_response_recorded_after_an_outcome_comes_too_late(lab, authority):
    lab.freeze()
    reply = response(lab, authority)
    lab.record(rows("A"))
    lab.ok("anchor", "--response", reply)
    assert order(lab, authority)[0] == "chain-order"


def test_a_response_to_another_tools_request_is_accepted(lab, authority):
    reply = lab.write("reply.tsr", token_for_checkpoint(lab, authority))
    assert lab.ok("anchor", "--response", reply)["written"] == 1


def test_a_response_for_another_ledger_or_branch_is_a_bad_anchor(lab, either, twin, tmp_path):
    branch = twin(lab)
    lab.freeze()
    branch.freeze(title="another")
    for other in branch, Lab(tmp_path / "other"):
        assert lab.refused("anchor", "--response", response(other, either))["code"] == "bad-anchor"


def test_a_damaged_response_is_refused(lab, authority):
    der = response(lab, authority).read_bytes()
    flipped = lab.write("flipped.tsr", der[:-1] + bytes([der[-1] ^ 1]))
    assert lab.refused("anchor", "--response", flipped)["code"] == "bad-anchor"
    for damaged in b"", der[:-1], (lab.folder / "request.tsq").read_bytes():
        file = lab.write("damaged.tsr", damaged)
        assert "damaged.tsr" in lab.refused("anchor", "--response", file, exit_code=2)["detail"]


@pytest.mark.parametrize(
    "fault", [None, "other-ledger", "other-note", "older-token", "overstated-size", "flipped"]
)
def test_a_forged_anchor_fails_whoever_the_reader_trusts(lab, either, tmp_path, fault):
    other = Lab(tmp_path / "other")
    older, older_note = token_for_checkpoint(lab, either), (lab.place / "checkpoint").read_bytes()
    lab.freeze()
    token, foreign = token_for_checkpoint(lab, either), token_for_checkpoint(other, either)
    arguments = {
        None: (token,),
        "other-ledger": (foreign,),
        "other-note": (foreign, (other.place / "checkpoint").read_bytes(), 1),
        "older-token": (older,),
        "overstated-size": (older, older_note),
        "flipped": (token[:-1] + bytes([token[-1] ^ 1]),),
    }
    seq = forge_anchor(lab, *arguments[fault])
    expected = [("bad-anchor", seq)] if fault else []
    assert lab.findings() == lab.findings("--tsa-cert", either.root_pem) == expected


def test_a_history_rebuilt_under_its_old_anchor_fails(lab, authority):
    lab.freeze()
    anchored = lab.ok("anchor", "--tsa", authority.url)
    Forger(lab.place).rewrite(
        lambda entry: {**entry.body, "warnings": ["new"]} if entry.kind == "freeze" else entry.body
    )
    assert lab.findings() == [("bad-anchor", anchored["seq"])]


def test_anchors_from_before_a_key_rotation_still_count(lab, authority):
    lab.freeze()
    lab.ok("anchor", "--tsa", authority.url)
    lab.ok("key", "new", "next")
    lab.ok("key", "rotate", "next")
    assert lab.refused("anchor")["code"] == "unauthorized"
    lab.ok("append", "outcome", "quiz", lab.write("r.jsonl", rows("A")), "--key", "next")
    lab.ok("anchor", "--key", "next")
    assert order(lab, authority) == ("anchored", None)


def test_nothing_inside_the_ledger_is_trusted(lab, authority):
    lab.write("quiz/root.pem", authority.root_pem.read_bytes())
    lab.freeze(files=["root.pem"])
    lab.ok("anchor", "--tsa", authority.url)
    (lab.place / "root.pem").write_bytes(authority.root_pem.read_bytes())
    (lab.place / "policy").write_text("quorum none\n")
    os.symlink(lab.place, lab.folder / "link")
    assert lab.claim()["order"] == "chain-order"
    for option, name in ("--tsa-cert", "root.pem"), ("--policy", "policy"), ("--pin", "checkpoint"):
        for folder in "idkmesh.ledger", "link":
            refusal = lab.refused("verify-chain", option, f"{folder}/{name}", exit_code=2)
            assert "inside the ledger" in refusal["detail"]


def test_a_copy_makes_no_other_machine_call_an_address(lab, authority, tmp_path, home, monkeypatch):
    lab.ok("anchor", "--tsa", authority.url)
    key = next(home.rglob("key"))
    monkeypatch.setenv("HOME", str(tmp_path / "elsewhere"))
    assert lab.ok("freeze", lab.cohort_file(), "--key", key)["anchor"] is None
    assert not any(b"127.0.0.1" in content for content in files_of(lab.place).values())
