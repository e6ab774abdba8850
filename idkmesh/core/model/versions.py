"""What each version of the rules changes, in one table.

Code asks a `Version` what it does, and never compares numbers. The kinds and fields that a version
adds are marked `since` in `rules/kinds.py` and in the schemas.
"""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Version:
    """The defaults are rules 1. A released version never changes."""

    number: int = 1

    # What a ledger may hold.
    newest_criterion: int = 1  # the version of the criterion's language
    has_amendments: bool = False
    has_later_arms: bool = False  # and submissions
    has_packs: bool = False
    has_gates: bool = False  # an arm's entry may name its commit and its baseline
    has_draws: bool = False
    has_compression: bool = False  # of a pack's chunks and of a large result file
    sets_fields_aside: bool = False  # a candidate's unread fields go into an object of their own
    may_freeze_no_arm: bool = False
    corrects_revealed_keys: bool = False  # an amendment may have another key after the reveal

    # How entries are judged.
    refuses_lookalike_labels: bool = False
    errors_expose_items: bool = True  # an item counts as seen, though all its outcomes are errors
    bare_ids_are_local: bool = False  # they name the same items only within a line of succession
    compares_script_code: bool = False  # else only a command and its key, byte for byte
    forgives_clocks: bool = False  # a run's files are ordered by the chain; --clock-skew counts
    forgives_second_machine: bool = False  # the same answer on another branch contests nothing
    counts_trackless_submissions: bool = False  # one from a branch counts even with no track here

    # What a result file's manifest says.
    notes_cautions: bool = False  # the reader's cautions, a harness's settings, rows left out
    counts_unknown_rows: bool = False  # those that --only-known passed over
    notes_columns: bool = False  # the file's own columns beside a --map, and the use of --as-is

    # What a reader's evidence and requirements mean.
    orders_by_later_arms: bool = False  # in a contest, or where the frozen arms have no result
    clean_heeds_new_cautions: bool = False  # grave cautions that release 2 did not know

    # How a cohort's files are read.
    unpacks_files: bool = False  # gzip, zstd, Parquet and xlsx
    has_reading_settings: bool = False  # [read], [results], JMESPaths, and tables in memory
    reads_exported_tables: bool = False  # NaN, an unnamed index, rows keyed by id, spaced rows
    ties_rows_by_text: bool = False  # a result needs no id, and its text is held against its item's
    knows_harness_habits: bool = False  # how they change items, and name tests and files
    extracts_answers: bool = False  # answer-key@2 exists, and `new` guesses its settings
    finds_final_answers: bool = False  # answer-key@3 exists, and `new` writes that instead
    heeds_stored_types: bool = False  # float32, UUIDs, a range index, class names, a sheet's errors
    # TSV with no quoting, columns between spaces, a null score; no bare array for shuffled items.
    reads_bare_tables: bool = False
    reads_decimal_commas: bool = False  # a criterion reads 1,5 as 1.5 in the items and the key


RULES_1 = Version()
RULES_2 = replace(
    RULES_1,
    number=2,
    newest_criterion=2,
    has_amendments=True,
    has_later_arms=True,
    has_packs=True,
    refuses_lookalike_labels=True,
    errors_expose_items=False,
    bare_ids_are_local=True,
    compares_script_code=True,
    forgives_clocks=True,
    forgives_second_machine=True,
    notes_cautions=True,
    unpacks_files=True,
    has_reading_settings=True,
    reads_exported_tables=True,
    ties_rows_by_text=True,
    knows_harness_habits=True,
    extracts_answers=True,
)
RULES_3 = replace(
    RULES_2,
    number=3,
    has_gates=True,
    may_freeze_no_arm=True,
    corrects_revealed_keys=True,
    counts_trackless_submissions=True,
    newest_criterion=3,
    has_draws=True,
    has_compression=True,
    sets_fields_aside=True,
    notes_columns=True,
    counts_unknown_rows=True,
    finds_final_answers=True,
    orders_by_later_arms=True,
    clean_heeds_new_cautions=True,
    heeds_stored_types=True,
    reads_bare_tables=True,
    reads_decimal_commas=True,
)
NEWEST = RULES_3

_BY_NUMBER = {version.number: version for version in (RULES_1, RULES_2, RULES_3)}


def version_of(rules: int) -> Version:
    """The row of the table for this version number."""
    return _BY_NUMBER[rules]
