"""The page at `/`: the board as it stands, and how to take part."""

from dataclasses import replace

from idkmesh_ledger.audit.verification import Request
from idkmesh_ledger.ledger.format.segments import Walk
from idkmesh_ledger.ledger.verify.audit import Audit
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.reports.leaderboard.board import Leaderboard
from idkmesh_ledger.reports.leaderboard.page import page
from idkmesh_ledger.reports.leaderboard.writing import board_of
from idkmesh_ledger.write.session import Session


class FrontPage:
    """Draws the board from a writer's state, so it verifies nothing. For one thread at a time."""

    def __init__(self, session: Session, cohort_id: str, *, is_open: bool) -> None:
        self._session, self._cohort_id = session, cohort_id
        self._intake = "open" if is_open else "listed"
        self._latest: Leaderboard | None = None

    def html(self, address: str) -> str:
        """The page, for a visitor who reached the server at this address."""
        board = self._session.read(self._board)
        return page(replace(board, address=address, intake=self._intake))

    def _board(self, chain: Chain) -> Leaderboard:
        if self._latest is None or self._latest.head != chain.head:
            audit = Audit(chain, Walk(self._session.log.store))
            self._latest = board_of(audit, Request(cohort=self._cohort_id), None)
        return self._latest
