"""A cohort that a program gives as a dict. Its tables become files that only the ledger holds."""

import json
from collections.abc import Mapping
from os import PathLike
from pathlib import PurePath
from typing import Any

from idkmesh_ledger.readers.tables.frames import frame_rows, json_texts
from idkmesh_ledger.store.errors import InputError

NAME = "the cohort"
_FOLDER = "in-memory"


def _is_path(value: object) -> bool:
    return isinstance(value, str | PathLike)


def _path_text(value: object) -> str:
    if not isinstance(value, PathLike):
        raise TypeError(f"a setting cannot be a {type(value).__name__}")
    return PurePath(value).as_posix()


def as_files(cohort: Mapping[str, Any]) -> tuple[bytes, dict[str, bytes]]:
    """The cohort file that says the same, and the tables that it names, by path."""
    files: dict[str, bytes] = {}
    paths: dict[int, str] = {}  # a table that serves twice is one file

    def stored(table: Any, stem: str) -> Any:
        if _is_path(table) or id(table) in paths:
            return paths.get(id(table), table)
        rows = frame_rows(table)
        if rows is None and not isinstance(table, dict):
            rows = table.tolist() if hasattr(table, "tolist") else table
        if isinstance(table, dict) or isinstance(rows, list | tuple):
            is_rows = rows is not None and all(isinstance(row, dict) for row in rows)
        elif not (is_rows := hasattr(rows, "__iter__")):
            raise InputError(f"{NAME}: {stem} must be a path, a table or a list of rows")
        path = paths[id(table)] = f"{_FOLDER}/{stem}.{'jsonl' if is_rows else 'json'}"
        values = rows if is_rows and rows is not None else [table if rows is None else rows]
        files[path] = "".join(text + "\n" for text in json_texts(values, stem)).encode()
        return path

    settings = dict(cohort)
    items = settings.get("items", "")
    if isinstance(items, Mapping):
        settings["items"] = {
            group: stored(each, f"items-{at}") for at, (group, each) in enumerate(items.items(), 1)
        }
    elif "items" in settings:
        settings["items"] = stored(items, "items")
    if isinstance(plan := settings.get("plan"), Mapping):
        tables = {name: stored(plan[name], name) for name in ("key", "examples") if name in plan}
        settings["plan"] = {**plan, **tables}
    if isinstance(sealed := settings.get("sealed"), list | tuple):
        settings["sealed"] = [paths.get(id(each), each) for each in sealed]
    try:
        return json.dumps(settings, indent=2, default=_path_text).encode() + b"\n", files
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"{NAME}: {error}. Give text, numbers, lists and dicts") from None
