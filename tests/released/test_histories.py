"""Random histories give the answers that release 2 gave, and what it refused is still refused."""

import json

import pytest
from released import histories
from released.answers import KNOWN_CAUTIONS, changes
from released.corrections import correct_history
from released.histories import recorded

SEEDS = range(300)


def is_known_since(refused):
    """Whether release 2 refused the entry only for being newer than itself."""
    return refused is not None and histories.payload_of(refused)["body"] == {"rules": 3}


def differences(history, folder):
    found = []
    for question, code, answer in histories.answers_to(history, folder):
        if is_known_since(question.refused):
            continue
        then = json.loads(question.answer)
        correct_history(history.seed, then, answer)
        changed = changes(then, answer)
        if code != question.exit:
            changed.append(f"the exit code was {question.exit}, and is {code}")
        if changed:
            found += [histories.described(history, question), *(f"  {c}" for c in changed)]
    return found


@pytest.mark.parametrize("seed", SEEDS)
def test_a_history_gives_the_answers_of_release_2(seed, tmp_path):
    if found := differences(recorded()[seed], tmp_path):
        pytest.fail("\n".join(found), pytrace=False)


def test_no_history_has_gone():
    assert list(recorded()) == list(SEEDS)


def test_a_twin_with_one_bit_changed_differs(tmp_path):
    history = recorded()[0]
    *before, last = history.entries
    twin = history._replace(entries=[*before, last[:-1] + bytes([last[-1] ^ 1])])
    assert "  .integrity was True, and is False" in differences(twin, tmp_path)


def test_every_refused_entry_was_found_at_its_own_seq():
    for history in recorded().values():
        for question in history.questions:
            if question.refused:
                assert json.loads(question.answer)["findings"][0]["seq"] == question.size


def test_every_caution_of_release_2_is_in_some_history():
    codes = set()
    for history in recorded().values():
        for question in history.questions:
            if question.ask.startswith("verify-chain"):
                for claim in json.loads(question.answer)["cohorts"]:
                    for track in (claim, *claim["later_arms"]):
                        codes.update(caution["code"] for caution in track["cautions"])
    assert codes == KNOWN_CAUTIONS


@pytest.mark.parametrize(
    ("codes", "is_change"),
    [
        (["burned", "errors"], False),
        (["many-tries", "burned", "errors"], False),
        (["burned"], True),
        (["burned", "exposed", "errors"], True),
        (["errors", "burned"], True),
    ],
)
def test_only_a_caution_that_release_2_did_not_know_is_no_change(codes, is_change):
    then = {"cautions": [{"code": code, "detail": "words"} for code in ("burned", "errors")]}
    now = {"cautions": [{"code": code, "detail": "new words", "grave": True} for code in codes]}
    assert bool(changes(then, now)) == is_change


@pytest.mark.parametrize(
    ("track", "is_change"),
    [
        ({"result": {"rule": "low(mean(A.score)) > 0.3"}}, False),
        ({"result": {"rule": "wilson_low('A') > 0.3"}}, True),
        ({"arm": "a row of a board, which has no result"}, True),
    ],
)
def test_errors_may_cease_to_decide_only_under_a_bootstrap(track, is_change):
    then = {**track, "cautions": [{"code": "errors-decide", "detail": "words"}]}
    assert bool(changes(then, {**track, "cautions": []})) == is_change
