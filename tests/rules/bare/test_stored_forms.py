"""How an outcome, a box's rows and a result file are stated, compared and read back."""

import pytest

from idkmesh_ledger.core.model.boxes import header_of, rows_in
from idkmesh_ledger.core.model.keys import changed_items, key_in_form
from idkmesh_ledger.core.model.outcome import content_hash, payload_of
from idkmesh_ledger.core.model.stored_files import file_content
from idkmesh_ledger.ledger.format.compression import FRAME_BYTES, compress
from idkmesh_ledger.ledger.format.entry import sign_entry
from idkmesh_ledger.ledger.format.segments import frame
from idkmesh_ledger.store.objects import ObjectError, digest_of
from support.sketch import NOTHING, outcome_saying, refused


@pytest.mark.parametrize(
    "payload",
    [
        {"error": "timeout"},
        {"candidate": {"answer": "no"}, "note": "too short", "score": 0.0},
        {"detached": NOTHING, "metrics": {"tokens": 3}, "values": {"size": 1}},
    ],
)
def test_a_payload_has_all_that_the_outcome_says_and_no_empty_field(payload):
    assert payload_of(outcome_saying(payload)) == payload


def test_an_attempts_documents_are_only_its_objects():
    assert outcome_saying({"patch": NOTHING, "score": 1.0}).documents == {"patch": NOTHING}


@pytest.mark.parametrize(
    ("one", "other", "are_alike"),
    [
        ({"values": {"x": 1}}, {"values": {"x": 1.0}}, True),
        ({"values": {"x": 1}}, {"values": {"x": 2}}, False),
        ({"values": {"x": 1}}, {"values": {"x": "1"}}, False),
        ({"values": {"x": 1}}, {"values": {"y": 1}}, False),
        ({"values": {"x": 1, "y": "a"}}, {"values": {"y": "a", "x": 1}}, True),
        ({"metrics": {"x": 1, "y": 2}}, {"metrics": {"y": 2, "x": 1}}, True),
        ({"metrics": {"x": 1, "y": 2}}, {"metrics": {"x": 2, "y": 1}}, False),
    ],
)
def test_outcomes_are_alike_by_their_figures_in_any_order(one, other, are_alike):
    assert (content_hash(outcome_saying(one)) == content_hash(outcome_saying(other))) == are_alike


def test_no_item_changes_between_a_key_and_none(sketch):
    old, new = sketch.put("yes", "yes"), sketch.put("yes", "no")
    assert changed_items(sketch.chain, old, new) == [1]
    assert changed_items(sketch.chain, None, new) == changed_items(sketch.chain, old, None) == []


def test_a_key_keeps_an_items_texts_if_any_has_a_character_that_unicode_changed(sketch):
    capital = "\ua7cb"  # it came with Unicode 16
    key = key_in_form(sketch.chain, sketch.put("no", f"a{capital}", ["no", capital]), "a form")
    key.take(3, lambda record: b"")
    assert list(map(key.dependent_texts, range(3))) == [[], [f"a{capital}"], ["no", capital]]


def test_each_outcome_of_a_run_of_entries_lists_the_objects_that_its_body_names(sketch):
    sketch.frozen()
    branch = sketch.branch()
    first = branch.outcome()
    second = branch.outcome(item="q2", detached=sketch.put(b"a long candidate"))
    sketch.branch().chain.extend([first, second])
    author = sketch.signers["author"]
    unlisted = sign_entry(author, "outcome", second.body, [], second.prev, second.seq, second.time)
    with refused("malformed", "`objects`"):
        sketch.chain.extend([first, unlisted])


def test_a_boxs_row_that_is_cut_short_is_named():
    body = {"arm": "ann/1", "freeze": NOTHING, "key": "a key"}
    with refused("bad-box", "row 0 cannot be read"):
        list(rows_in(frame([header_of(body), b"a row"])[:-1], body, slots=1, rules=3))


def test_a_compressed_file_with_anything_after_it_is_refused(sketch):
    content = bytes(FRAME_BYTES)
    source = {"file": digest_of(content), "compressed": sketch.put(compress(content))}
    assert b"".join(file_content(sketch.chain, source)) == content
    with refused("source-mismatch", "cannot be unpacked"):
        list(file_content(sketch.chain, source | {"compressed": sketch.put(compress(content), 0)}))


def test_a_damaged_copy_of_a_compressed_file_is_not_blamed_on_its_signer(sketch):
    def damaged(digest):
        yield from [bytes(FRAME_BYTES)] * 5
        raise ObjectError(digest, "it does not have its digest")

    sketch.stream = damaged
    with pytest.raises(ObjectError):
        list(file_content(sketch.chain, {"file": NOTHING, "compressed": NOTHING}))
