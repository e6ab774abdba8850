"""One check of a ledger, and the questions that may follow it. One audit serves them all."""

import json
from contextlib import ExitStack, chdir
from dataclasses import replace
from math import inf
from pathlib import Path
from typing import Literal, TypedDict

from idkmesh_ledger.audit.table.collecting import Collector
from idkmesh_ledger.audit.verification import Request, Verification, failed, opened
from idkmesh_ledger.core.model.cohort import Cohort, all_cohorts, get_cohort
from idkmesh_ledger.ledger.format.entry import Entry
from idkmesh_ledger.ledger.format.findings import UNSUPPORTED, RefusedError
from idkmesh_ledger.ledger.verify.allowance import OutOfPatienceError
from idkmesh_ledger.ledger.verify.audit import PIN_MISMATCH, Audit
from idkmesh_ledger.ledger.verify.holdings import StoredSource
from idkmesh_ledger.messages import visible
from idkmesh_ledger.reports.page import page
from idkmesh_ledger.reports.writing import viewed
from idkmesh_ledger.store.errors import InputError, LedgerError
from idkmesh_ledger.user.console import Console
from idkmesh_ledger.user.places import find_place
from page.confirming import Confirmation, confirmations
from page.explorer import Explorer, slots_of
from page.files import FrozenFiles
from page.finding import Found, ledgers_in
from page.options import FieldError, Given, Scope, request_of
from page.wording import for_reader

_MOST_SLOTS_PREPARED = 250_000  # a larger cohort takes its memory only if the reader opens it

Kind = Literal["verified", "unmet", "failed", "pin", "absent", "unusable", "several", "unknown"]


class LabelledScope(TypedDict):
    scope: Scope
    cohort: str
    arm: str | None
    isContest: bool


class Answer(TypedDict, total=False):
    kind: Kind
    causes: list[str]
    field: str  # the one that the reader should look at
    ledgers: list[list[str]]  # the way to each, unless the chosen thing is itself the ledger
    scopes: list[LabelledScope]
    confirmations: list[Confirmation]
    json: str
    report: str
    cohorts: list[tuple[str, str]]  # the id and label of each that may be explored
    opening: str  # the one to explore first
    patience: int  # what to try next, if the allowance of work was spent


class Review:
    def __init__(self, console: Console, scratch: Path) -> None:
        self._console, self._scratch = console, scratch
        self._open = ExitStack()
        self.close()

    def close(self) -> None:
        """Forget the last check."""
        self._open.close()
        self._collector = Collector()
        self._audit: Audit | None = None  # only one that had no findings
        self._cohorts: dict[str, Cohort] = {}  # those whose claims were given
        self._opening: str | None = None
        self._explorer: tuple[str, Explorer] | None = None

    def observe(self, entry: Entry) -> None:
        self._collector.observe(entry)

    def audited(self, audit: Audit) -> None:
        if not audit.findings:
            self._audit = audit
            self._console.progress("working out the claim", 0, 0)

    def check(self, given: Given) -> Answer:
        self.close()
        answer = Answer(causes=[])
        try:
            request = replace(request_of(given), console=self._console, listener=self)
            chosen = Path(given["ledger"])
            found = ledgers_in(chosen, self._scratch)
            answer["ledgers"] = [list(map(visible, each.way)) for each in found if each.way]
            if len(found) > 1 and given["inside"] is None:
                return answer | Answer(kind="several")
            self._console.progress("checking entries", 0, 0)
            ledger = found[given["inside"] or 0] if found else Found((), chosen)
            with chdir(ledger.place.parent):  # so that messages name it as the reader does
                answer |= self._verify(replace(request, place=ledger.place.name))
            if not found and answer["kind"] == "failed":
                answer |= Answer(kind="absent", causes=[_holds_no_ledger(chosen)])
        except FieldError as error:
            answer |= Answer(kind="unusable", causes=[visible(str(error))], field=error.field)
        except OutOfPatienceError as error:
            answer |= Answer(kind="unknown", causes=[error.CAUSE], patience=10 * given["patience"])
        except LedgerError as error:
            kind: Kind = "unusable" if isinstance(error, InputError) else "unknown"
            answer |= Answer(kind=kind, causes=[for_reader(str(error))])
        return answer | Answer(scopes=self._scopes())

    def _verify(self, request: Request) -> Answer:
        try:
            result, view = viewed(request)
        except RefusedError as error:
            result, view = failed(error.findings), None
        answer = Answer(json=json.dumps(result.to_json(), indent=2) + "\n")
        if view is None or self._audit is None:
            return answer | _failure(result)

        chain = self._audit.chain
        # `viewed` has closed its store. Objects are named by their digests, so another will do.
        store = self._open.enter_context(opened(str(Path(find_place(request.place)).absolute())))
        chain.holdings.source = StoredSource(store)
        chain.allowance.patience = inf  # from here on, the reader asks for each piece of work
        self._cohorts = {claim.id: get_cohort(chain, claim.id) for claim in result.cohorts}
        if result.cohorts:
            latest = reversed(result.cohorts)
            opening = max(latest, key=lambda claim: bool(claim.outcomes or claim.later_arms))
            self._opening = answer["opening"] = opening.id
        return answer | Answer(
            kind="verified" if result.ok else "unmet",
            confirmations=list(confirmations(result, self._audit, request)),
            report=page(view),
            cohorts=[(name, visible(name)) for name in self._cohorts],
        )

    def _scopes(self) -> list[LabelledScope]:
        """What the reader could ask about instead."""
        return [
            LabelledScope(
                scope=Scope(cohort=cohort.id, arm=arm),
                cohort=visible(cohort.id),
                arm=arm and visible(arm),
                isContest=cohort.is_frozen and cohort.is_contest,
            )
            for cohort in (all_cohorts(self._audit.chain) if self._audit else ())
            for arm in (None, *cohort.later_arms.read())
        ]

    def prepare(self) -> bool:
        """List some more answers, while the reader reads the claim. True while there are more."""
        cohort = self._cohorts.get(self._explorer[0] if self._explorer else self._opening or "")
        if not cohort or not cohort.is_frozen or slots_of(cohort) > _MOST_SLOTS_PREPARED:
            return False
        return self._begun(cohort.id).prepare()

    def explorer(self, cohort_id: str) -> Explorer:
        """Ready for questions, however far `prepare` had come."""
        explorer = self._begun(cohort_id)
        while explorer.prepare():
            pass
        return explorer

    def _begun(self, cohort_id: str) -> Explorer:
        """Only the last one is kept, since each holds all of its cohort's answers."""
        if self._explorer is None or self._explorer[0] != cohort_id:
            self._explorer = None
            made = Explorer(self._cohorts[cohort_id], self._collector, self._console.progress)
            self._explorer = cohort_id, made
        return self._explorer[1]

    def files(self, cohort_id: str) -> FrozenFiles:
        return FrozenFiles(self._cohorts[cohort_id])


def _failure(result: Verification) -> Answer:
    codes = {finding.code for finding in result.findings}
    if codes == {PIN_MISMATCH}:
        causes = [for_reader(finding.detail) for finding in result.findings]
        return Answer(kind="pin", causes=causes, field="pin")
    causes = [f"{for_reader(finding.detail)} ({finding.code})" for finding in result.findings]
    return Answer(kind="unknown" if codes == {UNSUPPORTED} else "failed", causes=causes)


def _holds_no_ledger(chosen: Path) -> str:
    return f"{visible(chosen.name)} is no ledger, and no zip or folder of one was found in it"
