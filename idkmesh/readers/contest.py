"""`[contest]`: from the cohort file to its entry, and from the key file to the split."""

from collections.abc import Callable, Sequence
from datetime import datetime

from idkmesh_ledger.core.model.bodies import ContestTerms, Inputs
from idkmesh_ledger.core.model.contest import PARTS, PRIVATE, PUBLIC
from idkmesh_ledger.core.model.items import Item
from idkmesh_ledger.ledger.format.times import iso_time
from idkmesh_ledger.messages import shown
from idkmesh_ledger.readers.deriving import key_column
from idkmesh_ledger.readers.tables.values import Fields
from idkmesh_ledger.store.errors import InputError


def contest_terms(table: Fields, name: str) -> ContestTerms:
    """The cohort entry's `contest`, from a `[contest]` that fits its schema."""
    terms = ContestTerms(final=table.get("final", "last"))
    if "split" in table:
        terms["split"] = table["split"]
    if "closes" in table:
        terms["closes"] = _in_utc(table["closes"], name)
    if "per_day" in table:
        terms["per_day"] = int(table["per_day"])
    return terms


def _in_utc(closes: str, name: str) -> str:
    """The deadline in UTC. One with no zone is refused: each entrant would read it differently."""
    try:
        moment = datetime.fromisoformat(closes)
        if moment.tzinfo is not None and moment.year >= 2000:
            return iso_time(moment)
    except (ValueError, OverflowError):
        pass
    raise InputError(
        f"{name}: [contest] closes is {shown(closes)}. Give a day, a time and a zone, as in "
        "2027-03-01T12:00:00Z or 2027-03-01T23:59:59-12:00"
    )


def derive_split(
    inputs: Inputs, column: str, read: Callable[[str], bytes], items: Sequence[Item], rules: int
) -> list[str]:
    """The part of each item, from this column of the key file."""
    path = inputs["key"]
    remedy = f"[contest] split names a column of {path} that says public, private or ignored"
    try:
        cells = key_column(inputs, column, read, items, rules)
    except InputError:
        raise InputError(f"{path} has no {shown(column)} for every item. {remedy}") from None
    split = [str(cell).strip().lower() for cell in cells]
    for item, part in zip(items, split, strict=True):
        if part not in PARTS:  # it is not quoted: a column that is absent reads as the answers
            detail = f"has no part under {shown(column)}"
            raise InputError(f"{path}: item {shown(item.id)} {detail}. {remedy}")
    if lacking := [part for part in (PUBLIC, PRIVATE) if part not in split]:
        raise InputError(f"{path} has no {lacking[0]} item. Give it some, or remove `split`")
    return split
