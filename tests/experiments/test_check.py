import pytest


@pytest.fixture
def frozen(lab):
    lab.write("quiz/prompts/a.md", "Answer yes or no.\nBe brief.\n")
    lab.freeze(files=["prompts/"])
    return lab


def differences(lab, *options):
    done = lab.cli("check", "quiz", "--json", *options)
    assert done.code == bool(done.json["differences"])
    return {each["path"]: each["kind"] for each in done.json["differences"]}


def test_untouched_files_pass_whatever_caches_appear(frozen):
    frozen.write("quiz/prompts/__pycache__/a.pyc", "x")
    frozen.write("quiz/prompts/.pytest_cache/README.md", "x")
    assert frozen.ok("check", "quiz")["same"] == 4


def test_an_edit_is_shown(frozen):
    frozen.write("quiz/prompts/a.md", "Answer yes.\nBe brief.\n")
    assert differences(frozen) == {"prompts/a.md": "changed"}
    assert "-Answer yes or no.\n  +Answer yes.\n" in frozen.cli("check", "quiz").out


def test_line_endings_are_named_as_such(frozen):
    frozen.write("quiz/prompts/a.md", "Answer yes or no.\r\nBe brief.\r\n")
    assert differences(frozen) == {"prompts/a.md": "line-endings"}
    assert "only in its line endings" in frozen.cli("check", "quiz").out


def test_added_and_missing_files_are_listed(frozen):
    (frozen.folder / "quiz/prompts/a.md").rename(frozen.folder / "quiz/prompts/b.md")
    assert differences(frozen) == {"prompts/a.md": "missing", "prompts/b.md": "added"}


def test_the_cohort_files_settings_count_and_its_layout_does_not(frozen):
    frozen.write("quiz/cohort.json", (frozen.folder / "quiz/cohort.json").read_text() + "\n\n")
    assert differences(frozen) == {}
    file = frozen.cohort_file(files=["prompts/"], criterion={"pass_if": "n() > 1"})
    assert differences(frozen) == {"cohort.json": "changed"}
    assert frozen.refused("freeze", file)["code"] == "already-frozen"


def test_files_that_moved_are_found_with_root(frozen):
    (frozen.folder / "quiz").rename(frozen.folder / "moved")
    assert set(differences(frozen).values()) == {"missing"}
    assert differences(frozen, "--root", "moved") == {}
