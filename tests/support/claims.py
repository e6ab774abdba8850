"""Helpers for tests of cautions and requirements."""

from support.lab import ANSWERS

SCORER = """import json, sys
from lib import is_right
for line in sys.stdin:
    print(json.dumps({"score": is_right(json.loads(line)["candidate"]["answer"])}))
"""
LIB = "def is_right(answer):\n    return answer != 'maybe'\n"


def cautions(lab, id="quiz", *options):
    """Each code's details, joined."""
    found = {}
    for each in lab.claim(id, *options)["cautions"]:
        found[each["code"]] = found.get(each["code"], "") + each["detail"]
    return found


def meets(lab, *requirements, command=("verify-chain",), id=None, allow=()):
    words = [f"--require={each}" for each in requirements] + [f"--allow={each}" for each in allow]
    done = lab.cli("--json", *command, *words, *(["--cohort", id] if id else []))
    assert set(done.codes) <= {"unmet-requirement"} and done.code == bool(done.codes), done.out
    return done.code == 0


def script_cohort(lab, id="quiz", *, scorer=SCORER, lib=LIB, python="python", more=(), **settings):
    """A cohort file whose script imports lib.py. `more` has further frozen files."""
    files = {"score.py": scorer, "lib.py": lib, **dict(more)}
    for name, content in files.items():
        lab.write(f"{id}/{name}", content)
    item = next(iter(settings.get("answers", ANSWERS)))
    lab.write(f"{id}/ex.csv", f"item,expect,answer\n{item},accept,yes\n{item},reject,maybe\n")
    command = [*python.split(), "score.py"]
    plan = {"evaluator": "command@1", "command": command, "examples": "ex.csv"}
    return lab.cohort_file(id, plan=plan, files=list(files), **settings)
