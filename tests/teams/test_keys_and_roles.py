import os
import subprocess
import tempfile
from pathlib import Path

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from idkmesh_ledger import new_key
from idkmesh_ledger.write.session import default_key
from support.forgery import Forger
from support.lab import GATE, rows


def roles(lab):
    return [(key["name"], key["roles"]) for key in lab.ok("key", "list")["keys"][1:]]


def recording(lab, key, arm="A", **options):
    return "append", "outcome", "quiz", lab.write("r.jsonl", rows(arm, **options)), "--key", key


def test_a_key_is_added_given_other_roles_and_revoked(lab, member):
    key = member("ci", "runner")
    assert lab.ok("key", "add", f"{key}.pub", "--role", "runner")["written"] == 0
    assert lab.refused("key", "add", f"{key}.pub", "--role", "admin")["code"] == "bad-key"
    lab.ok("key", "roles", "ci", "--role", "runner", "--role", "author")
    assert roles(lab) == [("ci", ["author", "runner"])]
    lab.ok("freeze", lab.cohort_file(), "--key", key)
    lab.ok(*recording(lab, key))

    lab.ok("key", "revoke", "ci")

    assert roles(lab) == [("ci", [])]
    assert lab.claim()["outcomes"] == 4
    assert lab.refused(*recording(lab, key, "B"))["code"] == "unauthorized"
    assert lab.refused("key", "add", f"{key}.pub", "--role", "runner")["code"] == "bad-key"
    again = lab.refused("key", "rotate", new_key(lab.folder / "new"), "--old", "ci")
    assert "is not a current key" in again["detail"]
    forged = Forger(lab.place, key).append("disclosure", {"cohort": "quiz", "text": "late"})
    assert lab.findings() == [("unauthorized", forged.seq)]


def test_the_last_admin_cannot_be_removed(lab, member):
    me = f"{default_key()}.pub"
    assert lab.refused("key", "revoke", me)["code"] == "bad-key"
    assert lab.refused("key", "roles", me, "--role", "author")["code"] == "bad-key"
    boss = member("boss", "admin")
    assert "another admin" in lab.refused("key", "revoke", me)["detail"]
    lab.ok("key", "revoke", me, "--key", boss)
    assert lab.ok("verify-chain")["warnings"] == []

    forged = Forger(lab.place, boss).append("key", {"key": new_key(boss), "roles": ["author"]})
    assert lab.findings() == [("bad-key", forged.seq)]


def test_rotating_ones_own_key_keeps_the_checkpoint_and_the_holder(lab):
    lab.freeze()
    new_key(new := lab.folder / "new.key")
    with lab.open() as ledger:
        ledger.rotate_key(new)
        assert lab.ok("verify-chain")["warnings"] == []
        ledger.record("quiz", rows("A"))
    assert lab.claim()["coverage"]["by_other_keys"] == 0
    assert lab.refused(*recording(lab, default_key(), "B"))["code"] == "unauthorized"


def test_named_runners_alone_record_and_stay_named_across_a_rotation(lab, member):
    named, other = member("ci", "runner"), member("intern", "runner")
    lab.freeze(runners=[new_key(named)])
    lab.ok(*recording(lab, named))
    for key in (other, default_key()):
        assert lab.refused(*recording(lab, key, "B"))["code"] == "unauthorized"

    lab.ok("key", "rotate", new_key(new := lab.folder / "ci2.key"), "--old", "ci")

    assert lab.refused(*recording(lab, named, "B"))["code"] == "unauthorized"
    lab.ok(*recording(lab, new, "B", items=["q1"]))
    assert lab.claim()["coverage"]["by_other_keys"] == 5
    forger = Forger(lab.place, other)
    forged = forger.append("outcome", {**forger.last("outcome").body, "item": "q3"})
    assert lab.findings() == [("unauthorized", forged.seq)]


@pytest.mark.parametrize(
    "command",
    [
        "freeze draft",
        "append burn quiz --cause other --reason x",
        "append disclosure quiz --text x --item q1 --void",
        "verdict quiz --incomplete x",
        "key roles ci --role admin",
    ],
)
def test_a_runner_cannot_do_an_authors_work_by_appending_or_by_forging(lab, member, split, command):
    runner = member("ci", "runner")
    lab.freeze(criterion={**GATE, "voids": True})
    lab.ok("append", "cohort", lab.cohort_file("draft", topic="other"))
    lab.ok("calibrate", "draft")
    assert lab.refused(*command.split(), "--key", runner)["code"] == "unauthorized"

    other = split()
    other.ok(*command.split())
    allowed = Forger(other.place).entries()[-1]
    forged = Forger(lab.place, runner).append(allowed.kind, allowed.body)
    assert lab.findings() == [("unauthorized", forged.seq)]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\\n", " "])
def test_a_keys_text_can_come_from_the_environment(lab, member, monkeypatch, line_end):
    key = member("ci", "runner")
    lab.freeze()
    monkeypatch.setenv("IDKMESH_KEY", key.read_text().replace("\n", line_end))
    lab.record(rows("A"))
    assert lab.claim()["coverage"]["by_other_keys"] == 4

    monkeypatch.setenv("IDKMESH_KEY", cut := key.read_text()[:200])
    said = lab.refused("append", "disclosure", "quiz", "--text", "x", exit_code=2)
    assert cut.split("\n")[2] not in said["detail"]


def test_a_protected_key_needs_its_passphrase(lab, monkeypatch):
    private, form = Ed25519PrivateKey.generate(), serialization.PrivateFormat.OpenSSH
    lock = form.encryption_builder().kdf_rounds(1).build(b"open sesame")
    key = lab.write("locked", private.private_bytes(serialization.Encoding.PEM, form, lock))
    public = private.public_key().public_bytes(
        serialization.Encoding.OpenSSH, serialization.PublicFormat.OpenSSH
    )
    lab.ok("key", "add", public.decode(), "--role", "runner")
    lab.freeze()
    for passphrase in ("", "wrong"):
        monkeypatch.setenv("IDKMESH_KEY_PASSPHRASE", passphrase)
        assert "passphrase" in lab.refused(*recording(lab, key), exit_code=2)["detail"]
    monkeypatch.setenv("IDKMESH_KEY_PASSPHRASE", "open sesame")
    assert lab.ok(*recording(lab, key))["recorded"] == 4


@pytest.mark.interop
def test_a_key_in_ssh_agent_signs(lab, member, monkeypatch):
    key = member("ci", "runner")
    lab.freeze()
    lab.refused(*recording(lab, f"{key}.pub"), exit_code=2)
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.setenv("SSH_AUTH_SOCK", address := os.path.join(folder, "agent"))
        with subprocess.Popen(["ssh-agent", "-D", "-a", address], stdout=subprocess.PIPE) as agent:
            try:
                agent.stdout.readline()
                subprocess.run(["ssh-add", "-q", key], check=True)
                key.unlink()
                lab.ok(*recording(lab, f"{key}.pub"))
            finally:
                agent.terminate()
    assert lab.claim()["coverage"]["by_other_keys"] == 4


def test_an_empty_name_is_not_the_key_without_a_name(lab, member):
    boss = member("boss", "admin")
    lab.refused("key", "revoke", "", "--key", boss, exit_code=2)
    lab.refused("key", "rotate", new_key(lab.folder / "k"), "--old", "", "--key", boss, exit_code=2)


def test_a_private_key_is_neither_kept_in_the_ledger_nor_taken_for_a_public_one(lab):
    lab.refused("key", "new", lab.place / "secret", exit_code=2)
    new_key(key := lab.folder / "k")
    lab.refused("key", "add", key, "--role", "runner", exit_code=2)
    lab.refused("key", "rotate", key.rename(lab.place / "k"), exit_code=2)


def test_a_new_key_replaces_a_leftover_public_file(lab):
    first = new_key(key := lab.folder / "k")
    assert new_key(key) == first
    key.unlink()
    assert new_key(key) == Path(f"{key}.pub").read_text().strip() != first
