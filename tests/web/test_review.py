"""What the page makes of a reader's file and options."""

import io
import json
import shutil
import zipfile

import pytest

from idkmesh_ledger.audit.requirements import NAMES
from idkmesh_ledger.ledger.verify import allowance
from page import finding
from page.confirming import CHOICES
from page.wording import for_reader
from support.lab import files_of, rows
from support.vectors import FOLDER

GOOD = (FOLDER / "ledgers/answer-key.zip").read_bytes()
FORGED = (FOLDER / "ledgers/flipped-signature.zip").read_bytes()
PAPER = {"paper.pdf": "%PDF", "model/checkpoint": "of TensorFlow", "checkpoint": "another"}


def zipped(members):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def unzipped(content, prefix):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {prefix + name: archive.read(name) for name in archive.namelist()}


@pytest.fixture(params=["zip", "folder"])
def supplement(request, lab):
    def make(members):
        if request.param == "zip":
            return lab.write("supplement.zip", zipped({**PAPER, **members}))
        shutil.rmtree(lab.folder / "supplement", ignore_errors=True)
        for name, content in {**PAPER, **members}.items():
            lab.write(f"supplement/{name}", content)
        return lab.folder / "supplement"

    return make


@pytest.mark.parametrize(
    ("wrapped", "way"),
    [
        (lambda claim: {"claim.zip": claim, "__MACOSX/._claim.zip": "x"}, ["claim.zip"]),
        (lambda claim: {"a/b/Run 2.ZIP": claim, "data.zip": zipped(PAPER)}, ["a/b/Run 2.ZIP"]),
        (lambda claim: {"all.zip": zipped({"claim.zip": claim})}, ["all.zip", "claim.zip"]),
        (lambda claim: unzipped(claim, "code/"), ["code/idkmesh.ledger"]),
    ],
)
def test_a_claim_in_a_supplement_is_found_and_judged(review, supplement, wrapped, way):
    answer = review.of(supplement(wrapped(GOOD)))
    assert (answer["kind"], answer["ledgers"]) == ("verified", [way])
    assert answer["json"] == review.of(FOLDER / "ledgers/answer-key.zip")["json"]
    answer = review.of(supplement(wrapped(FORGED)))
    assert (answer["kind"], "report" in answer) == ("failed", False)
    assert "bad-signature" in answer["causes"][0]


def test_of_several_claims_none_is_checked_until_the_reader_chooses(review, supplement):
    place = supplement({"a/claim.zip": GOOD, "b/claim.zip": FORGED})
    answer = review.of(place)
    assert (answer["kind"], answer["ledgers"]) == ("several", [["a/claim.zip"], ["b/claim.zip"]])
    assert "json" not in answer
    assert [review.of(place, inside=at)["kind"] for at in (0, 1)] == ["verified", "failed"]


def test_a_damaged_ledger_cannot_hide_behind_a_good_one_that_it_holds(review, lab):
    answer = review.of(lab.write("claim.zip", zipped({**unzipped(FORGED, ""), "claim.zip": GOOD})))
    assert (answer["kind"], answer["ledgers"]) == ("failed", [])


def test_no_claim_is_told_apart_from_a_claim_that_is_cut_short(review, supplement):
    assert review.of(supplement({}))["kind"] == "absent"
    answer = review.of(supplement({"claim.zip": GOOD[:-30]}))
    assert answer["kind"] == "failed"
    assert answer["causes"][0].startswith("claim.zip is not a usable zip")


def test_a_search_that_was_cut_short_is_could_not_tell(review, lab, monkeypatch):
    deep = GOOD
    for _ in range(finding.MAX_DEPTH + 1):
        deep = zipped({"inner.zip": deep})
    assert review.of(lab.write("deep.zip", deep))["kind"] == "unknown"
    monkeypatch.setattr(finding, "MAX_UNPACKED_BYTES", len(GOOD) - 1)
    answer = review.of(lab.write("large.zip", zipped({"claim.zip": GOOD})))
    assert answer["kind"] == "unknown" and "Unpack it yourself" in answer["causes"][0]


def test_a_pin_is_taken_as_people_paste_it_and_is_confirmed(review, lab):
    frozen = lab.freeze()
    entry, checkpoint = frozen["entry"], (lab.place / "checkpoint").read_text()
    size = lab.record(rows("A"))["size"]
    for pin in (
        entry,
        f" `{entry}`.\n",
        entry[3:].upper(),
        f"{entry[:30]}\n{entry[30:]}",
        checkpoint,
    ):
        (said,) = review.of(lab.place, pin=pin)["confirmations"]
        assert said["holds"] and f"first {frozen['size']} of {size} entries" in said["detail"]
    assert review.of(lab.place)["confirmations"] == []


def test_a_wrong_pin_is_the_pins_matter_unless_the_ledger_fails_too(review, lab):
    lab.conclude()
    for pin in "b3:" + "0" * 64, lab.claim()["definition_digest"]:
        answer = review.of(lab.place, pin=pin)
        assert (answer["kind"], answer["field"], "report" in answer) == ("pin", "pin", False)
        assert json.loads(answer["json"]) == lab.cli("verify-chain", "--json", "--pin", pin).json
    name = next(name for name in files_of(lab.place) if name.startswith("objects/"))
    (lab.place / name).unlink()
    assert review.of(lab.place, pin=pin)["kind"] == "failed"


def test_an_unusable_option_is_named_by_its_field_and_its_files_own_name(review, lab):
    lab.conclude()
    notes = str(lab.write("yours/0/my notes.txt", "no key, and no certificate\n"))
    for given, field, cause in [
        ({"pin": "b3:1234"}, "pin", "Pin: this has 4 digits"),
        ({"pin": "checkpoint"}, "pin", "Pin: 'checkpoint' is neither"),
        ({"pin": "two\nlines"}, "pin", "Pin: 'two\\nlines' is neither"),
        ({"certificates": [notes]}, "certificates", "Certificates: my notes.txt: "),
        ({"policy": [notes]}, "policy", "Policy: my notes.txt: "),
        ({"require": ["verdict="]}, "requirements", "Requirements: type the verdict"),
    ]:
        answer = review.of(lab.place, **given)
        assert (answer["kind"], answer["field"]) == ("unusable", field)
        assert answer["causes"][0].startswith(cause) and "yours" not in answer["causes"][0]


def test_every_requirement_is_offered_and_is_confirmed_as_the_command_line_judges_it(review, study):
    rule = {"when": 'wins("B", "A") > wins("A", "B")', "verdict": "B is better"}
    pin = study.freeze(criterion={"rules": [rule], "otherwise": "no better"})
    study.win()
    offered = [choice["name"] for choice in CHOICES]
    assert sorted(offered) == sorted(name.removesuffix("LABEL") for name in NAMES)
    asked = [*offered[:-1], "verdict=B is better", "verdict=no better"]
    answer = review.of(study.lab.place, pin=pin, require=asked)
    said = answer["confirmations"][1:]
    codes = [study.lab.cli("verify-chain", "--pin", pin, "--require", each).code for each in asked]
    assert [each["holds"] for each in said] == [code == 0 for code in codes]
    assert "only if you had your pin before" in said[offered.index("preregistered")]["detail"]
    assert [each["holds"] for each in said[-2:]] == [True, False]
    assert answer["kind"] == "unmet" and answer["report"] and " --" not in json.dumps(said)


def test_a_ledger_with_no_cohort_meets_no_requirement(review, lab):
    answer = review.of(lab.place, require=["sound"])
    assert (answer["kind"], answer["confirmations"][0]["holds"]) == ("unmet", False)


def test_a_later_arm_is_offered_and_is_then_what_a_requirement_judges(review, study):
    study.freeze()
    study.win()
    study.lab.ok("append", "arm", "study", "late")
    answer = review.of(study.lab.place, require=["complete"])
    whole, late = (each["scope"] for each in answer["scopes"])
    assert (answer["kind"], whole["arm"], late["arm"]) == ("verified", None, "late")
    answer = review.of(study.lab.place, require=["complete"], scope=late)
    assert (answer["kind"], json.loads(answer["json"])["arm"]) == ("unmet", "late")


def test_a_message_loses_its_advice_on_flags_and_keeps_its_cause():
    message = "entry 4 in log/000000000/000000000004.seg: too late. Use --force; or `rejoin`. Ask."
    assert for_reader(message) == "entry 4: too late. Ask"


def test_a_spent_allowance_is_could_not_tell_with_a_way_to_go_on(lab, review, monkeypatch):
    lab.conclude()
    monkeypatch.setattr(allowance, "FOR_A_LEDGER", 500_000)
    monkeypatch.setattr(allowance, "FOR_A_BYTE", 0)
    answer = review.of(lab.place)
    assert (answer["kind"], answer["patience"]) == ("unknown", 10)
    assert "IDKMESH" not in answer["causes"][0]
    assert review.of(lab.place, patience=answer["patience"])["kind"] == "verified"
