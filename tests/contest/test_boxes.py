"""Submissions in sealed boxes: who may use a name, what is refused, and what a bad box does."""

import os
import shutil
from pathlib import Path

import pytest

import idkmesh_ledger
from idkmesh_ledger.audit import submission_file
from idkmesh_ledger.audit.submission_file import SubmissionFile, read_submission
from idkmesh_ledger.core.rules.submission import signed_message
from idkmesh_ledger.ledger.format.encoding import encode
from idkmesh_ledger.ledger.format.public_keys import format_public
from idkmesh_ledger.ledger.write.signers import load_signer
from idkmesh_ledger.store.objects import digest_of
from support.contests import ID, KEY, PRIVATE, PUBLIC, Contest
from support.forgery import Forger
from support.lab import ANSWERS, Lab, files_of

ROWS = [{"item": q, "repeat": 1, "candidate": {"answer": a}} for q, a in KEY.items()]


def but_last(**change):
    return [*ROWS[:-1], {**ROWS[-1], **change}]


BAD_BOXES = {
    "noise": lambda cup: os.urandom(500),
    "empty": lambda cup: b"",
    "another counter": lambda cup: cup.forged_box("eve", 2),
    "another key": lambda cup: cup.forged_box("ann", 1),
    "another freeze": lambda cup: cup.forged_box("eve", 1, freeze="b3:" + "0" * 64),
    "a row short": lambda cup: cup.forged_box("eve", 1, ROWS[1:]),
    "a row twice": lambda cup: cup.forged_box("eve", 1, [ROWS[1], *ROWS[1:]]),
    "no msgpack": lambda cup: cup.forged_box("eve", 1, [*ROWS[1:], b"\xc1"]),
    "no row": lambda cup: cup.forged_box("eve", 1, [*ROWS[1:], [1]]),
    "an unknown item": lambda cup: cup.forged_box("eve", 1, but_last(item="q99")),
    "its own score": lambda cup: cup.forged_box("eve", 1, but_last(score=1.0)),
    "an unscored field": lambda cup: cup.forged_box("eve", 1, but_last(candidate={"x": 1})),
    "too large": lambda cup: cup.forged_box("eve", 1, [*ROWS, *[bytes(60_000)] * 4]),
    "a tiny number": lambda cup: cup.forged_box("eve", 1, but_last(metrics={"x": 1e-21})),
    "a character that a later Unicode may compose": lambda cup: cup.forged_box(
        "eve", 1, but_last(candidate={"answer": "\U000105d2"})
    ),
    "read otherwise by a later Unicode": lambda cup: cup.forged_box(
        "eve", 1, but_last(candidate={"answer": "\U000105d2\u0307"})
    ),
}


def file_with(cup, arm, box, key=None):
    body = cup.forged_body(arm, digest_of(box), key)
    ledger = Forger(cup.place).entries()[0].id
    return cup.lab.write("forged.submission", SubmissionFile(ledger, body, [], box).encode())


def test_the_forged_box_that_those_spoil_is_good(cup, lab):
    cup.freeze()
    lab.ok("append", "submission", file_with(cup, "eve/1", cup.forged_box("eve", 1)))
    assert cup.standings() == {"eve/1": 1.0}


@pytest.mark.parametrize("kind", BAD_BOXES)
def test_a_bad_box_is_refused_and_if_recorded_anyway_has_no_score_and_blocks_nothing(
    cup, lab, kind
):
    cup.freeze()
    box = BAD_BOXES[kind](cup)
    assert lab.refused("append", "submission", file_with(cup, "eve/1", box))["code"] == "bad-box"

    cup.record_anyway("eve/1", box)
    cup.enter("ann", KEY)
    assert cup.standings() == {"ann/1": 1.0}
    cup.reveal()
    assert cup.board("arm", "score", "rank") == [("ann/1", 1.0, 1), ("eve/1", None, None)]
    assert cup.cautions("eve/1")["bad-box"]["grave"]
    assert {row["status"] for row in idkmesh_ledger.outcomes(ID, lab.place, arms="eve/1")} == {
        "missing"
    }


def test_a_copied_box_is_refused_in_words_that_tell_nothing_of_it(cup, lab):
    cup.freeze()
    details = set()
    for name, right in (("ann", KEY), ("bob", PUBLIC)):
        box = read_submission(cup.sign(name, right)).box
        details.add(lab.refused("append", "submission", file_with(cup, "eve/1", box))["detail"])
    (detail,) = details
    assert detail.endswith("it was not made for this key, freeze and counter")


@pytest.mark.parametrize("score", [1.0, None])
def test_any_standing_for_a_bad_box_stops_the_reveal(cup, lab, score):
    cup.freeze()
    cup.record_anyway("eve/1", b"noise")
    cup.forge_standing("eve/1", score)
    assert lab.refused("append", "reveal", ID)["code"] == "wrong-score"
    assert lab.findings() == []
    assert [("wrong-score", cup.forge_reveal().seq)] == lab.findings()


def test_a_box_that_was_damaged_in_a_copy_is_a_fault_of_the_copy_and_not_a_bad_box(cup, lab):
    cup.freeze()
    cup.enter("ann", KEY)
    digest = Forger(lab.place).last("submission").body["box"]
    stored = lab.place / "objects" / digest[3:5] / digest[5:]
    stored.chmod(0o644)
    stored.write_bytes(bytes(300_000))
    assert lab.refused("append", "reveal", ID)["code"] == "corrupt-object"


def test_arms_are_numbered_and_a_name_stays_with_its_first_key(cup, lab):
    cup.freeze()
    early = cup.sign("ann", PUBLIC, key="eve", file="early.submission")
    assert [cup.enter("ann", right)["arm"] for right in (KEY, PUBLIC)] == ["ann/1", "ann/2"]
    assert lab.refused("append", "submission", early)["code"] == "name-taken"
    for arm, key in (("ann", "eve"), ("ANN", "eve"), ("ann/7", "eve"), ("other", "ann")):
        assert lab.refused(*cup.words(arm, KEY, key=key))["code"] == "name-taken"
    for arm in ("\u0430nn", "a b", "ann/01", "ann/0"):
        assert "cannot name" in lab.refused(*cup.words(arm, KEY, key="eve"), exit_code=2)["detail"]
    seq = cup.record_anyway("Ann/3", cup.forged_box("eve", 3), key="eve").seq
    assert lab.findings() == [("name-taken", seq)]


def test_a_second_file_from_an_old_copy_is_told_to_pick_its_number(cup, lab):
    cup.freeze()
    first, second = (cup.sign("ann", right, file=f"{len(right)}.sub") for right in (KEY, PUBLIC))
    lab.ok("append", "submission", first)
    assert "NAME/NUMBER" in lab.refused("append", "submission", second)["detail"]
    assert cup.enter("ann", PUBLIC, file="4.sub")["arm"] == "ann/2"  # the copy is new by now
    assert cup.enter("ann/5", PUBLIC)["arm"] == "ann/5"


def test_the_same_command_or_the_same_file_again_is_the_same_entry(cup, lab):
    cup.freeze()
    first, again = cup.enter("ann", KEY), cup.enter("ann", KEY)
    assert (again["entry"], again["arm"], again["written"]) == (first["entry"], "ann/1", 0)
    assert cup.enter("ann", PUBLIC)["arm"] == "ann/2"
    assert lab.ok("prove", "--submission", "ann.submission")["entry"]["body"]["arm"] == "ann/2"


def test_a_file_survives_a_mailer_and_a_damaged_one_is_refused(cup, lab):
    cup.freeze()
    head, text = Path(cup.sign("ann", KEY)).read_bytes().split(b"\n", 1)
    other = b"B" if text[9:10] == b"A" else b"A"
    for damaged in (text[:-9], text[:9] + other + text[10:], b""):
        file = lab.write("damaged.submission", head + b"\n" + damaged)
        assert "damaged" in lab.refused("append", "submission", file, exit_code=2)["detail"]
    lines = [head, *(text[at : at + 76] for at in range(0, len(text), 76))]
    lab.ok("append", "submission", lab.write("mailed", b"\xef\xbb\xbf" + b"\r\n".join(lines)))


def test_the_entrant_hears_of_missing_or_overlong_answers_before_the_keeper_does(cup, lab):
    cup.freeze()
    words = cup.words("ann", KEY)
    lab.write("ann.jsonl", cup.rows(KEY)[1:])
    assert lab.refused(*words)["code"] == "incomplete"
    too_long = cup.words("ann", KEY, **dict.fromkeys(KEY, "long " * 6000))
    assert "cup takes 196,608" in lab.refused(*too_long, exit_code=2)["detail"]
    assert not (lab.folder / "ann.submission").exists()


def test_a_box_is_as_large_for_short_answers_as_for_longer_ones(cup):
    cup.freeze()
    files = (cup.sign("ann", (), **dict.fromkeys(KEY, word)) for word in ("no", "certainly"))
    assert len({len(read_submission(file).box) for file in files}) == 1


def test_the_deadline_and_the_daily_quota_are_policy_and_a_waiver_shows(cup, lab, clock):
    cup.freeze({"per_day": 2, "closes": "2099-01-01T00:00:00Z"})
    cup.enter("ann", KEY)
    cup.enter("ann", PUBLIC)
    third = cup.sign("ann", PRIVATE)
    assert lab.refused("append", "submission", third)["code"] == "over-quota"
    cup.enter("bob", KEY)
    clock.advance(1)
    lab.ok("append", "submission", third)
    late = cup.sign("bob", PUBLIC)
    clock.advance(365 * 100)
    assert lab.refused("append", "submission", late)["code"] == "closed"
    assert lab.ok("append", "submission", third)["written"] == 0
    lab.ok("append", "submission", late, "--waive")
    assert "outside-policy" not in cup.cautions("ann/3")
    assert "closed at 2099" in cup.cautions("bob/2")["outside-policy"]["detail"]


def test_nothing_is_taken_after_the_reveal(cup, lab):
    cup.freeze()
    file = cup.sign("ann", KEY)
    cup.reveal()
    assert lab.refused("append", "submission", file, "--waive")["code"] == "closed"
    assert lab.refused(*cup.words("bob", KEY))["code"] == "closed"


def test_a_keeper_with_another_secret_is_told_so_and_calls_no_box_bad(cup, lab, tmp_path):
    cup.freeze()
    other = Contest(Lab(tmp_path / "other"))
    secret = other.freeze()["secret"]
    finding = lab.refused("append", "submission", cup.sign("ann", KEY), "--secret", secret)
    assert finding["code"] == "bad-reveal"


def test_many_files_are_each_reported_and_a_refusal_stops_none(cup, lab):
    cup.freeze()
    files = [cup.sign("ann", KEY), lab.write("junk", b"[[]," * 9), cup.sign("bob", KEY)]
    done = lab.cli("append", "submission", *files, "--json")
    assert (done.code, done.json["ok"], done.codes) == (2, False, ["bad-input"])
    reports = [(each["ok"], each.get("arm")) for each in done.json["files"]]
    assert reports == [(True, "ann/1"), (False, None), (True, "bob/1")]
    done = lab.cli("append", "submission", *files)
    assert "2 of 3 files taken" in done.out
    assert "junk is no entry to a contest" in done.err
    with lab.open() as ledger:
        taken = ledger.append_submissions(files)
    assert [each.receipt.written if each.receipt else None for each in taken] == [0, None, 0]


def test_a_contest_exposes_its_items_to_a_later_cohort_while_its_boxes_are_shut(cup, lab):
    cup.freeze()
    cup.enter("ann", KEY)
    lab.ok("freeze", cup.write(id="again"))
    assert lab.claim("again")["exposure"]["status"] == "exposed"


def branch_of(cup, tmp_path):
    other = Lab(tmp_path / "branch", init=False)
    shutil.copytree(cup.place, other.place)
    return Contest(other)


def test_a_branchs_boxes_are_opened_with_ours_and_a_contested_name_stays_ours(cup, lab, tmp_path):
    cup.freeze()
    branch = branch_of(cup, tmp_path)
    cup.enter("ann", PUBLIC)
    branch.enter("bob", KEY)
    branch.enter("ann/2", KEY)  # another key, since this is another folder
    branch.standings()
    lab.cli("rejoin", branch.place)
    cup.reveal()
    assert cup.board("arm", "score") == [("bob/1", 1.0), ("ann/1", 0.0), ("ann/2", None)]
    assert "contested" in cup.cautions("ann/2")
    assert "contested" not in cup.cautions("ann/1")


@pytest.mark.parametrize("is_revealed", [False, True])
def test_the_track_of_a_refused_box_takes_no_open_answers(cup, lab, tmp_path, is_revealed):
    cup.freeze()
    branch = branch_of(cup, tmp_path)
    cup.enter("ann", PUBLIC)
    branch.enter("ann/2", KEY)  # another key, since this is another folder
    if is_revealed:
        cup.reveal()
    lab.ok("rejoin", branch.place)
    answers = lab.write("open.jsonl", cup.rows(KEY))
    assert lab.refused("append", "outcome", ID, answers, "--arm", "ann/2")["code"] == "closed"


def test_a_box_that_came_while_another_branch_had_revealed_is_contested(cup, lab, tmp_path):
    cup.freeze()
    cup.enter("ann", PUBLIC)
    branch = branch_of(cup, tmp_path)
    branch.reveal()
    cup.enter("eve", KEY)
    lab.cli("rejoin", branch.place)
    assert cup.board("arm", "blind") == [("eve/1", False), ("ann/1", True)]
    assert "contested" in cup.cautions("eve/1")


def test_a_dry_run_opens_the_box_and_writes_nothing(cup, lab):
    cup.freeze()
    file, before = cup.sign("ann", KEY), files_of(lab.place)
    assert lab.ok("append", "submission", file, "--dry-run")["written"] == 1
    assert files_of(lab.place) == before


def test_submit_names_a_character_that_no_box_may_have_whatever_scores_it(cup, lab):
    cup.freeze_judged()
    assert "'q1' has U+105D2" in lab.refused(*cup.words("ann", KEY, q1="x\U000105d2"))["detail"]
    cup.enter("ann", KEY, q1="\U0001fae8")  # as new, but no version composes or folds it


def test_numbers_stay_short_and_submit_says_what_it_rounds(cup, lab):
    cup.freeze(
        plan={"evaluator": "measured@1", "key": "key.csv"},
        values={"y": "number"},
        criterion={"later_arms": {"rank_by": "mean(new.y != 0)"}},
    )
    words = cup.words("ann", KEY)

    def write(*first):
        numbers = dict.fromkeys(KEY, 1) | dict(zip(PRIVATE, first, strict=False))
        lab.write("ann.jsonl", [{"item": item, "y": y} for item, y in numbers.items()])

    write(-1.1e20)
    assert "'y' of 'q1' is -1.1e+20" in lab.refused(*words)["detail"]
    write(1e20, -1e-20, 0, 9e-21, -5e-324)
    made = lab.ok(*words)
    assert any("0 stands for 2 numbers" in warning for warning in made["warnings"])
    lab.ok("append", "submission", made["file"])
    cup.reveal()
    assert cup.board("score") == [(0.5,)]


@pytest.mark.parametrize("junk", ["{},", "[", '"ab",', '{"a":', "1,2,3,4,5,"])
def test_junk_is_not_parsed_though_another_cohort_takes_open_submissions(cup, lab, junk):
    cup.freeze()
    lab.freeze()
    file = lab.write("junk", '{"format": "idkmesh-ledger/submission/v1", "x": [' + junk * 501_000)
    refusal = lab.refused("append", "submission", file, exit_code=2)
    assert "over 500,120 lists, objects and texts" in refusal["detail"]


def test_brackets_inside_an_open_submissions_answer_are_not_counted(lab, monkeypatch):
    lab.freeze()
    monkeypatch.setattr(submission_file, "MAX_PARTS", 0)
    answers = lab.write("a.jsonl", [{"item": q, "answer": '[{"\\' * 99} for q in ANSWERS])
    lab.ok("submit", "quiz", answers, "--arm", "ann", "-o", "ann.submission")
    assert lab.ok("append", "submission", "ann.submission")["outcomes"] == 4


@pytest.mark.parametrize("not_rows", [None, 5, "text"])
def test_a_signed_file_with_no_list_of_rows_is_refused(cup, lab, not_rows):
    freeze = lab.freeze()["freeze"]
    ledger, signer = Forger(lab.place).entries()[0].id, load_signer(cup.key("ann"))
    body = {"cohort": "quiz", "freeze": freeze, "arm": "ann", "key": format_public(signer.public)}
    message = signed_message(ledger, {**body, "answers": digest_of(encode(not_rows))})
    body |= {"format": "idkmesh-ledger/submission/v1", "ledger": ledger, "rows": not_rows}
    file = lab.write("ann.submission", {**body, "signature": signer.sign(message).hex()})
    assert "no list of rows" in lab.refused("append", "submission", file, exit_code=2)["detail"]


def test_an_open_submission_has_room_for_its_metrics_and_for_a_scripts_lists(lab, monkeypatch):
    monkeypatch.setattr(submission_file, "MAX_PARTS", 0)
    metrics = {f"m{n}": 1 for n in range(64)}
    lab.freeze(metrics=list(metrics))
    answers = lab.write("a.jsonl", [{"item": q, "answer": "no", **metrics} for q in ANSWERS])
    lab.ok("submit", "quiz", answers, "--arm", "ann", "-o", "ann.submission")
    assert lab.ok("append", "submission", "ann.submission")["outcomes"] == 4

    lab.write("ranks/score.py", "")
    plan = {"evaluator": "command@2", "command": ["python3", "score.py"], "fields": ["answer"]}
    file = lab.cohort_file("ranks", topic="ranks", plan=plan, sealed=["score.py"])
    lab.ok("freeze", file, "--uncalibrated", "a test")
    ranking = [f"d{n}" for n in range(1000)]
    answers = lab.write("b.jsonl", [{"item": q, "answer": ranking} for q in ANSWERS])
    lab.ok("submit", "ranks", answers, "--arm", "bob", "-o", "bob.submission")
    assert lab.ok("append", "submission", "bob.submission")["outcomes"] == 4
