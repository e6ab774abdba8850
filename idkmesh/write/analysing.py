"""A writer's use of a cohort's analysis: the numbers for its verdict."""

from typing import NamedTuple

from idkmesh_ledger.audit.table.analysed import rows_to_analyse
from idkmesh_ledger.audit.table.collecting import Collector
from idkmesh_ledger.audit.table.table import OutcomeTable
from idkmesh_ledger.core.model.analysis import Numbers
from idkmesh_ledger.core.model.cohort import Cohort, get_cohort
from idkmesh_ledger.core.model.track import Track, frozen_track
from idkmesh_ledger.core.rules.kinds import KINDS
from idkmesh_ledger.core.verdicts.deciding import as_recorded
from idkmesh_ledger.ledger.format.findings import RefusedError
from idkmesh_ledger.ledger.verify.audit import audit_store
from idkmesh_ledger.readers.content import Content
from idkmesh_ledger.scripts.analysis import FrozenAnalysis, Lines
from idkmesh_ledger.scripts.sandbox import why_absent
from idkmesh_ledger.scripts.script import ScriptError, TooSlowError
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.write.authorship import keys_of_sole_author
from idkmesh_ledger.write.session import Session


class Analysed(NamedTuple):
    """What the analysis made of the rows that a track had."""

    numbers: Numbers | None  # None if it failed
    rows: tuple[int, frozenset[int]]  # as `state_of_rows` gave it then


def state_of_rows(track: Track) -> tuple[int, frozenset[int]]:
    """The track's count of outcomes and its voided items: these change whenever its rows do."""
    return track.tally.outcomes, as_recorded(track).without


def can_confine(session: Session, cohort: Cohort) -> bool:
    """Whether this system has a sandbox. If not, the user is warned, or asked."""
    why_no_sandbox = why_absent()
    if why_no_sandbox is None:
        return True
    warning = (
        f"the analysis of {cohort.id} runs as you, since this system has no sandbox: "
        f"{why_no_sandbox}"
    )
    if session.signer.public.hex() in keys_of_sole_author(cohort):
        session.warn(warning)
    else:
        session.caution([f"{warning}. Another key may have written it"])
    return False


def numbers_or_why_not(analysis: FrozenAnalysis, rows: Lines) -> Numbers:
    """The analysis's numbers. If it fails, the error also says what the sandbox denied it."""
    try:
        return analysis.numbers(rows)
    except TooSlowError:
        raise  # looking for denials would take as long again
    except ScriptError as error:
        denials = analysis.denied(rows)
        raise ScriptError(f"{error}\n{denials}." if denials.things else str(error)) from None


def analyse(session: Session, cohort_id: str, *, may_fail: bool) -> Analysed:
    """Run the analysis on the recorded rows. The rules keep only hashes, so this reads the log."""
    collector = Collector(cohort_id)
    progress = session.console.progress
    audit = audit_store(session.log.store, KINDS, observer=collector.observe, progress=progress)
    if audit.findings:
        raise RefusedError(audit.findings)
    cohort = get_cohort(audit.chain, cohort_id)
    analysis = FrozenAnalysis(cohort, Content(cohort), is_confined=can_confine(session, cohort))
    state = state_of_rows(frozen_track(cohort))
    try:
        rows = rows_to_analyse(OutcomeTable(cohort, collector, progress))
        return Analysed(numbers_or_why_not(analysis, rows), state)
    except InputError as error:
        failure = f"the analysis of {cohort_id} failed: {error}"
    if not may_fail:
        raise ScriptError(
            f"{failure}\nNothing was recorded. To conclude without its numbers, pass --incomplete "
            "REASON. A mended script needs a successor, since the results have been seen"
        )
    session.warn(failure)
    return Analysed(None, state)
