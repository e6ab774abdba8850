"""The index never changes an answer, and an open ledger bears threads and a moving program."""

import os
import random
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from idkmesh_ledger import Ledger
from idkmesh_ledger.ledger.write import index
from idkmesh_ledger.write.home import index_path
from support.lab import Lab, rows


def assert_answers_as_the_log_does(lab):
    """Arm A is recorded, and arm B is not."""
    different = lab.write("r.jsonl", rows("A", wrong=["q3"]))
    assert lab.refused("append", "outcome", "quiz", different)["code"] == "duplicate-outcome"
    assert lab.record(rows("A", wrong=("q1", "q2")) + rows("B"))["recorded"] == 4
    assert lab.ok("verdict", "quiz")["verdict"] == lab.claim()["verdict"] == "PASS"
    assert lab.ok("status")["head"] == lab.ok("verify-chain")["head"]


@pytest.fixture
def path(lab):
    lab.freeze()
    path = index_path(str(lab.place))
    shutil.copy(path, lab.folder / "stale")
    lab.record(rows("A", wrong=("q1", "q2")))
    return path


@pytest.mark.parametrize(
    "fault", ["deleted", "stale", "ahead", "foreign", "junk", "cut", "folder", "read-only"]
)
def test_a_faulty_index_changes_no_answer(lab, path, split, tmp_path, fault):
    if fault in ("deleted", "folder"):
        path.unlink()
    if fault == "folder":
        path.mkdir()
    elif fault == "stale":
        shutil.copy(lab.folder / "stale", path)
    elif fault == "ahead":
        (other := split()).record(rows("B", wrong=["q1"]))
        shutil.copy(index_path(str(other.place)), path)
    elif fault == "foreign":
        (other := Lab(tmp_path / "other")).freeze()
        other.record(rows("B"))
        shutil.copy(index_path(str(other.place)), path)
    elif fault in ("junk", "cut"):
        path.write_bytes(b"junk" * 999 if fault == "junk" else path.read_bytes()[:5000])
    elif fault == "read-only":
        path.chmod(0o444)
        path.parent.chmod(0o555)
    assert_answers_as_the_log_does(lab)
    path.parent.chmod(0o700)


def test_a_locked_index_changes_no_answer(lab, path, monkeypatch):
    monkeypatch.setattr(index, "_WAIT_SECONDS", 0)
    with closing(sqlite3.connect(path)) as database:
        database.execute("BEGIN EXCLUSIVE")
        assert_answers_as_the_log_does(lab)
    assert lab.ok("status")["cohorts"][0]["verdict"] == "PASS"


def test_no_lost_page_or_flipped_byte_changes_an_answer(lab, path):
    def answers():
        with lab.open(dry_run=True) as ledger:
            receipt = ledger.record("quiz", rows("A", wrong=("q1", "q2")) + rows("B"))
            return ledger.status(), receipt.recorded, receipt.repeated

    expected, sound, chance = answers(), path.read_bytes(), random.Random(0)
    with closing(sqlite3.connect(path)) as database:
        names = database.execute("SELECT name FROM pages").fetchall()
    for name in names:
        path.write_bytes(sound)
        with closing(sqlite3.connect(path)) as database, database:
            database.execute("DELETE FROM pages WHERE name = ?", name)
        assert answers() == expected
    used = [at for at, byte in enumerate(sound) if byte]
    for at in [*range(16, 28), *chance.sample(used, 40)]:
        path.write_bytes(sound[:at] + bytes([sound[at] ^ 0x81]) + sound[at + 1 :])
        assert answers() == expected


def test_threads_share_one_open_ledger(lab):
    answers = {f"q{n}": "yes" if n % 2 else "no" for n in range(40)}
    lab.freeze(answers=answers)

    def record(item):
        receipt = ledger.record("quiz", [{"item": item, "answer": "yes"}], arm="A")
        assert ledger.status()["size"] >= receipt.size
        return receipt.recorded

    with lab.open() as ledger, ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(record, list(answers) * 2)) == 40
    assert (lab.claim()["outcomes"], lab.ok("verify-chain")["warnings"]) == (40, [])


def test_a_ledger_stays_the_same_after_the_working_folder_changes(lab, member, split, monkeypatch):
    member("ci", "runner")
    lab.freeze()
    other = split()
    monkeypatch.chdir(lab.folder)
    with Ledger(key="ci.key") as ledger:
        os.chdir(other.folder)
        ledger.record("quiz", rows("A"))
    assert (lab.claim()["coverage"]["by_other_keys"], other.claim()["outcomes"]) == (4, 0)
