"""Warnings, before a freeze, that a cohort's items or key may have been misread."""

import posixpath
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

from idkmesh_ledger.advice.item_files import (
    long_answers_in_sheet,
    missing_header,
    named_files,
    sheet_errors,
    stray_rows,
)
from idkmesh_ledger.advice.older_rules import misread
from idkmesh_ledger.core.model import unicode_17
from idkmesh_ledger.core.model.bodies import Plan
from idkmesh_ledger.core.model.items import Item
from idkmesh_ledger.core.model.versions import NEWEST, version_of
from idkmesh_ledger.messages import shown, some
from idkmesh_ledger.readers.archive import is_zip
from idkmesh_ledger.readers.deriving import derive_items, derive_key, key_values
from idkmesh_ledger.readers.keys import NamedClass
from idkmesh_ledger.readers.reading_settings import items_reading
from idkmesh_ledger.readers.tables.file import TableFile
from idkmesh_ledger.readers.tables.formats import read_table
from idkmesh_ledger.readers.tables.json_rows import KeyedColumns
from idkmesh_ledger.readers.tables.names import CLASS_NAMES, listed
from idkmesh_ledger.readers.tables.reading import UPGRADE
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.write.define.cohort_files import CohortFiles


def lacking_ids(files: CohortFiles, items: Sequence[Item]) -> Iterator[str]:
    """A warning for each items file that lacks the column which `id_field` names."""
    field = files.inputs["id_field"]
    firsts = {item.group: item for item in reversed(items)}
    for items_file in files.inputs["items"]:
        first = firsts[items_file["group"]]
        path = items_file["path"]
        # Ids by position start at 0, so no other table is read twice.
        if first.row and first.id.removeprefix(f"{first.group}/") == "0":
            file = TableFile(files.read(path), path, items_reading(files.inputs, files.rules))
            table = read_table(file, [field], keyed=KeyedColumns(field))
            if table.column(field) is None:
                yield (
                    f"{files.name}: id_field is {field!r}, but the columns of {path} are "
                    f"{listed(table.columns)}, so each item's id is its position from 0. "
                    "Correct id_field, or remove it if that is meant"
                )


def of_items(files: CohortFiles, items: Sequence[Item]) -> Iterator[str]:
    """A warning for each sign that the items were misread, or name unfrozen files."""
    paths = [file["path"] for file in files.inputs["items"]]
    reading = items_reading(files.inputs, files.rules)
    has_settings = version_of(files.rules).has_reading_settings
    when = "" if has_settings else " after `idkmesh-ledger append upgrade`"
    tables = paths if items[0].row else []  # a bare list of ids has no header
    for path in tables:
        if rows := missing_header(files.read(path), path, files.inputs["id_field"], reading):
            yield (
                f"{path}: its first row, {shown(','.join(rows[0]))}, is taken for the header, "
                "but looks like an item. If it is one, add a header, or name the `columns` "
                f"under [read]{when}"
            )
    yield from (f"{some(paths)}: {doubt}" for doubt in stray_rows(items))
    if any(_is_workbook(files, path) for path in paths):
        yield from (f"{some(paths)}: {doubt}" for doubt in sheet_errors(items))
    yield from _misread_by_older_rules(files, items, some(paths))
    named = named_files(items, files.root, {posixpath.dirname(path) for path in paths})
    frozen = {*files.paths, *files.amendable_paths.values()}
    if left_out := [path for path in named if path not in frozen]:
        yield (
            f"{files.name}: the items name files that are not frozen, so a change to them would "
            f"go unseen: {some(left_out, 3)}. List them, or their folder, under `files`"
        )


def of_key(
    files: CohortFiles, plan: Plan, items: Sequence[Item], answers: list[list[str]]
) -> Iterator[str]:
    """A warning for each sign that the key was misread."""
    path = files.inputs["key"]
    read = partial(derive_key, files.inputs, files.read, items, plan)
    yield from misread(path, files.rules, answers, read)
    if _is_workbook(files, path):
        yield from long_answers_in_sheet(path, (accepted[0] for accepted in answers))
    if any(mark in files.read(path) for mark in (b"ClassLabel", CLASS_NAMES.encode())):
        values = key_values(files.inputs, files.read, items, plan, files.rules)
        if any(type(value) is NamedClass and value.is_confusable for value in values):
            yield (
                f"{path}: the names of its classes are numbers too, and not their own. Only "
                "a class's number, counted from 0, is right"
            )


def version_dependent(items: Sequence[Item], answers: list[list[str]]) -> Iterator[str]:
    """A warning, if a sealed key has a character that versions of Unicode read differently.

    No rule can compare an answer with that key until the reveal.
    """
    for position, accepted in enumerate(answers):
        if characters := unicode_17.changed_characters("".join(accepted)):
            yield (
                f"the sealed key of item {shown(items[position].id)} has "
                f"U+{ord(characters[0]):04X}, which versions of Unicode read differently. If a "
                "score turns on that, the key cannot be revealed. Spell the answer without it"
            )
            return


def _is_workbook(files: CohortFiles, table: str) -> bool:
    return is_zip(files.read(table))  # any other zip has been refused


def _misread_by_older_rules(files: CohortFiles, items: Sequence[Item], name: str) -> list[str]:
    read = partial(derive_items, files.inputs, files.read)
    reads_exported_tables = version_of(files.rules).reads_exported_tables
    with suppress(InputError):
        if not reads_exported_tables and items != (better := read(NEWEST.number)):
            return [
                f"{name} is read as {len(items):,} items, from {shown(items[0].id)}. "
                f"{UPGRADE} reads it better: {len(better):,}, from {shown(better[0].id)}"
            ]
    return misread(name, files.rules, items, read)
