"""A researcher's folder with a ledger in it, driven through the command line or the API."""

import io
import json
import subprocess
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import idkmesh_ledger
from idkmesh_ledger.cli import main
from idkmesh_ledger.ledger.verify.administration import NEWEST_RULES

ANSWERS = {"q1": "yes", "q2": "no", "q3": "yes", "q4": "no"}
GATE = {"let": {"b": 'wins("B", "A")', "c": 'wins("A", "B")'}, "pass_if": "b - c >= 2"}
PROGRAM = [sys.executable, "-m", "idkmesh_ledger"]


class Done(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def codes(self):
        return [finding["code"] for finding in self.json["findings"]]


def files_of(folder):
    """Every file's content, to show that nothing was written."""
    paths = sorted(path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def rows(arm, wrong=(), items=tuple(ANSWERS)):
    """One arm's outcome rows: right, except for the items in `wrong`."""
    return [
        {"item": item, "arm": arm, "answer": "maybe" if item in wrong else ANSWERS[item]}
        for item in items
    ]


class Lab:
    def __init__(self, folder, *, init=True, rules=NEWEST_RULES):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.place = self.folder / "idkmesh.ledger"
        if init:
            with patch("idkmesh_ledger.write.keys.NEWEST_RULES", rules):
                idkmesh_ledger.init(self.place)

    def write(self, name, content):
        """Bytes, text, rows (.jsonl) or any other JSON value."""
        if name.endswith(".jsonl") and isinstance(content, list):
            content = "".join(json.dumps(row) + "\n" for row in content)
        elif not isinstance(content, str | bytes):
            content = json.dumps(content)
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def cli(self, *arguments):
        """A command, run in this process from the lab's folder."""
        out, err = io.TextIOWrapper(io.BytesIO(), encoding="utf-8"), io.StringIO()
        with chdir(self.folder), redirect_stdout(out), redirect_stderr(err):
            code = main([str(argument) for argument in arguments])
        out.flush()
        return Done(code, out.buffer.getvalue().decode(errors="replace"), err.getvalue())

    def spawn(self, *arguments, **options):
        """The same, as a process of its own."""
        command = [*PROGRAM, *map(str, arguments)]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, **options)
        return Done(done.returncode, done.stdout, done.stderr)

    def ok(self, *arguments):
        """A command that must succeed. Gives its JSON."""
        done = self.cli("--json", *arguments)
        assert done.code == 0, done.out
        return done.json

    def refused(self, *arguments, exit_code=1):
        """A command that must fail and leave the ledger as it was. Gives its first finding."""
        before = files_of(self.place)
        done = self.cli("--json", *arguments)
        assert (done.code, done.json["ok"]) == (exit_code, False), done.out
        assert files_of(self.place) == before
        return done.json["findings"][0]

    def open(self, **options):
        return idkmesh_ledger.Ledger(self.place, **options)

    def cohort_file(self, id="quiz", *, answers=ANSWERS, topic="quiz", **settings):
        """A two-arm answer-key cohort. Cohorts with one `topic` share their items."""
        items = [{"id": item, "question": f"{topic} {item}?"} for item in answers]
        self.write(f"{id}/items.jsonl", items)
        self.write(f"{id}/key.json", answers)
        defaults = {
            "id": id,
            "items": "items.jsonl",
            "arms": ["A", "B"],
            "plan": {"evaluator": "answer-key@1", "key": "key.json"},
            "criterion": GATE,
        }
        return self.write(f"{id}/cohort.json", {**defaults, **settings})

    def freeze(self, id="quiz", **settings):
        return self.ok("freeze", self.cohort_file(id, **settings))

    def record(self, outcome_rows, id="quiz"):
        return self.ok("append", "outcome", id, self.write("results.jsonl", outcome_rows))

    def conclude(self, id="quiz", **settings):
        """A whole experiment, which arm B wins."""
        self.freeze(id, **settings)
        self.record(rows("A", wrong=("q1", "q2")) + rows("B"), id)
        return self.ok("verdict", id)

    def claim(self, id="quiz", *options):
        return self.ok("verify-chain", "--cohort", id, *options)["cohorts"][0]

    def findings(self, *options):
        """The code and seq of each finding of `verify-chain`."""
        found = self.cli("verify-chain", "--json", *options).json["findings"]
        return [(finding["code"], finding["seq"]) for finding in found]
