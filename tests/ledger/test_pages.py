import random
from contextlib import closing
from dataclasses import dataclass, field
from hashlib import sha256

import pytest

from idkmesh_ledger.ledger.format.segments import Tail
from idkmesh_ledger.ledger.verify.pages import (
    BytesColumn,
    Column,
    HashTable,
    Page,
    Pages,
    dump_page,
    load_page,
    stored,
)
from idkmesh_ledger.ledger.verify.tree import Tree
from idkmesh_ledger.ledger.write.index import Index


def test_a_failed_block_leaves_no_trace_and_an_inner_one_spares_the_outer():
    pages = Pages()
    pages.put("list", [1])
    with pytest.raises(KeyError), pages.atomically():
        pages.edit("list").append(2)
        with pytest.raises(KeyError), pages.atomically():
            pages.edit("list").append(3)
            pages.edit("new", bytearray).extend(b"x")
            raise KeyError
        assert (pages.get("list"), pages.get("new")) == ([1, 2], None)
        with pages.atomically():
            pages.edit("list").append(4)
        raise KeyError
    assert [name for name, _ in pages.changes()] == ["list"]
    assert pages.get("list") == [1]


def test_a_column_is_zeros_wherever_nothing_was_set():
    column = Column(Pages(), "c", 2)
    column.set(2000, b"ab")
    column.set(3, b"cd")
    assert [column.get(at) for at in (2, 3, 4, 2000, 9000)] == [
        b"\0\0",
        b"cd",
        b"\0\0",
        b"ab",
        b"\0\0",
    ]
    assert column.between(3000, 9000) is None
    assert column.between(0, 2002) == bytes(6) + b"cd" + bytes(3992) + b"ab" + bytes(2)


def test_many_records_are_set_changed_and_read_across_pages():
    dice, column, model = random.Random(1), Column(Pages(), "c", 2), bytearray(2 * 7000)
    for start, count in [(1020, 4), (1023, 2), (2000, 2100), (0, 1024), (3071, 1)]:
        column.set(start, records := dice.randbytes(2 * count))
        model[2 * start : 2 * (start + count)] = records
    for at in [5120, 6143, 5121, 5120, 0, *dice.choices(range(5000), k=200)]:
        assert column.get(at) == model[2 * at : 2 * at + 2]
        column.set(at, record := dice.randbytes(2))
        model[2 * at : 2 * at + 2] = record
    assert b"".join(map(column.get, range(7000))) == column.between(0, 7000) == model


@pytest.mark.parametrize("buckets", [1, 3])
def test_records_added_at_once_tell_which_of_their_keys_have_several(buckets):
    table = HashTable(Pages(), "t", 2, 2, buckets)
    assert table.add_all([b"aa11", b"bbcc", b"aa22", b"cc33", b"dddd"]) == {b"aa"}
    assert table.add_all([b"ee44", b"bb55", b"11ee"]) == {b"bb"}
    assert table.add_all([b"ff66", b"ff66"]) == {b"ff"}
    assert table.add_all([]) == set()
    assert (table.find(b"aa"), table.find(b"bb")) == ([b"11", b"22"], [b"cc", b"55"])


def test_a_table_never_takes_part_of_a_value_for_a_key():
    table = HashTable(Pages(), "t", 2, 2, buckets=1)
    for key, value in [(b"aa", b"bb"), (b"cc", b"11"), (b"cc", b"22")]:
        table.add(key, value)
    assert (table.find(b"bb"), table.find(b"bc"), table.find(b"cc")) == ([], [], [b"11", b"22"])


def reference_root(leaves):
    if len(leaves) == 1:
        return sha256(b"\0" + leaves[0]).digest()
    split = 1 << (len(leaves) - 1).bit_length() - 1
    return sha256(b"\1" + reference_root(leaves[:split]) + reference_root(leaves[split:])).digest()


def test_tiles_give_the_root_of_every_earlier_size():
    leaves, tree = [b"%d" % number for number in range(2**16 + 300)], Tree(Pages())
    for index, leaf in enumerate(leaves):
        tree.append(index, leaf)
    for size in [*range(1, 20), 255, 256, 257, 511, 512, 1000, 2**16, len(leaves)]:
        assert tree.root(size) == reference_root(leaves[:size])


def test_a_page_is_fetched_once_and_a_change_is_saved_once():
    saved = {"list": dump_page([1]), "raw": dump_page(bytearray(b"x"))}
    pages = Pages(saved.get)
    assert pages.get("raw") is pages.get("raw")
    assert type(pages.get("raw")) is bytearray
    for number in (2, 3):
        pages.edit("list").append(number)
        assert dict(pages.changes()) == {"list": dump_page(list(range(1, number + 1)))}
        pages.mark_saved()
        assert dict(pages.changes()) == {}


def test_a_rollback_goes_back_to_the_start_and_the_page_can_be_changed_again():
    pages = Pages()
    pages.put("list", [1])
    with pytest.raises(KeyError), pages.atomically():
        pages.put("list", [2])
        pages.put("list", [3])
        raise KeyError
    pages.edit("list").append(4)
    assert pages.get("list") == [1, 4]


def test_a_range_that_ends_with_its_page_does_not_look_at_the_next():
    column = Column(Pages(), "c", 1)
    column.set(1024, b"x")
    assert column.between(0, 1024) is None


def test_leaves_added_at_once_fill_one_tile_after_another():
    leaves, tree = [b"%d" % number for number in range(512)], Tree(Pages())
    tree.extend(0, b"".join(sha256(b"\0" + leaf).digest() for leaf in leaves))
    assert tree.root(512) == reference_root(leaves)


def test_a_page_is_empty_until_it_is_written_and_reading_it_stores_nothing():
    pages = Pages()
    page = Page(pages, "list", list)
    assert (page.read(), list(pages.changes())) == ([], [])
    page.edit().append(1)
    assert (Page(pages, "list", list).read(), Page(pages, "other", list).read()) == ([1], [])
    page.write([2])
    assert page.read() == pages.get("list") == [2]


@pytest.mark.parametrize("content", [0, "", False, [], {}])
def test_a_page_that_holds_something_falsy_is_not_taken_for_an_empty_one(content):
    pages = Pages()
    Page(pages, "p", lambda: "unwritten").write(content)
    for each in (pages, Pages(dict(pages.changes()).get)):
        page = Page(each, "p", lambda: "unwritten")
        assert page.read() == page.edit() == content


@stored
@dataclass(frozen=True)
class Leaf:
    key: bytes
    weight: float | None


@stored
@dataclass
class Twig:
    leaves: dict[int, Leaf] = field(default_factory=dict)
    twigs: list["Twig"] = field(default_factory=list)


def grown():
    return Twig({7: Leaf(b"\xff", 0.5)}, [Twig({-1: Leaf(b"", None)})])


def test_a_rollback_restores_stored_dataclasses_however_deep_the_change():
    pages = Pages()
    page, unwritten = Page(pages, "twig", Twig), Page(pages, "other", Twig)
    page.write(grown())
    with pytest.raises(KeyError), pages.atomically():
        page.edit().twigs[0].leaves.clear()
        unwritten.edit().twigs.append(grown())
        assert page.read() != grown()
        raise KeyError
    assert (page.read(), unwritten.read()) == (grown(), Twig())


def test_stored_dataclasses_come_back_from_the_index(tmp_path):
    with closing(Index(tmp_path / "index.sqlite", "a layout")) as index:
        pages, _ = index.load()
        Page(pages, "twig", Twig).write(grown())
        index.save(pages, 1, Tail(0, 0))
    for layout, expected in (("a layout", grown()), ("another layout", Twig())):
        with closing(Index(tmp_path / "index.sqlite", layout)) as index:
            pages, _ = index.load()
            assert Page(pages, "twig", Twig).read() == expected


def test_only_a_class_that_is_marked_as_stored_is_loaded():
    data = dump_page(Leaf(b"", None))
    assert load_page(data) == Leaf(b"", None)
    with pytest.raises(KeyError, match="Loaf"):
        load_page(data.replace(b"Leaf", b"Loaf"))


def test_bytes_of_any_length_are_set_in_any_order_and_replaced():
    dice, pages, model = random.Random(1), Pages(), {}
    column = BytesColumn(pages, "c")
    for position in [1023, 1024, 1023, 9000, *dice.choices(range(3000), k=2000)]:
        model[position] = dice.randbytes(dice.choice([0, 1, 20, 300]))
        column.set(position, model[position])
    expected = [model.get(position, b"") for position in range(11_000)]
    reloaded = BytesColumn(Pages(dict(pages.changes()).get), "c")
    for each in (column, reloaded):
        assert list(map(each.get, range(11_000))) == expected


def test_a_rollback_restores_the_bytes_that_were_replaced():
    column = BytesColumn(pages := Pages(), "c")
    column.set(5, b"before")
    with pytest.raises(KeyError), pages.atomically():
        for position in (5, 6, 2000):
            column.set(position, b"undone")
        raise KeyError
    column.set(7, b"after")
    assert list(map(column.get, (5, 6, 7, 2000))) == [b"before", b"", b"after", b""]


def test_bytes_on_any_one_page_are_noticed():
    column = BytesColumn(Pages(), "c")
    assert not column.has_any(3000)
    column.set(1500, b"x")
    assert (column.has_any(1024), column.has_any(3000)) == (False, True)


def test_a_page_gives_back_a_dataclass_only_once_it_is_marked():
    @dataclass
    class Newcomer:
        count: int

    data = dump_page([Newcomer(3)])
    with pytest.raises(KeyError):
        load_page(data)
    stored(Newcomer)
    assert load_page(data) == [Newcomer(3)]
