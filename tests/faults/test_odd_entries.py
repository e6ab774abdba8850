"""One odd value in a correctly signed history. FAULTS_EFFORT=50 tries fifty times as many."""

import os
import random
import shutil
import traceback
from pathlib import Path

import pytest
from faults.commands import EFFORT, MESH
from faults.disk import image_of, restore

import idkmesh_ledger
from idkmesh_ledger.ledger.format.encoding import decode_records, encode
from idkmesh_ledger.ledger.format.segments import frame, segment_name
from idkmesh_ledger.store.objects import object_name
from support.forgery import Forger
from support.lab import Lab, rows
from support.tsa import Authority

GONE = object()
ODD = [
    None,
    True,
    0,
    -1,
    1.0,
    0.5,
    2**63,
    1e308,
    5e-324,
    "",
    "x",
    "\0",
    "all",
    "../x",
    [],
    {},
    [[]],
]


def _table(lab):
    idkmesh_ledger.new_key(lab.folder / "k")
    lab.ok("key", "add", "k.pub", "--role", "runner", "--name", "ci")
    criterion = {"let": {"t": 'mean("A", "t")'}, "pass_if": "t > 1", "voids": True}
    lab.ok("append", "cohort", lab.cohort_file(metrics=["t"], retries=1, criterion=criterion))
    lab.ok("calibrate", "quiz", lab.write("e.csv", "item,expect,answer\nq1,accept,yes\n"))
    lab.ok("freeze", "quiz")
    lab.ok("anchor", "--request", "request.tsq")
    reply = Authority(lab.folder / "tsa").reply((lab.folder / "request.tsq").read_bytes())
    lab.ok("anchor", "--response", lab.write("reply.tsr", reply))
    shutil.copytree(lab.place, lab.folder / "copy")
    lab.ok("append", "disclosure", "quiz", "--text", "elsewhere", "--ledger", "copy")
    with lab.open() as ledger, ledger.run("quiz", arm="A", detach=True) as run:
        run.record([{"item": "q1", "error": "crashed"}, {"item": "q2", "answer": "no", "t": 1}])
    lab.ok(
        "append", "redaction", Forger(lab.place).last("outcome").body["detached"], "--reason", "x"
    )
    lab.record([{**row, "t": 2.5} for row in rows("A", items=["q1"])])
    lab.ok("rejoin", "copy")
    lab.ok("append", "disclosure", "quiz", "--text", "flawed", "--item", "q3", "--void")
    lab.ok("verdict", "quiz", "--incomplete", "out of time")
    lab.ok("append", "burn", "quiz", "--cause", "other", "--reason", "flawed")
    lab.ok(
        "freeze", lab.cohort_file("next"), "--supersedes", "quiz", "--seen", "q1", "--seen", "q2"
    )


def _sealed(lab):
    lab.ok("append", "cohort", lab.cohort_file(sealed=["key.json", "items.jsonl"]))
    lab.ok("calibrate", "quiz", lab.write("e.csv", "item,expect,answer\nq1,accept,yes\n"))
    lab.ok("freeze", "quiz")
    lab.record(rows("A", items=["q1"]))
    lab.ok("append", "reveal", "quiz")
    lab.freeze("harness", topic="other", plan={"evaluator": "reported@1"})
    lab.record([{"item": "q1", "arm": "A", "score": 0.5}], "harness")


def _mesh(lab):
    root = Path(shutil.copytree(MESH, lab.folder / "mesh"))
    lab.ok("append", "cohort", root / "v4/cohort.json", "--root", root)
    lab.ok("calibrate", "tally/v4", root / "examples.csv")
    lab.ok("freeze", "tally/v4")
    patch = shutil.copyfile(root / "patches/1-fix.patch", lab.folder / "fix.patch")
    lab.ok("append", "outcome", "tally/v4", patch, "--item", "1-path-boundary")
    lab.ok("verdict", "tally/v4", "--incomplete", "out of time")


class Mutator:
    def __init__(self, place):
        self.place, self.forger = place, Forger(place)
        self.entries = self.forger.entries()
        self.sites = [(e.seq, path) for e in self.entries for path in self._paths(e.body) if path]
        # A value of the right type from elsewhere gets past the schemas, as few odd ones do.
        self.known = [self._at(self.entries[seq].body, path) for seq, path in self.sites]

    def _opened(self, value):
        """The members of a list, a map, or the manifest that a digest names."""
        if isinstance(value, str) and value.startswith("b3:") and len(value) == 67:
            try:
                records = list(decode_records([(self.place / object_name(value)).read_bytes()]))
            except (OSError, ValueError):
                return {}
            return dict(enumerate(records)) if isinstance(records[0], list | dict) else {}
        if isinstance(value, list):
            return dict(enumerate(value))
        return dict(value) if isinstance(value, dict) else {}

    def _paths(self, value, path=()):
        yield path
        for key, member in self._opened(value).items():
            if isinstance(key, str) or key < 2:
                yield from self._paths(member, (*path, key))

    def _at(self, value, path):
        return self._at(self._opened(value)[path[0]], path[1:]) if path else value

    def _changed(self, value, path, odd):
        if not path:
            return odd
        members = self._opened(value)
        members[path[0]] = self._changed(members.get(path[0]), path[1:], odd)
        members = {key: member for key, member in members.items() if member is not GONE}
        if isinstance(value, str):
            return self.forger.put(b"".join(map(encode, members.values())))
        return members if isinstance(value, dict) else list(members.values())

    def choose(self, chance):
        seq, path = chance.choice(self.sites)
        old = self._at(self.entries[seq].body, path)
        if (isinstance(old, dict) and chance.random() < 0.3) or (
            len(path) == 1 and chance.random() < 0.1
        ):
            number = chance.randrange(len(self.sites))  # a field that belongs somewhere else
            base = path if isinstance(old, dict) else ()
            return seq, (*base, str(self.sites[number][1][-1])), self.known[number]
        alike = [value for value in self.known if type(value) is type(old)]
        if str(old).startswith("b3:"):
            alike = [value for value in alike if value.startswith("b3:")]
        twists = [old * 2] if isinstance(old, list | str) else []
        twists += [float(old), old + 1] if type(old) is int else []
        return seq, path, chance.choice(chance.choice([ODD, alike, [GONE, *twists]]))

    def write(self, seq, path, odd, keep_later):
        """Later entries follow the new ids, so that the odd value is built on."""
        new, renamed = self.entries[:seq], {}
        for entry in self.entries[seq : None if keep_later else seq + 1]:
            body = {k: renamed.get(v, v) if type(v) is str else v for k, v in entry.body.items()}
            body = self._changed(body, path, odd) if entry.seq == seq else body
            new.append(self.forger.sign(entry.kind, body, new[-1] if new else None, entry.time))
            renamed[entry.id] = new[-1].id
        for segment in self.place.glob("log/*/*.seg"):
            segment.unlink()
        (self.place / segment_name(0)).write_bytes(frame(entry.raw for entry in new))
        self.forger.sign_checkpoint()


@pytest.mark.parametrize("build", [_table, _sealed, _mesh], ids=["table", "sealed", "IDKMesh"])
def test_an_odd_value_gives_a_finding_or_a_pass_and_never_a_traceback(build, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    build(lab := Lab(tmp_path))
    lab.ok("reproduce")
    mutator, image, chance = Mutator(lab.place), image_of(lab.place), random.Random(1)
    codes, crashes = set(), {}
    for _ in range(60 * EFFORT):
        restore(lab.place, image)
        mutation = mutator.choose(chance)
        try:
            mutator.write(*mutation, keep_later=chance.random() < 0.5)
        except (ValueError, TypeError, KeyError, AttributeError):
            continue  # not even a modified client can name such objects, or such an origin
        try:
            done = lab.cli("verify-chain", "--json")
            codes.add(done.code)
            assert done.code == 0 or (done.code in (1, 3) and done.codes), done.out
            if done.code == 0:
                assert lab.cli("verify-chain").code == 0
                done = lab.cli("reproduce", "--json")
                assert done.code in (0, 1, 3), done.out
        except Exception as error:
            where = traceback.extract_tb(error.__traceback__)[-1]
            kind = mutator.entries[mutation[0]].kind
            crashes[f"{where.filename}:{where.lineno}"] = f"{kind} {mutation!r:.200} {error!r:.300}"
    assert not crashes, "\n".join(f"{where} {what}" for where, what in crashes.items())
    assert codes >= {0, 1}
