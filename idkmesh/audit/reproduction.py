"""`reproduce`: after the audit, do again what the rules only take a signer's word for."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import cast

from idkmesh_ledger.audit.observed import Observed, ObservedOutcomes
from idkmesh_ledger.audit.reproducer import Reproducer, Rerun
from idkmesh_ledger.audit.rescoring import Permission
from idkmesh_ledger.audit.table.collecting import Collector
from idkmesh_ledger.audit.verification import (
    Request,
    Verification,
    audit_of,
    chosen_cohorts,
    opened,
    verification_of,
)
from idkmesh_ledger.core.claims.reader import Reader
from idkmesh_ledger.core.model.bodies import CalibrationBody, Signed
from idkmesh_ledger.core.model.track import tracks_of
from idkmesh_ledger.ledger.format.entry import Entry
from idkmesh_ledger.ledger.format.findings import RefusedError
from idkmesh_ledger.user.console import Console
from idkmesh_ledger.user.places import find_place


@dataclass
class Reproduction(Verification):
    """A verification, with what was done again for each track."""

    reproduced: list[Rerun] = field(default_factory=list)
    complete: bool = False  # every calibration, score and verdict was computed again, and agrees


def reproduce(request: Request, permission: Permission) -> Reproduction:
    """Verify, then read the stored files again, and run the scripts that the reader allows."""
    outcomes = defaultdict[str, ObservedOutcomes](ObservedOutcomes)
    calibrations = defaultdict[str, list[Signed[CalibrationBody]]](list)
    analysed, rows_to_analyse = set[str](), Collector()

    def keep(entry: Entry) -> None:
        if entry.kind == "cohort" and "analysis" in entry.body:
            analysed.add(entry.body["id"])
        cohort_id = entry.body.get("cohort", "")
        if request.cohort not in (None, cohort_id):
            return
        if cohort_id in analysed:
            rows_to_analyse.observe(entry)
        if entry.kind == "outcome":
            outcomes[cohort_id].add(Observed.of(entry))
        elif entry.kind == "calibration":
            calibrations[cohort_id].append(cast(Signed[CalibrationBody], entry))

    try:
        with opened(find_place(request.place)) as store:
            audit = audit_of(store, request, keep)
            chosen = [] if audit.findings else chosen_cohorts(audit.chain, request)
            console = request.console or Console()
            reproducers = []
            for cohort in chosen:
                by_track = outcomes[cohort.id].by_track(cohort)
                reproducers += [
                    Reproducer(track, by_track, calibrations[cohort.id], permission, console)
                    for track in tracks_of(cohort)
                ]
            for reproducer in reproducers:  # all of it, before any runs
                reproducer.list_code()
            for reproducer in reproducers:
                reproducer.run()
                reproducer.run_analysis(rows_to_analyse)
            failures = [finding for reproducer in reproducers for finding in reproducer.findings]
            result = Reproduction(
                **vars(verification_of(audit, request, _reader_after(reproducers), failures))
            )
            for reproducer in reproducers:
                result.reproduced.append(reproducer.rerun)
                result.warnings += reproducer.warnings
    except RefusedError as error:
        return Reproduction(ok=False, integrity=False, findings=list(error.findings))
    is_partial = any(rerun.not_rerun or rerun.differing for rerun in result.reproduced)
    result.complete = result.ok and bool(result.reproduced) and not is_partial
    return result


def _reader_after(reproducers: list[Reproducer]) -> Reader:
    """A `Reader` that knows which tracks' scores and analyses were just computed again."""
    return Reader(
        rerun={each.track.number for each in reproducers if each.got_every_score},
        reanalysed={each.track.number for each in reproducers if each.got_the_numbers},
        other_scores={each.track.number: each.other_scores for each in reproducers},
    )
