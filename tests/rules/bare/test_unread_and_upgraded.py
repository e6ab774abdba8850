"""What rules 3 adds to a delivery: fields that were set aside, and more in a manifest."""

import pytest

from idkmesh_ledger.core.model.unread import unread_at
from support.packs import chunk_of
from support.sketch import Sketch, refused

RIGHT = {"candidate": {"answer": "yes"}, "score": 1.0}


def outcome(sketch, item, unread):
    return sketch.outcome(item=item, unread=unread)


def pack(sketch, item, unread):
    chunk = sketch.put(chunk_of([[item, "A", 1, 1, RIGHT]]))
    return sketch.about("pack", chunks=sketch.put([chunk]), count=1, unread=unread)


@pytest.mark.parametrize("deliver", [outcome, pack])
def test_unread_fields_are_found_by_the_entry_that_names_them(deliver):
    (sketch := Sketch(rules=3)).frozen(packed=True)
    fields = sketch.put(b"fields")
    naming, plain = deliver(sketch, "q1", fields), deliver(sketch, "q2", None)
    assert unread_at(sketch.chain, naming.seq) == [fields]
    assert unread_at(sketch.chain, plain.seq) == []


def test_an_upgrade_lets_only_later_cohorts_have_a_source_of_rules_3():
    (sketch := Sketch(rules=2)).frozen("earlier")
    sketch.add("upgrade", rules=3)
    sketch.frozen("later", ids=("q3", "q4"))
    source = sketch.put({"name": "a.csv", "format": "table", "as_is": True})
    with refused("needs-upgrade", "source manifest"):
        sketch.outcome("earlier", source=source)
    sketch.outcome("later", "q3", source=source)
    assert sketch.track("later").tally.outcomes == 1
