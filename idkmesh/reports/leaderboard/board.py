"""A leaderboard, and the words that all of its forms share."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

from idkmesh_ledger.core.claims.fields import Claim, ClaimCaution, ContestClaim, SignedBy
from idkmesh_ledger.core.claims.leaderboard import KEEPER, Row
from idkmesh_ledger.core.model.contest import PRIVATE
from idkmesh_ledger.messages import count
from idkmesh_ledger.reports.document.blocks import Item, Table
from idkmesh_ledger.reports.document.cautions import caution_item, lead_of
from idkmesh_ledger.reports.plain import Figures

NO_PROOF = "This leaderboard is a view, not a proof: anyone can edit it."
TIED = "~"
PINNED = "pinned"
_ORDERS = {
    "anchored": "timestamped first",
    PINNED: "fixed first, by a pin",
    "chain-order": "fixed first, authors say",
    "retrospective": "after the fact",
    "not-frozen": "a draft",
}


@dataclass(frozen=True)
class Leaderboard:
    origin: str
    size: int
    head: str
    cohort: str
    title: str
    items: int
    sealed: bool
    verdict: str | None  # the cohort's
    rank_by: str | None
    lower_is_better: bool
    cautions: list[ClaimCaution]  # the cohort's
    arms: list[Row]
    not_proven: list[str]
    voided: int = 0  # how many items are void
    revealed: int | None = None  # the seq of the reveal
    takes_submissions: bool = False
    submissions: int | None = None  # how many each key may make
    address: str | None = None  # where readers get the ledger
    signers: list[str] = field(default_factory=list)  # the reader's files, by name
    signed_by: SignedBy | None = None  # the cohort's
    warnings: list[str] = field(default_factory=list)
    contest: ContestClaim | None = None
    item_files: list[str] = field(default_factory=list)  # their paths, unless they are sealed
    intake: str | None = None  # on the page of `serve`, whose keys it takes: "open" or "listed"

    @cached_property
    def orders(self) -> set[str]:
        return set(map(_order_of, self.arms))

    @property
    def counted(self) -> int:
        """How many items a score rests on at most, as far as that is public."""
        parts = self.contest and self.contest["parts"]
        return parts[PRIVATE] if parts else self.items - self.voided

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def _order_of(row: Row) -> str:
    is_pinned = row.assurance == "preregistered" and row.order != "anchored"
    return PINNED if is_pinned else row.order


def cautions_of(claim: Claim) -> list[ClaimCaution]:
    """The cohort's cautions, and the grave ones of each submission that has no row."""
    cautions = list(claim.cautions)
    passed_over = set(claim.contest["passed_over"] if claim.contest else ())
    for arm in (each for each in claim.later_arms if each.arm in passed_over):
        for caution in arm.cautions:
            if caution["grave"] and caution not in claim.cautions:
                detail = f"{arm.arm}, which is not ranked: {caution['detail']}"
                cautions.append({**caution, "detail": detail})
    return cautions


def heading(board: Leaderboard) -> str:
    return f"{board.cohort}: {board.title}" if board.title else board.cohort


def subject(board: Leaderboard) -> str:
    size = f"{count(len(board.arms), 'arm')} on {count(board.counted, 'item')}"
    if board.contest and board.contest["split"]:
        part = "public" if board.sealed else "private"
        size = f"{count(len(board.arms), 'arm')} on the {part} part of {count(board.items, 'item')}"
    size += f" (and {board.voided:,} void)" if board.voided else ""
    if board.rank_by is None:
        return f"{size}, unranked: the cohort has no scores, and froze no way to rank them."
    by = "mean score" if board.rank_by == "mean(new.score)" else board.rank_by
    return f"{size}, ranked by {by}; {'lower' if board.lower_is_better else 'higher'} is better."


def seal(board: Leaderboard) -> str:
    """Sentences on whether what was sealed is revealed. Empty if the cohort sealed nothing."""
    if board.revealed is not None:
        revealed = f"What was sealed, such as an answer key, was revealed at entry {board.revealed}"
        if board.contest:
            return f"{revealed}. So were the answers of every submission."
        return f"{revealed}. An arm that joins now is not blind."
    if not board.sealed:
        return ""
    sealed = "What is sealed, such as an answer key, stays hidden until the reveal."
    if any(row.basis == KEEPER for row in board.arms):
        return f"{sealed} Until then, scores rest on the keeper's word."
    has_scores = any(row.score is not None for row in board.arms)
    return sealed if has_scores else f"{sealed} The keeper has published no score."


def source(board: Leaderboard) -> str:
    return f"From entries 0 to {board.size - 1:,} of the ledger {board.origin}, head {board.head}."


def ends(row: Row) -> tuple[float | None, float | None]:
    """The ends of a row's interval: Wilson's if it has one, as a bootstrap fails near 0 and 1."""
    return (row.low, row.high) if row.wilson_low is None else (row.wilson_low, row.wilson_high)


def figures_of(board: Leaderboard) -> Figures:
    corrected = (row.corrected["score"] for row in board.arms if row.corrected)
    own = (n for row in board.arms for n in (row.score, row.public_score, *ends(row)))
    return Figures([*own, *corrected])


def interval(row: Row, figure: Figures) -> str:
    low, high = ends(row)
    return "" if low is None else figure.range(low, high)


def corrected(row: Row, figure: Figures) -> str:
    """The row's score and rank under a key that was corrected late. Empty if none was."""
    if row.corrected is None:
        return ""
    score, rank = row.corrected["score"], row.corrected["rank"]
    return f"{'-' if score is None else figure(score)}, rank {rank or '-'}"


def order(row: Row, board: Leaderboard) -> str:
    """Whether the arm's terms came first, in words. Empty if all arms agree: that is said once."""
    return _ORDERS[_order_of(row)] if len(board.orders) > 1 else ""


def signer(row: Row, board: Leaderboard) -> str:
    """The name of the arm's signer. Empty with no list of signers, or no signature of its own."""
    if not (board.signers and row.later and row.signed_by):
        return ""
    return row.signed_by["name"] or "(not listed)"


def basis(row: Row) -> str:
    """The words "as reported" for an asserted score, else nothing.

    That scores rest on the keeper's word is said once, for the whole board.
    """
    return "as reported" if row.basis == "asserted" else ""


def own_cautions(row: Row, board: Leaderboard) -> list[ClaimCaution]:
    """The row's cautions, less what the board says of all arms at once or in a column."""
    said = ("still-sealed", "asserted-scores", "missing-outcomes")
    own = (each for each in row.cautions if each["code"] not in said and each not in board.cautions)
    if row.corrected:
        return [each for each in own if each["grave"] or each["code"] != "amended"]
    return list(own)


def doubts(row: Row, board: Leaderboard) -> list[str]:
    """The row's grave cautions, in a few words each."""
    grave = (each for each in own_cautions(row, board) if each["grave"])
    return list(dict.fromkeys(lead_of(each).lower() for each in grave))


def table(board: Leaderboard) -> Table:
    """The board as a table. A column in which no arm has anything is left out."""
    figure, rows = figures_of(board), board.arms
    has_submissions = any(row.submitter for row in rows)
    columns = {
        "rank": [
            f"{r.rank or '-'}{f' {TIED}' if r.apart_from_next is False else ''}" for r in rows
        ],
        "arm": [row.arm for row in rows],
        "score": ["-" if row.score is None else figure(row.score) for row in rows],
        "95% interval": [interval(row, figure) for row in rows],
        "items": ["" if row.items is None else f"{row.items:,}" for row in rows],
        "public": ["" if row.public_score is None else figure(row.public_score) for row in rows],
        "missing": [f"{row.missing:,}" if row.missing else "" for row in rows],
        "terms": [order(row, board) for row in rows],
        "blind": [("yes" if row.blind else "no") if has_submissions else "" for row in rows],
        "signed by": [signer(row, board) for row in rows],
        "verdict": ["withdrawn" if row.withdrawn else row.verdict or "" for row in rows],
        "baseline": [row.baseline or "" for row in rows],
        "corrected": [corrected(row, figure) for row in rows],
        "cautions": [", ".join(filter(None, [basis(row), *doubts(row, board)])) for row in rows],
    }
    filled = {name: cells for name, cells in columns.items() if any(cells) or not rows}
    return Table("Leaderboard", list(filled), list(zip(*filled.values(), strict=True)))


def notes(board: Leaderboard, tie: str = f"{TIED} marks an arm that") -> list[str]:
    """The notes under the table. `tie` says how this form marks arms that cannot be told apart."""
    found, rows = [], board.arms
    if any(row.apart_from_next is False for row in rows):
        test = "the paired 95% bootstrap interval of their difference holds 0"
        if any(row.basis == KEEPER for row in rows):
            test = "their 95% bootstrap intervals overlap"
        found.append(
            f"{tie} cannot be told from the next: {test}. That is said of each pair alone, so the "
            "ends of a run of such pairs may be far apart."
        )
    if any(row.apart_from_next is not None for row in rows):
        found.append("Nothing is corrected for the number of comparisons.")
    if any(row.score is None and row.missing for row in rows):
        found.append("An arm that lacks outcomes has no rank, so withholding one buys nothing.")
    if any(row.score is not None and row.rank is None for row in rows):
        found.append("An arm has no rank if the errors that its score leaves out could change it.")
    if any(row.wilson_low is not None for row in rows):
        found.append("An arm's interval is Wilson's if its scores are 0 or 1, or else a bootstrap.")
    if any(row.corrected for row in rows):
        found.append(
            "The answer key was corrected after results were in. The frozen one still ranks the "
            "arms; “corrected” gives each arm's score and rank under the new one."
        )
    if any(row.blind for row in rows):
        found.append("A blind arm was signed before the reveal, by a signing key not the ledger's.")
    return found


def cohort_cautions(board: Leaderboard, *, grave: bool) -> list[Item]:
    cautions = (each for each in board.cautions if each["code"] != "still-sealed")
    return [caution_item(each) for each in cautions if each["grave"] == grave]


def arm_cautions(board: Leaderboard) -> Iterator[Item]:
    for row in board.arms:
        for item in map(caution_item, own_cautions(row, board)):
            lead = f"{row.arm}, {item.lead.lower()}" if item.lead else row.arm
            yield Item(item.text, lead, f"{row.arm}, {item.code}")
