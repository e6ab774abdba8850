"""How the valid ledgers of index.json were built, and what a reader must conclude."""

import shutil
from pathlib import Path

from bench import ROOT_PEM, vector

from idkmesh_ledger.store.objects import digest_of
from support.lab import ANSWERS, rows

EXAMPLE = Path(__file__).parents[2] / "examples" / "burned-evaluator"
JUDGE = """\
import json, sys

for line in sys.stdin:
    answer = json.loads(line)["candidate"]["answer"]
    print(json.dumps({"score": int(answer != "maybe")}), flush=True)
"""
BOTH_ARMS = rows("A", wrong=("q1", "q2")) + rows("B")

valid = vector(rules=1, also="")


@valid
def genesis_only(lab):
    """A ledger of one entry."""
    return {}, {}


@valid
def answer_key(lab):
    """A run, an error and its retry, a disclosure and a verdict, with a pin on the freeze."""
    pin = lab.freeze(retries=1, confounds=["Arm B saw a hint."])["freeze"]
    with lab.open() as ledger, ledger.run("quiz", arm="A", command=["solve"]) as run:
        run.record([{"item": "q1", "error": "timed out"}])
        run.record(rows("A", wrong=("q1", "q2")))
    lab.record(rows("B"))
    lab.ok("append", "disclosure", "quiz", "--item", "q1", "--text", "Ambiguous: \u2260 or =?")
    lab.ok("verdict", "quiz")
    return {"quiz": ("concluded", "chain-order", "PASS")}, {"pins": [pin]}


@valid
def weaker_claims(lab):
    """A draft, a retrospective freeze, withheld outcomes, and items that were seen before."""
    lab.ok("append", "cohort", lab.cohort_file("draft", topic="draft"))
    lab.ok("freeze", lab.cohort_file("late"), "--retrospective")
    lab.record(rows("A") + rows("B"), "late")
    lab.ok("verdict", "late")
    lab.freeze("withheld", seen=list(ANSWERS))
    lab.record(BOTH_ARMS[2:], "withheld")
    lab.ok("verdict", "withheld", "--incomplete", "Two rows were lost.")
    return {
        "draft": ("draft", "not-frozen", None),
        "late": ("concluded", "retrospective", "FAIL"),
        "withheld": ("concluded", "chain-order", "INCOMPLETE"),
    }, {}


@valid
def idkmesh_story(lab):
    """An evaluator rejects the natural fix, is burned, and has a calibrated successor."""
    shutil.copytree(EXAMPLE, lab.folder, dirs_exist_ok=True)

    def attempt(cohort, item, patch):
        file = lab.write(patch, (EXAMPLE / "patches" / patch).read_bytes())
        lab.ok("append", "outcome", cohort, file, "--item", item)

    lab.ok("freeze", "v1/cohort.json", "--root", ".", "--uncalibrated", "No examples yet.")
    attempt("tally/v1", "1-path-boundary", "1-fix.patch")
    lab.ok("append", "burn", "tally/v1", "--cause", "evaluator-defect", "--reason", "Exact lines.")
    lab.ok("append", "cohort", "v4/cohort.json", "--root", ".")
    lab.ok("calibrate", "tally/v4", "examples.csv")
    lab.ok("calibrate", "tally/v4", "decoy.csv")
    lab.ok("freeze", "tally/v4", "--supersedes", "tally/v1", "--seen", "1-path-boundary")
    attempt("tally/v4", "1-path-boundary", "1-fix.patch")
    attempt("tally/v4", "2-stale-check", "2-weakened-check.patch")
    return {
        "tally/v1": ("burned", "chain-order", None),
        "tally/v4": ("frozen", "chain-order", None),
    }, {}


@valid
def sealed(lab):
    """Sealed items and key, a runner's outcomes, the reveal, and a key rotation."""
    lab.ok("key", "add", lab.key("runner"), "--role", "runner", "--name", "runner")
    lab.freeze(sealed=["items.jsonl", "key.json"], runners=["runner"])
    lab.ok("append", "outcome", "quiz", lab.write("results.jsonl", BOTH_ARMS), "--key", "runner")
    lab.ok("append", "reveal", "quiz")
    lab.key("successor")
    lab.ok("key", "rotate", "successor")
    lab.ok("verdict", "quiz", "--key", "successor")
    return {"quiz": ("concluded", "chain-order", "PASS")}, {}


def command_cohort(lab):
    lab.write("quiz/judge.py", JUDGE)
    examples = [("yes", "accept"), ("maybe", "reject")]
    lab.write(
        "quiz/examples.jsonl", [{"item": "q1", "answer": a, "expect": e} for a, e in examples]
    )
    plan = {"evaluator": "command@1", "command": ["python3", "judge.py"]}
    return lab.cohort_file(plan={**plan, "examples": "examples.jsonl"}, files=["judge.py"])


@valid
def command(lab):
    """A calibrated script, whose scores are asserted."""
    lab.ok("freeze", command_cohort(lab))
    lab.record(BOTH_ARMS)
    lab.ok("verdict", "quiz")
    return {"quiz": ("concluded", "chain-order", "PASS")}, {}


@valid
def redaction(lab):
    """Reported scores, whose result file was redacted and is absent."""
    lab.freeze(plan={"evaluator": "reported@1"})
    lab.record([{"item": item, "arm": arm, "score": 0.5} for item in ANSWERS for arm in "AB"])
    digest = digest_of((lab.folder / "results.jsonl").read_bytes())
    lab.ok("append", "redaction", digest, "--reason", "It held a token.")
    lab.ok("verdict", "quiz")
    return {"quiz": ("concluded", "chain-order", "FAIL")}, {}


@valid
def fork(lab):
    """Two branches recorded one arm each, and were rejoined."""
    lab.freeze()
    branch = lab.branch()
    lab.record(BOTH_ARMS[:4])
    branch.record(BOTH_ARMS[4:])
    lab.ok("rejoin", branch.place)
    lab.ok("verdict", "quiz")
    return {"quiz": ("concluded", "chain-order", "PASS")}, {}


def _anchored(lab):
    lab.freeze()
    file, policy = lab.cosigned()
    lab.timestamp()
    lab.ok("anchor", "--cosignature", file)
    lab.record(BOTH_ARMS)
    lab.ok("verdict", "quiz")
    return policy


@valid
def anchored_by_timestamp(lab):
    """The reader trusts the authority, whose certificate has since expired."""
    _anchored(lab)
    return {"quiz": ("concluded", "anchored", "PASS")}, {"tsa_certs": [ROOT_PEM]}


@valid
def anchored_by_cosignature(lab):
    """The same ledger; the reader trusts the cosigner."""
    return {"quiz": ("concluded", "anchored", "PASS")}, {"policy": _anchored(lab)}


@valid
def anchors_unchecked(lab):
    """The same ledger; the reader trusts nobody."""
    _anchored(lab)
    return {"quiz": ("concluded", "chain-order", "PASS")}, {}


@valid
def anchored_too_late(lab):
    """A trusted timestamp that follows the first outcome."""
    lab.freeze()
    lab.record(BOTH_ARMS[:1])
    lab.timestamp()
    return {"quiz": ("frozen", "chain-order", None)}, {"tsa_certs": [ROOT_PEM]}


@valid
def checkpoint_behind(lab):
    """A writer stopped before it moved the checkpoint."""
    before = (lab.place / "checkpoint").read_bytes()
    lab.freeze()
    (lab.place / "checkpoint").write_bytes(before)
    return {"quiz": ("frozen", "chain-order", None)}, {}
