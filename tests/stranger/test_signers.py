"""`--signers`: only a signature on the terms, by a key on the reader's own list, gives a name."""

import base64
import csv
import hashlib
import os
import subprocess
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import pytest

import idkmesh_ledger
from idkmesh_ledger import schemas
from support.lab import Lab
from support.studies import Study
from support.vectors import FOLDER


class Person(NamedTuple):
    name: str
    key: Path
    public: str

    @property
    def fingerprint(self):
        digest = hashlib.sha256(base64.b64decode(self.public.split()[1])).digest()
        return "SHA256:" + base64.b64encode(digest).decode().rstrip("=")

    @property
    def named(self):
        return {"key": self.fingerprint, "name": self.name}

    @property
    def unnamed(self):
        return {"key": self.fingerprint, "name": None}

    def listed(self, options=""):
        """A reader's list, with this key alone."""
        file = self.key.with_suffix(".signers")
        file.write_text(f"{self.name} {options} {self.public}\n", encoding="utf-8")
        return file


@pytest.fixture
def person(tmp_path):
    return lambda name: Person(name, tmp_path / name, idkmesh_ledger.new_key(tmp_path / name))


@pytest.fixture
def ann(person):
    return person("ann")


@pytest.fixture
def bob(person):
    return person("bob")


@pytest.fixture
def lab(tmp_path, ann, monkeypatch):
    """Ann's ledger."""
    monkeypatch.setenv("IDKMESH_KEY", str(ann.key))
    return Lab(tmp_path / "lab")


@pytest.fixture
def study(lab):
    return Study(lab, size=20)


def admit(lab, who, name=None):
    roles = "--role", "author", "--role", "runner"
    lab.ok("key", "add", who.public, "--name", name or who.name, *roles)


def signed(study, who, **reader):
    """What a reader who lists only this person is told. `--require signed` must agree."""
    reader = {"signers": who.listed(reader.pop("options", "")), **reader}
    signed_by = study.claim(**reader).signed_by
    assert study.meets("signed", **reader) == (signed_by["name"] is not None)
    return signed_by


def test_the_key_is_always_given_and_only_the_readers_list_names_it(lab, ann, bob):
    lab.conclude()
    assert lab.claim()["signed_by"] == ann.unnamed
    assert f"{ann.fingerprint} signed the freeze. Nothing here shows" in lab.cli("verify-chain").out
    for verb in "verify-chain", "reproduce":
        both = "--signers", bob.listed(), "--signers", ann.listed(), "--require", "signed"
        result = lab.ok(verb, *both)
        assert result["cohorts"][0]["signed_by"] == ann.named
        assert (result["signers"], result["warnings"]) == (["bob.signers", "ann.signers"], [])
        assert not schemas.problem(f"output#{verb}", result)
        assert (
            f"ann. The signing key {ann.fingerprint} signed the freeze" in lab.cli(verb, *both).out
        )
        for lists in (), ("--signers", bob.listed()):
            finding = lab.refused(verb, *lists, "--require", "signed")
            assert finding["code"] == "unmet-requirement" and ann.fingerprint in finding["detail"]
    done = lab.cli("verify-chain", "--signers", bob.listed())
    assert done.code == 0 and "Nobody on your list" in done.out


@pytest.mark.interop
def test_the_fingerprint_is_the_one_that_ssh_keygen_prints(lab, ann):
    lab.freeze()
    printed = subprocess.check_output(["ssh-keygen", "-lf", f"{ann.key}.pub"], text=True)
    assert printed.split()[1] == lab.claim()["signed_by"]["key"]


def test_a_strangers_key_in_the_key_list_never_gives_signed(study, ann, bob):
    study.lab.ok("key", "add", bob.public, "--name", "bob", "--role", "admin", "--role", "author")
    study.freeze()
    study.win()
    assert signed(study, bob) == ann.unnamed
    assert signed(study, ann) == ann.named


def test_nor_does_a_rotation_to_it_or_from_it(study, ann, bob, person):
    lab, famous, mine = study.lab, person("famous"), person("mine")
    admit(lab, famous)
    lab.ok("key", "rotate", mine.public, "--old", "famous")
    study.freeze("--key", mine.key)
    study.win()
    lab.ok("key", "rotate", bob.public, "--old", mine.fingerprint)
    assert signed(study, famous) == signed(study, bob) == mine.unnamed
    assert signed(study, mine) == mine.named


def test_signing_all_but_the_terms_is_not_enough(study, ann, bob):
    admit(study.lab, bob)
    study.lab.ok("append", "cohort", study.write())
    assert study.claim(signers=ann.listed()).signed_by is None  # a draft
    study.lab.ok("freeze", study.id, "--key", bob.key)
    study.win()
    assert signed(study, ann) == bob.unnamed


@pytest.mark.parametrize("governs", [True, False])
def test_an_amendment_is_the_signature_that_counts_just_if_it_governs(study, ann, bob, governs):
    admit(study.lab, bob)
    study.freeze()
    if not governs:
        study.record("A", 10)
    study.write(title="Bolder")
    study.lab.ok("append", "amendment", study.id, "--reason", "a slip", "--key", bob.key)
    study.record("B", 18)
    signer, other = (bob, ann) if governs else (ann, bob)
    assert (signed(study, signer), signed(study, other)) == (signer.named, signer.unnamed)


def test_a_later_arm_is_signed_by_whoever_announced_or_submitted_it(study, ann, bob, person):
    lab, cat = study.lab, person("cat")
    admit(lab, bob)
    study.freeze()
    study.win()
    lab.ok("append", "arm", study.id, "C", "--key", bob.key)
    study.record("C", 5)
    answers = lab.write("mine.jsonl", study.rows("D", 6))
    lab.ok("submit", study.id, answers, "--arm", "D", "--key", cat.key, "-o", "d.submission")
    lab.ok("append", "submission", "d.submission")
    for arm, signer in ("C", bob), ("D", cat):
        assert signed(study, signer, arm=arm) == signer.named
        assert signed(study, ann, arm=arm) == signer.unnamed
    lists = "--signers", ann.listed(), "--signers", cat.listed()
    shown = lab.cli("verify-chain", *lists).out
    assert f"{bob.fingerprint} (nobody on your list)" in shown
    assert f"{cat.fingerprint} (cat, by your list)" in shown
    assert "signed the submission" in lab.cli("verify-chain", "--arm", "D", *lists).out

    board = lab.ok("leaderboard", *lists, "-o", "board.csv")
    assert not schemas.problem("output#leaderboard", board) and board["signed_by"] == ann.named
    expected = {"A": ann.named, "B": ann.named, "C": bob.unnamed, "D": cat.named}
    assert {row["arm"]: row["signed_by"] for row in board["arms"]} == expected
    table = csv.DictReader((lab.folder / "board.csv").read_text().splitlines())
    assert [row["signed_by_name"] for row in table] == ["ann", "ann", "cat", ""]
    assert "(not listed)" in lab.cli("leaderboard", *lists).out
    assert "signed by" not in lab.cli("leaderboard").out


def day(offset):
    return f"{datetime.now(UTC) + timedelta(days=offset):%Y%m%d%H%M%S}Z"


@pytest.fixture
def read_later(monkeypatch):
    """The reader's clock is ten days on."""

    class Later(datetime):
        @classmethod
        def now(cls, zone=None):
            return datetime.now(zone) + timedelta(days=10)

    monkeypatch.setattr("idkmesh_ledger.audit.verification.datetime", Later)


@pytest.mark.parametrize(
    ("option", "days", "cause"),
    [
        ("valid-after", -1, None),
        ("valid-before", 11, None),
        ("valid-after", 1, "outside that line's period"),
        ("valid-before", -1, "outside that line's period"),
        ("valid-before", 1, "its date is its signer's word"),
    ],
)
def test_a_period_must_hold_by_the_entrys_clock_and_the_readers(
    study, ann, read_later, option, days, cause
):
    study.freeze()
    study.win()
    options = f'{option}="{day(days)}"'
    assert signed(study, ann, options=options) == (ann.unnamed if cause else ann.named)
    warnings = study.lab.ok("verify-chain", "--signers", ann.listed(options))["warnings"]
    start = "ann.signers, line 1 does not count for study: "
    assert [each.startswith(start) and cause in each for each in warnings] == [True] * bool(cause)


@pytest.mark.parametrize(
    ("stamped", "days_late", "is_trusted", "counts"),
    [
        ("after", 0, True, True),
        ("after", 0, False, False),
        ("after", 2, True, False),
        ("before", 0, True, False),
    ],
)
def test_an_expired_key_counts_if_a_trusted_anchor_shows_that_it_signed_in_time(
    study, ann, authority, read_later, stamped, days_late, is_trusted, counts
):
    authority.time = (datetime.now(UTC) + timedelta(days=days_late)).replace(microsecond=0)
    for step in "before", "after":
        if step == stamped:
            study.lab.ok("anchor", "--tsa", authority.url)
            study.lab.ok("anchor", "--forget")
        if step == "before":
            study.freeze()
    study.win()
    roots = [authority.root_pem] * is_trusted
    found = signed(study, ann, options=f'valid-before="{day(1)}"', tsa_certs=roots)
    assert found == (ann.named if counts else ann.unnamed)


def test_a_line_that_cannot_be_honoured_is_warned_of_by_every_command(lab, ann):
    lab.conclude()
    listed = "--signers", ann.listed("cert-authority")
    for verb in "verify-chain", "reproduce", "report", "leaderboard":
        (warning,) = lab.ok(verb, *listed)["warnings"]
        done = lab.cli(verb, *listed)
        assert "ann.signers, line 1 does not count" in warning and warning in done.out + done.err
    assert lab.refused("verify-chain", *listed, "--require", "signed")["seq"] is not None


def test_a_list_inside_the_ledger_vouches_for_nothing(lab, ann):
    lab.conclude()
    inside = [lab.write("idkmesh.ledger/allowed_signers", ann.listed().read_text())]
    if os.name != "nt":
        (lab.folder / "into").symlink_to(inside[0])
        (lab.place / "out").symlink_to(ann.listed())
        inside += ["into", "idkmesh.ledger/out"]
    for verb in "verify-chain", "reproduce", "report", "leaderboard":
        for file in inside:
            said = lab.refused(verb, "--signers", file, exit_code=2)["detail"]
            assert "inside the ledger, so it vouches for nothing" in said


def test_a_report_names_the_signer_as_text_and_no_folder_of_its_makers(lab, ann, bob):
    lab.conclude()
    listed = ann._replace(name='"<b>Ann</b> \x1b[2J"').listed()
    for file in "claim.html", "claim.md":
        idkmesh_ledger.report(lab.folder / file, lab.place, signers=listed)
        text = (lab.folder / file).read_text(encoding="utf-8")
        assert "Who signed it?" in text and "--signers signers.txt" in text
        assert not any(each in text for each in ("<b>Ann</b>", "\x1b", str(listed.parent)))
    assert "\x1b" not in lab.cli("verify-chain", "--signers", listed).out
    lab.ok("report", "-o", "blind.md")
    assert "Who signed it?" not in (lab.folder / "blind.md").read_text(encoding="utf-8")


def test_a_proof_is_vouched_for_by_the_signer_of_its_entry(lab, ann, bob):
    admit(lab, bob)
    lab.freeze()
    lab.ok("prove", "quiz", "-o", "freeze.tlog-proof")
    check = "prove", "--check", "freeze.tlog-proof", "--signers"
    assert lab.ok(*check, ann.listed())["vouched_by"] == ["ann (who signed the entry, not the log)"]
    assert lab.refused(*check, bob.listed())["code"] == "bad-proof"
    assert "period" in lab.refused(*check, ann.listed(f'valid-before="{day(-1)}"'))["detail"]
    assert "--check" in lab.refused("prove", "quiz", "--signers", "x", exit_code=2)["detail"]


def test_a_ledger_of_the_first_release_is_named_by_a_bare_key(lab, ann):
    place = FOLDER / "ledgers/answer-key.zip"
    keys = lab.write("author.keys", lab.ok("show", 0, "--ledger", place)["body"]["key"])
    result = idkmesh_ledger.verify_chain(place, signers=keys, require="signed")
    assert result.ok and result.cohorts[0].signed_by["name"] == "author.keys"
    assert not idkmesh_ledger.verify_chain(place, signers=ann.listed(), require="signed")
