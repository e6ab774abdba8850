"""A cohort that a program gives as a dict. Its tables become files that only the ledger holds."""

import json
from collections.abc import Iterable, Iterator, Mapping
from os import PathLike
from pathlib import PurePath
from types import MappingProxyType
from typing import Any, NamedTuple

from idkmesh_ledger.advice.older_rules import misread
from idkmesh_ledger.core.model.versions import Version, version_of
from idkmesh_ledger.readers.tables.frames import frame_rows, json_texts
from idkmesh_ledger.readers.tables.series import VALUE, column_rows
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.write.define.guessed_matching import FINAL_KEY
from idkmesh_ledger.write.define.key_column import KeyColumn

NAME = "the cohort"
_FOLDER = "in-memory"


def _is_path(value: object) -> bool:
    return isinstance(value, str | PathLike)


def _path_text(value: object) -> str:
    if not isinstance(value, PathLike):
        raise TypeError(f"a setting cannot be a {type(value).__name__}")
    return PurePath(value).as_posix()


class InMemory(NamedTuple):
    """The tables of a cohort that is given as a dict."""

    files: Mapping[str, bytes] = MappingProxyType({})  # by path
    key_column: KeyColumn | None = None  # its file is empty until the items' ids are known


def _json_values(table: Any, stem: str, heeds_types: bool) -> tuple[Iterable[Any], str]:
    """The JSON value of each line of a table's file, and the file's extension."""
    column = column_rows(table, heeds_types, lambda others: ())
    rows: Any = frame_rows(table, heeds_types) if column is None else [row[VALUE] for row in column]
    if isinstance(table, dict):
        if rows is None:
            return [table], "json"
    elif rows is None:
        rows = table
    if isinstance(table, dict) or isinstance(rows, list | tuple):
        if not all(isinstance(row, dict) for row in rows):
            return [rows], "json"
    elif not hasattr(rows, "__iter__"):
        raise InputError(f"{NAME}: {stem} must be a path, a table or a list of rows")
    return rows, "jsonl"


def misread_tables(cohort: Mapping[str, Any], tables: InMemory, rules: int) -> list[str]:
    """A warning, if the newest rules would make other files of the cohort's tables."""
    given = [cohort.get("items"), *(cohort["plan"].get(name) for name in ("key", "examples"))]
    given += given[0].values() if isinstance(given[0], Mapping) else ()
    if any(isinstance(table, Iterator) for table in given):  # it has been used up
        return []

    def contents(made: InMemory) -> object:
        return made.files, made.key_column and made.key_column.answers

    def read(newer: int) -> object:
        return contents(as_files(cohort, version_of(newer))[1])

    return misread("the tables in memory", rules, contents(tables), read)


def as_files(cohort: Mapping[str, Any], version: Version) -> tuple[bytes, InMemory]:
    """A cohort's dict as the bytes of a cohort file, and the tables that this file names."""
    heeds_types = version.heeds_stored_types
    files: dict[str, bytes] = {}
    paths: dict[int, str] = {}  # by a table's id(): one that serves twice is one file

    def path_of(table: Any, stem: str) -> Any:
        if _is_path(table):
            return table
        if id(table) not in paths:
            values, extension = _json_values(table, stem, heeds_types)
            path = f"{_FOLDER}/{stem}.{extension}"
            texts = json_texts(values, stem, heeds_types)
            files[path] = "".join(text + "\n" for text in texts).encode()
            paths[id(table)] = path
        return paths[id(table)]

    settings = dict(cohort)
    items = settings.get("items", "")
    if isinstance(items, Mapping):
        settings["items"] = {
            group: path_of(table, f"items-{number}")
            for number, (group, table) in enumerate(items.items(), 1)
        }
    elif "items" in settings:
        settings["items"] = path_of(items, "items")
    plan = settings.get("plan")
    key_column = None
    if isinstance(plan, Mapping):
        key = plan.get("key")
        if id(key) not in paths:
            key_column = KeyColumn.of(key, items, str(settings.get("id_field", "id")), heeds_types)
        if key_column:
            paths[id(key)] = f"{_FOLDER}/key.{key_column.extension}"
            files[paths[id(key)]] = b""
        tables = {name: path_of(plan[name], name) for name in ("key", "examples") if name in plan}
        scorer = {"evaluator": FINAL_KEY} if "key" in plan and "command" not in plan else {}
        settings["plan"] = (
            {**plan, **tables} if "evaluator" in plan else {**scorer, **plan, **tables}
        )
    sealed = settings.get("sealed")
    if isinstance(sealed, list | tuple):
        settings["sealed"] = [paths.get(id(table), table) for table in sealed]
    try:
        text = json.dumps(settings, indent=2, default=_path_text)
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"{NAME}: {error}. Give text, numbers, lists and dicts") from None
    return text.encode() + b"\n", InMemory(files, key_column)
