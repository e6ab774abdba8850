import pytest

from idkmesh_ledger.ledger.verify import holdings
from support.sketch import Sketch, refused


def test_an_origin_must_fit_in_a_checkpoint():
    with refused("malformed", "origin"):
        Sketch(origin="two words")


def test_there_is_one_genesis(sketch):
    with refused("malformed", "must be the genesis"):
        sketch.add("genesis", **sketch.entries[0].body)


@pytest.mark.parametrize(
    ("key", "roles", "replaces"),
    [
        ("ann", ["admin"], "author"),
        ("new", [], None),
        ("new", ["runner"], "stranger"),
        ("new", ["runner"], "gone"),
        ("gone", ["runner"], None),
    ],
)
def test_a_new_key_has_a_role_and_replaces_only_a_current_one(sketch, key, roles, replaces):
    for name, given in (("ann", ["runner"]), ("gone", ["runner"]), ("gone", [])):
        sketch.add("key", key=sketch.key(name), roles=given)
    with refused("bad-key"):
        sketch.add(
            "key", key=sketch.key(key), roles=roles, replaces=replaces and sketch.key(replaces)
        )


def test_no_rule_can_rest_on_a_redacted_object(sketch):
    sketch.frozen()
    file = sketch.put(b"secret")
    sketch.outcome(source=sketch.put({"name": "a.csv", "format": "table", "file": file}))
    sketch.redact(file)
    with refused("bad-redaction", "already redacted"):
        sketch.redact(file)
    with refused("missing-object"):
        sketch.draft("next", texts={"notes.txt": "secret"})


def test_an_object_is_read_whole_only_up_to_the_limit(sketch, monkeypatch):
    monkeypatch.setattr(holdings, "MAX_READ_BYTES", 3)
    assert sketch.chain.holdings.read(sketch.put(b"abc")) == b"abc"
    with refused("malformed"):
        sketch.chain.holdings.read(sketch.put(b"abcd"))


def test_a_branchs_upgrade_to_the_rules_in_force_changes_no_history(sketch):
    other = sketch.branch()
    for side in (sketch, other):
        side.add("upgrade", rules=2)
    assert sketch.keep(other) == []
    assert sketch.chain.pages.get("rules") == [[0, 1], [1, 2]]
