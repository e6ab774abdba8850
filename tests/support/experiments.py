"""A scripted cohort, and ways to look inside a ledger."""

import os
import time

from support.lab import ANSWERS, files_of

# Right when the answer is the key's, in any case. MARK says that it ran; other words misbehave.
SCRIPT = """\
import json, pathlib, sys, time
key = json.loads(pathlib.Path("key.json").read_text())
for line in sys.stdin:
    request = json.loads(line)
    answer = request["candidate"].get("answer", "")
    if answer.startswith("MARK "):
        pathlib.Path(answer[5:]).touch()
    if answer == "CRASH":
        raise RuntimeError("out of luck")
    if answer == "HANG":
        time.sleep(60)
    score = {"NONSENSE": "fine", "TOO MUCH": 7}.get(answer)
    right = answer.lower() == key[request["item"]["id"]].lower()
    print(json.dumps({"score": score or right}), flush=True)
"""


def example(item, expect, answer, kind="", **more):
    return {"item": item, "expect": expect, "class": kind, "answer": answer, **more}


def scripted(lab, id="quiz", *, examples=(), plan=None, answers=ANSWERS, **settings):
    """The file of a command@1 cohort, with two sound examples and these."""
    sound = [example("q1", "accept", answers["q1"], "right"), example("q2", "reject", "?", "wrong")]
    lab.write(f"{id}/score.py", SCRIPT)
    lab.write(f"{id}/examples.jsonl", [*sound, *examples])
    command = {"evaluator": "command@1", "command": "python score.py", "examples": "examples.jsonl"}
    plan = {**command, **(plan or {})}
    return lab.cohort_file(id, answers=answers, plan=plan, **{"files": ["key.json"], **settings})


def every_byte(lab):
    return b"\0".join(name.encode() + data for name, data in files_of(lab.place).items())


def backdate(path, seconds=3600):
    os.utime(path, (time.time() - seconds,) * 2)
    return path


def arm_figures(result, *names):
    return [tuple(arm[name] for name in names) for arm in result["arms"]]


def cautions(lab, code, command="verify-chain"):
    """The details of the only cohort's cautions of one code."""
    (claim,) = lab.ok(command)["cohorts"]
    return [each["detail"] for each in claim["cautions"] if each["code"] == code]
