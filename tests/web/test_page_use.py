"""The page in a reviewer's hands."""

import re
import zipfile

import pytest

from idkmesh_ledger.ledger.anchors.public import FINGERPRINTS
from support.lab import files_of
from support.vectors import FOLDER
from support.verifier_page import BUILT

pytestmark = pytest.mark.interop

GOOD = FOLDER / "ledgers/answer-key.zip"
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
    assert "scripts were not run again" in answer.text
    assert HOSTILE in answer.claim
    assert page.tab.locator("#claim :is(img, script)").count() == 0
    report = (lab.folder / "report.html").read_text()
    shown = "".join(re.search("<main>(.*)</main>(.*</footer>)", report, re.S).groups())
    parse = "html => new DOMParser().parseFromString(html, 'text/html').body.innerHTML"
    assert page.tab.inner_html("#claim") == page.tab.evaluate(parse, shown)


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
    drop = """bytes => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([new Uint8Array(bytes)], "-résumé (1).zip"));
        document.forms[0].reset();
        document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
    }"""
    page.tab.evaluate(drop, list(GOOD.read_bytes()))
    assert page.answer().status == "verified"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not a usable zip"),
        (b"%PDF-1.7 a paper", "not a usable zip"),
        (GOOD.read_bytes()[:-30], "not a usable zip"),
        ({"paper.tex": "a paper"}, "no ledger"),
        ({"../checkpoint": ""}, "could escape"),
        ({f"../{HOSTILE}": ""}, HOSTILE),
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
    bomb = zipped(tmp_path / "claim.zip", {"checkpoint": bytes(257 << 20)}, zipfile.ZIP_DEFLATED)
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


@pytest.mark.parametrize(
    ("reader", "cause"),
    [
        ({"pins": "b3:1234"}, "whole entry id"),
        ({"tsa_certs": FOLDER / "README.md"}, "no readable certificate"),
        ({"policy": FOLDER / "README.md"}, "README.md"),
        ({"require": "anchord"}, "cannot require"),
    ],
)
def test_an_unusable_option_checks_nothing(page, reader, cause):
    answer = page.check(GOOD, **reader)
    assert (answer.status, answer.claim) == ("unusable", "")
    assert cause in answer.text


def test_an_answer_is_withdrawn_when_an_option_changes(page, lab):
    lab.conclude()
    page.check(lab.place)
    page.tab.fill("#pin", (lab.place / "checkpoint").read_text())
    assert page.tab.is_hidden("#answer") and page.tab.inner_text("#claim") == ""
    page.tab.click("[type=submit]")
    assert page.answer().status == "verified"
    result = page.downloaded()
    assert result["pinned_through"] == result["size"] - 1


def test_public_roots_are_on_and_shown_until_unticked(page):
    spy = """
from page import check
def answer(_):
    real, check.seen = check.viewed, []
    def viewed(request):
        check.seen.append(request.trust)
        check.viewed = real if len(check.seen) == 2 else viewed
        return real(request)
    check.viewed = viewed
"""
    page.python(spy)
    page.check(GOOD)
    shown = page.tab.inner_text("form")
    assert all(name in shown and digest in shown for name, digest in FINGERPRINTS.items())
    page.tab.uncheck("#public")
    page.answer()
    assert page.python("answer = lambda _: check.seen") == ["public", None]


def test_it_works_by_keyboard_at_phone_width(page):
    tab = page.tab
    tab.set_viewport_size({"width": 320, "height": 640})
    tab.evaluate("document.forms[0].reset()")
    tab.click("h1")
    tab.keyboard.press("Tab")
    with tab.expect_file_chooser() as chooser:
        tab.keyboard.press("Space")
    chooser.value.set_files(FOLDER / "ledgers/idkmesh-story.zip")
    assert page.answer().status == "verified"
    assert tab.evaluate("document.activeElement.id") == "answer"
    tab.keyboard.press("Tab")
    with tab.expect_download():
        tab.keyboard.press("Enter")
    tab.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    assert tab.evaluate("document.documentElement.scrollWidth") <= 320


def test_a_check_that_never_ends_can_be_stopped_and_a_crash_is_could_not_tell(page):
    def patched(body):
        page.python(f"from page import check\ndef viewed(_):\n {body}\ndef answer(_): pass")
        page.python("check.viewed = viewed")

    patched("while True: pass")
    page.give(GOOD)
    page.tab.click("#stop")
    assert "Nothing is known" in page.tab.inner_text("#activity")
    assert page.check(GOOD).status == "verified"
    patched("raise MemoryError")
    answer = page.check(GOOD)
    assert (answer.status, answer.claim) == ("unknown", "")
    assert "MemoryError" in answer.text
    assert page.check(GOOD).status == "verified"


def test_the_file_is_small_and_its_policy_allows_no_source_but_itself():
    html = BUILT.read_text()
    policy = re.search('http-equiv="Content-Security-Policy" content="([^"]+)"', html)[1]
    assert re.sub("'sha256-[^']+'", "HASH", policy) == (
        "default-src 'none'; script-src HASH 'wasm-unsafe-eval'; style-src HASH; "
        "worker-src blob:; base-uri 'none'; form-action 'none'"
    )
    assert BUILT.stat().st_size <= 20_000_000
