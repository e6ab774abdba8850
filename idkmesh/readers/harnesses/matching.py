"""Ties the cases in a harness's file to frozen items, by content wherever both sides have it."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from idkmesh_ledger.core.model.items import Item
from idkmesh_ledger.messages import shown
from idkmesh_ledger.readers.harnesses.copies import fingerprint, same, texts_in
from idkmesh_ledger.readers.known_items import unknown_item
from idkmesh_ledger.readers.rows import MismatchError, Source
from idkmesh_ledger.readers.tables.names import listed, loose_name
from idkmesh_ledger.readers.tables.values import Fields, Json

_REMEDY = "Run the harness on the frozen items, or freeze a new cohort for these."


class Case(NamedTuple):
    """One item as the harness saw it, however many results it has."""

    place: str
    id: str | None  # the dataset's own, if the file has it
    position: int | None  # from 0, in the order in which the harness read the dataset
    content: Mapping[str, Json]  # by the frozen items' field names
    numbered: bool = False  # the id may be only the harness's count, which content overrules
    hidden: frozenset[str] = frozenset()  # fields that the harness replaced with a stand-in
    test: str | None = None  # cases of one test may share an item, as its repeats


def _local_id(item: Item) -> str:
    """The item's id without its group."""
    return item.id.removeprefix(f"{item.group}/") if item.group else item.id


class Catalogue:
    """The frozen items that a file can be about: those of its task's group, or else all."""

    def __init__(self, source: Source, task: str | None, warnings: list[str]) -> None:
        self._name, self._warnings = source.name, warnings
        self._only_known = source.options.only_known
        every = source.frozen.items()
        self.items = [item for item in every if task and item.group == task] or list(every)
        self.fields = list(dict.fromkeys(key for item in self.items for key in item.row or ()))
        self._by_id: defaultdict[str, list[Item]] = defaultdict(list)
        self._by_position: defaultdict[int | None, list[Item]] = defaultdict(list)
        self._frozen_values: dict[str, set[Hashable]] = {}
        sizes: defaultdict[str, int] = defaultdict(int)
        self._named_groups = set()  # the others' ids are positions
        for item in self.items:
            for name in {item.id, _local_id(item)}:
                self._by_id[name].append(item)
            self._by_position[sizes[item.group]].append(item)
            if _local_id(item) != str(sizes[item.group]):
                self._named_groups.add(item.group)
            sizes[item.group] += 1

    def in_frozen_names(self, fields: Mapping[str, Json]) -> Fields:
        """`fields`, with keys spelled as the items spell them: a CSV's headers were normalised."""
        if fields.keys() <= set(self.fields):
            return dict(fields)
        spelling = {loose_name(field): field for field in self.fields if field not in fields}
        return {spelling.get(loose_name(key), key): value for key, value in fields.items()}

    def pointed_at(self, case: Case) -> list[Item]:
        """The items that the case's id names or, where ids are positions, its position."""
        named = self._by_id.get(case.id or "", [])
        if named and not case.numbered:
            return named
        placed = self._by_position.get(case.position, []) if case.position is not None else []
        by_id = [item for item in named if item.group in self._named_groups]
        by_position = [item for item in placed if item.group not in self._named_groups]
        return by_id + by_position

    def tie(self, cases: Sequence[Case], fields: Sequence[str]) -> list[str]:
        """The id of each case's item. The two must agree in `fields`, and no item serves twice."""

        @cache
        def by_content(compared: tuple[str, ...]) -> dict[Hashable, list[Item]]:
            found = defaultdict(list)
            for item in self.items:
                if item.row and _comparable(item, compared):
                    found[fingerprint([item.row.get(field) for field in compared])].append(item)
            return found

        taken: dict[str, Case] = {}
        ids: dict[int, str] = {}
        undecided: dict[int, list[Item]] = {}
        by_id_alone = []
        for index, case in enumerate(cases):
            compared = tuple(field for field in fields if field not in case.hidden)
            # In a whole run, a case that was hidden entirely is known by its position.
            by_position = bool(case.hidden) and len(cases) == len(self.items)
            match = self._pointed_match(case, compared, by_position)
            if match is None:
                content = fingerprint([case.content.get(field) for field in compared])
                undecided[index] = by_content(compared).get(content, [])
                continue
            ids[index] = self._take(match, case, taken)
            if not _comparable(match, fields):
                by_id_alone.append(match)
        # Only now, so that a twin without a pointer cannot take the item of one that has it.
        for index, alike in undecided.items():
            item = self._content_match(cases[index], fields, alike, taken)
            case = cases[index]
            ids[index] = self._take(item, case, taken) if item else unknown_item(case.place)
        self._warn_of_ids(by_id_alone, carries_content=True)
        return [ids[index] for index in range(len(cases))]

    def by_name(self, aliases: Callable[[str], Iterable[str]]) -> dict[str, dict[str, Item]]:
        """The items, by id, that each id or alias can stand for."""
        known: defaultdict[str, dict[str, Item]] = defaultdict(dict)
        for item in self.items:
            for alias in (item.id, *aliases(_local_id(item))):
                known[alias][item.id] = item
        return dict(known)

    def tie_names(
        self, names: Iterable[tuple[str, Sequence[str]]], known: Mapping[str, Mapping[str, Item]]
    ) -> list[str]:
        """The item id for each place in a file that has ids only. A place's names go best first."""
        taken: dict[str, Case] = {}
        items, ids = [], []
        for place, spellings in names:
            case = Case(place, spellings[0], None, {})
            found = next((list(known[name].values()) for name in spellings if name in known), [])
            if not found and self._only_known:
                ids.append(unknown_item(place))
                continue
            if len(found) != 1:
                raise self._ambiguous(case, found) if found else self._unknown(case)
            ids.append(self._take(found[0], case, taken))
            items.append(found[0])
        self._warn_of_ids(items, carries_content=False)
        return ids

    def hide_stand_ins(self, case: Case, is_stand_in: Callable[[str], object]) -> Case:
        """The case, with the fields that hold a harness's stand-in marked as hidden.

        A value that was frozen in that form is no stand-in.
        """
        content = self.in_frozen_names(case.content)
        hidden = frozenset(
            field
            for field, value in content.items()
            if any(map(is_stand_in, texts_in(value)))
            and fingerprint(value) not in self._values(field)
        )
        return case._replace(content=content, hidden=hidden)

    def _values(self, field: str) -> set[Hashable]:
        if field not in self._frozen_values:
            rows = (item.row for item in self.items if item.row)
            self._frozen_values[field] = {fingerprint(row.get(field)) for row in rows}
        return self._frozen_values[field]

    def _pointed_match(self, case: Case, fields: Sequence[str], by_position: bool) -> Item | None:
        """The item that the case's id or position points at, if the case can be taken for it."""
        pointed = self.pointed_at(case)
        unchecked = [item for item in pointed if not _comparable(item, fields)]
        checked = [item for item in pointed if item not in unchecked]
        agreeing = [item for item in checked if not _differences(item, case, fields)]
        if len(agreeing) > 1 or (not agreeing and unchecked and len(pointed) > 1):
            raise self._ambiguous(case, agreeing or pointed)
        if agreeing:
            return agreeing[0]
        # A position proves nothing about an item whose content is known and cannot be compared.
        by_id = bool(unchecked) and case.id == _local_id(unchecked[0]) and not case.numbered
        if unchecked and (not unchecked[0].row or by_id or by_position):
            return unchecked[0]
        if pointed and not unchecked and case.id in self._by_id and not case.numbered:
            raise self._changed(case, pointed[0], fields)
        return None

    def _content_match(
        self, case: Case, fields: Sequence[str], alike: list[Item], taken: Mapping[str, Case]
    ) -> Item | None:
        """The case's one item among those `alike` in content. None only under --only-known."""
        agreeing = [item for item in alike if not _differences(item, case, fields)]
        if not agreeing and self._only_known:
            return None
        if not agreeing:
            pointed = self.pointed_at(case)
            if pointed and pointed[0].row and _differences(pointed[0], case, fields):
                raise self._changed(case, pointed[0], fields)
            raise self._unknown(case)
        free = [item for item in agreeing if item.id not in taken] or agreeing
        placed = [item for item in self._by_position.get(case.position, []) if item in free]
        if len(placed) == 1:
            return placed[0]
        if any((item.group, item.row) != (free[0].group, free[0].row) for item in free):
            raise self._ambiguous(case, free)
        return free[0]

    def _take(self, item: Item, case: Case, taken: dict[str, Case]) -> str:
        """Notes that the case has this item, and returns its id. Refuses one that is taken."""
        if item.id in taken and (case.test is None or case.test != taken[item.id].test):
            raise MismatchError(
                f"{self._name}: {taken[item.id].place} and {case.place} both match the frozen item "
                f"{shown(item.id)}. Each needs an item of its own, with its full id."
            )
        taken[item.id] = case
        return item.id

    def _warn_of_ids(self, items: Sequence[Item], *, carries_content: bool) -> None:
        if any(item.row is None for item in items):
            shows = " The file itself shows their content." if carries_content else ""
            self._warnings.append(f"{self._name}: sealed items were matched by id alone.{shows}")
        if carries_content and any(item.row is not None for item in items):
            self._warnings.append(
                f"{self._name}: items were matched by id alone, since the file carries no field "
                "that was frozen. A changed item would go unnoticed."
            )

    def _changed(self, case: Case, item: Item, fields: Sequence[str]) -> MismatchError:
        return MismatchError(
            f"{self._name}, {case.place}: this differs from the frozen item {shown(item.id)} in "
            f"{listed(_differences(item, case, fields))}. {_REMEDY}"
        )

    def _unknown(self, case: Case) -> MismatchError:
        return MismatchError(
            f"{self._name}, {case.place}: this is not a frozen item, by id or by content. The "
            f"frozen ids are {listed(item.id for item in self.items)}. {_REMEDY} To record the "
            "frozen ones alone, pass --only-known."
        )

    def _ambiguous(self, case: Case, items: Sequence[Item]) -> MismatchError:
        return MismatchError(
            f"{self._name}, {case.place}: this could be any of the frozen items "
            f"{listed(item.id for item in items)}. Give the harness the items' ids, and name each "
            "group after its task."
        )


def _comparable(item: Item, fields: Sequence[str]) -> bool:
    """Whether the item's content is known, and has one of these fields."""
    return any(field in (item.row or ()) for field in fields)


def _differences(item: Item, case: Case, fields: Sequence[str]) -> list[str]:
    row = item.row or {}
    compared = (field for field in fields if field not in case.hidden)
    return [field for field in compared if not same(row.get(field), case.content.get(field))]


def tie_by_fields(
    source: Source, catalogue: Catalogue, cases: Sequence[Case], warnings: list[str]
) -> list[str]:
    """The id of each case's item, for cases that carry the dataset's own fields.

    They are compared on all the fields that both sides have.
    """
    cases = [case._replace(content=catalogue.in_frozen_names(case.content)) for case in cases]
    carried = dict.fromkeys(key for case in cases for key in case.content)
    ids = catalogue.tie(cases, [field for field in catalogue.fields if field in carried])
    tied = set(ids)
    frozen = {field for item in catalogue.items if item.id in tied for field in item.row or ()}
    one_sided = sorted(frozen.symmetric_difference(carried))
    if frozen and one_sided:
        warnings.append(
            f"{source.name}: these fields are only in the file or only in the frozen items, so "
            f"they were not compared: {listed(one_sided)}."
        )
    if hiding := [case for case in cases if case.hidden]:
        hidden = sorted({field for case in hiding for field in case.hidden})
        warnings.append(
            f"{source.name}: the harness redacted or replaced {listed(hidden)} in {len(hiding):,} "
            f"of {len(cases):,} items, first at {hiding[0].place}. Those values were not compared."
        )
    return ids


def split_id(fields: Mapping[str, Json], id_field: str) -> tuple[Json, Fields]:
    """A dataset row's id, and the rest of the row."""
    id_key = id_field
    if id_field not in fields:
        id_key = next((key for key in fields if loose_name(key) == loose_name(id_field)), "")
    return fields.get(id_key), {key: value for key, value in fields.items() if key != id_key}
