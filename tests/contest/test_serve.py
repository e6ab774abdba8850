"""`serve` and `submit --send`, on loopback."""

import html
import json
import re
import shlex
import shutil
import socket
from base64 import b64encode
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest.mock import patch
from urllib.parse import urlsplit

import pytest

import idkmesh_ledger
from idkmesh_ledger.audit.submission_file import SubmissionFile, read_submission
from idkmesh_ledger.core.model.boxes import box_secret
from idkmesh_ledger.ledger.write.post import Reply
from idkmesh_ledger.server import connections, routes
from idkmesh_ledger.store.directory import DirectoryStore
from idkmesh_ledger.store.errors import UnavailableError
from idkmesh_ledger.store.objects import digest_of
from idkmesh_ledger.write.contest import sending
from support.contests import ID, KEY, PRIVATE, PUBLIC, Contest, code_of, post, request
from support.forgery import Forger
from support.lab import Lab, files_of

ENTRANTS = {
    "ann": PUBLIC[:3] + PRIVATE[1:],
    "bob": PUBLIC[:2] + PRIVATE[:4],
    "cat": PUBLIC[:1] + PRIVATE[:2],
    "dan": PRIVATE[:1],
    "fitted": PUBLIC,
}


def listing(cup, names):
    lines = (f"{name}@example.org {Path(f'{cup.key(name)}.pub').read_text()}" for name in names)
    return cup.lab.write("signers", "".join(lines))


def signed(cup, arm, right=KEY, **options):
    return Path(cup.sign(arm, right, **options)).read_bytes()


def test_a_contest_runs_end_to_end_and_shows_nothing_before_the_reveal(cup, lab, clock):
    cup.freeze({"closes": "2099-01-01T00:00:00Z", "per_day": 5})
    seen = []
    with cup.serving(signers=listing(cup, ENTRANTS)) as url:
        for name, right in ENTRANTS.items():
            done = cup.send(url, name, right)
            proof = lab.ok("prove", "--check", done.json["receipt"])
            assert proof["entry"]["id"] == done.json["entry"]
            seen += [done.out.encode(), Path(done.json["receipt"]).read_bytes()]
        cup.await_standings(5)
        clock.advance(365 * 100)
        late = cup.send(url, "ann", KEY)
        assert (late.code, late.codes) == (1, ["closed"])

        board = idkmesh_ledger.leaderboard(url)
        assert [row.arm for row in board.arms] == [f"{n}/1" for n in ("fitted", *ENTRANTS)][:5]
        seen += [late.out.encode(), request(url, "GET", "/")[1], *files_of(lab.place).values()]
        for words in (["verify-chain"], ["leaderboard"], ["outcomes", ID], ["log"], ["reproduce"]):
            seen.append(json.dumps(lab.ok(*words, "--ledger", url)).encode())
        lab.ok("report", "-o", "sealed.html")
        seen.append((lab.folder / "sealed.html").read_bytes())
        salt = cup.secret.salt
        key_file = (lab.folder / "cup/key.csv").read_bytes()
        hidden = [b"gold-", b"guess-", b'ignored"', b"\xa7ignored", b",private"]
        for raw in (salt, box_secret(salt), bytes.fromhex(digest_of(key_file)[3:])):
            hidden += [raw, raw.hex().encode(), b64encode(raw)]
        assert [each for each in hidden if any(each in content for content in seen)] == []

        cup.reveal()
        revealed = b"".join(files_of(lab.place).values())
        assert all(each in revealed for each in (b"gold-", b"\xa7ignored", salt.hex().encode()))
        cup.write({"closes": "2099-01-01T00:00:00Z", "per_day": 5}, key={**KEY, "q1": "guess-q1"})
        lab.ok("append", "amendment", ID, "--reason", "q1 was wrong")
        final = idkmesh_ledger.leaderboard(url)
        assert [(row.arm, row.rank, row.corrected["rank"]) for row in final.arms] == [
            *[("ann/1", 1, 1), ("bob/1", 2, 2), ("cat/1", 3, 3)],
            *[("dan/1", 4, 5), ("fitted/1", 5, 3)],
        ]
        page = request(url, "GET", "/")[1].decode()
        assert all(words in page for words in ("private part", "5 signing keys", "corrected"))
        assert "--send" not in page
        assert idkmesh_ledger.reproduce(url).complete


def test_the_commands_on_its_page_get_the_items_submit_and_check(cup, lab, tmp_path):
    cup.freeze({"per_day": 5})
    visitor = Lab(tmp_path / "visitor", init=False)
    visitor.write("answers.csv", "item,answer\n" + "".join(f"{q},{a}\n" for q, a in KEY.items()))
    with cup.serving() as url:
        page = html.unescape(re.sub("<[^>]*>", "\n", request(url, "GET", "/")[1].decode()))
        printed = {}
        for command in re.findall(r"^idkmesh-ledger (.*)", page, re.MULTILINE):
            words = shlex.split(command.partition(" > ")[0])
            done = visitor.cli(*words)
            assert done.code == 0, (command, done.err)
            printed[words[0]] = done.out
        strange = request(url, "GET", "/", headers={"Host": "x;id"})[1]
    assert printed.keys() == {"cat", "submit", "prove", "leaderboard"}
    assert printed["cat"] == (lab.folder / "cup/items.csv").read_text()
    assert "NAME/1" in printed["submit"]
    assert b"x;id" not in strange


def test_each_refusal_is_clear_writes_nothing_and_uses_no_quota(cup, lab, tmp_path, clock):
    cup.freeze({"per_day": 1})
    other = Contest(Lab(tmp_path / "other"))
    other.freeze()
    good, ledger = signed(cup, "ann"), Forger(lab.place).entries()[0].id

    def with_box(box):
        return SubmissionFile(ledger, cup.forged_body("ann/1", digest_of(box)), [], box).encode()

    refused = {
        b"": (400, "malformed"),
        b"[[]," * 30_000: (400, "malformed"),
        good[:-50]: (400, "malformed"),
        good.replace(b"ann/1", b"ann/2"): (400, "bad-signature"),
        good + b"A" * 300_000: (413, "too-large"),
        with_box(b"noise"): (400, "bad-box"),
        with_box(read_submission(cup.sign("bob", KEY)).box): (400, "bad-box"),
        signed(cup, "eve"): (403, "unlisted"),
        signed(other, "ann"): (400, "not-frozen"),
    }
    signers = listing(cup, ["ann"])
    signers.write_text(signers.read_text() + Path(f"{other.key('ann')}.pub").read_text())
    with cup.serving(signers=signers) as url:
        before = files_of(lab.place)
        assert [code_of(url, data) for data in refused] == list(refused.values())
        unannounced = iter([good, b"A" * 300_000])  # sent in chunks, with no length
        assert code_of(url, unannounced) == (413, "too-large")
        assert files_of(lab.place) == before

        assert code_of(url, good) == (200, None)
        assert code_of(url, signed(cup, "ann", PUBLIC)) == (429, "over-quota")
        listing(cup, ["eve"])  # which needs no restart
        assert code_of(url, signed(cup, "eve")) == (200, None)
        assert post(url, good)[1]["arm"] == "ann/1"  # a receipt stays to be had


def test_sending_twice_gives_one_entry_even_if_the_first_answer_was_lost(cup, lab):
    cup.freeze()
    real = sending.post

    def losing_the_answer(*arguments):
        real(*arguments)
        raise UnavailableError("no answer.")

    with cup.serving() as url:
        with patch.object(sending, "post", losing_the_answer):
            assert cup.send(url, "ann", KEY).code == 3
        again = cup.send(url, "ann", KEY).json
        cup.await_standings(1)
        cup.reveal()
        as_it_is = lab.ok("submit", ID, "ann.submission", "--ledger", url, "--send")
    (entry,) = lab.ok("log", "--kind", "submission")["entries"]
    assert again["entry"] == as_it_is["entry"] == entry["id"]


def test_a_receipt_for_another_entry_or_from_a_strangers_key_is_refused(cup, lab):
    cup.freeze()
    with cup.serving() as url:
        bobs = post(url, signed(cup, "bob"))[1]["receipt"]
        own = post(url, signed(cup, "ann"))[1]["receipt"]
        unsigned = own[:-12] + ("A" if own[-12] != "A" else "B") + own[-11:]
        for receipt, codes in ((bobs, ["bad-proof"]), (unsigned, ["bad-proof"]), (own, None)):
            reply = Reply(200, json.dumps({"receipt": receipt}).encode())
            with patch.object(sending, "post", return_value=reply):
                done = lab.cli("--json", "submit", ID, "ann.submission", "--ledger", url, "--send")
            assert (done.codes if done.code else None) == codes
            assert (lab.folder / "ann.submission.tlog-proof").exists() == (codes is None)


def test_no_reply_depends_on_the_answers_the_split_or_the_script(cup):
    cup.freeze_judged()
    with cup.serving() as url:
        files = [signed(cup, "ann"), signed(cup, "bob", ()), signed(cup, "eve", q0="crash")]
        replies = [post(url, data) for data in files]
        assert code_of(url, signed(cup, "cat")) == (200, None)
        cup.await_standings(3)  # the one that breaks the script holds up no later one
    assert {(status, *reply) for status, reply in replies} == {
        (200, "ok", "arm", "entry", "seq", "receipt")
    }


def test_it_serves_nothing_but_the_ledger(cup, lab):
    cup.freeze()
    lab.write("idkmesh.ledger/notes.txt", "private")
    # As a reveal leaves it, if that dies before its commit.
    left = Forger(lab.place).put((lab.folder / "cup/key.csv").read_bytes())
    unnamed = f"/objects/{left[3:5]}/{left[5:]}"
    with cup.serving() as url:
        paths = [
            "/notes.txt",
            "/../cup/key.csv",
            "/%2e%2e/cup/key.csv",
            "/log",
            "/objects/",
            unnamed,
        ]
        assert {request(url, "GET", path)[0] for path in paths} == {404}
        assert request(url, "PUT", "/checkpoint", b"x")[0] == 405
        assert request(url, "GET", "/checkpoint") == (200, (lab.place / "checkpoint").read_bytes())
        cup.reveal()
        assert request(url, "GET", unnamed)[0] == 200


@contextmanager
def stalled(url, sent):
    address = urlsplit(url)
    with socket.create_connection((address.hostname, address.port), timeout=30) as client:
        client.sendall(
            b"POST /submissions HTTP/1.1\r\nHost: x\r\nContent-Length: 9000\r\n\r\n" + sent
        )
        yield client


def test_slow_clients_block_nobody_and_are_dropped(cup, monkeypatch):
    cup.freeze()
    half = signed(cup, "eve")[:2000]
    with cup.serving() as url, ExitStack() as clients:
        for _ in range(50):  # more than the server has threads
            clients.enter_context(stalled(url, half))
        assert cup.send(url, "ann", KEY).code == 0
        monkeypatch.setattr(routes, "PAUSE_SECONDS", 0.05)
        with stalled(url, half) as client:
            assert client.recv(99).startswith(b"HTTP/1.1 408")


def test_one_connection_too_many_drops_the_most_silent_and_shuts_nobody_out(cup, monkeypatch):
    cup.freeze()
    monkeypatch.setattr(connections, "MAX_CONNECTIONS", 5)
    with cup.serving() as url, ExitStack() as clients:
        address = urlsplit(url).hostname, urlsplit(url).port
        silent = [clients.enter_context(socket.create_connection(address, 30)) for _ in range(20)]
        assert [client.recv(1) for client in silent[:15]] == [b""] * 15
        assert code_of(url, signed(cup, "ann")) == (200, None)
        silent[-1].sendall(b"GET /checkpoint HTTP/1.1\r\nHost: x\r\n\r\n")
        assert silent[-1].recv(99).startswith(b"HTTP/1.1 200")


def test_a_later_entry_keeps_the_earlier_receipt_and_tells_if_that_was_dropped(cup, lab, tmp_path):
    cup.freeze()
    rewritten = Contest(lab, shutil.copytree(lab.place, tmp_path / "rewritten"))
    with cup.serving() as url:
        sent = [cup.send(url, "ann", right).json for right in (KEY, PUBLIC, PUBLIC)]
    assert [each["warnings"] for each in sent] == [[]] * 3
    with rewritten.serving() as url:
        sent.append(cup.send(url, "ann", PRIVATE).json)
    assert f"lacks entry {sent[1]['seq']}" in sent[-1]["warnings"][0]
    proofs = [lab.ok("prove", "--check", file) for file in lab.folder.glob("ann.*.tlog-proof")]
    assert sorted(each["entry"]["id"] for each in proofs) == sorted({s["entry"] for s in sent})


def test_it_answers_only_under_a_checkpoint_and_tells_a_stranger_nothing_of_its_disk(cup, lab):
    cup.freeze()
    data = signed(cup, "ann")
    with cup.serving() as url:
        with patch.object(DirectoryStore, "update", side_effect=UnavailableError("/srv is full")):
            status, reply = post(url, data)
        assert (status, "/srv" in json.dumps(reply)) == (503, False)
        status, reply = post(url, data)
        assert (status, reply["arm"]) == (200, "ann/1")


def test_it_publishes_the_standings_of_files_that_came_by_hand(cup):
    cup.freeze()
    cup.enter("ann", KEY)
    with cup.serving():
        cup.await_standings(1)


def test_it_does_not_start_without_what_it_needs(cup, lab):
    def why(*options, exit_code=2):
        return lab.refused("serve", "--dry-run", *options, exit_code=exit_code)["detail"]

    assert "no contest" in why("--open")
    cup.freeze()
    assert "who may enter" in why()
    assert "who may enter" in why("--open", "--signers", "x")
    assert "line 2" in why("--signers", lab.write("signers", "# entrants\nann\n"))
    assert "not a key of this ledger" in why("--open", "--key", cup.key("ann"), exit_code=1)
    with cup.serving() as url, pytest.raises(UnavailableError, match="cannot listen"):
        idkmesh_ledger.serve(lab.place, open=True, port=urlsplit(url).port)
    assert "server" in lab.refused(*cup.words("ann", KEY), "--send", exit_code=2)["detail"]
    cup.secret.path.unlink()
    assert "secret" in why("--open")


def test_a_key_whose_listing_has_run_out_is_unlisted(cup, lab):
    cup.freeze()
    key = Path(f"{cup.key('ann')}.pub").read_text()
    with cup.serving(signers=lab.write("signers", f'ann valid-before="20200101" {key}')) as url:
        assert cup.send(url, "ann", KEY).codes == ["unlisted"]


@pytest.mark.parametrize(("given", "lacking"), [("--arm", "-o FILE"), ("-o", "--arm NAME")])
def test_submit_names_the_option_that_it_lacks(lab, given, lacking):
    answers = lab.write("answers.jsonl", [{"item": "q1", "answer": "1"}])
    refusal = lab.refused("submit", ID, answers, given, "ann", "--send", exit_code=2)
    assert f"give {lacking}" in refusal["detail"]
