"""An import as one entry: every row is judged, listed, and beyond change."""

import msgpack
import pytest

from idkmesh_ledger.core.model.chunks import MAX_CHUNK_BYTES, MAX_PAYLOAD_BYTES
from idkmesh_ledger.ledger.format.compression import compress
from idkmesh_ledger.ledger.format.encoding import decode, encode
from idkmesh_ledger.ledger.write import batch
from idkmesh_ledger.write.define import starter
from idkmesh_ledger.write.record import packing
from support.forgery import Forger
from support.lab import Lab, rows
from support.packs import (
    chunk_files,
    chunk_of,
    forge_pack,
    object_file,
    right_rows,
    rows_in,
    unpacked,
)

WON = rows("A", ("q1", "q2")) + rows("B")
RIGHT = {"candidate": {"answer": "yes"}, "score": 1.0}


@pytest.fixture
def frozen(lab):
    lab.freeze(packed=True)
    return lab


def test_an_import_is_one_entry_however_many_chunks_it_takes(frozen, monkeypatch):
    monkeypatch.setattr(packing, "_CHUNK_BYTES", 150)
    monkeypatch.setattr(batch, "MAX_HELD_BYTES", 100)
    receipt = frozen.record(WON)
    assert (receipt["written"], receipt["recorded"], len(chunk_files(frozen))) == (1, 8, 4)
    assert [frozen.record(WON)[name] for name in ("written", "repeated")] == [0, 8]
    assert frozen.ok("verdict", "quiz")["verdict"] == "PASS"
    assert frozen.ok("reproduce")["complete"]


def test_log_show_and_the_report_list_the_rows(frozen):
    seq = frozen.record(WON)["seq"]
    listed = frozen.ok("log", "--kind", "outcome")["entries"]
    assert [(e["seq"], e["row"], e["body"]["item"]) for e in listed] == [
        (seq, number, row["item"]) for number, row in enumerate(WON)
    ]
    assert frozen.ok("log", "-n", 3)["entries"] == listed[-3:]
    assert [e["summary"] for e in frozen.ok("log", "--kind", "pack")["entries"]] == [
        "quiz 8 outcomes"
    ]
    shown = frozen.ok("show", seq)
    assert shown["rows"] == [each["body"] for each in listed] and "results.jsonl" in shown["files"]
    assert 'row 7: {"item": "q4", "arm": "B"' in frozen.cli("show", seq).out
    frozen.ok("report", "-o", "report.md")
    report = (frozen.folder / "report.md").read_text()
    assert "8 outcomes" in report and "forked" not in report


def test_a_refusal_names_the_line_of_the_file(frozen, monkeypatch):
    monkeypatch.setattr(packing, "_CHUNK_BYTES", 100)
    frozen.record(rows("A")[:2])
    file = frozen.write("again.jsonl", [*rows("A"), *rows("B"), *rows("B", ["q3"], ["q3"])])
    found = frozen.refused("append", "outcome", "quiz", file)
    assert (
        found["code"] == "duplicate-outcome" and "again.jsonl, line 9: item 'q3'" in found["detail"]
    )


@pytest.mark.parametrize("packed", [False, True])
def test_a_refusal_names_no_entry_that_was_never_written(lab, packed):
    lab.freeze(packed=packed)
    right, wrong = rows("A"), [{**rows("A")[0], "answer": "other"}]
    files = lab.write("right.jsonl", right), lab.write("wrong.jsonl", wrong)
    for given in ([lab.write("both.jsonl", right + wrong)], files):
        detail = lab.refused("append", "outcome", "quiz", *given)["detail"]
        assert "is given twice" in detail and "at entry" not in detail
    first = lab.record(right)["seq"] - (0 if packed else 3)
    assert f"at entry {first}." in lab.refused("append", "outcome", "quiz", files[1])["detail"]


def test_of_many_different_answers_for_one_slot_the_second_is_named(frozen):
    answers = [{**WON[0], "answer": f"guess {n}"} for n in range(3000)]
    detail = frozen.refused("append", "outcome", "quiz", frozen.write("r.jsonl", answers))["detail"]
    assert ("line 2:" in detail, "is given twice" in detail) == (True, True)


def test_a_detached_candidate_can_be_redacted_and_a_chunk_cannot(frozen):
    file = frozen.write("r.jsonl", [{**row, "why": f"private {row}"} for row in WON])
    shown = frozen.ok("show", frozen.ok("append", "outcome", "quiz", file, "--detach")["seq"])
    (chunk,) = chunk_files(frozen)
    assert b"private" not in unpacked(chunk.read_bytes())
    digest, detached = f"b3:{chunk.parent.name}{chunk.name}", shown["rows"][0]["detached"]
    assert frozen.refused("append", "redaction", digest, "--reason", "x")["code"] == "bad-redaction"
    content = object_file(frozen, detached).read_bytes()
    object_file(frozen, detached).unlink()
    assert frozen.findings() == [("missing-object", shown["seq"])]
    object_file(frozen, detached).write_bytes(content)
    frozen.ok("append", "redaction", detached, "--reason", "private")
    assert frozen.ok("reproduce")["ok"]


def test_every_flipped_byte_dropped_row_and_duplicate_row_is_found(frozen):
    seq = frozen.record(rows("A")[:2])["seq"]
    (chunk,) = chunk_files(frozen)
    for file in (chunk, object_file(frozen, Forger(frozen.place).last("pack").body["chunks"])):
        data, listed = file.read_bytes(), decode(unpacked(file.read_bytes()))
        edited = [listed[1:], listed + listed[:1]]
        if file == chunk:
            edited = [chunk_of(rows_in(data)[1:]), chunk_of(rows_in(data) + rows_in(data)[:1])]
        flipped = [data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :] for at in range(len(data))]
        file.chmod(0o644)
        for damaged in [*flipped, *map(encode, edited)]:
            file.write_bytes(damaged)
            assert frozen.findings() == [("corrupt-object", seq)]
        file.write_bytes(data)
    assert frozen.findings() == []


@pytest.mark.parametrize(
    ("row", "code"),
    [
        (["q1", "B", 1, 1, RIGHT], None),
        (["q2", "B", 1, 1, RIGHT], "wrong-score"),  # the same words were right for q1
        (["q1", "B", 1, 1, {**RIGHT, "score": 0.0}], "wrong-score"),
        (["q1", "B", 1, 1, {"candidate": {"answer": "yes"}}], "wrong-score"),
        (["q1", "B", 1, 1, {**RIGHT, "error": "timeout"}], "wrong-score"),
        (["q1", "A", 1, 1, RIGHT], "duplicate-outcome"),
        (["q1", "A", 1, 2, RIGHT], "duplicate-outcome"),
        (["q1", "B", 1, 2, RIGHT], "unknown-slot"),
        (["q1", "B", 1, 0, RIGHT], "duplicate-outcome"),
        (["q1", "B", 2, 1, RIGHT], "unknown-slot"),
        (["q1", "C", 1, 1, RIGHT], "unknown-slot"),
        (["q9", "B", 1, 1, RIGHT], "unknown-slot"),
        (["q1", "B", 1, 1, {**RIGHT, "note": "mine"}], "malformed"),
        (["q1", "B", 1, 1, {**RIGHT, "values": {"x": 1}}], "malformed"),
        (["q1", "B", 1, 1, {**RIGHT, "score": True}], "malformed"),
        (["q1", "B", 1, 1, {**RIGHT, "item": "q2"}], "malformed"),
        (["q1", "B", 1, 1, {**RIGHT, "metrics": {"x" * MAX_PAYLOAD_BYTES: 1}}], "malformed"),
        (["q1", "B", True, 1, RIGHT], "malformed"),
        (["q1", "B", 1, 1, None], "malformed"),
    ],
)
def test_every_rule_applies_to_a_signed_row(frozen, row, code):
    seq = forge_pack(frozen, [*right_rows(), row])
    assert frozen.findings() == ([(code, seq)] if code else [])


ONE = [["q1"], ["A"], [1], [1], [0], [RIGHT]]
BAD_CHUNKS = [
    b"",
    encode({"a": 1}),
    encode([[]] * 6),
    encode(ONE) + b"\0",
    encode(ONE[:5]),
    encode([*ONE, []]),
    encode([["q1", "q3"], *ONE[1:]]),
    encode([*ONE[:4], [-1], [RIGHT]]),
    encode([*ONE[:4], [1], [RIGHT]]),
    encode([*ONE[:5], [RIGHT, {"error": "said by no row"}]]),
    msgpack.packb([*ONE[:5], [dict(reversed(RIGHT.items()))]]),
    msgpack.packb([*ONE[:5], [{**RIGHT, "score": float("nan")}]]),
    msgpack.packb([*ONE[:5], [{"candidate": {"answer": b"yes"}, "score": 0.0}]]),
    msgpack.packb(ONE, use_single_float=True),
    encode([["q" * MAX_CHUNK_BYTES], *ONE[1:]]),
]


@pytest.mark.parametrize("chunk", [encode(ONE), *BAD_CHUNKS], ids=range(len(BAD_CHUNKS) + 1))
def test_a_chunk_has_one_form(frozen, chunk):
    seq = forge_pack(frozen, chunk)
    assert frozen.findings() == [("malformed", seq)] * (chunk != encode(ONE))


@pytest.mark.parametrize(("count", "code"), [(17, "duplicate-outcome"), (18, "malformed")])
def test_a_small_chunk_cannot_stand_for_much_text(frozen, count, code):
    seq = forge_pack(frozen, [["q1", "A", 1, 1, {"error": "x" * 60_000}]] * count)
    assert frozen.findings() == [(code, seq)]


def test_a_pack_is_for_one_part_of_an_open_cohort(frozen):
    frozen.ok("append", "arm", "quiz", "C")
    assert frozen.record(rows("C") + WON)["written"] == 2
    frozen.ok("append", "arm", "quiz", "D")
    seq = forge_pack(frozen, right_rows("D") + right_rows("C"), arm="D")
    assert frozen.findings() == [("unknown-slot", seq)]


def test_reproduce_finds_a_row_that_its_signer_dropped_or_changed(frozen):
    frozen.record(WON)
    forger, (chunk,) = Forger(frozen.place), chunk_files(frozen)
    first, *rest = rows_in(chunk.read_bytes())
    for listed in (rest, [[*first[:4], RIGHT], *rest]):
        stored = compress(encode(chunk_of(listed)))
        new = {"chunks": forger.put([forger.put(stored)]), "count": len(listed)}
        forger.rewrite(lambda e, new=new: {**e.body, **new} if e.kind == "pack" else e.body)
        assert frozen.findings() == []
        assert set(frozen.cli("--json", "reproduce").codes) == {"source-mismatch"}


def test_a_kept_pack_that_cannot_be_read_contests_its_cohort(frozen):
    forger = Forger(frozen.place)
    body = {"cohort": "quiz", "freeze": forger.last("freeze").id, "count": 1}
    shared = forger.entries()[-1]
    side = forger.sign("pack", {**body, "chunks": forger.put([forger.put(b"?")])}, shared)
    kept = b"".join(len(e.raw).to_bytes(2) + e.raw for e in (shared, side))
    forger.append("fork", {"entries": forger.put(kept), "holdings": forger.put([])})
    assert frozen.claim()["conflicts"] == 1
    assert frozen.ok("log")["entries"][-1]["kind"] == "pack"


@pytest.mark.parametrize(("rules", "items", "packed"), [(2, 3, False), (2, 4, True), (1, 4, False)])
def test_new_packs_a_large_cohort(tmp_path, monkeypatch, rules, items, packed):
    monkeypatch.setattr(starter, "PACKED_ABOVE", 6)
    lab = Lab(tmp_path / "lab", rules=rules)
    lab.write("items.csv", "id,answer\n" + "".join(f"q{n},{n}\n" for n in range(items)))
    lab.ok("new", "items.csv", "--arm", "A,B")
    assert ("packed = true" in (lab.folder / "cohort.toml").read_text()) == packed
    lab.ok("freeze", "cohort.toml")


def test_packing_needs_rules_2(tmp_path):
    lab = Lab(tmp_path / "lab", rules=1)
    assert lab.refused("freeze", lab.cohort_file(packed=True))["code"] == "needs-upgrade"
