import getpass
import json
import os
import shutil
import socket
import subprocess
import sys
import warnings
import zipfile
from contextlib import contextmanager
from functools import partial

import pytest

from idkmesh_ledger import Console, InputError, export
from idkmesh_ledger.ledger.format.segments import frame, segment_name, unframe
from idkmesh_ledger.ledger.verify.tree import Tree
from idkmesh_ledger.store import connections, web
from support.forgery import Forger
from support.lab import Lab, files_of, rows
from support.web import FileHandler, serve, serve_folder

OFFLINE = """
import sys
def forbid(event, arguments):
    if event.startswith("socket."):
        raise SystemExit(f"the network was used: {event}")
sys.addaudithook(forbid)
from idkmesh_ledger.cli import main
sys.exit(main() or "urllib3" in sys.modules)
"""
PROTOCOL = b"No rule reads this file, so nothing bounds its size.\n"


@pytest.fixture
def published(lab, monkeypatch):
    monkeypatch.setattr(web, "RETRY_PAUSES", ())
    lab.write("quiz/protocol.md", PROTOCOL)
    lab.conclude(files=["protocol.md"])
    lab.ok("export", "claim.zip")
    return lab


@pytest.mark.parametrize("verb", ["verify-chain", "reproduce"])
def test_folder_zip_and_web_give_one_claim_and_nothing_is_written(
    lab, authority, tmp_path, monkeypatch, verb
):
    lab.ok("anchor", "--tsa", authority.url)
    head = lab.conclude()["head"]
    lab.ok("export", "claim.zip")
    desk = Lab(tmp_path / "desk", init=False)
    monkeypatch.setenv("HOME", str(desk.folder))
    before = files_of(tmp_path)
    trust = ("--tsa-cert", authority.root_pem, "--pin", head, "--require", "anchored")
    with serve_folder(lab.place) as url:
        claims = [
            desk.ok(verb, place, *trust) for place in (lab.place, lab.folder / "claim.zip", url)
        ]
    assert claims[0] == claims[1] == claims[2]
    assert claims[0]["cohorts"][0]["verdict"] == "PASS"
    assert (files_of(tmp_path), os.listdir(desk.folder)) == (before, [])


def test_one_command_on_the_zip_gives_the_claim_with_no_network_or_home(lab, authority, tmp_path):
    lab.ok("anchor", "--tsa", authority.url)
    lab.conclude()
    lab.ok("export", "claim.zip")
    (empty := tmp_path / "empty").mkdir()
    command = ["verify-chain", lab.folder / "claim.zip", "--tsa-cert", authority.root_pem]
    done = subprocess.run(
        [sys.executable, "-c", OFFLINE, *command],
        cwd=empty,
        env={"HOME": str(empty), "TMPDIR": str(empty)},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr, os.listdir(empty)) == (0, "", [])
    expected = [
        "Verdict PASS",
        "[preregistered, anchored]",
        "[recomputed]",
        "all 8 outcomes are recorded",
        "no item had an earlier run",
        "Calibration: passed",
        "Integrity ok",
        "Pin none",
        "Not proven",
    ]
    assert [words for words in expected if words not in " ".join(done.stdout.split())] == []


def test_an_export_is_the_same_bytes_from_every_kind_of_copy(published):
    published.write("idkmesh.ledger/notes.txt", "not part of the ledger")
    with serve_folder(published.place) as url:
        for place in published.place, "claim.zip", url:
            published.ok("export", "again.zip", "--ledger", place)
            files = files_of(published.folder)
            assert files["again.zip"] == files["claim.zip"]


def test_an_export_names_no_user_host_or_folder(lab, authority, home, tmp_path, monkeypatch):
    for variable in "USER", "LOGNAME", "USERNAME":
        monkeypatch.setenv(variable, "private-login")
    monkeypatch.setattr(socket, "gethostname", lambda: "private-host")
    lab.ok("anchor", "--tsa", authority.url)
    elsewhere = Lab(tmp_path / "elsewhere", init=False)
    lab.ok("freeze", elsewhere.cohort_file(sealed=["key.json"]))
    lab.ok("append", "outcome", "quiz", elsewhere.write("a.jsonl", rows("A")))
    source, target = (
        lab.write("b.txt", "\n".join(map(json.dumps, rows("B")))),
        lab.folder / "b.jsonl",
    )
    lab.ok("run", "quiz", "--collect", target, "--", "cp", source, target)
    lab.ok("append", "reveal", "quiz")
    lab.ok("verdict", "quiz")
    lab.ok("export", lab.folder / "claim.zip")
    exported = (lab.folder / "claim.zip").read_bytes()
    assert b"quiz q1?" in exported  # stored as it is, so a search would find the rest
    private = getpass.getuser(), socket.gethostname(), tmp_path.name, home.name, "127.0.0.1"
    assert [text for text in private if text.encode() in exported] == []


class Declining(Console):
    def confirm(self, question):
        return False


@pytest.mark.parametrize("own_entries", [0, 3])
def test_an_export_with_entries_that_this_copy_lacks_is_not_replaced_silently(lab, own_entries):
    lab.freeze()
    shutil.copytree(lab.place, stale := lab.folder / "stale")
    lab.record(rows("A")[:2])
    for number in range(own_entries):
        lab.ok("append", "disclosure", "quiz", "--text", f"fork {number}", "--ledger", stale)
    lab.ok("export", file := lab.folder / "claim.zip")
    before = file.read_bytes()
    with pytest.raises(InputError, match="nothing was written"):
        export(file, stale, console=Declining())
    assert file.read_bytes() == before
    done = lab.cli("export", "claim.zip", "--ledger", stale)
    assert (done.code, "claim.zip has 2 entries that this copy" in done.err) == (0, True)
    assert file.read_bytes() != before


def test_an_equal_shorter_or_empty_export_is_replaced_without_a_word(lab):
    lab.write("claim.zip", b"")
    for step in (lab.freeze, lambda: None, lambda: lab.record(rows("A"))):
        step()
        assert lab.cli("export", "claim.zip")[::2] == (0, "")


def test_a_ledger_that_fails_is_not_exported(published):
    before = (published.folder / "claim.zip").read_bytes()
    next(published.place.glob("objects/*/*")).unlink()
    assert published.refused("export", "claim.zip")["code"] == "missing-object"
    assert (published.folder / "claim.zip").read_bytes() == before


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("../escaped", "escape"),
        ("/escaped", "escape"),
        ("idkmesh.ledger\\..\\..\\escaped", "escape"),
        ("idkmesh.ledger/checkpoint", "twice"),
        ("idkmesh.ledger/CHECKPOINT", "twice"),
        ("second/checkpoint", "more than one ledger"),
    ],
)
def test_one_hostile_member_fails_a_zip_for_every_reader(published, tmp_path, name, cause):
    with (
        warnings.catch_warnings(action="ignore"),
        zipfile.ZipFile(published.folder / "claim.zip", "a") as archive,
    ):
        archive.writestr(name, (published.place / "checkpoint").read_bytes())
    before = files_of(tmp_path)
    for command in ["verify-chain"], ["reproduce"], ["cosign"], ["prove", 0, "--ledger"]:
        finding = published.refused(*command, "claim.zip")
        assert (finding["code"], cause in finding["detail"]) == ("malformed", True)
    assert files_of(tmp_path) == before


def test_a_zip_bomb_is_refused_unread(published):
    with zipfile.ZipFile(published.folder / "claim.zip", "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("idkmesh.ledger/objects/00/bomb", bytes(1000))
        archive.infolist()[-1].file_size = 2**40
    assert "would expand" in published.refused("verify-chain", "claim.zip")["detail"]


def test_padding_after_an_entry_of_a_newer_format_is_not_hashed(lab, monkeypatch):
    Forger(lab.place).append("never-a-kind", {})
    lab.write(f"idkmesh.ledger/{segment_name(2)}", bytes(20_000))
    claimed = (lab.place / "checkpoint").read_bytes().replace(b"\n2\n", b"\n9999999\n")
    lab.write("idkmesh.ledger/checkpoint", claimed)
    hashed, append = [], Tree.append
    monkeypatch.setattr(Tree, "append", lambda *args: hashed.append(append(*args)))
    assert lab.cli("verify-chain").code == 1
    assert len(hashed) < 10


@pytest.mark.parametrize("content", [b"", b"<html>Sign in</html>", b"PK\x05\x06" + bytes(18)])
def test_an_empty_zip_or_a_page_saved_as_one_never_passes(lab, content):
    finding = lab.refused("verify-chain", lab.write("claim.zip", content))
    assert finding["code"] in ("malformed", "truncated")


@contextmanager
def hosted(lab, misbehave, where):
    """A static host, except that `misbehave(request)` answers where `where(path, content)`."""

    class Handler(FileHandler):
        def do_GET(self):
            file = lab.place / self.path.lstrip("/")
            if where(self.path, file.read_bytes() if file.is_file() else None):
                misbehave(self)
            else:
                super().do_GET()

    with serve(partial(Handler, directory=lab.place)) as url:
        yield url


def endless(header, piece):
    def respond(request):
        request.wfile.write(b"HTTP/1.1 200 OK\r\n" + header + b"\r\n\r\n")
        while True:
            request.wfile.write(piece)

    return respond


CHUNKS = endless(b"Transfer-Encoding: chunked", b"1000\r\n" + bytes(4096) + b"\r\n")
SERVERS = {
    "stalls": (lambda request: request.rfile.read(1), "stalled"),
    "errs": (lambda request: request.answer(500), "status 500"),
    "hangs-up": (lambda request: request.connection.shutdown(socket.SHUT_RDWR), "dropped"),
    "loops": (lambda request: request.answer(302, headers={"Location": request.path}), "redirects"),
    "endless": (endless(b"Content-Length: %d" % 2**39, bytes(4096)), "MAX_DOWNLOAD_GIB"),
}
PLACES = {
    "checkpoint": lambda path, _: path == "/checkpoint",
    "end-of-log": lambda path, content: path.startswith("/log/") and content is None,
    "object": lambda _, content: content == PROTOCOL,
}


@pytest.mark.parametrize("where", PLACES)
@pytest.mark.parametrize("server", SERVERS)
def test_a_misbehaving_server_leaves_the_answer_unknown(published, monkeypatch, server, where):
    misbehave, cause = SERVERS[server]
    if server == "stalls":
        monkeypatch.setattr(connections, "MAX_STALL_SECONDS", 0.5)
    with hosted(published, misbehave, PLACES[where]) as url:
        assert cause in published.refused("verify-chain", url, exit_code=3)["detail"]


def test_a_server_that_answers_every_path_with_a_page_never_passes(published):
    for where in (lambda *_: True), (lambda _, content: content is None):
        with hosted(published, lambda request: request.answer(200, b"<html>"), where) as url:
            assert "every path" in published.refused("verify-chain", url, exit_code=3)["detail"]


def test_a_host_that_changes_an_object_fails(published):
    with hosted(published, lambda request: request.answer(200, b"x"), PLACES["object"]) as url:
        assert published.refused("verify-chain", url)["code"] == "corrupt-object"


def test_any_file_lost_from_a_folder_fails_and_from_a_host_leaves_the_answer_unknown(published):
    files = [*published.place.glob("*/*/*"), published.place / "checkpoint"]
    assert len(files) > 8
    with serve_folder(published.place) as url:
        for file in files:
            aside = file.rename(published.folder / "aside")
            code = published.refused("verify-chain", published.place)["code"]
            assert code in ("truncated", "missing-object", "bad-checkpoint")
            name = file.relative_to(published.place).as_posix()
            for command in ["verify-chain"], ["reproduce"], ["export", "again.zip", "--ledger"]:
                detail = published.refused(*command, url, exit_code=3)["detail"]
                assert f"does not serve {name}" in detail
            aside.rename(file)
        assert published.ok("verify-chain", url)["ok"]


def test_a_file_that_is_not_served_does_not_hide_a_known_failure(published):
    objects = {file.read_bytes(): file for file in published.place.glob("objects/*/*")}
    objects.pop(PROTOCOL).unlink()
    with serve_folder(published.place) as url:
        pin = "b3:" + "0" * 64
        assert published.cli("verify-chain", url, "--pin", pin).code == 1
        for file in objects.values():
            file.unlink()
        segment = published.place / segment_name(1)
        first, *others = unframe([segment.read_bytes()])
        segment.write_bytes(frame([first[:-1] + bytes([first[-1] ^ 1]), *others]))
        assert published.refused("verify-chain", url)["code"] == "bad-signature"


def test_the_download_limit_covers_all_files_and_can_be_raised(published, monkeypatch):
    sizes = list(map(len, files_of(published.place).values()))
    with serve_folder(published.place) as url:
        monkeypatch.setenv(web.LIMIT_VARIABLE, str((max(sizes) + 1) / 2**30))
        published.refused("verify-chain", url, exit_code=3)
        monkeypatch.setenv(web.LIMIT_VARIABLE, str(10 * sum(sizes) / 2**30))
        assert published.ok("verify-chain", url)["ok"]
        for nonsense in "lots", "nan", "-1":
            monkeypatch.setenv(web.LIMIT_VARIABLE, nonsense)
            published.refused("verify-chain", url, exit_code=2)


def test_an_object_without_end_runs_out_of_bytes_or_of_time(published, monkeypatch):
    monkeypatch.setenv(web.LIMIT_VARIABLE, "0.001")
    with hosted(published, CHUNKS, PLACES["object"]) as url:
        assert "0.001 GiB" in published.refused("verify-chain", url, exit_code=3)["detail"]
        monkeypatch.setattr(web, "MAX_WAIT_SECONDS_PER_GIB", 0)
        assert "0 seconds" in published.refused("verify-chain", url, exit_code=3)["detail"]
