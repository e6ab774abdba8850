"""The page in a reviewer's hands."""

import re
import zipfile

import pytest

from idkmesh_ledger.ledger.format.segments import segment_name
from support.lab import files_of
from support.studies import Study
from support.vectors import FOLDER
from support.verifier_page import BUILT

pytestmark = pytest.mark.interop

GOOD = FOLDER / "ledgers/answer-key.zip"
FIRST = segment_name(0)
HOSTILE = "<img src=x onerror=alert(1)><script>document.title=1</script>"


def zipped(path, members, method=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def test_a_claim_is_the_reports_own_and_scripts_are_said_not_to_have_run(page, lab):
    lab.conclude(title=HOSTILE)
    lab.ok("export", "claim.zip")
    lab.ok("report", "claim.zip", "--trust", "public", "-o", "report.html")
    answer = page.check(lab.folder / "claim.zip")
    assert answer.status == "verified"
    assert "Scripts were not run again" in answer.text
    assert HOSTILE in answer.claim
    assert page.texts("#claim :is(img, script)") == []
    assert " --" not in page.value("$('main').textContent")
    in_report = """html => {
        const report = new DOMParser().parseFromString(html, "text/html");
        report.getElementById("check")?.remove();
        return report.querySelector("main").innerHTML;
    }"""
    report = (lab.folder / "report.html").read_text()
    shown = page.value("$('#claim').innerHTML")
    assert shown.startswith(page.run(in_report, report[report.index("<body") :]))


def test_a_folder_or_its_project_gives_the_command_lines_result(page, lab):
    lab.conclude()
    expected = lab.ok("verify-chain", "--trust", "public")
    for folder in lab.place, lab.folder:
        assert page.check(folder).status == "verified"
        assert page.downloaded() == expected
    next(path for path in (lab.place / "objects").rglob("*") if path.is_file()).unlink()
    answer = page.check(lab.place)  # nothing is left over from the check before
    assert (answer.status, answer.claim) == ("failed", "")
    assert "missing-object" in answer.text


def test_a_dropped_zip_is_checked(page):
    page.value("document.forms[0].reset()")
    page.drop("body", {"-résumé (1).zip": GOOD.read_bytes()})
    assert page.answer().status == "verified"


def test_a_claim_is_found_in_a_supplement_and_one_of_several_can_be_chosen(page, lab):
    lab.write("supplement/paper.pdf", "%PDF")
    assert page.check(lab.folder / "supplement").kind == "absent"
    lab.write("supplement/code/claim.zip", GOOD.read_bytes())
    answer = page.check(lab.folder / "supplement")
    assert answer.status == "verified" and "code/claim.zip" in answer.text
    forged = FOLDER / "ledgers/flipped-signature.zip"
    both = {"first.zip": GOOD.read_bytes(), "second.zip": forged.read_bytes()}
    assert page.check(zipped(lab.folder / "supplement.zip", both)).kind == "several"
    for name, status in ("second.zip", "failed"), ("first.zip", "verified"):
        page.select("#inside", name)
        assert page.answer().status == status


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "no ledger"),
        (b"%PDF-1.7 a paper", "no ledger"),
        (GOOD.read_bytes()[:-30], "not a usable zip"),
        ({"paper.tex": "a paper"}, "no ledger"),
        ({FIRST: "", "../checkpoint": ""}, "could escape"),
        ({FIRST: "", f"../{HOSTILE}": ""}, HOSTILE),
    ],
    ids=["empty", "pdf", "cut", "other-zip", "escape", "markup"],
)
def test_a_wrong_or_damaged_file_gets_its_cause_and_no_claim(page, tmp_path, content, cause):
    file = tmp_path / "claim.zip"
    zipped(file, content) if isinstance(content, dict) else file.write_bytes(content)
    assert page.check(GOOD).claim
    answer = page.check(file)
    assert (answer.status != "verified", answer.claim) == (True, "")
    assert cause in answer.text


def test_a_zip_bomb_is_refused_unopened(page, tmp_path):
    bomb = zipped(tmp_path / "claim.zip", {FIRST: bytes(257 << 20)}, zipfile.ZIP_DEFLATED)
    assert "would expand" in page.check(bomb).text


def test_a_file_past_the_limit_is_could_not_tell(page, tmp_path):
    with (tmp_path / "claim.zip").open("wb") as file:
        file.truncate((512 << 20) + 1)
    answer = page.check(tmp_path / "claim.zip")
    assert (answer.status, answer.claim) == ("unknown", "")
    assert "513 MiB" in answer.text


def test_an_object_of_many_mebibytes_is_hashed_whole(page, lab):
    lab.write("quiz/model.bin", bytes(range(256)) * 2**16 + b"x")
    lab.conclude(files=["model.bin"])
    assert page.check(lab.place).status == "verified"
    name, content = max(files_of(lab.place).items(), key=lambda each: len(each[1]))
    (lab.place / name).unlink()
    (lab.place / name).write_bytes(content[:-1] + b"y")
    assert "corrupt-object" in page.check(lab.place).text


def test_a_spent_allowance_offers_ten_times_as_much(page):
    page.python(
        "from idkmesh_ledger.ledger.verify.allowance import Allowance, OutOfPatienceError\n"
        "usual = Allowance.spend\n"
        "def spend(self, units):\n"
        " if self.patience < 10: raise OutOfPatienceError\n"
        " Allowance.spend = usual\n"
        "Allowance.spend = spend\n"
        "def answer(_): pass"
    )
    answer = page.check(GOOD)
    assert (answer.status, "more computing" in answer.text) == ("unknown", True)
    assert page.text("#remedies button") == "Allow ten times as much"
    page.click("#remedies button")
    assert page.answer().status == "verified"


def test_a_check_that_never_ends_can_be_stopped_and_a_crash_is_could_not_tell(page):
    def patched(body):
        page.python(f"from page import review\ndef viewed(_):\n {body}\ndef answer(_): pass")
        page.python("review.viewed = viewed")

    patched("while True: pass")
    page.give(GOOD)
    page.wait("isShown('#stop')")
    page.click("#stop")
    assert "Nothing is known" in page.text("#activity")
    page.press("Enter")  # the focus is on “Check again”
    assert page.answer().status == "verified"
    patched("raise MemoryError")
    answer = page.check(GOOD)
    assert (answer.status, answer.claim) == ("unknown", "")
    assert "MemoryError" in answer.text
    page.click("#remedies button")
    assert page.answer().status == "verified"


def test_the_bar_rises_through_a_pack(page, lab):
    study = Study(lab, size=1000)
    study.freeze(packed=True)
    study.win()
    watch = """() => {
        window.seen = [];
        const [bar, activity] = [$("#progress"), $("#activity")];
        const look = () => activity.innerText.includes("entries") && seen.push(bar.position);
        new MutationObserver(look).observe(bar, {attributes: true});
    }"""
    page.run(watch)
    assert page.check(lab.place).status == "verified"
    seen = [position for position in page.value("seen") if position >= 0]
    assert seen == sorted(seen) and len(set(seen)) >= 6 and seen[0] < 0.2 < 0.8 < seen[-1]


def test_the_file_is_small_and_its_policy_allows_no_source_but_itself():
    html = BUILT.read_text()
    policy = re.search('http-equiv="Content-Security-Policy" content="([^"]+)"', html)[1]
    assert re.sub("'sha256-[^']+'", "HASH", policy) == (
        "default-src 'none'; script-src HASH 'wasm-unsafe-eval'; style-src HASH; "
        "worker-src blob:; base-uri 'none'; form-action 'none'"
    )
    assert BUILT.stat().st_size <= 20_000_000
