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
    with lab.open() as ledger:
        (digest,) = ledger.record("quiz", {"item": "q1", "arm": "A", "answer": answer}).redactable
    assert table(lab)[0]["answer"] == answer and lab.ok("reproduce")["complete"]
    lab.ok("append", "redaction", digest, "--reason", "a token")
    assert logged(lab)[0]["candidate"] == {"answer": answer[-12_000:]}
    assert (holders(lab.place), table(lab)[0]["score"]) == ([], 1)


def redacting(lab, name, *options):
    """What the user is told stays."""
    warnings = lab.ok("append", "redaction", name, "--reason", "a token", *options)["warnings"]
    return "\n".join(warnings[1:])


@SHAPES
def test_a_long_candidate_is_detached_and_is_named_until_it_is_gone(lab, packed):
    lab.freeze(packed=packed)
    given = [*leaky(PADDING * 2)[:2], *leaky()[2:]]
    lab.record(given)
    detached = [body["detached"] for body in logged(lab) if "detached" in body]
    assert len(detached) == 2 and lab.ok("reproduce")["complete"]
    assert len(lab.ok("cat", "--manifest", logged(lab)[0]["unread"])["values"]) == 6
    assert lab.record(given)["repeated"] == 8
    said = redacting(lab, "results.jsonl")
    assert all(digest in said for digest in detached) and len(holders(lab.place)) == 2
    assert "detached" not in redacting(lab, "results.jsonl", "--with-detached")
    assert (holders(lab.place), lab.ok("reproduce")["findings"]) == ([], [])


@SHAPES
@pytest.mark.parametrize("rules", [2, 3])
def test_the_redaction_of_a_candidate_names_the_file_that_has_it_too(tmp_path, packed, rules):
    lab = Lab(tmp_path / "lab", rules=rules)
    lab.freeze(packed=packed)
    file = lab.write("r.jsonl", leaky())
    lab.ok("append", "outcome", "quiz", file, "--detach")
    first, second = (body["detached"] for body in logged(lab)[:2])
    assert digest_of(file.read_bytes()) in redacting(lab, first)
    assert "every field of 7 rows" in redacting(lab, "r.jsonl")
    assert "r.jsonl" not in redacting(lab, second)


def test_a_redaction_names_what_no_redaction_can_remove(lab):
    lab.freeze()
    lab.record([{"item": "q1", "arm": "A", "error": f"bad key {TOKEN}"}, *leaky()[1:]])
    said = redacting(lab, "results.jsonl")
    assert said.endswith("hold: the field 'answer'; the text of each error") and holders(lab.place)


@pytest.mark.parametrize("padding", ["", PADDING * 2], ids=["set aside", "detached"])
def test_a_redaction_names_another_file_with_the_same_fields(lab, padding):
    for cohort in ("quiz", "next"):
        lab.freeze(cohort, topic=cohort)
    lab.record(leaky(padding))
    other = lab.write("other.json", leaky(padding))
    lab.ok("append", "outcome", "next", other)
    assert digest_of(other.read_bytes()) in redacting(lab, "results.jsonl", "--with-detached")
    assert "stays" not in redacting(lab, other) and holders(lab.place) == []


def test_a_rejoin_names_the_candidates_that_it_brings_of_a_redacted_file(lab):
    lab.freeze()
    other = fork_of(lab)
    lab.record(leaky(PADDING * 2))
    lab.ok("append", "redaction", "results.jsonl", "--reason", "x", "--with-detached")
    other.freeze("next", topic="next")
    other.ok("append", "outcome", "next", lab.folder / "results.jsonl")
    assert (lab.ok("rejoin", other.place)["warnings"], holders(lab.place)) == ([], [])

    small = lab.write("small.jsonl", leaky())
    lab.freeze("third", topic="third")
    lab.freeze("fourth", topic="fourth")
    other.ok("rejoin", lab.place)
    other.ok("append", "outcome", "fourth", small, "--detach")
    lab.ok("append", "outcome", "third", small)
    lab.ok("append", "redaction", small, "--reason", "x")
    assert "every field of 8 rows" in lab.ok("rejoin", other.place)["warnings"][-1]


def test_the_receipt_is_of_the_named_object_whose_entry_is_the_head(lab):
    lab.freeze()
    lab.record(leaky(PADDING))
    digest = source_of(lab)["file"]
    receipt = lab.ok("append", "redaction", digest, "--reason", "x")
    assert (receipt["entry"], receipt["seq"]) == (receipt["head"], receipt["size"] - 1)
    assert (lab.ok("show", receipt["seq"])["body"]["object"], receipt["written"]) == (digest, 3)


@SHAPES
@pytest.mark.parametrize("is_kept", [False, True], ids=["own", "kept"])
def test_a_row_with_other_unread_fields_is_no_repeat_until_they_are_redacted(lab, packed, is_kept):
    lab.freeze(packed=packed)
    writer = fork_of(lab) if is_kept else lab
    given = [*leaky()[:-1], WON[-1]]
    digests = [writer.record(part)["redactable"][0] for part in (given[:4], given[4:])]
    if is_kept:
        lab.ok("append", "disclosure", "quiz", "--text", "A remark.")
        lab.ok("rejoin", writer.place)
    assert lab.record(given)["repeated"] == 8
    changed = [{**given[5], "raw": "other"}, WON[6], leaky()[7]]
    for row in changed:
        refusal = lab.refused("append", "outcome", "quiz", lab.write("again.jsonl", [row]))
        assert refusal["code"] == "duplicate-outcome"
    again = lab.write("again.jsonl", [given[4], *changed])
    receipt = lab.ok("append", "outcome", "quiz", again, "--only-missing")
    assert (receipt["repeated"], receipt["left_out"]) == (1, 3)
    lab.ok("append", "redaction", digests[1], "--reason", "x")
    assert lab.ok("append", "outcome", "quiz", again)["repeated"] == 4


@SHAPES
def test_one_import_may_not_give_a_slot_twice_with_other_unread_fields(lab, packed):
    lab.freeze(packed=packed)
    row, other = leaky()[0], {**leaky()[0], "raw": "other"}
    for files in ([[row, other]], [[row], [other]]):
        paths = [lab.write(f"{number}.jsonl", each) for number, each in enumerate(files)]
        assert lab.refused("append", "outcome", "quiz", *paths)["code"] == "duplicate-outcome"
    assert lab.record([row, row])["repeated"] == 1


def test_the_same_error_with_other_unread_fields_is_a_new_try(lab):
    lab.freeze(retries=3)
    x, y, z = ({"item": "q1", "arm": "A", "error": "timeout", "raw": raw} for raw in "xyz")
    recorded = [lab.record(given)["recorded"] for given in ([x], [y], [y, x], [z, x, y])]
    assert recorded == [1, 1, 0, 1]
    assert [body["candidate"]["raw"] for body in logged(lab)] == ["x", "y", "z"]
    assert lab.ok("reproduce")["complete"]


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
    with lab.open() as ledger:
        receipt = ledger.append_outcome("next", lab.folder / "results.jsonl", only_missing=True)
    assert "was redacted" in receipt.warnings[-1]
    assert holders(lab.place) == []
    assert "field.raw" not in table(lab, "next")[0]
    # Rules 2 has the fields in its entries, as it always did. But the file stays out.
    lab.ok("append", "outcome", "old", "results.jsonl")
    assert holders(lab.place / "objects") == []
    assert lab.ok("reproduce")["findings"] == []


def test_no_import_brings_a_redacted_files_fields_back_as_detached_candidates(lab):
    for name in ("quiz", "next"):
        lab.freeze(name, topic=name)
    lab.record(leaky())
    lab.ok("append", "redaction", "results.jsonl", "--reason", "a token")
    result = lab.cli("append", "outcome", "next", "results.jsonl", "--detach")
    assert result.code == 2 and "results.jsonl" in result.err and "was redacted" in result.err
    assert holders(lab.place) == []
    lab.ok("append", "outcome", "next", "results.jsonl")
    assert holders(lab.place) == []


@pytest.mark.parametrize("options", [[], ["--with-detached"]])
def test_a_redacted_file_may_name_the_detached_candidates_that_the_ledger_knows(lab, options):
    for name in ("quiz", "next"):
        lab.freeze(name, topic=name)
    lab.record(leaky(PADDING * 2))
    lab.ok("append", "redaction", "results.jsonl", "--reason", "a token", *options)
    before = holders(lab.place)
    assert lab.ok("append", "outcome", "next", "results.jsonl")["recorded"] == len(WON)
    assert holders(lab.place) == before and len(before) == (0 if options else len(WON))


@pytest.mark.parametrize("redacts_first", [False, True])
@pytest.mark.parametrize("keeper", ["ours", "theirs"])
def test_no_rejoin_brings_the_fields_of_a_redacted_file_back(lab, keeper, redacts_first):
    lab.freeze(packed=True)
    other = fork_of(lab)
    first = [{**row, "raw": PADDING} for row in WON[:3]]
    other.record(first)  # so its object holds fewer records, and has another digest
    for side in (lab, other):
        side.record(first + leaky(PADDING)[3:])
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
    content = b"".join(json.dumps(row).encode() + b" " * 300_000 + b"\n" for row in leaky())
    seq = lab.ok("append", "outcome", "quiz", lab.write("results.jsonl", content))["seq"]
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


@pytest.mark.parametrize("version", [1, 2, 3])
@pytest.mark.parametrize("fields", [{"fields": ["answer"]}, {}], ids=["listed", "unlisted"])
def test_only_the_newest_script_gets_just_its_fields_and_what_one_gets_stays(lab, fields, version):
    lab.write("quiz/check.py", SCRIPT)
    plan = {"evaluator": f"command@{version}", "command": ["python", "check.py"], **fields}
    lab.ok("freeze", lab.cohort_file(plan=plan), "--uncalibrated", "a test")
    lab.record(leaky())
    is_narrow = bool(fields) and version == 3
    assert {(body["score"], "unread" in body) for body in logged(lab)} == {(is_narrow, is_narrow)}
    is_named = "'headers'" in redacting(lab, "results.jsonl")
    assert bool(holders(lab.place)) == is_named == (not is_narrow)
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
