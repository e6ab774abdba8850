"""What a later release adds to the schemas changes no finding on a ledger of rules 3."""

from copy import deepcopy
from functools import cache

import pytest

from idkmesh_ledger import schemas
from idkmesh_ledger.core.rules.kinds import KINDS
from idkmesh_ledger.ledger.format.segments import frame
from support.packs import chunk_of
from support.sketch import Sketch, example, refused

RIGHT = {"candidate": {"answer": "yes"}, "score": 1.0}
SLOT = {"item": "q1", "arm": "A", "repeat": 1, "try": 1}
NEW = {"mood": "calm"}


@pytest.fixture(params=["this release", "a later one"])
def sketch(request, monkeypatch):
    if request.param == "a later one":
        later = {name: deepcopy(schemas.load(name)) for name in ("entries", "manifests")}
        add_field(later)
        later["entries"]["$defs"]["appeal"] = {"since": 4, "type": "object"}
        monkeypatch.setitem(KINDS, "appeal", KINDS["burn"]._replace(since=4))
        monkeypatch.setattr(schemas, "load", later.__getitem__)
        monkeypatch.setattr(schemas, "_validator", cache(schemas._validator.__wrapped__))
    (sketch := Sketch(rules=3)).frozen(packed=True)
    return sketch


def add_field(part):
    """Every map with fixed fields gets one more, from rules 4."""
    for member in part.values() if isinstance(part, dict) else part:
        if isinstance(member, dict | list):
            add_field(member)
    if isinstance(part, dict) and part.get("additionalProperties") is False:
        part.setdefault("properties", {})["mood"] = {"since": 4}


def on_a_branch(sketch, kind, **body):
    about = {"cohort": "quiz", "freeze": sketch.cohort().freeze.id}
    return sketch.keep([sketch.entries[-1], sketch.sign(kind, **about, **body)])


def test_an_entry_with_a_later_field_is_malformed(sketch):
    with refused("malformed", "mood"):
        sketch.outcome(**NEW)


def test_a_manifest_with_a_later_field_is_malformed(sketch):
    with refused("malformed", "manifest"):
        sketch.calibrate(examples=[example() | NEW])


def test_a_kept_entry_with_a_later_field_contests_nothing(sketch):
    assert on_a_branch(sketch, "outcome", **SLOT, **RIGHT, **NEW) == [("outcome", "malformed")]
    assert (sketch.track().conflicts, sketch.track().tally.first) == (0, None)


def test_a_kept_source_with_a_later_field_dates_nothing(sketch):
    source = sketch.put({"name": "a.csv", "format": "table", "started": 1, **NEW})
    found = on_a_branch(sketch, "outcome", **SLOT, **RIGHT, source=source)
    assert (found, sketch.track().order) == ([("outcome", "malformed")], "chain-order")


def test_a_kept_pack_with_a_later_field_in_one_row_fills_no_slot(sketch):
    chunk = chunk_of([["q1", "A", 1, 1, RIGHT], ["q2", "A", 1, 1, RIGHT | NEW]])
    found = on_a_branch(sketch, "pack", chunks=sketch.put([sketch.put(chunk)]), count=2)
    assert found == [("pack", "malformed")]
    assert (sketch.track().conflicts, sketch.track().missing) == (1, 2)


def test_a_kept_fork_with_a_later_field_brings_no_branch(sketch):
    (other := sketch.branch()).outcome()
    entries = sketch.put(frame(entry.raw for entry in other.entries[-2:]))
    inner = sketch.sign("fork", entries=entries, holdings=sketch.put([]), **NEW)
    sketch.keep([sketch.entries[-1], inner])
    assert sketch.track().missing == 2


def test_a_strangers_entry_of_a_later_kind_contests_nothing(sketch, monkeypatch):
    sketch.key("stranger")
    with monkeypatch.context() as while_signing:
        while_signing.setitem(KINDS, "appeal", KINDS["burn"])
        entry = sketch.sign("appeal", by="stranger", cohort="quiz", cause="other")
    assert sketch.keep([sketch.entries[-1], entry]) == [("appeal", "unauthorized")]
    assert sketch.track().conflicts == 0


def frozen_under_rules_2(upgraded):
    """The ledger, and the start of a branch. Either may have an upgrade."""
    (sketch := Sketch(rules=2)).frozen()
    other = sketch.branch()
    if upgraded:
        {"here": sketch, "there": other}[upgraded].add("upgrade", rules=3)
    return sketch, other


@pytest.mark.parametrize(("upgraded", "conflicts"), [(None, 0), ("here", 1), ("there", 1)])
def test_a_kept_field_of_rules_3_contests_only_in_a_ledger_of_rules_3(upgraded, conflicts):
    sketch, other = frozen_under_rules_2(upgraded)
    about = {"cohort": "quiz", "freeze": sketch.cohort().freeze.id}
    forged = other.sign("outcome", **about, **SLOT, **RIGHT, unread=sketch.put(b"fields"))
    found = sketch.keep([*other.entries, forged])
    assert (found, sketch.track().conflicts) == ([("outcome", "needs-upgrade")], conflicts)


@pytest.mark.parametrize(("upgraded", "conflicts"), [(None, 0), ("here", 1), ("there", 1)])
def test_a_kept_cohort_with_no_arm_contests_only_in_a_ledger_of_rules_3(upgraded, conflicts):
    sketch, other = frozen_under_rules_2(upgraded)
    forged = other.sign("cohort", **sketch.cohort().definition.body | {"arms": []})
    assert len(sketch.keep([*other.entries, forged])) == 1
    assert sketch.track().conflicts == conflicts


def test_a_source_is_held_to_the_rules_of_its_cohort():
    (sketch := Sketch(rules=2)).frozen()
    with refused("needs-upgrade", "source manifest"):
        sketch.outcome(source=sketch.put({"name": "a.csv", "format": "table", "as_is": True}))
