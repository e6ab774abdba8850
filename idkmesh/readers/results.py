"""Recognises a result file by its content, and hands it to its importer."""

import re
from collections.abc import Iterable, Mapping
from importlib import import_module
from types import MappingProxyType
from typing import Any

from idkmesh_ledger.readers import outcome_table
from idkmesh_ledger.readers.rows import Frozen, Options, Results, Row, Source
from idkmesh_ledger.readers.tables.json_rows import first_value
from idkmesh_ledger.readers.tables.table import TABLE_FORMATS, table_of
from idkmesh_ledger.readers.tables.text import table_text
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.store.text import shown

# Each module has `read(source: Source) -> Results`.
_HARNESSES = {
    "inspect": "inspect_log",
    "lm-eval": "lm_eval",
    "swe-bench": "swe_bench",
    "promptfoo": "promptfoo",
    "junit": "junit",
}
FORMATS = (*TABLE_FORMATS, *_HARNESSES)


def read_results(
    data: bytes,
    name: str,
    frozen: Frozen,
    options: Options,
    companions: Mapping[str, bytes] = MappingProxyType({}),
) -> Results:
    """The outcomes in a result file whose base name is `name`. Depends on its arguments alone."""
    format = options.format or _harness_of(data, name)
    if format is None or format in TABLE_FORMATS:
        return outcome_table.read(data, name, frozen, options)
    require_format(format)
    importer = import_module(f"idkmesh_ledger.readers.harnesses.{_HARNESSES[format]}")
    results: Results = importer.read(Source(data, name, frozen, options, companions))
    return results


def require_format(format: str | None) -> None:
    if format and format not in FORMATS:
        raise InputError(f"{shown(format)} is not a format. Choose from {', '.join(FORMATS)}.")


def read_rows(rows: Iterable[Mapping[str, Any]], frozen: Frozen, options: Options) -> list[Row]:
    """The outcomes in rows that are already in memory, which are left as they are."""
    return outcome_table.outcomes(table_of(rows, "the input"), frozen, options)


def _harness_of(data: bytes, name: str) -> str | None:
    if data.startswith(b"PK\x03\x04") and not name.lower().endswith((".xlsx", ".ods")):
        return "inspect"
    # XML names its own encoding, so it is told apart before any decoding.
    if re.match(rb"[\0\s\xef\xbb\xbf\xfe\xff]*<\0*[?!A-Za-z]", data[:1024]):
        return "junit"
    first, _ = first_value(table_text(data, name))
    if not isinstance(first, dict):
        return None
    results = first.get("results")
    if isinstance(first.get("eval"), dict) and "status" in first:
        return "inspect"
    if first.keys() >= {"doc_id", "doc", "filtered_resps"} or first.keys() >= {"results", "n-shot"}:
        return "lm-eval"
    if isinstance(results, dict) and results.keys() >= {"results", "stats"}:
        return "promptfoo"
    instances = [isinstance(each, dict) and "patch_exists" in each for each in first.values()]
    if "resolved_ids" in first or (instances and all(instances)):
        return "swe-bench"
    return None
