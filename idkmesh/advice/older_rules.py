"""Warns where a cohort's older rules misread a file: a cohort keeps its rules for life."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from idkmesh_ledger.core.model.outcome import Outcome
from idkmesh_ledger.core.model.versions import NEWEST, version_of
from idkmesh_ledger.readers.given_rows import rows_in
from idkmesh_ledger.readers.results import read_rows
from idkmesh_ledger.readers.rows import Frozen, Options, Results, answer_field
from idkmesh_ledger.readers.tables.reading import UPGRADE
from idkmesh_ledger.store.errors import InputError

T = TypeVar("T")

_MISREAD_FORMATS = ("parquet", "xlsx", "tsv")


def misread(name: str, rules: int, found: T, read: Callable[[int], T]) -> list[str]:
    """A warning if the newest rules read a table otherwise than `rules`, which gave `found`.

    It does not say what differs, which may be sealed.
    """
    try:
        if version_of(rules) is NEWEST or read(NEWEST.number) == found:
            return []
    except InputError as error:
        return [f"rules {rules} may misread {name}, which a newer cohort refuses: {error}"]
    return [
        f"rules {rules} misreads some of {name}, such as an index, a float32, a long number, a "
        f"class's name, an error cell or a quotation mark. Give it as plain JSON Lines. {UPGRADE} "
        "reads it rightly"
    ]


def misread_results(
    name: str, results: Results, frozen: Frozen, read: Callable[[int], Results]
) -> list[str]:
    """The warning of `misread` for a result file, which `read` reads under any rules."""
    if frozen.version is NEWEST or results.format not in _MISREAD_FORMATS:
        return []
    found = _what_counts(results.rows, frozen)
    return misread(name, frozen.rules, found, lambda rules: _what_counts(read(rules).rows, frozen))


def misread_rows(
    given: object, outcomes: Sequence[Outcome], frozen: Frozen, options: Options
) -> list[str]:
    """The warning of `misread` for a table or column in memory.

    Other rows are skipped, since an iterator cannot be read twice.
    """
    is_table = any(hasattr(given, name) for name in ("to_numpy", "to_pylist", "features", "dtype"))
    if frozen.version is NEWEST or not is_table:
        return []

    def read(rules: int) -> list[object]:
        newer = replace(frozen, rules=rules)
        return _what_counts(read_rows(rows_in(given, newer, options), newer, options).rows, frozen)

    return misread("the rows", frozen.rules, _what_counts(outcomes, frozen), read)


def _what_counts(rows: Sequence[Outcome], frozen: Frozen) -> list[object]:
    """Each row's slot, and what is compared exactly. A cost's eighth digit is no misreading."""
    field = answer_field(frozen)
    return [
        (row.item, row.arm, row.repeat, row.error, row.candidate.get(field) if field else None)
        for row in rows
    ]
