import pytest

from idkmesh_ledger.core.rules.kinds import KINDS
from idkmesh_ledger.ledger.format.checkpoint import Checkpoint
from idkmesh_ledger.ledger.format.note import sign_note
from idkmesh_ledger.ledger.verify import holdings
from idkmesh_ledger.ledger.verify.shapes import require_shape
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


def test_what_only_later_rules_allow_asks_for_the_upgrade(monkeypatch):
    monkeypatch.setattr(
        "idkmesh_ledger.schemas.problem", lambda schema, value, rules=None: rules == 1
    )
    with refused("needs-upgrade"):
        require_shape("entries#plan", {}, 1, "plan")


def test_a_branch_is_under_the_rules_in_force_where_it_left(sketch):
    sketch.add("upgrade", rules=2)
    assert [sketch.chain.rules_after(seq) for seq in (0, 1)] == [1, 2]
    with sketch.chain.under_rules(1):
        assert sketch.chain.rules == 1
    assert sketch.chain.rules == 2


def test_a_second_signer_in_a_run_of_outcomes_is_checked_too(sketch):
    sketch.add("key", key=sketch.key("ann"), roles=["author"])
    freeze = sketch.frozen().id
    body = {"cohort": "quiz", "freeze": freeze, "arm": "A", "repeat": 1, "try": 1, "error": "x"}
    sketch.chain.append(sketch.sign("outcome", item="q1", **body))
    with refused("unauthorized"):
        sketch.chain.append(sketch.sign("outcome", by="ann", item="q2", **body))


def test_a_key_that_gives_up_a_role_lacks_it_at_once(sketch):
    sketch.add("key", key=sketch.key("ann"), roles=["admin"])
    sketch.chain.append(sketch.sign("key", key=sketch.key("author"), roles=["author"]))
    with refused("unauthorized"):
        sketch.chain.append(sketch.sign("key", key=sketch.key("author"), roles=["admin"]))


def test_a_checkpoint_of_another_origin_does_not_fit(sketch):
    with pytest.raises(ValueError, match="of the ledger other"):
        sketch.chain.check_prefix(Checkpoint("other", 1, sketch.chain.tree.root(1)))


def test_an_object_is_held_from_the_first_entry_that_names_it_and_stored_once(sketch):
    held, digest = sketch.chain.holdings, sketch.put(b"x")
    held.first_named = []
    for seq in (1, 2):
        held.hold(digest, holdings.NEEDED, seq)
    assert (held.first_named, list(held)) == ([digest], [(digest, holdings.NEEDED, 1)])


def test_records_that_end_in_rubbish_are_malformed(sketch):
    with refused("malformed"):
        list(sketch.chain.holdings.records(sketch.put("a", b"\xc1")))


def test_an_entry_lists_its_objects_once_and_in_order():
    low, high = ("b3:" + digit * 64 for digit in "01")
    listed = KINDS["outcome"].objects
    assert listed({"source": high, "patch": low, "logs": high}) == [bytes(32), b"\x11" * 32]
    assert listed({"source": high, "patch": low}) == [bytes(32), b"\x11" * 32]


def test_an_anchor_is_refused_unless_its_token_is_over_its_checkpoint(sketch):
    note = sign_note(sketch.chain.checkpoint(1).text, sketch.chain.origin, sketch.signers["author"])
    body = {"size": 1, "checkpoint": sketch.put(note.encode())}
    with refused("bad-anchor"):
        sketch.add("anchor", **body, timestamp=sketch.put(b"no token"))
    sketch.add("anchor", **body)


def test_a_newer_evaluator_is_not_called_malformed_for_its_fields(sketch):
    with refused("unsupported-version"):
        sketch.add("plan", evaluator="answer-key@99", newer=1)


def test_a_checkpoint_past_the_end_is_no_prefix(sketch):
    with pytest.raises(ValueError, match="it covers 2 entries"):
        sketch.chain.check_prefix(sketch.chain.checkpoint(1)._replace(size=2))
