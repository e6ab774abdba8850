"""A token in a field that nothing reads can be taken back, and a large file is stored small."""

import base64
import gzip
import json
import random
import shutil
import zipfile
from pathlib import Path

import pytest

import idkmesh_ledger
from idkmesh_ledger.ledger.format.compression import compress
from idkmesh_ledger.ledger.format.encoding import decode, encode
from idkmesh_ledger.store.objects import digest_of
from idkmesh_ledger.write.record import compressing
from support.forgery import Forger
from support.frames import MAGIC
from support.lab import Lab, files_of, rows
from support.packs import object_file, unpacked

TOKEN = "ghp_" + "k3Zq8Lw1Rv7Tn5Yb2Hd9Xs4Mf6Pc0Ga1Je8U"
WON = rows("A", ("q1", "q2")) + rows("B")
PADDING = "and so on, " * 1000  # in each row, it makes a file large
SHAPES = pytest.mark.parametrize("packed", [False, True], ids=["entries", "pack"])
SCRIPT = """\
import json, sys
for line in sys.stdin:
    candidate = json.loads(line)["candidate"]
    print(json.dumps({"score": int(list(candidate) == ["answer"])}), flush=True)
"""


def leaky(padding=""):
    return [
        {**row, "headers": {"key": TOKEN}, "raw": f"{number} {padding}"}
        for number, row in enumerate(WON)
    ]


def holders(*folders):
    """The files that have the token, as they are or unpacked."""
    found = []
    for folder in folders:
        for name, data in files_of(folder).items():
            members = [data]
            if name.endswith(".zip"):
                with zipfile.ZipFile(Path(folder, name)) as archive:
                    members = list(map(archive.read, archive.namelist()))
            found += [name for member in members if TOKEN.encode() in unpacked(member)]
    return found


def table(lab, cohort="quiz"):
    return list(idkmesh_ledger.outcomes(cohort, lab.place))


def logged(lab):
    return [entry["body"] for entry in lab.ok("log", "--kind", "outcome")["entries"]]


def source_of(lab):
    return decode(object_file(lab, logged(lab)[-1]["source"]).read_bytes())


def fork_of(lab):
    other = Lab(lab.folder.with_name("other"), init=False)
    shutil.copytree(lab.place, other.place)
    return other


@SHAPES
@pytest.mark.parametrize("way", ["small file", "large file", "rows"])
def test_one_redaction_leaves_the_token_nowhere_and_the_claim_as_it_was(lab, home, packed, way):
    given = leaky(PADDING * (way == "large file"))
    lab.freeze(packed=packed)

    def record():
        with lab.open() as ledger:
            if way == "rows":
                return ledger.record("quiz", given)
            return ledger.append_outcome("quiz", lab.write("results.jsonl", given))

    receipt = record()
    assert "looks like" in receipt.warnings[0] and len(receipt.warnings) == 1
    assert len(holders(lab.place)) == (1 if way == "rows" else 2)
    assert record().repeated == 8
    before, (digest,) = lab.claim(), receipt.redactable
    assert lab.ok("reproduce")["complete"]

    lab.ok("append", "redaction", digest, "--reason", "a token")

    repeat = record()
    assert (repeat.written, repeat.repeated, repeat.redactable) == (0, 8, [])
    assert lab.claim() == before
    assert lab.ok("verdict", "quiz")["verdict"] == "PASS"
    copies = lab.folder / "copies"
    copies.mkdir()
    lab.ok("export", copies / "claim.zip")
    lab.ok("clone", lab.place, copies / "clone")
    assert list(home.rglob("*.sqlite*")) and holders(lab.place, copies, home) == []
    again = lab.ok("reproduce", copies / "claim.zip")
    assert (again["findings"], again["warnings"]) == ([], [])
    assert [body["candidate"] for body in logged(lab)] == [{"answer": r["answer"]} for r in WON]
    assert {row["answer"] for row in table(lab)} == {"yes", "no", "maybe"}
    assert "8 outcomes whose unread fields were redacted" in lab.cli("outcomes", "quiz").err


@SHAPES
def test_every_view_gives_each_try_its_own_fields(lab, packed):
    lab.freeze(packed=packed, retries=2)
    failed = [{"item": "q1", "arm": "A", "error": "timeout", "raw": raw} for raw in ("x", "y")]
    given = [*failed, *leaky()[:-1], WON[-1]]
    seq = lab.record(given)["seq"]
    wanted = [{k: v for k, v in row.items() if k not in ("item", "arm", "error")} for row in given]
    assert [body["candidate"] for body in logged(lab)] == wanted
    if packed:
        assert [body["candidate"] for body in lab.ok("show", seq)["rows"]] == wanted
    else:
        assert lab.ok("show", seq - 1)["body"]["candidate"] == wanted[-2]
    by_slot = {(row["item"], row["arm"]): row["field.raw"] for row in table(lab)}
    assert by_slot == {(row["item"], row["arm"]): row.get("raw") for row in given}
    records = lab.ok("cat", "--manifest", logged(lab)[0]["unread"])["values"]
    assert records[:2] == [["q1", "A", 1, 1, {"raw": "x"}], ["q1", "A", 1, 2, {"raw": "y"}]]
    assert lab.ok("reproduce")["complete"]


def test_a_long_answer_is_whole_until_it_is_redacted(lab):
    plan = {"evaluator": "answer-key@2", "key": "key.json", "extract": {"after": "So:"}}
    lab.freeze(plan=plan)
    answer = f"{TOKEN} {PADDING * 2} So: yes"
    (digest,) = lab.record([{"item": "q1", "arm": "A", "answer": answer}])["redactable"]
    assert table(lab)[0]["answer"] == answer and lab.ok("reproduce")["complete"]
    lab.ok("append", "redaction", digest, "--reason", "a token")
    assert (table(lab)[0]["answer"], table(lab)[0]["score"]) == (answer[-12_000:], 1)
    assert holders(lab.place) == []


@pytest.mark.parametrize("named", ["path", "digest", "start", "compressed", "unread"])
def test_a_file_and_what_was_made_from_it_go_together_by_any_name(lab, named):
    lab.freeze()
    lab.record(leaky(PADDING))
    source = source_of(lab)
    objects = {"digest": source["file"], "compressed": source["compressed"]}
    objects["unread"] = logged(lab)[0]["unread"]
    name = {**objects, "path": "results.jsonl", "start": source["file"][:12]}[named]
    assert lab.ok("append", "redaction", name, "--reason", "x", "--dry-run")["written"] == 3
    assert len(holders(lab.place)) == 2
    assert lab.cli("append", "redaction", name, "--reason", "x").out.count("along with it") == 2
    assert {each["object"] for each in lab.ok("verify-chain")["redactions"]} == {*objects.values()}
    assert holders(lab.place) == []
    assert "was redacted" in lab.cli("cat", source["file"]).err
    assert lab.ok("append", "redaction", "results.jsonl", "--reason", "x")["written"] == 0


def test_a_file_that_was_never_recorded_is_refused(lab):
    lab.conclude()
    other = lab.write("other.jsonl", leaky())
    assert lab.refused("append", "redaction", other, "--reason", "x")["code"] == "bad-redaction"


def test_the_warning_of_a_token_is_followed_by_the_command_that_takes_it_back(lab):
    lab.freeze()
    file = lab.write("r.jsonl", leaky())
    said = lab.cli("append", "outcome", "quiz", file).out
    assert f"append redaction {digest_of(file.read_bytes())} --reason" in said


def test_no_import_brings_a_redacted_file_back(tmp_path):
    lab = Lab(tmp_path / "lab", rules=2)
    lab.freeze("old", topic="old")
    lab.ok("append", "upgrade")
    for name in ("quiz", "next"):
        lab.freeze(name, topic=name)
    lab.record(leaky(PADDING))
    lab.ok("append", "redaction", "results.jsonl", "--reason", "a token")
    with lab.open() as ledger:
        ledger.record("next", WON[:1])  # so that the file's other rows would make another object
    lab.ok("append", "outcome", "next", "results.jsonl")
    assert holders(lab.place) == []
    assert "field.raw" not in table(lab, "next")[0]
    # Rules 2 has the fields in its entries, as it always did. But the file stays out.
    lab.ok("append", "outcome", "old", "results.jsonl")
    assert holders(lab.place / "objects") == []
    assert lab.ok("reproduce")["findings"] == []


@pytest.mark.parametrize("redacts_first", [False, True])
@pytest.mark.parametrize("keeper", ["ours", "theirs"])
def test_no_rejoin_brings_the_fields_of_a_redacted_file_back(lab, keeper, redacts_first):
    lab.freeze(packed=True)
    other = fork_of(lab)
    other.record(WON[:3])  # so its object holds fewer records, and has another digest
    for side in (lab, other):
        side.record(leaky(PADDING))
    assert logged(lab)[-1]["unread"] != logged(other)[-1]["unread"]
    joined, kept = (lab, other) if keeper == "ours" else (other, lab)
    if redacts_first:
        lab.ok("append", "redaction", "results.jsonl", "--reason", "a token")
    assert joined.ok("rejoin", kept.place)["conflicts"] == []
    if not redacts_first:
        assert table(joined)[-1]["field.headers"] == {"key": TOKEN}
        joined.ok("append", "redaction", "results.jsonl", "--reason", "a token")
    assert holders(joined.place) == []
    assert joined.ok("reproduce")["findings"] == []


def test_the_file_of_a_refused_branch_can_be_read_and_redacted(lab):
    lab.freeze(packed=True)
    other = fork_of(lab)
    lab.record(WON)
    other.record([{**row, "answer": "no"} for row in leaky(PADDING)[::2]])
    assert lab.cli("--json", "rejoin", other.place).json["conflicts"]
    file = other.folder / "results.jsonl"
    assert lab.cli("cat", digest_of(file.read_bytes())).out == file.read_text()
    lab.ok("append", "redaction", file, "--reason", "a token")
    assert (holders(lab.place), lab.findings()) == ([], [])


def test_a_large_file_is_stored_small_and_given_back_as_it_was(lab, monkeypatch):
    monkeypatch.setattr(compressing, "MAX_BUFFERED_SIZE", 1000)  # so that it waits on disk
    lab.freeze(packed=True)
    seq = lab.record(leaky(PADDING * 30))["seq"]
    content = (lab.folder / "results.jsonl").read_bytes()
    assert len(content) > 2 * 2**20 > 4 * sum(map(len, files_of(lab.place).values()))
    assert lab.ok("show", seq)["files"] == {"results.jsonl": digest_of(content)}
    assert base64.b64decode(lab.ok("cat", digest_of(content)[:15])["base64"]) == content
    assert lab.ok("reproduce")["complete"]


def test_a_small_file_and_a_packed_one_are_stored_as_they_are(lab):
    lab.freeze()
    noise = base64.b64encode(random.Random(1).randbytes(100_000)).decode()
    packed = gzip.compress(json.dumps({**WON[0], "raw": noise}).encode())
    for file in (lab.write("r.jsonl.gz", packed), lab.write("small.jsonl", WON[1:])):
        lab.ok("append", "outcome", "quiz", file)
        assert object_file(lab, source_of(lab)["file"]).read_bytes() == file.read_bytes()
        assert "compressed" not in source_of(lab)


@SHAPES
def test_a_cohort_of_rules_2_is_written_as_before(tmp_path, packed):
    lab = Lab(tmp_path / "lab", rules=2)
    lab.freeze(packed=packed)
    lab.ok("append", "upgrade")
    lab.record(leaky(PADDING))
    assert not [data for data in files_of(lab.place).values() if data.startswith(MAGIC)]
    assert "unread" not in logged(lab)[0] and logged(lab)[0]["candidate"]["raw"]


def test_a_row_with_no_such_field_makes_no_object(lab):
    lab.freeze()
    before = files_of(lab.place / "objects")
    with lab.open() as ledger:
        assert ledger.record("quiz", WON[:1]).redactable == []
    assert files_of(lab.place / "objects") == before


def test_a_sealed_cohort_keeps_no_such_field(lab):
    lab.freeze(sealed=["key.json"])
    assert lab.record(leaky(PADDING))["redactable"] == []
    assert holders(lab.place) == []


def test_the_leak_check_finds_a_token_that_only_the_object_shows(lab, monkeypatch):
    monkeypatch.setattr("idkmesh_ledger.advice.leak_check.LeakCheck.in_rows", lambda *_: [])
    lab.freeze()
    with lab.open() as ledger:
        (warning,) = ledger.record("quiz", leaky()).warnings
    assert warning.startswith("what is stored with the outcome: this looks like")


@pytest.mark.parametrize(("fields", "score"), [({"fields": ["answer"]}, 1), ({}, 0)])
def test_a_script_gets_its_fields_or_else_all_and_those_stay(lab, fields, score):
    lab.write("quiz/check.py", SCRIPT)
    plan = {"evaluator": "command@3", "command": ["python", "check.py"], **fields}
    lab.ok("freeze", lab.cohort_file(plan=plan), "--uncalibrated", "a test")
    lab.record(leaky())
    assert {(body["score"], "unread" in body) for body in logged(lab)} == {(score, bool(fields))}
    lab.ok("append", "redaction", "results.jsonl", "--reason", "a token")
    assert bool(holders(lab.place)) == (not fields)
    again = lab.ok("reproduce", "--allow-exec")
    assert again["reproduced"][0]["scores"] == 8


def test_a_column_chosen_among_others_keeps_its_caution_after_the_redaction(lab):
    lab.freeze()
    given = [{"item": r["item"], "arm": r["arm"], "second": r["answer"], "first": "x"} for r in WON]
    lab.ok("append", "outcome", "quiz", lab.write("r.jsonl", given), "--map", "answer=second")
    for _ in range(2):
        assert "column-chosen-later" in [caution["code"] for caution in lab.claim()["cautions"]]
        lab.ok("append", "redaction", "r.jsonl", "--reason", "x")


def restate(lab, **changes):
    """Sign every outcome again with these fields. None takes one out."""

    def change(entry):
        body = {**entry.body, **changes} if entry.kind in ("outcome", "pack") else entry.body
        return {name: value for name, value in body.items() if value is not None}

    Forger(lab.place).rewrite(change)
    assert lab.findings() == []


@SHAPES
@pytest.mark.parametrize("change", ["none", "edited", "dropped", "no object", "junk", "not zstd"])
def test_reproduce_holds_the_unread_fields_against_the_file(lab, packed, change):
    lab.freeze(packed=packed)
    lab.record(leaky())
    first, *rest = lab.ok("cat", "--manifest", logged(lab)[0]["unread"])["values"]
    records = {
        "edited": [[*first[:4], {**first[4], "raw": "kinder"}], *rest],
        "dropped": rest,
        "junk": [first[:4]],
    }.get(change, [*rest, first])
    content = b"".join(map(encode, records))
    stored = Forger(lab.place).put(content if change == "not zstd" else compress(content))
    restate(lab, unread=None if change == "no object" else stored)
    codes = set(lab.cli("--json", "reproduce").codes)
    assert codes == (set() if change == "none" else {"source-mismatch"})
    assert len(logged(lab)) == 8
    if change in ("junk", "not zstd"):
        assert lab.cli("--json", "outcomes", "quiz").codes == ["malformed"]


def test_the_object_cannot_pass_off_an_answer(lab):
    lab.freeze()
    with lab.open() as ledger:
        ledger.record("quiz", [{"item": "q1", "arm": "A", "error": "timeout"}])
    record = ["q1", "A", 1, 1, {"answer": "yes", "raw": "x"}]
    restate(lab, unread=Forger(lab.place).put(compress(encode(record))))
    assert (table(lab)[0]["answer"], table(lab)[0]["field.raw"]) == (None, "x")
    assert logged(lab)[0]["candidate"] == {"raw": "x"}


@pytest.mark.parametrize("stored", [compress(b"another file"), b"no frame"], ids=["other", "none"])
def test_an_object_that_does_not_unpack_to_its_file_is_never_taken_for_it(lab, stored):
    lab.freeze()
    lab.record(leaky(PADDING))
    forger, source = Forger(lab.place), source_of(lab)
    restate(lab, source=forger.put({**source, "compressed": forger.put(stored)}))
    assert lab.cli("--json", "reproduce").codes == ["source-mismatch"]
    done = lab.cli("cat", source["file"])
    assert done.code == 1 and "another file" not in done.out
