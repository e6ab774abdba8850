"""What stands above and below a leaderboard's table, in each of its forms."""

import posixpath
import shlex
from collections.abc import Iterator

from idkmesh_ledger.messages import count, some, visible
from idkmesh_ledger.reports.document.answers import DOUBTS, FIXED
from idkmesh_ledger.reports.document.blocks import (
    Block,
    Bullets,
    Command,
    Fact,
    Facts,
    Item,
    Paragraph,
    Section,
)
from idkmesh_ledger.reports.document.contest import contest_fact
from idkmesh_ledger.reports.document.ledger import option
from idkmesh_ledger.reports.document.signing import answer_for
from idkmesh_ledger.reports.leaderboard import board as words
from idkmesh_ledger.reports.leaderboard.board import Leaderboard

_COPY = "ledger.zip"
_FILE = "NAME.submission"
_FILES_LISTED = 10
_SENT = (
    "That seals your answers, so that only the keeper can read them until the reveal. It sends "
    "them here, and saves a receipt. Keep that, and your signing key: your name belongs to it."
)
_HANDING_IN = {
    None: "Send that file to the keeper, who publishes this board.",
    "open": f"{_SENT} Anyone may enter.",
    "listed": f"{_SENT} Only listed keys may enter, so first give the keeper its .pub file.",
}


def above(board: Leaderboard) -> Iterator[Block]:
    yield Paragraph(words.subject(board))
    yield Facts(list(answers(board)))


def answers(board: Leaderboard) -> Iterator[Fact]:
    """How far the ranking can be relied on."""
    if seal := words.seal(board):
        yield Fact("Revealed?", "No" if board.sealed else "Yes", seal)
    if board.contest:
        yield contest_fact(board.contest, is_sealed=board.sealed)
    yield _fixed_beforehand(board)
    if board.signers and board.signed_by:
        yield answer_for(board.signed_by, "cohort's terms")
    items = words.cohort_cautions(board, grave=True)
    if doubted := [row.arm for row in board.arms if words.doubts(row, board)]:
        items.append(Item(f"see the cautions of {some(doubted)}"))
    if any(row.corrected and row.corrected["rank"] != row.rank for row in board.arms):
        items.append(Item("the corrected answer key gives other ranks"))
    if items:
        yield Fact(DOUBTS, "Grave cautions", tone="weak", items=items)
    elif board.sealed:
        yield Fact(DOUBTS, "The reveal", "Only that lets anyone check the scores.", "limited")
    elif missing := sum(row.missing for row in board.arms if not row.withdrawn):
        yield Fact(DOUBTS, f"The {count(missing, 'missing outcome')}", tone="limited")
    else:
        yield Fact(DOUBTS, "Nothing on the record", tone="strong")


def _fixed_beforehand(board: Leaderboard) -> Fact:
    if board.orders == {"anchored"}:
        return Fact(FIXED, "Yes, by an outside timestamp", tone="strong")
    if words.PINNED in board.orders and board.orders <= {"anchored", words.PINNED}:
        word = "Yes, if whoever made this board had their pin before the results"
        return Fact(FIXED, word, tone="strong")
    if board.orders <= {"anchored", words.PINNED, "chain-order"}:
        word = "On" if board.orders <= {"chain-order"} else "In part on"
        return Fact(FIXED, f"{word} the authors' word", tone="limited")
    return Fact(FIXED, "Not for every arm" if len(board.orders) > 1 else "No", tone="weak")


def about_the_table(board: Leaderboard, notes: list[str]) -> list[Section]:
    listed = {
        "Cautions and notes on arms": list(words.arm_cautions(board)),
        "Notes": [
            *map(Item, [*notes, *board.warnings]),
            *words.cohort_cautions(board, grave=False),
        ],
        "Not proven": list(map(Item, board.not_proven)),
    }
    return [Section(title, [Bullets(items)]) for title, items in listed.items() if items]


def for_its_readers(board: Leaderboard) -> Iterator[Section]:
    """The sections for a published board: how to verify the ledger, and how to submit."""
    check = ["idkmesh-ledger", "leaderboard", _place(board), *option("--cohort", board.cohort)]
    command = Command(shlex.join(check), "This verifies it, and then ranks its arms:")
    yield Section("The ledger", [Paragraph(_where(board)), command])
    if board.takes_submissions:
        yield Section("How to submit", list(_how_to_submit(board)), "submit")


def _place(board: Leaderboard) -> str:
    return board.address if board.address and visible(board.address) == board.address else _COPY


def _where(board: Leaderboard) -> str:
    if board.address:
        return f"The ledger {board.origin} is at {board.address}"
    return (
        f"This board does not hold the ledger, {board.origin}. Get a copy from whoever published "
        f"the board; {_COPY} stands for it here."
    )


def _how_to_submit(board: Leaderboard) -> Iterator[Block]:
    at_the_ledger = ["--ledger", _place(board)]
    for number, path in enumerate(board.item_files[:_FILES_LISTED] if board.contest else ()):
        if visible(path) == path:
            words = ["idkmesh-ledger", "cat", *at_the_ledger, *_after_options(board, path)]
            line = f"{shlex.join(words)} > {shlex.quote('./' + posixpath.basename(path))}"
            yield Command(line, "" if number else "Get the items:")
    options = [*at_the_ledger, "--arm", "NAME", "-o", _FILE, *(["--send"] if board.intake else ())]
    yield Command(
        shlex.join(["idkmesh-ledger", "submit", *options, *_after_options(board, "answers.csv")]),
        "Put your answer to every item into a table, with the item's id. Then sign it, under the "
        "NAME that this board is to show:",
    )
    said = _HANDING_IN[board.intake]
    if board.submissions:
        said += f" Each signing key may make {count(board.submissions, 'submission')}."
    yield Paragraph(said)
    if board.contest:
        check = ["idkmesh-ledger", "prove", "--submission", _FILE, *at_the_ledger]
        yield Command(shlex.join(check), "Check at any time that the ledger still has it:")


def _after_options(board: Leaderboard, file: str) -> list[str]:
    """The cohort's id and a file, as the arguments of a command."""
    cohort = board.cohort if visible(board.cohort) == board.cohort else "COHORT"
    looks_like_an_option = cohort.startswith("-") or file.startswith("-")
    return [*(["--"] if looks_like_an_option else ()), cohort, file]
