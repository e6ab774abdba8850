"""answer-key@3, and result files that cover more than was frozen."""

import random

from bench import vector
from invalid import forge, outcome

from support import graded_replies
from support.replies import CASES

PLAN = {"evaluator": "answer-key@3", "key": "key.json"}
ONE_ARM = {"arms": ["A"], "criterion": {}}
DESCRIBED = ("concluded", "chain-order", "DESCRIPTIVE")


@vector(also="rules unextracted")
def final_answers(lab):
    """A cohort for each match. Each item's id says whether its reply is right, wrong or neither."""
    for name, (settings, cases) in CASES.items():
        replies = {
            f"{number}-{expected}-{position}": (case.key, reply)
            for number, case in enumerate(cases)
            for expected in ("right", "wrong", "unextracted")
            for position, reply in enumerate(getattr(case, expected))
        }
        key = {item: accepted for item, (accepted, _) in replies.items()}
        lab.freeze(name, topic=name, answers=key, plan=PLAN | settings, packed=True, **ONE_ARM)
        rows = [{"item": item, "answer": reply} for item, (_, reply) in replies.items()]
        lab.ok("append", "outcome", name, lab.write("results.jsonl", rows), "--as-is")
        lab.ok("verdict", name)
    return dict.fromkeys(CASES, DESCRIBED)


@vector(also="rules unextracted")
def near_misses(lab):
    """Hedges, retractions, signs and units, for each match. Each item's id ends with its score."""
    for match in graded_replies.GRADED:
        rows = {f"{at}-{row[0]}": row for at, row in enumerate(graded_replies.scored(match))}
        key = {item: accepted for item, (_, accepted, _) in rows.items()}
        plan = PLAN | graded_replies.settings_of(match)
        lab.freeze(match, topic=match, answers=key, plan=plan, packed=True, **ONE_ARM)
        given = [{"item": item, "answer": reply} for item, (_, _, reply) in rows.items()]
        lab.ok("append", "outcome", match, lab.write("results.jsonl", given), "--as-is")
        lab.ok("verdict", match)
    return dict.fromkeys(graded_replies.GRADED, DESCRIBED)


@vector(also="rules unextracted")
def spliced_replies(lab):
    """Those replies, each with a piece of another put in. The scores are this verifier's own."""
    chance = random.Random(3)
    for match in graded_replies.GRADED:
        rows = graded_replies.scored(match) * 2
        key = {str(at): accepted for at, (_, accepted, _) in enumerate(rows)}
        plan = PLAN | graded_replies.settings_of(match)
        lab.freeze(match, topic=match, answers=key, plan=plan, packed=True, **ONE_ARM)
        given = []
        for at, (_, _, reply) in enumerate(rows):
            other = chance.choice(rows)[2]
            piece = other[chance.randint(0, len(other)) :][: chance.randint(1, 12)]
            place = chance.randint(0, len(reply))
            given.append({"item": str(at), "answer": reply[:place] + piece + reply[place:]})
        lab.ok("append", "outcome", match, lab.write("results.jsonl", given), "--as-is")
        lab.ok("verdict", match)
    return dict.fromkeys(graded_replies.GRADED, DESCRIBED)


@vector(also="rules unextracted")
def final_answers_under_a_seal(lab):
    """The reveal scores a choice that follows a trace, and one that is no label of the cohort."""
    plan = PLAN | {"match": "choice", "labels": ["A", "B"]}
    lab.freeze(answers={"q1": "B", "q2": "A"}, plan=plan, sealed=["key.json"], **ONE_ARM)
    replies = {"q1": "<think>The answer is A.</think>B", "q2": "The answer is C."}
    lab.record([{"item": item, "answer": reply} for item, reply in replies.items()])
    lab.ok("append", "reveal", "quiz")
    lab.ok("verdict", "quiz")
    return {"quiz": DESCRIBED}


@vector("wrong-score")
def fragment_of_a_fraction(lab):
    """A quarter is scored as the 4 that the key has."""
    lab.freeze(answers={"q1": 4}, plan=PLAN | {"match": "number"}, **ONE_ARM)
    return forge(lab, "outcome", **outcome(lab, candidate={"answer": "\\frac{1}{4}"}))


@vector("malformed")
def later_match_in_an_earlier_evaluator(lab):
    """answer-key@2 has no `math`, even under rules 3."""
    ways = {"extract": "whole", "key_extract": "whole"}
    return forge(lab, "plan", evaluator="answer-key@2", field="answer", match="math", **ways)


@vector()
def unknown_rows(lab):
    """One row of the stored file is for an item that was not frozen."""
    lab.freeze(answers={"q1": "yes"}, plan=PLAN, **ONE_ARM)
    file = lab.write("results.csv", "item,answer\nq1,yes\nq9,no\n")
    lab.ok("append", "outcome", "quiz", file, "--only-known")
    lab.ok("verdict", "quiz")
    return {"quiz": DESCRIBED}
