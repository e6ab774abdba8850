import shutil
import sys
from pathlib import Path

import pytest

from idkmesh_ledger.ledger.write.log import Log
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.store.objects import digest_of
from idkmesh_ledger.write.secrets import secret_for
from idkmesh_ledger.write.session import default_key
from support.corpus import corpus
from support.experiments import arm_figures, every_byte, example, scripted
from support.lab import ANSWERS, Lab, files_of

KEY = {item: f"hush-{item}-hush" for item in ANSWERS}


def sealed_file(lab, kind="key", id="quiz", **settings):
    if kind == "script":
        more = [example("q3", "reject", "hush-decoy", "hush-class")]
        return scripted(lab, id, answers=KEY, examples=more, sealed="key.json", **settings)
    sealed = {"key": ["key.json"], "items": ["key.json", "items.jsonl"]}[kind]
    topic = "hush" if kind == "items" else "quiz"
    return lab.cohort_file(id, answers=KEY, topic=topic, sealed=sealed, **settings)


def guesses(arm, right=()):
    return [{"item": i, "arm": arm, "answer": KEY[i] if i in right else "pass"} for i in KEY]


@pytest.fixture
def elsewhere(lab, tmp_path, monkeypatch):
    """Moves to another user's home: they may sign, and have no secret."""

    def move():
        monkeypatch.setenv("IDKMESH_KEY", shutil.copy(default_key(), tmp_path / "key").__fspath__())
        monkeypatch.setenv("HOME", str(tmp_path / "other-home"))

    return move


@pytest.mark.parametrize("kind", ["key", "items", "script"])
def test_a_runner_records_without_the_secret_and_the_reveal_scores(lab, elsewhere, kind):
    frozen = lab.cli("freeze", sealed_file(lab, kind))
    secret = Path(frozen.out.split("secret: ")[1].splitlines()[0])
    assert "BACK UP" in frozen.out
    assert secret.stat().st_mode & 0o077 == 0
    elsewhere()
    (lab.folder / "quiz/key.json").unlink()
    with lab.open() as ledger, ledger.run("quiz") as run:
        run.record(guesses("A") + guesses("B", right=["q1", "q2"]))
    claim = lab.claim()
    assert (claim["scores"], claim["sealed"], claim["coverage"]["unscored"]) == (
        "asserted",
        True,
        8,
    )
    assert lab.refused("verdict", "quiz")["code"] == "still-sealed"
    assert not lab.ok("reproduce", "--allow-exec")["complete"]
    assert "backup" in lab.refused("append", "reveal", "quiz", exit_code=2)["detail"]

    lab.ok("append", "reveal", "quiz", "--secret", secret)
    verdict = lab.ok("verdict", "quiz")
    assert (verdict["verdict"], arm_figures(verdict["result"], "correct")) == ("PASS", [(0,), (2,)])
    assert lab.claim()["scores"] == ("asserted" if kind == "script" else "recomputed")
    assert lab.ok("reproduce", "--allow-exec")["complete"]


@pytest.mark.parametrize("kind", ["key", "items", "script"])
def test_no_byte_of_the_ledger_tells_what_is_sealed(lab, kind):
    file = sealed_file(lab, kind, retries=1)
    lab.ok("append", "cohort", file)
    lab.ok("calibrate", "quiz", lab.write("more.jsonl", [example("q4", "accept", KEY["q4"])]))
    lab.ok("freeze", "quiz")
    failed = {"item": "q1", "arm": "B", "error": f"expected {KEY['q1']}"}
    lab.record([failed, *({**row, "truth": KEY[row["item"]]} for row in guesses("A"))])
    lab.write("work.py", "import shutil, sys\nshutil.copyfile('quiz/key.json', 'out.json')")
    run = lab.cli("run", "quiz", "--collect", "out.json", "--", sys.executable, "work.py")
    assert run.code == 2

    stored = every_byte(lab)
    assert b"hush" not in stored
    digests = [
        digest_of(data) for data in files_of(lab.folder / "quiz").values() if b"hush" in data
    ]
    digests.append(digest_of((lab.folder / "results.jsonl").read_bytes()))
    assert not any(d[5:].encode() in stored or bytes.fromhex(d[3:]) in stored for d in digests)
    assert not any("score" in entry["body"] for entry in outcomes(lab))
    lab.ok("append", "reveal", "quiz")
    assert b"hush" in every_byte(lab)
    assert lab.ok("reproduce", "--allow-exec")["complete"]


def outcomes(lab):
    with lab.open() as ledger:
        return [ledger.show(each["seq"]) for each in ledger.log(kind="outcome")]


def test_a_harness_log_does_not_give_sealed_items_away(lab):
    shutil.copy(corpus("harnesses/inspect/capitals.jsonl"), lab.folder / "items.jsonl")
    cohort = {"id": "quiz", "items": "items.jsonl", "sealed": "items.jsonl", "repeats": 2}
    lab.ok("freeze", lab.write("c.json", {**cohort, "plan": {"evaluator": "reported@1"}}))
    lab.ok("append", "outcome", "quiz", corpus("harnesses/inspect/capitals_a_rerun.json"))
    assert not any(word.encode() in every_byte(lab) for word in ("Capital", "Paris", "東京"))
    lab.ok("append", "reveal", "quiz")
    assert lab.ok("verdict", "quiz")["result"]["arms"][0]["accuracy"] == 0.5


def test_the_same_key_has_another_commitment_each_time(lab, tmp_path):
    labs = lab, Lab(tmp_path / "second")
    assert len({each.ok("freeze", sealed_file(each))["definition_digest"] for each in labs}) == 2


def test_a_flaw_of_the_sealed_key_is_told_to_the_author_alone_until_the_reveal(lab):
    receipt = lab.freeze(answers=dict.fromkeys(ANSWERS, "yes"), sealed=["key.json"])
    assert "one class" in receipt["warnings"][0]
    assert lab.claim()["freeze_warnings"] == []
    lab.ok("append", "reveal", "quiz")
    assert "one class" in lab.ok("reproduce")["warnings"][0]


@pytest.mark.parametrize("way", ["copy", "quoted", "items", "cohort file"])
def test_a_seal_that_an_open_file_would_break_is_refused(lab, way):
    settings = {"cohort file": {"sealed": ["."]}, "items": {}}.get(way, {"files": ["notes.md"]})
    file = lab.cohort_file(answers=KEY, **{"sealed": ["key.json"], **settings})
    key = (lab.folder / "quiz/key.json").read_text()
    lab.write("quiz/notes.md", key if way == "copy" else "Key:\n" + key.replace(", ", ",\r\n  "))
    if way == "items":
        lab.write("quiz/items.jsonl", [{"id": item, "gold": KEY[item]} for item in KEY])
    assert "sealed" in lab.refused("freeze", file, exit_code=2)["detail"]


@pytest.mark.parametrize("kind", ["key", "script"])
def test_a_wrong_or_damaged_secret_reveals_nothing(lab, kind):
    secret = Path(lab.ok("freeze", sealed_file(lab, kind))["secret"]).read_bytes()
    other = Path(lab.ok("freeze", sealed_file(lab, kind, "other"))["secret"]).read_bytes()
    lab.record(guesses("A"))
    salt_at = secret.index(b"\n") + 8
    flipped = secret[:salt_at] + bytes([secret[salt_at] ^ 1]) + secret[salt_at + 1 :]
    for content in (other, flipped, secret.replace(b'"hush-q4', b'"rush-q4')):
        given = lab.write("backup", content)
        assert lab.refused("append", "reveal", "quiz", "--secret", given)["code"] == "bad-reveal"
    for content in (b"", secret[:-9], b"not a secret", b"\x93\x01\x02\x03"):
        given = lab.write("backup", content)
        finding = lab.refused("append", "reveal", "quiz", "--secret", given, exit_code=2)
        assert "damaged" in finding["detail"]
    lab.ok("append", "reveal", "quiz", "--secret", lab.write("backup", secret))


def test_a_changed_draft_reveals_its_last_key_and_a_frozen_one_cannot_change(lab):
    lab.ok("append", "cohort", lab.cohort_file(sealed=["key.json"]))
    lab.ok("freeze", sealed_file(lab))
    changed = lab.cohort_file(sealed=["key.json"])
    assert lab.refused("freeze", changed)["code"] == "already-frozen"
    (difference,) = lab.cli("check", "quiz", "--json").json["differences"]
    assert difference == {"path": "key.json", "kind": "changed", "diff": []}
    lab.ok("append", "reveal", "quiz")
    assert "hush-q1" in lab.cli("cat", "quiz", "key.json").out
    late = lab.write("late.jsonl", guesses("B", right=KEY))
    assert lab.refused("append", "outcome", "quiz", late)["code"] == "closed"


def test_a_crash_between_the_secret_and_the_commit_loses_nothing(lab, home, monkeypatch):
    file, commit = sealed_file(lab), Log.commit

    def crashing(log, signer, build, dry_run=False):
        def then_crash(batch):
            build(batch)
            raise OSError("the power went")

        return commit(log, signer, then_crash, dry_run)

    with monkeypatch.context() as patch:
        patch.setattr(Log, "commit", crashing)
        lab.refused("freeze", file, exit_code=3)
    assert len(list(home.rglob("*.secret"))) == 1
    lab.ok("freeze", file)
    lab.ok("append", "reveal", "quiz")


def test_nothing_is_frozen_unless_its_secret_was_kept_and_a_dry_run_keeps_none(lab, home):
    folder = Path(lab.ok("freeze", sealed_file(lab), "--dry-run")["secret"]).parent
    assert list(home.rglob("*.secret")) == []
    folder.write_text("in the way")
    before = files_of(lab.place)
    assert lab.cli("freeze", sealed_file(lab)).code in (2, 3)
    assert files_of(lab.place) == before


def test_two_commands_at_once_never_overwrite_each_others_secret():
    first, rival = secret_for("ledger", "quiz"), secret_for("ledger", "quiz")
    commitments = [first.seal({"n": 1})]
    first.save()
    rival.seal({"n": 0})
    with pytest.raises(InputError, match="again"):
        rival.save()
    later = secret_for("ledger", "quiz"), secret_for("ledger", "quiz")
    for n, secret in enumerate(later, 2):
        commitments.append(secret.seal({"n": n}))
        secret.save()
    assert [secret_for("ledger", "quiz").open(each)["n"] for each in commitments] == [1, 2, 3]


def test_a_sealed_script_gets_the_field_that_its_examples_give_as_files(lab):
    file = scripted(lab, sealed="key.json")
    lab.write("quiz/yes.txt", "yes")
    listed = [{"item": "q1", "expect": "accept"}, {"item": "q2", "expect": "reject"}]
    lab.write("quiz/examples.jsonl", [{**e, "file": "yes.txt", "style": "short"} for e in listed])
    lab.ok("freeze", file)
    lab.record([{"item": "q1", "arm": "A", "answer": "yes"}])
    lab.ok("append", "reveal", "quiz")
    assert lab.claim()["result"]["arms"][0]["correct"] == 1


def test_a_draft_that_is_no_longer_sealed_still_reproduces(lab):
    lab.ok("append", "cohort", scripted(lab, sealed="key.json"))
    lab.ok("calibrate", "quiz")
    lab.ok("freeze", scripted(lab))
    assert lab.ok("reproduce", "--allow-exec")["ok"]


def test_examples_whose_secret_is_lost_can_be_retracted(lab):
    secret = lab.ok("append", "cohort", scripted(lab, sealed="key.json"))["secret"]
    lost = [f"--retract={each['id']}" for each in lab.ok("calibrate", "quiz")["examples"]]
    Path(secret).unlink()
    lab.ok("append", "cohort", scripted(lab, sealed="key.json"))
    assert lab.ok("calibrate", "quiz", *lost, "--reason", "secret lost")["status"] == "green"
    lab.ok("freeze", "quiz")
    lab.ok("append", "reveal", "quiz")


def test_a_script_that_crashes_at_the_reveal_opens_nothing(lab):
    lab.ok("freeze", sealed_file(lab, "script"))
    lab.record([{"item": "q1", "arm": "A", "answer": "CRASH"}])
    assert "item q1, arm A" in lab.refused("append", "reveal", "quiz", exit_code=2)["detail"]


def test_a_candidate_that_the_script_cannot_score_becomes_a_gap_and_no_win(lab):
    file = sealed_file(lab, "script")
    script = next(file.parent.glob("*.py"))
    guard = "import json, sys\n_loads = json.loads\n"
    guard += "json.loads = lambda text: sys.exit(1) if 'boom' in text else _loads(text)\n"
    script.write_text(guard + script.read_text())
    lab.ok("freeze", file)
    control = [{**row, "answer": "boom"} if row["item"] == "q2" else row for row in guesses("A")]
    lab.record(control + guesses("B", right=["q1", "q2"]))
    assert "--skip-unscorable" in lab.refused("append", "reveal", "quiz", exit_code=2)["detail"]

    (warning,) = lab.ok("append", "reveal", "quiz", "--skip-unscorable")["warnings"]

    assert "item q2, arm A" in warning
    verdict = lab.ok("verdict", "quiz", "--incomplete", "one answer crashes the script")
    assert (verdict["verdict"], lab.claim()["missing"]) == ("INCOMPLETE", 1)
    assert lab.ok("reproduce", "--allow-exec")["complete"] is False
