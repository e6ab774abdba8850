"""How a file is to be read: the settings of `[read]` or `[results]`, and the rules version."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

from idkmesh_ledger.core.model.versions import NEWEST, Version, version_of
from idkmesh_ledger.store.errors import InputError

T = TypeVar("T")

SETTINGS = ("rows", "columns", "encoding", "sheet", "separator", "quoting")
SETTINGS_OF_BARE_TABLES = ("separator", "quoting")  # from rules 3
UPGRADE = "After `idkmesh-ledger append upgrade`, a new cohort"


class Reading(NamedTuple):
    """How to read one file. A stored file is read for life under the rules of its cohort."""

    rules: int = 1
    rows: str | None = None  # a JMESPath to the rows
    columns: Sequence[str] | None = None  # of a file with no header
    encoding: str | None = None
    sheet: str | None = None
    separator: str | None = None  # a space stands for any run of spaces and tabs
    quoting: str | None = None  # "csv", or "none" if a quotation mark is text like any other
    section: str = "[read]"  # where the user writes these, for messages
    # Set by `unpack`.
    inner_name: str | None = None  # less any .gz or .zst
    origin: str | None = None  # "xlsx" or "parquet", if the text was made from one

    @property
    def version(self) -> Version:
        """The rules version that the file is read under."""
        return version_of(self.rules)


def read_under(rules: int, read: Callable[[int], T]) -> T:
    """Returns `read(rules)`. If that fails and the newest rules would not, the error says so."""
    try:
        return read(rules)
    except InputError as error:
        if version_of(rules) is NEWEST or not _succeeds(read, NEWEST.number):
            raise
        message = f"{str(error).rstrip('.')}. {UPGRADE} reads this file as it is."
        raise type(error)(message) from None


def _succeeds(read: Callable[[int], object], rules: int) -> bool:
    try:
        read(rules)
    except InputError:
        return False
    return True
