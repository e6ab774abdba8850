"""Compressed and binary tables, paths into JSON, and tables in memory."""

import gzip
import io
import json
import zipfile

import pytest
import zstandard

from idkmesh_ledger import InputError
from idkmesh_ledger.readers.items import read_items
from idkmesh_ledger.readers.tables import unpacking
from idkmesh_ledger.readers.tables.reading import Reading
from idkmesh_ledger.readers.tables.selecting import select

CSV = b"id,question,answer\n007,One?,1\nb,Tw\xc3\xb6?,2.5\n"
CELLS = [["id", "question", "answer"], ["007", "One?", 1], ["b", "Tw\u00f6?", 2.5]]


def items(data, name="i", **settings):
    return read_items(data, name, reading=Reading(2, **settings))


def workbook(**sheets):
    import openpyxl

    book, file = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def parquet(**columns):
    from arro3.core import Array, DataType, Table
    from arro3.io import write_parquet

    arrays = {name: Array(cells, DataType.string()) for name, cells in columns.items()}
    write_parquet(Table.from_pydict(arrays), file := io.BytesIO(), compression="zstd(1)")
    return file.getvalue()


FORMS = {
    "gzip": lambda: gzip.compress(CSV),
    "zstd": lambda: zstandard.compress(CSV[:25]) + zstandard.compress(CSV[25:]),
    "xlsx": lambda: workbook(test=[["A title"], [], *CELLS]),
    "parquet": lambda: parquet(
        id=["007", "b"], question=["One?", "Tw\u00f6?"], answer=["1", "2.5"]
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_what_the_plain_file_gives_and_half_of_one_is_refused(form):
    data = FORMS[form]()
    assert items(data) == items(CSV, "i.csv")
    with pytest.raises(InputError, match="cut short"):
        items(data[:-9])


@pytest.mark.parametrize("form", FORMS)
def test_a_file_that_expands_past_the_limit_is_refused(form, monkeypatch):
    monkeypatch.setattr(unpacking, "FREE_BYTES", 20)
    monkeypatch.setattr(unpacking, "MAX_EXPANSION", 0)
    with pytest.raises(InputError, match="unpacks to more than"):
        items(FORMS[form]())


def test_a_sheet_with_two_far_corners_is_refused():
    small, file = zipfile.ZipFile(io.BytesIO(workbook(s=[["id"], ["a"]]))), io.BytesIO()
    with zipfile.ZipFile(file, "w") as far:
        for name in small.namelist():
            far.writestr(name, small.read(name).replace(b'r="A2"', b'r="XFD1048576"'))
    with pytest.raises(InputError, match="unpacks to more than"):
        items(file.getvalue())


def test_of_several_sheets_one_must_be_named():
    data = workbook(train=CELLS[:2], test=CELLS)
    with pytest.raises(InputError, match=r"'train', 'test'.*sheet ="):
        items(data)
    assert len(items(data, sheet="test")) == 2


@pytest.mark.parametrize(
    ("name", "data", "setting"),
    [
        ("i.xlsx", lambda: workbook(readme=[["About this"]], test=CELLS), "sheet=test"),
        ("i.csv", lambda: CSV.decode().encode("cp1252"), "encoding=cp1252"),
        ("i.json", lambda: b'{"a": [{"q": 1}], "b": [{"q": 2}, {"q": 3}]}', "rows=b"),
    ],
)
def test_new_takes_the_setting_that_it_asks_for(lab, name, data, setting):
    lab.write(name, data())
    asked = lab.refused("new", name, exit_code=2)["detail"]
    assert f"--read {setting.partition('=')[0]}=" in asked
    assert "sheet" in lab.refused("new", name, "--read", "shet=x", exit_code=2)["detail"]
    lab.ok("new", name, "--read", setting)
    assert lab.ok("freeze", "cohort.toml")["items"] == 2


def test_a_legacy_encoding_is_read_once_it_is_named():
    data = CSV.decode().encode("cp1252")
    with pytest.raises(InputError, match='encoding = "cp1252"'):
        items(data, "i.csv")
    assert items(data, "i.csv", encoding="cp1252") == items(CSV, "i.csv")
    with pytest.raises(InputError, match="not a known encoding"):
        items(data, "i.csv", encoding="punycode")


def test_pandas_columns_are_not_taken_for_rows_keyed_by_id():
    with pytest.raises(InputError, match="records"):
        items(json.dumps({"q": {"0": "a", "1": "b"}, "answer": {"0": 1, "1": 2}}).encode())


def test_a_row_of_data_that_reads_like_the_header_is_not_taken_for_it():
    with pytest.raises(InputError, match="the header may be"):
        items(b"state,code\nAlabama,AL\nAlaska,AK\n\nIdaho,ID\nIowa,IA\n", "i.csv")


@pytest.mark.parametrize(
    "path",
    [
        "|".join(["[@,@][]"] * 31),
        "|".join(["[@,@]"] * 40) + "|to_string(@)",
        "|".join(["{a:@,b:@}"] * 25),
        "|".join(["to_string([@,@])"] * 15),
        "`[1,1,1]`[?" * 20 + "@" + "]" * 20,
        "join(a, [a, a])",
        "a[::0] || b[::0]",
        "a" * 300,
    ],
)
def test_a_path_cannot_cost_much_more_than_its_file(path):
    with pytest.raises(InputError, match="the path"):
        select(path, [{"a": "text", "b": [1]}], "f")


def test_a_path_may_reshape_every_row():
    rows = [{"a": n, "b": {"c": n}} for n in range(5000)]
    assert select("[].{id: a, c: b.c}", [rows], "f")[0][-1] == {"id": 4999, "c": 4999}


class Dataset:
    """The part of a Hugging Face dataset that is used."""

    features = None

    def __init__(self, columns):
        self.rows = [
            dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)
        ]

    def __iter__(self):
        raise AssertionError("iterating decodes every image")

    def to_list(self):
        return self.rows


def frame(library, **columns):
    if library == "datasets":
        return Dataset(columns)
    module = pytest.importorskip(library)
    return module.table(columns) if library == "pyarrow" else module.DataFrame(columns)


@pytest.mark.parametrize("library", ["pandas", "polars", "pyarrow", "datasets"])
def test_a_dict_with_tables_in_memory_is_frozen_run_and_reproduced(lab, library):
    questions = frame(library, id=["a", "b", "c"], question=["One?", "Two?", None])
    key = frame(library, id=["c", "b", "a"], answer=[3, 2, 1])
    plan = {"evaluator": "answer-key@2", "key": key, "match": "number"}
    with lab.open() as ledger:
        frozen = ledger.freeze(
            {"id": "c", "items": questions, "plan": plan, "sealed": [key]}, root=lab.folder
        )
        assert not any("answer" in line for line in frozen.understood)
        with ledger.run("c") as run:
            run.record(frame(library, item=["a", "b", "c"], answer=[1.0, 5.0, None]))
        ledger.append_reveal("c")
    reproduced = lab.ok("reproduce")
    (claim,) = reproduced["cohorts"]
    assert (claim["result"]["arms"][0]["correct"], claim["unextracted"]) == (1, {"main": 1})
    assert reproduced["complete"]


def test_the_index_of_a_shuffled_data_frame_is_its_id(lab):
    table = frame("pandas", x=[5, 6, 7], label=["a", "b", "c"]).iloc[[2, 0, 1]]
    plan = {"evaluator": "answer-key@2", "key": table, "key_field": "label"}
    with lab.open() as ledger:
        ledger.freeze({"id": "c", "items": table, "plan": plan}, root=lab.folder)
        ledger.record("c", [{"item": n, "answer": answer} for n, answer in enumerate("abc")])
    assert lab.claim("c")["result"]["arms"][0]["correct"] == 3
