"""The reference says what the code has, and the schema for editors agrees with `freeze`."""

import json
import re

import jsonschema_rs
import pytest

import idkmesh_ledger
from idkmesh_ledger import schemas
from idkmesh_ledger.core.claims.cautions import CONCERNS
from idkmesh_ledger.core.criteria.language import frozen_form
from idkmesh_ledger.readers.settings import parse_settings
from support.corpus import REPOSITORY
from support.pages import blocks
from support.reference import generated

API = "docs/reference/api.md"
FOR_EDITORS = schemas.load("cohort-file.editor")


def text_of(path):
    return (REPOSITORY / path).read_text("utf-8")


def fits(settings):
    return jsonschema_rs.Draft4Validator(FOR_EDITORS).is_valid(settings)


def test_what_comes_from_the_code_is_up_to_date():
    stale = [path for path, text in generated().items() if text_of(path) != text]
    assert stale == [], "run `make docs`"


def test_every_public_name_and_every_caution_has_its_place():
    api, claims = text_of(API), text_of("docs/reference/claims.md")
    assert [name for name in idkmesh_ledger.__all__ if not re.search(rf"\b{name}\b", api)] == []
    assert [code for code in CONCERNS if f"`{code}`" not in claims] == []


def test_the_apis_example_runs(lab, monkeypatch, capsys):
    lab.write("items.csv", "id,question,answer\nq1,2 + 2,4\nq2,3 + 3,6\n")
    lab.ok("new", "items.csv", "--arm", "A,B")
    monkeypatch.chdir(lab.folder)
    exec(blocks(API, "python")[0], {})
    assert capsys.readouterr().out.splitlines()[-1] == "chain-order"


def test_the_schema_for_editors_stands_alone_in_draft_4():
    assert FOR_EDITORS["$schema"] == "http://json-schema.org/draft-04/schema#"
    jsonschema_rs.meta.validate(FOR_EDITORS)
    assert not re.search(r'"(\$ref|\$defs|if|const|propertyNames)":', json.dumps(FOR_EDITORS))


def test_it_has_the_fields_that_a_criterion_takes():
    fields = FOR_EDITORS["properties"]["criterion"]["properties"]
    assert fields.keys() == {*frozen_form._FIELDS, "version"}
    assert fields["later_arms"]["properties"].keys() == set(frozen_form._LATER_FIELDS)


def test_it_takes_every_cohort_file_of_the_examples_and_the_docs():
    texts = [file.read_text("utf-8") for file in REPOSITORY.glob("examples/*/**/cohort.toml")]
    texts += [text for page in REPOSITORY.glob("docs/**/*.md") for text in blocks(page, "toml")]
    files = [parse_settings(text.encode(), "cohort.toml") for text in texts]
    whole = [settings for settings in files if "id" in settings]
    assert len(whole) > 25
    assert [settings["id"] for settings in whole if not fits(settings)] == []


@pytest.mark.parametrize(
    ("good", "bad"),
    [
        ({"retries": 1}, {"retrys": 1}),
        ({"confounds": "one"}, {"confounds": 1}),
        ({"metrics": "tokens"}, {"metrics": ""}),
        ({"arms": {"A": {"model": "m"}, "B": {}}}, {"arms": {"A": {"modle": "m"}, "B": {}}}),
        ({"values": {"r": {"min": 1, "max": 5}}}, {"values": {"r": {"min": 1}}}),
        ({"values": {"r": "text"}}, {"values": {"r": "words"}}),
        ({"read": {"key": {"encoding": "cp1252"}}}, {"read": {"key": {"codec": "cp1252"}}}),
        ({"results": {"answer": "reply"}}, {"results": {"answer": 3}}),
        ({"draw": {"wait": "2h"}}, {"draw": {"wait": 2}}),
        ({"criterion": {"errors": "exclude"}}, {"criterion": {"errors": "skip"}}),
        ({"criterion": {"let": {"k": 2}}}, {"criterion": {"lets": {"k": 2}}}),
        (
            {"criterion": {"hypotheses": {"H": {"pass_if": 'wins("B", "A") > 0'}}}},
            {"criterion": {"hypotheses": {"H": {"passif": 'wins("B", "A") > 0'}}}},
        ),
        ({}, {"plan": {"evaluator": "answer-key", "key": "key.json"}}),
    ],
)
def test_it_agrees_with_freeze_on_a_setting_and_on_its_damaged_twin(lab, good, bad):
    for settings, is_good in ((good, True), (bad, False)):
        file = lab.cohort_file(**settings)
        assert (lab.cli("freeze", file, "--dry-run").code == 0) == is_good
        assert fits(json.loads(file.read_bytes())) == is_good


def test_a_cohort_file_may_name_the_schema_as_the_reference_says(lab):
    (line,) = (b for b in blocks("docs/reference/cohort-file.md", "toml") if b.startswith("#:"))
    assert (REPOSITORY / "schemas" / line.split()[1]).is_file()
    lab.write("items.csv", "id,question,answer\nq1,2 + 2,4\nq2,3 + 3,6\n")
    lab.ok("new", "items.csv", "--arm", "A,B")
    file = lab.write("cohort.toml", f"{line}\n{(lab.folder / 'cohort.toml').read_text('utf-8')}")
    assert fits(parse_settings(file.read_bytes(), file.name))
    assert lab.ok("freeze", file)["state"] == "frozen"
