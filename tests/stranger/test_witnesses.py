from contextlib import ExitStack

import pytest

from idkmesh_ledger.ledger.format.note import Note, parse_note
from idkmesh_ledger.ledger.write.signers import load_signer
from support.forgery import Forger
from support.lab import Lab, files_of, rows
from support.witness import Witness


@pytest.fixture
def witnesses(lab):
    """Three that serve. None knows the ledger until it is introduced."""
    with ExitStack() as stack:
        yield [stack.enter_context(Witness(f"witness.example/{n}")) for n in range(3)]


def introduce(lab, *witnesses):
    genesis = Forger(lab.place).entries()[0]
    for witness in witnesses:
        witness.trust(genesis.body["origin"], genesis.signer)


def policy(lab, witnesses, threshold="all", quorum="team", name="policy.txt", log=""):
    lines = [f"witness w{n} {each.vkey} {each.url}" for n, each in enumerate(witnesses)]
    group = f"group team {threshold} " + " ".join(f"w{n}" for n in range(len(witnesses)))
    return lab.write(name, "\n".join([log, *lines, group, f"quorum {quorum}"]))


def cosigned(lab, who="ann"):
    """Gives the file, and the line for a policy."""
    if not (lab.folder / who).exists():
        lab.ok("key", "new", who)
    done = lab.ok("cosign", "--key", who, "--name", who, "-o", f"{who}.checkpoint")
    return lab.folder / done["file"], f"witness {who} {done['verifier_key']}\n"


def damaged(file):
    note = parse_note(file.read_bytes())
    *others, last = note.signatures
    flipped = last._replace(value=last.value[:-1] + bytes([last.value[-1] ^ 1]))
    return Note(note.text, (*others, flipped)).encode()


def test_the_readers_quorum_decides_and_not_the_authors(lab, witnesses):
    introduce(lab, *witnesses[:2])
    lab.ok("anchor", "--policy", policy(lab, witnesses, 2))
    frozen = lab.freeze()
    assert ["404" in warning for warning in frozen["warnings"]] == [True]
    lab.record(rows("A"))
    assert lab.claim("quiz", "--policy", "policy.txt")["anchored_by"] == ["w0", "w1"]
    assert lab.claim()["order"] == "chain-order"
    for stricter in (witnesses, "all"), (witnesses, 1, "none"), (witnesses[2:], 1):
        file = policy(lab, *stricter, name="reader.txt")
        assert lab.claim("quiz", "--policy", file)["order"] == "chain-order"


def test_an_unmet_quorum_is_said_and_can_be_met_later(lab, witnesses):
    introduce(lab, witnesses[0])
    lab.freeze()
    done = lab.ok("anchor", "--policy", policy(lab, witnesses))
    assert "quorum was not met" in done["warnings"][-1]
    introduce(lab, *witnesses[1:])
    assert lab.ok("anchor")["warnings"] == []
    lab.record(rows("A"))
    assert lab.claim("quiz", "--policy", "policy.txt")["order"] == "anchored"


def test_quorum_none_anchors_nothing_and_says_so(lab, witnesses):
    introduce(lab, *witnesses)
    done = lab.ok("anchor", "--policy", policy(lab, witnesses, quorum="none"))
    assert "quorum none" in done["warnings"][0]
    assert lab.ok("verify-chain", "--policy", "policy.txt")["anchored_through"] is None


def test_a_policy_that_lists_logs_counts_only_their_checkpoints(lab, witnesses, tmp_path):
    introduce(lab, *witnesses)
    lab.ok("anchor", "--policy", policy(lab, witnesses))
    for owner, through in (lab, 0), (Lab(tmp_path / "other"), None):
        log = "log " + owner.ok("key", "list")["keys"][0]["verifier_key"]
        file = policy(lab, witnesses, log=log)
        assert lab.ok("verify-chain", "--policy", file)["anchored_through"] == through


@pytest.mark.parametrize("address", ["", "ftp://127.0.0.1"])
def test_a_policy_with_no_usable_address_is_bad_input_and_is_not_remembered(lab, address):
    file = lab.write("policy.txt", f"witness w {Witness().vkey} {address}\nquorum w\n")
    assert "address" in lab.refused("anchor", "--policy", file, exit_code=2)["detail"]
    assert lab.freeze()["warnings"] == []


def test_one_party_that_answers_is_enough_to_record(lab, witnesses, authority):
    done = lab.ok("anchor", "--tsa", authority.url, "--policy", policy(lab, witnesses))
    assert (done["written"], done["warnings"][0][:29]) == (1, "not anchored by the witnesses")


def test_a_witness_refuses_a_fork_and_a_shortened_copy(lab, witnesses, twin):
    introduce(lab, *witnesses)
    fork, short = twin(lab), twin(lab, "short")
    fork.freeze(title="another")
    lab.freeze()
    file = policy(lab, witnesses)
    lab.ok("anchor", "--policy", file)
    for other in fork, short:
        assert other.refused("anchor", "--policy", file)["code"] == "fork"
    longer = fork.freeze("next", topic="next")
    assert (longer["anchor"], "different history" in longer["warnings"][0]) == (None, True)


def test_witnesses_keep_cosigning_after_a_key_rotation(lab, witnesses):
    introduce(lab, *witnesses)
    file = policy(lab, witnesses)
    # A key that the witnesses turn away must not be taken for the one that they know.
    lab.ok("key", "new", "runner")
    lab.ok("key", "add", "runner.pub", "--role", "runner")
    lab.refused("anchor", "--policy", file, "--key", "runner", exit_code=3)
    lab.ok("anchor")
    lab.ok("key", "new", "next")
    lab.ok("key", "rotate", "next")
    with Witness() as newcomer:  # it knows the new key alone
        newcomer.trust(lab.ok("verify-chain")["origin"], load_signer(lab.folder / "next").public)
        file = policy(lab, [*witnesses, newcomer])
        lab.ok("anchor", "--policy", file, "--key", "next")
        assert lab.ok("freeze", lab.cohort_file(), "--key", "next")["warnings"] == []
    assert lab.claim("quiz", "--policy", file)["order"] == "anchored"


def test_a_colleagues_cosignature_anchors_a_freeze(lab, tmp_path, monkeypatch):
    lab.freeze()
    lab.ok("export", "copy.zip")
    with monkeypatch.context() as patch:
        patch.setenv("HOME", str(tmp_path / "colleague"))
        done = Lab(tmp_path / "desk", init=False).ok("cosign", lab.folder / "copy.zip")
    mailed = (tmp_path / "desk" / done["file"]).read_bytes().replace(b"\n", b"\r\n")
    file = lab.write("mailed.txt", b"\xef\xbb\xbf" + mailed + b"\r\n")
    assert [lab.ok("anchor", "--cosignature", file)["written"] for _ in range(2)] == [1, 0]
    lab.record(rows("A"))
    reader = lab.write("policy.txt", f"witness colleague {done['verifier_key']}\nquorum colleague")
    assert lab.claim("quiz", "--policy", reader)["anchored_by"] == ["colleague"]
    lab.ok("verdict", "quiz", "--incomplete", "B never ran.")
    assert lab.cli("anchor", "--cosignature", file).out.endswith("verify-chain --policy FILE\n")


@pytest.mark.parametrize("together", [True, False])
def test_cosignatures_of_one_checkpoint_add_up_to_a_quorum(lab, together):
    lab.freeze()
    (ann, ann_line), (bob, bob_line) = cosigned(lab), cosigned(lab, "bob")
    reader = lab.write("policy.txt", f"{ann_line}{bob_line}group both all ann bob\nquorum both")
    if together:
        lab.ok("anchor", "--cosignature", ann, "--cosignature", bob)
    else:
        lab.ok("anchor", "--cosignature", ann)
        assert lab.claim("quiz", "--policy", reader)["order"] == "chain-order"
        lab.ok("anchor", "--cosignature", bob)
    assert lab.claim("quiz", "--policy", reader)["anchored_by"] == ["ann", "bob"]


def test_a_false_cosignature_fails_for_a_reader_who_lists_its_key(lab):
    file, line = cosigned(lab)
    forger = Forger(lab.place)
    forger.append("anchor", {"size": 1, "checkpoint": forger.put(damaged(file))})
    assert lab.findings("--policy", lab.write("p.txt", f"{line}quorum ann")) == [("bad-anchor", 1)]
    assert lab.ok("verify-chain")["anchors"][0]["status"] == "unchecked"


def test_a_damaged_cosignature_of_a_key_in_the_authors_policy_is_not_recorded(lab, witnesses):
    introduce(lab, witnesses[0])
    file, line = cosigned(lab)
    lab.ok("anchor", "--policy", policy(lab, witnesses[:1], log=line))
    twin = lab.write("damaged.checkpoint", damaged(file))
    assert lab.refused("anchor", "--cosignature", twin)["code"] == "bad-anchor"
    assert lab.ok("anchor", "--cosignature", file)["written"] == 1


def test_what_is_no_cosignature_of_this_ledger_is_refused(lab, tmp_path):
    foreign, _ = cosigned(Lab(tmp_path / "other"))
    assert lab.refused("anchor", "--cosignature", foreign)["code"] == "bad-anchor"
    for content in (lab.place / "checkpoint").read_bytes(), b"\xff", b"":
        lab.refused("anchor", "--cosignature", lab.write("sent.txt", content), exit_code=2)


@pytest.mark.parametrize("how", ["forked", "shortened", "rebuilt"])
def test_cosign_refuses_what_does_not_continue_its_last_checkpoint(lab, twin, how):
    other = twin(lab)
    lab.freeze()
    cosigned(lab)
    if how == "rebuilt":
        Forger(other.place).rewrite(lambda entry: {**entry.body, "nonce": "0" * 64})
    if how != "shortened":
        other.conclude()
    assert other.ok("verify-chain")["ok"]
    assert other.refused("cosign", "--key", lab.folder / "ann")["code"] == "fork"
    assert not (other.folder / "cosigned.checkpoint").exists()
    lab.record(rows("A"))
    assert parse_note(cosigned(lab)[0].read_bytes()).text.split("\n")[1] == "9"


def test_cosign_signs_no_ledger_that_fails_and_a_dry_run_binds_to_nothing(lab, twin):
    other = twin(lab)
    other.freeze(title="another")
    lab.freeze()
    before = files_of(other.folder)
    other.ok("cosign", "--dry-run")
    assert files_of(other.folder) == before
    assert "no outsider" in lab.cli("cosign").err
    next(lab.place.glob("objects/*/*")).unlink()
    assert lab.refused("cosign", "-o", "second")["code"] == "missing-object"
    assert not (lab.folder / "second").exists()
