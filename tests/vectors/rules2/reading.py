"""How a cohort says that its files are read. No rule reads this; `reproduce` does."""

import io
import zipfile

from bench import vector
from invalid import forge

from support.lab import ANSWERS, GATE, rows

PASSED = {"quiz": ("concluded", "chain-order", "PASS")}
WON = rows("A", ("q1", "q2")) + rows("B")
ITEMS = [{"id": id, "question": f"Caf\u00e9 {id}?", "gold": gold} for id, gold in ANSWERS.items()]


def _legacy_items(lab):
    lab.write("items.csv", "".join(",".join(i.values()) + "\n" for i in ITEMS).encode("cp1252"))
    lab.write("key.json", {"test": {"rows": ITEMS}, "train": {"rows": []}})
    read = {"columns": list(ITEMS[0]), "encoding": "cp1252", "key": {"rows": "test.rows"}}
    plan = {"evaluator": "answer-key@2", "key": "key.json", "key_field": "gold"}
    cohort = {"id": "quiz", "items": "items.csv", "arms": ["A", "B"], "criterion": GATE}
    return lab.write("cohort.json", {**cohort, "plan": plan, "read": read})


@vector()
def files_read_with_settings(lab):
    """Items in a legacy code page with no header, and a key in nested JSON."""
    lab.ok("freeze", _legacy_items(lab))
    lab.record(WON)
    lab.ok("verdict", "quiz")
    return PASSED


@vector("malformed")
def unknown_reading_setting(lab):
    """The items are said to be read with a setting that there is not."""
    lab.ok("append", "cohort", _legacy_items(lab))
    body = lab.forger.last("cohort").body
    return forge(lab, "cohort", **body | {"inputs": body["inputs"] | {"read": {"skip": "1"}}})


def _workbook(**sheets):
    """By hand, since a library would date the zip's members by the clock."""
    office = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    parts, listed, links = {}, "", ""
    for number, (name, table) in enumerate(sheets.items(), 1):
        lines = [table[0].keys(), *(row.values() for row in table)]
        cell = '<c t="inlineStr"><is><t>{}</t></is></c>'.format
        cells = "".join(f"<row>{''.join(map(cell, line))}</row>" for line in lines)
        parts[f"xl/worksheets/{name}.xml"] = (
            f"<worksheet><sheetData>{cells}</sheetData></worksheet>"
        )
        listed += f'<sheet name="{name}" sheetId="{number}" r:id="{name}"/>'
        links += (
            f'<Relationship Id="{name}" Type="{office}/worksheet" Target="worksheets/{name}.xml"/>'
        )
    parts["xl/workbook.xml"] = f'<workbook xmlns:r="{office}"><sheets>{listed}</sheets></workbook>'
    parts["xl/_rels/workbook.xml.rels"] = f"<Relationships>{links}</Relationships>"
    book = f'<Relationship Id="b" Type="{office}/officeDocument" Target="xl/workbook.xml"/>'
    parts["_rels/.rels"] = f"<Relationships>{book}</Relationships>"
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, text in parts.items():
            archive.writestr(zipfile.ZipInfo(name), text)
    return data.getvalue()


@vector()
def results_in_a_sheet(lab):
    """The results are the second sheet of a workbook, and a whole folder is frozen."""
    lab.write("quiz/prompts/a.txt", "Answer.")
    lab.freeze(results={"sheet": "final"}, files=["prompts/"])
    book = lab.write("results.xlsx", _workbook(trial=rows("A") + rows("B"), final=WON))
    lab.ok("append", "outcome", "quiz", book)
    lab.ok("verdict", "quiz")
    return PASSED


@vector()
def tables_in_memory(lab):
    """A program gave the items, the key and the results as values."""
    plan = {"evaluator": "answer-key@2", "key": ANSWERS}
    cohort = {"id": "quiz", "items": ITEMS, "arms": ["A", "B"], "plan": plan, "criterion": GATE}
    with lab.open() as ledger:
        ledger.freeze(cohort, root=lab.folder)
        ledger.record("quiz", WON)
    lab.ok("verdict", "quiz")
    return PASSED
