"""Reading a table in pieces, with its rows on disk, gives what reading it in one does."""

import gzip
import itertools
import json
import random
import tracemalloc
from dataclasses import replace

import pytest
import zstandard

from idkmesh_ledger import Ledger
from idkmesh_ledger.core.model.items import Item
from idkmesh_ledger.ledger.write import batch
from idkmesh_ledger.readers import spool
from idkmesh_ledger.readers.items import read_items
from idkmesh_ledger.readers.keys import read_key
from idkmesh_ledger.readers.recurring import recurring
from idkmesh_ledger.readers.results import read_results
from idkmesh_ledger.readers.rows import Frozen, Options
from idkmesh_ledger.readers.tables import file as table_file
from idkmesh_ledger.readers.tables import json_lines
from idkmesh_ledger.readers.tables.reading import Reading
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.write.record import checking, sources
from support.bucket import serve_bucket
from support.lab import rows

REPORTED = Frozen({"A": None}, 1, ["cost"], {"evaluator": "reported@1"}, "id", [], list)
ODD_CELLS = ["", "1,234", "1.234", "0,5", "1.234.567", "n/a", '"', "two\nlines", "a\rb", " x ", "é"]


@pytest.fixture(autouse=True)
def small(monkeypatch):
    monkeypatch.setattr(table_file, "PIECE_BYTES", 90)
    monkeypatch.setattr(spool, "BLOCK_ROWS", 3)
    monkeypatch.setattr(spool, "IN_MEMORY_BYTES", 500)


def random_table(dice):
    columns = ["item", "score", "cost", *dice.sample(["repeat", "error", "why", "", "ID"], 2)]
    usual = {"score": "1", "cost": "1.234", "repeat": "1", "error": "", "why": "so\nit is"}
    table = [{c: usual.get(c, str(number)) for c in columns} for number in range(20)]
    for _ in range(dice.choice([0, 1, 2])):
        dice.choice(table)[dice.choice(columns)] = dice.choice(ODD_CELLS)
    end, delimiter = dice.choice(["\n", "\r\n"]), dice.choice([",", ",", "\t", ";", None, None])
    if delimiter is None:
        lines = [json.dumps({c: cell for c, cell in row.items() if cell}) for row in table]
    else:
        quoted = '"{}"'.format
        lines = [
            delimiter.join(
                cell if cell.isalnum() else quoted(cell.replace('"', '""')) for cell in r
            )
            for r in [columns, *(row.values() for row in table)]
        ]
    if dice.random() < 0.4:
        lines.insert(dice.randrange(9), dice.choice(["", lines[0], "Title", 'a"b,1,1,1,1']))
    text = end.join(lines) + dice.choice(["", end])
    return text.encode(dice.choice(["utf-8"] * 5 + ["utf-8-sig", "utf-16"]))


def outcome_of(read, *arguments):
    try:
        return read(*arguments)
    except InputError as error:
        return str(error)


def at_full_size(monkeypatch, read, *arguments):
    """What is read when the file is one piece, and its rows stay in memory."""
    with monkeypatch.context() as whole:
        whole.setattr(table_file, "PIECE_BYTES", 1 << 20)
        whole.setattr(spool, "BLOCK_ROWS", 1000)
        return read(*arguments)


def listed_results(data, frozen=REPORTED):
    results = read_results(data, "r.txt", frozen, Options())
    return results.format, list(results.rows)


def test_pieces_give_the_rows_or_the_error_of_the_whole(monkeypatch):
    accepted = 0
    for seed in range(400):
        dice = random.Random(seed)
        data, frozen = random_table(dice), replace(REPORTED, repeats=dice.choice([1, 1, 2]))
        whole = at_full_size(monkeypatch, outcome_of, listed_results, data, frozen)
        assert outcome_of(listed_results, [data[:50], data[50:]], frozen) == whole, seed
        accepted += not isinstance(whole, str)
    assert 100 < accepted < 300


def test_items_and_keys_are_the_same_in_pieces(monkeypatch):
    def read(data, name):
        items = outcome_of(lambda: list(read_items(data, name, "item", "", Reading(2))))
        return items, outcome_of(lambda: list(read_key(data, name, "item", "cost", Reading(2))))

    accepted = 0
    for seed in range(200):
        data = random_table(random.Random(seed))
        name = "t.jsonl" if data.startswith(b"{") else "t.csv"
        items, key = read(data, name)
        assert (items, key) == at_full_size(monkeypatch, read, data, name), seed
        accepted += isinstance(items, list)
    assert accepted > 100


def long_table(first, last):
    middle = [f"q{number},1,1".encode() for number in range(40)]
    return b"\n".join([b"item,score,cost", first, *middle, last, b""])


@pytest.mark.parametrize("pack", [bytes, gzip.compress, zstandard.compress])
@pytest.mark.parametrize(("last", "cost"), [(b"z,1,0.5", 1.234), (b'z,1,"0,5"', 1234)])
def test_the_last_row_can_show_what_a_point_means_in_the_first(pack, last, cost):
    _, found = listed_results(pack(long_table(b"a,1,1.234", last)))
    assert (found[0].metrics, found[-1].place) == ({"cost": cost}, "line 43")


@pytest.mark.parametrize(
    ("first", "last", "message"),
    [
        (b"a,1,1,1", b"z,1,\xff", "line 43: byte 0xFF"),
        (b",1,1", b"z,1,1,1", "line 43: the row has 4 cells"),
        (b"a,7,1", b",1,1", "line 43: the row has no item"),
        (b"a,1,x", b"z,7,1", "line 43: the score is 7"),
        (b"a,8,1", b"z,7,1", "line 2: the score is 8"),
    ],
)
def test_of_two_faults_the_more_basic_is_named_wherever_it_is(first, last, message):
    with pytest.raises(InputError, match=message):
        listed_results(long_table(first, last))


def test_a_result_file_is_taken_in_once_and_never_held_whole(monkeypatch):
    monkeypatch.setattr(table_file, "PIECE_BYTES", 1 << 14)
    row = '{"item": "q%d", "score": 1, "cost": 2, "why": "' + "x" * 4000 + '"}\n'
    tracemalloc.start()
    try:
        chunks = ((row % number).encode() for number in range(2000))
        results = read_results(chunks, "r.jsonl", REPORTED, Options())
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert (len(results.rows), results.rows[-1].item) == (2000, "q1999")
    assert peak < 2000 * 4000 / 4


@pytest.mark.parametrize("count", range(8))
def test_spooled_rows_behave_as_a_list_does(count):
    listed = [Item(str(number), "", {"n": number}) for number in range(count)]
    spooled = spool.SpooledRows(Item)
    for number, item in enumerate(listed):
        spooled.append(item)
        assert spooled[number].id == item.id
    assert (list(spooled), list(reversed(spooled))) == (listed, listed[::-1])
    assert spooled[1::2] == listed[1::2]
    assert spooled == listed
    assert spooled != [*listed, Item("more", "", {})]
    with pytest.raises(IndexError):
        spooled[count]


@pytest.mark.parametrize("order", [range(40), range(39, -1, -1), range(45, -1, -1)])
def test_a_key_is_matched_by_id_in_any_order(lab, order):
    key = [{"id": f"q{number}", "answer": f"a{number % 7}"} for number in order]
    lab.write("items.jsonl", [{"id": f"q{number}", "text": f"t{number}"} for number in range(40)])
    plan = {"evaluator": "answer-key@1", "key": "key.jsonl"}
    cohort = lab.write("cohort.json", {"id": "c", "items": "items.jsonl", "plan": plan})
    for damaged, said in [
        ([row for row in key if row["id"] != "q20"], "no answer for q20"),
        ([*key, {"id": "q3", "answer": "other"}], "'q3' is also that of"),
    ]:
        lab.write("key.jsonl", damaged)
        assert said in lab.refused("freeze", cohort, exit_code=2)["detail"]
    lab.write("key.jsonl", key)
    lab.ok("freeze", cohort)
    given = [{"item": f"q{number}", "answer": f"a{number % 7}"} for number in range(40)]
    lab.ok("append", "outcome", "c", lab.write("r.jsonl", given))
    (claim,) = lab.ok("reproduce")["cohorts"]
    assert claim["result"]["arms"][0]["correct"] == 40


@pytest.mark.parametrize("held", [1, 1000])
@pytest.mark.parametrize("bucket", [None, "s3://bucket"])
def test_a_long_commit_waits_on_disk_and_is_still_all_or_nothing(lab, monkeypatch, bucket, held):
    monkeypatch.setattr(batch, "MAX_HELD_BYTES", held)
    monkeypatch.setenv("IDKMESH_LEDGER", place := bucket or str(lab.folder / "other"))
    with serve_bucket(monkeypatch):
        lab.ok("init")
        lab.freeze()
        file = lab.write("r.jsonl", [*rows("A"), {**rows("A")[0], "answer": "other"}])
        assert lab.refused("append", "outcome", "quiz", file)["code"] == "duplicate-outcome"
        with Ledger(place) as ledger:
            assert [ledger.record("quiz", rows(arm)).recorded for arm in "AB"] == [4, 4]
        assert lab.ok("reproduce")["reproduced"][0]["scores"] == 8


def test_recurring_numbers_are_found_among_many():
    numbers = [*range(-50_000, 50_000), 7, -(2**63), 49_999, 7, -(2**63)]
    assert recurring(numbers) == {7, 49_999, -(2**63)}


def test_a_sample_of_a_long_import_shows_a_misreading(lab, monkeypatch):
    for name, value in {"MAX_CHECKED_ROWS": 30, "_STRETCHES": 4, "_STRETCH": 5}.items():
        monkeypatch.setattr(checking, name, value)
    answers = {f"q{number}": "ab"[number % 2] for number in range(40)}
    lab.freeze(answers=answers, plan={"evaluator": "answer-key@2", "key": "key.json"}, packed=True)
    given = [{"item": q, "arm": "A", "answer": "?", "reply": a} for q, a in answers.items()]
    file = lab.write("r.jsonl", given)
    assert "a sample of" in lab.refused("append", "outcome", "quiz", file, exit_code=2)["detail"]
    assert lab.ok("append", "outcome", "quiz", file, "--map", "answer=reply")["recorded"] == 40


def test_a_file_that_stays_on_disk_is_recorded_searched_and_reproduced(lab, monkeypatch):
    monkeypatch.setattr(sources, "_HELD_BYTES", 10)
    lab.freeze(packed=True)
    assert lab.record(rows("A", ["q1"]) + rows("B"))["recorded"] == 8
    assert lab.ok("reproduce")["reproduced"][0]["scores"] == 8


@pytest.mark.parametrize("count", range(8))
def test_one_column_of_rows_is_the_same_whether_or_not_they_are_spooled(count):
    listed = [Item(str(number), f"g{number}", {}) for number in range(count)]
    for given in (listed, spool.SpooledRows(Item, listed)):
        assert list(spool.column_of(given, "group")) == [item.group for item in listed]


def nested(depth):
    return '{"a": ' * depth + "1" + "}" * depth


ODD_LINES = [
    *('{"a": "\\ud83d\\ude00"}', '{"a": "\\ud83d"}', '{"\\ude00": 1}', '{"a" : "b\\": :"}'),
    *('{"a": 1, "a": 1}', '{"a": [{"b": 1, "b": 2}]}', '{"a": [{}', "{}]}", "{},{}", "{} x", "[]"),
    *('{"a": NaN}', '{"a": [1e400]}', ' {"a": 1.5}\r', "\u00a0{}", "", "7", nested(24), nested(25)),
    *(f'{{"a": [{number}]}}' for number in (2**64 - 1, 2**64, -(2**63), -(2**63) - 1, "9" * 5000)),
]


@pytest.mark.parametrize("gaps", [False, True])
def test_lines_that_are_checked_at_once_read_as_they_do_one_by_one(gaps, monkeypatch):
    def read(lines):
        try:
            return repr(list(json_lines.read_json_lines(["\n".join([*lines, "{}\n"])], "r", gaps)))
        except InputError as error:
            return str(error)

    pairs = list(itertools.product(ODD_LINES, repeat=2))
    at_once = list(map(read, pairs))
    monkeypatch.setattr(json_lines, "_ordinary_rows", lambda lines, gaps: None)
    assert at_once == list(map(read, pairs))


@pytest.mark.parametrize(("characters", "checked"), [(10**6, "300 of 300"), (10**4, "100 of 100")])
def test_of_long_rows_fewer_are_held_for_the_check(lab, monkeypatch, characters, checked):
    monkeypatch.setattr(checking, "MAX_CHECKED_CHARACTERS", characters)
    answers = {f"q{number}": str(number) for number in range(300)}
    plan = {"evaluator": "answer-key@2", "key": "key.json", "extract": "last-number"}
    lab.freeze(answers=answers, plan=plan, packed=True)
    given = [{"item": item, "arm": "A", "answer": "no idea", "raw": "x" * 1000} for item in answers]
    receipt = lab.ok("append", "outcome", "quiz", lab.write("r.jsonl", given), "--as-is")
    assert receipt["recorded"] == 300 and checked in " ".join(receipt["warnings"])


@pytest.mark.parametrize("note", ['"flat"', '["nested"]', str(2**64)])
@pytest.mark.parametrize("end", ["\u00a0\n", "\u3000\r\n", "\f\n", "\r", " \r"])
def test_the_end_of_a_line_reads_the_same_wherever_a_piece_ends(note, end, monkeypatch):
    lines = [f'{{"item": "q{at}", "score": 1, "cost": 2, "note": {note}}}' for at in range(6)]

    def read(at, end):
        ends = ["\n"] * at + [end] + ["\n"] * (5 - at)
        text = "".join(itertools.chain(*zip(lines, ends, strict=True)))
        return outcome_of(read_results, text.encode(), "r.jsonl", REPORTED, Options())

    clean = read(0, "\n")
    assert [row.place for row in clean.rows] == [f"line {number}" for number in range(1, 7)]
    for at in range(6):
        assert read(at, end) == at_full_size(monkeypatch, read, at, end) == clean
        assert f"line {at + 1}, column" in read(at, f"x{end}")


@pytest.mark.parametrize("as_file", [True, False])
def test_an_answer_that_is_an_object_is_refused_outside_the_sample_too(lab, monkeypatch, as_file):
    for name, value in {"MAX_CHECKED_ROWS": 30, "_STRETCHES": 4, "_STRETCH": 5}.items():
        monkeypatch.setattr(checking, name, value)
    answers = {f"q{number}": str(420 + number) for number in range(40)}
    plan = {"evaluator": "answer-key@3", "key": "key.json", "match": "number"}
    lab.freeze(answers=answers, plan=plan, packed=True)
    given = [{"item": q, "arm": "A", "answer": f"It is {a}."} for q, a in answers.items()]
    given[9]["answer"] = {"status": 429}

    def record():
        with lab.open() as ledger:
            if as_file:
                return ledger.append_outcome("quiz", lab.write("r.jsonl", given))
            return ledger.record("quiz", given)

    with pytest.raises(InputError, match="10: 'answer' is an object"):
        record()
    given[9]["error"] = "too many requests"
    assert record().recorded == 40
