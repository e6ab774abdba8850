"""Item sets and keys, from their manifests."""

import pytest

from idkmesh_ledger.core.state import items
from idkmesh_ledger.ledger.format.encoding import encode
from support.sketch import NOTHING, refused


@pytest.mark.parametrize(
    "record", [["q2", ""], ["", "", {}], [2, "", {}], ["q2", 2, {}], ["q2", "", []]]
)
def test_an_item_is_an_id_a_group_and_a_row(sketch, record):
    with refused("malformed", "a malformed record"):
        sketch.draft(items=sketch.put(2, ["q1", "", {}], record))


def test_one_sealed_row_seals_a_set_wherever_it_stands(sketch):
    mixed = items.table_items(sketch.chain, sketch.put(2, ["q1", "", None], ["q2", "", {}]))
    runs = [(["q1"], [""], [bytes(items._WIDTH)]), (["q2"], [""], [items.identity("q2", "", {})])]
    parted = items.add_item_set(sketch.chain.pages, NOTHING, 2, runs)
    assert mixed.record["sealed"] and parted.record["sealed"]


def test_an_id_without_a_group_keeps_its_slash():
    assert items.identity("/q1", "", {}) != items.identity("q1", "", {})
    assert items.identity("x/q1", "x", {}) == items.identity("q1", "", {})


def test_a_criterion_reads_the_first_of_several_answers(sketch):
    assert list(items.first_answers(sketch.chain, sketch.put(["ab", "c"], "de"))) == ["ab", "de"]


def test_ids_are_found_in_a_stretch_and_out_of_one(sketch, monkeypatch):
    monkeypatch.setattr(items, "_SHORT_STRETCH", 1)
    parts = ["ab", "cd", "ef"]
    runs = [(list(ids), ["", ""], [items.identity(id, "", {}) for id in ids]) for ids in parts]
    found = items.add_item_set(sketch.chain.pages, NOTHING, 6, runs)
    for ids in ("abcdef", "bcde", "cd", "acbd", "zbc", "azc", "efz", "fa"):
        wanted = [None if id == "z" else "abcdef".index(id) for id in ids]
        assert list(found.positions_of(ids)) == wanted


def test_a_source_has_one_set(sketch):
    runs = [(["q1"], [""], [items.identity("q1", "", {})])]
    sets = [items.add_item_set(sketch.chain.pages, NOTHING, 1, runs) for _ in range(2)]
    assert [each.number for each in sets] == [0, 0]


def test_the_first_id_that_is_listed_twice_is_named_by_its_places(sketch):
    with refused("malformed", "as items 1 and 4"):
        items.table_items(sketch.chain, sketch.items("abba"))


def test_sealed_items_are_shared_with_no_other_set(sketch):
    items.table_items(sketch.chain, sketch.items("ab", is_sealed=True))
    other = items.table_items(sketch.chain, sketch.items("cd", is_sealed=True))
    assert other.record["overlaps"] == []


@pytest.mark.parametrize("row", [{}, {"text": "why?"}, None])
def test_a_set_is_bare_if_every_item_is_only_an_id(sketch, row):
    found = items.table_items(sketch.chain, sketch.put(2, ["q1", "", {}], ["q2", "", row]))
    assert found.record["bare"] == (row == {})


def test_a_key_that_is_read_in_parts_has_one_answer_an_item(sketch, monkeypatch):
    monkeypatch.setattr(sketch, "stream", lambda digest: map(encode, "abc"))
    with refused("malformed", "one answer an item"), sketch.chain.pages.atomically():
        items.add_key(sketch.chain, NOTHING, 2)
    items.add_key(sketch.chain, NOTHING, 3)
