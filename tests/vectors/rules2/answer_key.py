"""answer-key@2: each way to extract and to match, under open and sealed keys."""

from bench import vector
from invalid import forge, outcome

# For each cohort: its plan, and for each item the key's value and the answer given.
QUIZZES = {
    "number": (
        {
            "match": "number",
            "tolerance": 0.1,
            "extract": "last-number",
            "key_extract": {"after": "#"},
        },
        [
            ("so # 1,250", "16-3, then $1250.10."),
            ("# 0.75", "3/4"),
            ("# 2", "2.11"),
            ("# 1", "one"),
        ],
    ),
    "text": (
        {"match": "text", "extract": ["boxed", {"after": "A:"}]},
        [
            (["fall", "Autumn"], "A: autumn.\nQ:"),
            ("f{1}", "\\boxed{f {1}}"),
            ("a b", "A: ab"),
            ("x", "x"),
        ],
    ),
    "choice": (
        {"match": "choice", "extract": "choice", "first_choice": 0},
        [(1, "The answer is (B)."), (3, "d"), (0, "C. Slate"), (2, "(A) or (C)")],
    ),
}


def _quizzes(lab, **settings):
    for name, (plan, pairs) in QUIZZES.items():
        plan = {"evaluator": "answer-key@2", "key": "key.json", **plan}
        key = {f"q{n}": value for n, (value, _) in enumerate(pairs)}
        rule = {"pass_if": "accuracy('A') == 0.5"}
        lab.freeze(name, answers=key, topic=name, arms=["A"], plan=plan, criterion=rule, **settings)
        lab.record([{"item": f"q{n}", "answer": given} for n, (_, given) in enumerate(pairs)], name)
        if "sealed" in settings:
            lab.ok("append", "reveal", name)
        lab.ok("verdict", name)
    return dict.fromkeys(QUIZZES, ("concluded", "chain-order", "PASS")), {}


@vector(also="rules unextracted")
def extracted_answers(lab):
    """In each cohort two answers are right, one is wrong, and one cannot be extracted."""
    return _quizzes(lab, results={"answer": "answer"})


@vector(also="rules unextracted")
def extracted_answers_sealed(lab):
    """The same, scored at the reveal."""
    return _quizzes(lab, sealed=["key.json"])


@vector("wrong-score")
def unextracted_answer_scored_right(lab):
    """An answer that equals the key, but lacks the box that the plan asks for, with the score 1."""
    lab.freeze(plan={"evaluator": "answer-key@2", "key": "key.json", "extract": "boxed"})
    return forge(lab, "outcome", **outcome(lab))


def _unanswerable(lab):
    plan = {"evaluator": "answer-key@2", "key": "key.json", "match": "exact", "if_empty": "none"}
    key = {"q1": "yes", "q2": [], "q3": "none", "q4": "no"}
    lab.freeze(answers=key, arms=["A"], plan=plan, criterion={"pass_if": "accuracy('A') == 0.75"})


@vector(also="rules unextracted")
def empty_answers(lab):
    """With `if_empty`, no answer is right for two items, and wrong for a third."""
    _unanswerable(lab)
    said = {"q1": "yes", "q2": None, "q3": " \u00a0", "q4": ""}
    lab.record([{"item": item, "answer": answer} for item, answer in said.items()])
    lab.ok("verdict", "quiz")
    return {"quiz": ("concluded", "chain-order", "PASS")}


@vector("wrong-score")
def empty_answer_scored_wrong(lab):
    """No answer, to an item whose key is the text of `if_empty`, with the score 0."""
    _unanswerable(lab)
    return forge(lab, "outcome", **outcome(lab, item="q2", candidate={}, score=0.0))


def _from_one(lab):
    plan = {"evaluator": "answer-key@2", "key": "key.json", "match": "choice", "first_choice": 1}
    rule = {"pass_if": "accuracy('A') == 0.5"}
    lab.freeze(answers={"q1": 1, "q2": 2}, arms=["A"], plan=plan, criterion=rule)


@vector()
def choices_from_one(lab):
    """With `first_choice` 1, A is right for 1 and C is wrong for 2."""
    _from_one(lab)
    lab.record([{"item": "q1", "answer": "A"}, {"item": "q2", "answer": "C"}])
    lab.ok("verdict", "quiz")
    return {"quiz": ("concluded", "chain-order", "PASS")}


@vector("wrong-score")
def choice_counted_from_zero(lab):
    """With `first_choice` 1, B is called right for 1."""
    _from_one(lab)
    return forge(lab, "outcome", **outcome(lab, candidate={"answer": "B"}))
