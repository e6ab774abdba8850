"""A reader's pin, certificates, policy and requirements, in the page's form."""

import pytest

from idkmesh_ledger.ledger.anchors.public import FINGERPRINTS
from support.vectors import FOLDER

pytestmark = pytest.mark.interop

GOOD = FOLDER / "ledgers/answer-key.zip"
ANCHORED = FOLDER / "ledgers/anchored-by-timestamp.zip"
ROOT = (FOLDER / "ledgers/root.pem").read_bytes()


def in_force(page):
    return page.texts("#in-force li > span")


def test_a_certificate_stays_a_certificate_and_each_file_can_be_removed(page):
    page.check(ANCHORED)
    assert page.downloaded()["anchored_through"] is None
    page.drop("body", {"root.pem": ROOT})
    assert "Certificates" in page.text("#hint") and page.is_shown("#claim")

    page.drop("#certificates", {"root.pem": ROOT, "notes.txt": b"no certificate"})
    page.drop("#policy", {"policy.txt": b"no policy"})
    assert page.text("#chosen") == ANCHORED.name and not page.is_shown("#answer")
    page.click("[type=submit]")
    assert "Certificates: notes.txt: " in page.answer().text
    assert in_force(page) == ["Certificate root.pem", "Certificate notes.txt", "Policy policy.txt"]
    page.click("[aria-label='Remove certificate notes.txt']:is(#in-force *)")
    assert "Policy: policy.txt: " in page.answer().text
    page.click("#remedies button")
    page.click("#policy-given button")
    page.click("#again")
    answer = page.answer()
    assert answer.status == "verified" and "root.pem" in answer.text
    assert page.downloaded()["anchored_through"] is not None


def test_a_pin_left_from_another_claim_is_shown_and_is_one_press_from_gone(page, lab):
    lab.conclude()
    pin = lab.claim()["freeze"]
    assert "Your pin matches" in page.check(lab.place, pins=pin).text
    page.choose("#zip", GOOD)
    page.wait("$('#answer').dataset.kind === 'pin'")
    answer = page.answer()
    assert (answer.status, answer.claim) == ("failed", "") and "its author" not in answer.text
    assert page.is_shown("#in-force") and in_force(page) == [f"Pin {pin[:15]}…"]
    page.click("#remedies button:nth-child(2)")
    assert "with no pin" in page.answer().text and in_force(page) == []


def test_an_answer_is_withdrawn_when_an_option_changes(page, lab):
    lab.conclude()
    page.check(lab.place)
    page.click("#options-title")
    page.drop("#pin", {"checkpoint": (lab.place / "checkpoint").read_bytes()})
    page.wait("!isShown('#answer')")
    assert page.text("#claim") == "" and not page.is_shown("#tabs")
    page.click("[type=submit]")
    assert page.answer().status == "verified"
    result = page.downloaded()
    assert result["pinned_through"] == result["size"] - 1


def test_requirements_are_choices_and_each_is_confirmed_for_the_arm_chosen(page, study):
    rule = {"when": 'wins("B", "A") > wins("A", "B")', "verdict": "B is better"}
    pin = study.freeze(criterion={"rules": [rule], "otherwise": "no better"})
    study.win()
    study.join("late one", 60)
    page.check(study.lab.place, pins=pin)
    page.click("#options-title")
    assert page.texts("#recommended b") == ["Sound", "Preregistered"]
    page.click("#recommended label:nth-child(2)")
    page.value("$('#more-requirements').open = true")
    page.click("#verdict-label")
    page.do("type", "B is better")
    page.press("Enter")
    assert page.answer().status == "verified"
    met = ["Your pin matches.", "Preregistered: met.", "Verdict “B is better”: met."]
    assert page.texts("#confirmations .holds b") == met

    page.select("#scope", "Later arm late one")
    assert page.answer().kind == "unmet" and page.downloaded()["arm"] == "late one"
    assert page.texts("#confirmations .lacks b")[0] == "Preregistered: not met."
    assert page.check(GOOD).status == "verified" and not page.is_shown("#scope")


def test_a_contest_offers_its_submissions_by_that_name(page):
    assert page.check(FOLDER / "rules3/contest/contest-revealed.zip").status == "verified"
    whole, *others = page.texts("#scope option")
    assert whole == "The whole contest"
    assert {label.split()[0] for label in others} == {"Submission"}


def test_public_roots_are_on_and_shown_until_unticked(page):
    spy = """
from page import review
def answer(_):
    real, review.seen = review.viewed, []
    def viewed(request):
        review.seen.append(request.trust)
        review.viewed = real if len(review.seen) == 2 else viewed
        return real(request)
    review.viewed = viewed
"""
    page.python(spy)
    assert "trusting any timestamp service below" in page.check(GOOD).text
    shown = page.value("$('form').textContent")
    assert all(name in shown and digest in shown for name, digest in FINGERPRINTS.items())
    page.click("#public")
    assert "trusting no timestamp authority" in page.answer().text
    assert page.python("answer = lambda _: review.seen") == ["public", None]


def test_a_list_of_signers_names_the_key_as_the_command_line_does(page, lab):
    lab.conclude()
    key = lab.ok("show", 0)["body"]["key"]
    lines = f'ca cert-authority {key}\r\n"Ann A" valid-after="20200101" {key}\r\n'
    listed = lab.write("team.keys", lines)
    answer = page.check(lab.place, signers=listed, require="signed")
    assert answer.status == "verified" and "Signed: met" in answer.text
    assert "Ann A" in answer.claim and "team.keys, line 1 does not count" in answer.claim
    assert page.downloaded() == lab.ok("verify-chain", "--trust", "public", "--signers", listed)
    assert page.check(GOOD, signers=listed, require="signed").kind == "unmet"

    page.check(GOOD)
    page.drop("body", {"ann.keys": key.encode()})
    assert "Signers" in page.text("#hint") and page.is_shown("#claim")
    page.drop("#signers", {"ann.keys": b"Not Found"})
    page.click("[type=submit]")
    assert "Signers: ann.keys: " in page.answer().text and in_force(page) == ["Signers ann.keys"]
