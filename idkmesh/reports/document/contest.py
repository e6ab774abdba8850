"""A contest's terms, and how many have entered it."""

from idkmesh_ledger.core.claims.fields import ContestClaim
from idkmesh_ledger.core.model.contest import PRIVATE, PUBLIC
from idkmesh_ledger.messages import count
from idkmesh_ledger.reports.document.blocks import Fact, Item

_COUNTED = {"last": "last submission", "best": "best submission in the standings"}


def entered(contest: ContestClaim) -> str:
    """As in "5 submissions from 3 signing keys". Keys are counted, since each buys more tries."""
    submissions, keys = contest["submissions"], contest["keys"]
    return f"{count(submissions, 'submission')} from {count(keys, 'signing key')}"


def contest_fact(contest: ContestClaim, *, is_sealed: bool) -> Fact:
    items = [
        Item(f"The final ranking has each signing key's {_COUNTED[contest['final']]}."),
        Item(_parts(contest, is_sealed)),
    ]
    if contest["closes"]:
        items.append(Item(f"The deadline is {contest['closes']}, by the keeper's clock."))
    else:
        items.append(Item("There is no deadline, so the keeper chooses when it ends."))
    if contest["per_day"]:
        quota = count(contest["per_day"], "submission")
        items.append(Item(f"A signing key may make {quota} a day (UTC)."))
    return Fact("Contest", entered(contest), "One person may hold many.", items=items)


def _parts(contest: ContestClaim, is_sealed: bool) -> str:
    if contest["split"] is None:
        return "There is no private part, so standings rest on the very items that decide."
    parts = contest["parts"]
    if is_sealed or parts is None:
        return "It will rest on the private part alone. Standings rest on the public part."
    private, public = count(parts[PRIVATE], "private item"), count(parts[PUBLIC], "public one")
    return f"It rests on the {private}, as does any verdict. Standings rested on the {public}."
