"""The rules that `new` writes and offers, and what `freeze` says that they can detect."""

import random
import re

import pytest
from scipy import stats


def started(lab, label, size=40):
    items = [{"id": f"q{n}", "text": f"case {n}", "label": label(n)} for n in range(size)]
    lab.ok("new", lab.write("items.jsonl", items), "--id", "c", "--arm", "gpt-4o,B")
    return items, (lab.folder / "cohort.toml").read_text()


def concluded(lab, items, wrong):
    lab.ok("freeze", "cohort.toml")
    said = [
        {"item": item["id"], "arm": arm, "answer": wrong(item) if n % 2 and errs else item["label"]}
        for arm, errs in (("gpt-4o", True), ("B", False))
        for n, item in enumerate(items)
    ]
    lab.record(said, "c")
    return lab.ok("verdict", "c")


def taking_the_offer(text):
    offered = "\n".join(re.findall(r"^#   (.*)", text, re.MULTILINE))
    return text[: text.index("\n[criterion]\n")] + f"\n[criterion]\n{offered}\n"


def pet(n):
    return ("cat", "dog", "eel")[n % 3]


@pytest.mark.parametrize(("size", "intervals"), [(40, ["d"]), (20, [])])
def test_new_writes_a_paired_bootstrap_unless_the_items_are_few(lab, size, intervals):
    verdict = concluded(lab, started(lab, pet, size)[0], lambda item: "fox")
    assert verdict["verdict"] == "PASS"
    assert [each["of"] for each in verdict["result"]["intervals"]] == intervals


def test_new_offers_macro_f1_for_a_key_of_classes(lab):
    items, text = started(lab, pet)
    lab.write("cohort.toml", taking_the_offer(text))
    verdict = concluded(lab, items, lambda item: "cat")
    assert (verdict["verdict"], verdict["result"]["intervals"][0]["of"]) == ("PASS", "gain")
    assert [arm["accuracy"] for arm in verdict["result"]["arms"]] == [27 / 40, 1]


def test_new_offers_rmse_for_a_key_of_numbers(lab):
    items, text = started(lab, lambda n: n * 1.5)
    assert 'evaluator = "measured@1"' in text
    plan = '[plan]\nevaluator = "measured@1"\nkey = "items.jsonl"\nkey_field = "label"\n'
    lab.write("cohort.toml", re.sub(r"\[plan\]\n(.+\n)+", plan, taking_the_offer(text)))
    verdict = concluded(lab, items, lambda item: item["label"] + 2)
    assert (verdict["verdict"], verdict["values"]["gain"]) == ("PASS", 2**0.5)


def test_new_offers_nothing_for_free_text(lab):
    assert "[values]" not in started(lab, lambda n: f"answer {n}")[1]


def said(lab, criterion):
    lab.write("i.jsonl", [{"id": n, "passage": n // 10, "half": n % 2} for n in range(200)])
    cohort = {"id": "c", "items": "i.jsonl", "arms": ["A", "B"], "values": {"x": "number"}}
    cohort |= {"plan": {"evaluator": "reported@1"}, "criterion": criterion}
    lines = lab.ok("freeze", lab.write("c.json", cohort), "--dry-run")["understood"]
    return " ".join(line for line in lines if "paired" in line)


@pytest.mark.parametrize(
    ("criterion", "parts"),
    [
        ({"pass_if": "mcnemar_p('A', 'B') < 0.05"}, ["200 items", "8.9 points", "is 3 points"]),
        ({"pass_if": "low(mean(B.score - A.score)) > 0"}, ["8.9 points", "is 2 points"]),
        ({"pass_if": "low(accuracy('B') - accuracy('A')) > 0"}, ["8.9 points", "is 2 points"]),
        ({"pass_if": "low(mean(B.x - A.x, where=item.half == 1)) > 0"}, ["100 items", "0.28 st"]),
        (
            {"pass_if": "low(mean(B.score - A.score)) > 0", "resample": {"cluster": "passage"}},
            ["in 20 clusters", "8.9 to 28.0 points", "too narrow"],
        ),
    ],
)
def test_freeze_says_what_a_paired_rule_can_detect(lab, criterion, parts):
    sentence = said(lab, criterion)
    assert [part for part in parts if part not in sentence] == []


def test_it_says_nothing_of_a_rule_about_one_arm(lab):
    assert said(lab, {"pass_if": "low(mean(B.score)) > 0.5"}) == ""


def test_the_stated_difference_is_found_about_four_times_in_five():
    choose, difference, found = random.Random(1), 0.089, 0
    for _ in range(300):
        weights = 0.1 + difference / 2, 0.1 - difference / 2, 0.8
        differences = choose.choices((1, -1, 0), weights, k=200)
        found += sum(differences) / 200 > 1.96 * stats.sem(differences)
    assert 0.74 < found / 300 < 0.88
