"""`reproduce` and an analysis: run it on the recorded rows, and hold the verdict against that."""

from typing import NamedTuple

from idkmesh_ledger.audit.table.analysed import AnalysedRows, rows_to_analyse
from idkmesh_ledger.audit.table.collecting import Collector
from idkmesh_ledger.audit.table.table import OutcomeTable
from idkmesh_ledger.core.model.analysis import Numbers, recorded_numbers
from idkmesh_ledger.core.model.branches import forks
from idkmesh_ledger.core.model.track import Track, tracks_resting_on
from idkmesh_ledger.core.verdicts.deciding import Labels, decision_of, labels_of
from idkmesh_ledger.ledger.format.findings import NOT_COMPARABLE
from idkmesh_ledger.ledger.verify.administration import redactions
from idkmesh_ledger.messages import some
from idkmesh_ledger.readers.content import Content
from idkmesh_ledger.scripts.analysis import FrozenAnalysis
from idkmesh_ledger.scripts.sandbox import enforced
from idkmesh_ledger.scripts.script import OtherPlatformError, TooSlowError
from idkmesh_ledger.store.errors import InputError

_NO_PROOF = "Its author may have had another sandbox or none, so this shows nothing"
_OTHER_ROWS = "The verdict was reached on a forked branch, whose rows may have differed from these"


class Reanalysis(NamedTuple):
    """What came of running an analysis again. With no fault and nothing unsettled, it agrees."""

    numbers: Numbers | None = None  # what the analysis gave here
    fault: tuple[str, str] | None = None  # a finding's code and detail
    unsettled: str | None = None  # why the recorded numbers are still only reported
    sandbox: tuple[str, ...] = ()  # what was enforced


def has_lost_rows(track: Track) -> bool:
    """Whether a redaction took a candidate that the track's analysis reads."""
    redacted = (redaction["object"] for redaction in redactions(track.chain).read())
    return any(track.number in tracks_resting_on(track.chain, digest) for digest in redacted)


def reanalyse(track: Track, collector: Collector, *, is_confined: bool) -> Reanalysis:
    """Run the analysis again, and compare its numbers with the verdict.

    The track must be of frozen arms, concluded with no outcome missing. `collector` saw the audit.
    """
    analysis = FrozenAnalysis(track.cohort, Content(track.cohort), is_confined=is_confined)
    try:
        rows = rows_to_analyse(OutcomeTable(track.cohort, collector))
    except InputError as error:
        return _failed(track, "not-reproduced", str(error))
    try:
        result = _compared(track, analysis, rows, analysis.numbers(rows))
    except OtherPlatformError as error:
        return Reanalysis(fault=(NOT_COMPARABLE, str(error)))
    except TooSlowError as error:
        result = _failed(track, NOT_COMPARABLE, f"{error}\nTry a faster machine")
    except InputError as error:
        result = _failed(track, "not-reproduced", str(error))
        result = _unless_denied(result, analysis, rows)
    if result.fault and _has_kept_verdict(track):
        result = result._replace(fault=(NOT_COMPARABLE, f"{result.fault[1]}\n{_OTHER_ROWS}"))
    return result._replace(sandbox=tuple(enforced(analysis.script)) if is_confined else ())


def _has_kept_verdict(track: Track) -> bool:
    """Whether the track's verdict came from a kept branch, whose entries have their fork's seq."""
    verdict = track.state.verdict
    assert verdict
    return any(fork["seq"] == verdict.seq for fork in forks(track.chain).read())


def _failed(track: Track, code: str, cause: str) -> Reanalysis:
    if recorded_numbers(track) is None:
        return Reanalysis(unsettled="the analysis, which fails here as its verdict says it did")
    return Reanalysis(fault=(code, f"its analysis gives no numbers here: {cause}"))


def _compared(
    track: Track, analysis: FrozenAnalysis, rows: AnalysedRows, numbers: Numbers
) -> Reanalysis:
    recorded = recorded_numbers(track)
    differences = [
        f"{name} is recorded as {_in_words(recorded[name])}, and is {_in_words(numbers[name])}"
        for name in analysis.differing(recorded, numbers)
    ] if recorded else []  # fmt: skip
    then, now = labels_of(decision_of(track)), labels_of(decision_of(track, numbers))
    if then != now:
        differences.insert(
            0, f"the criterion gives {_changed(now, then)}, not {_changed(then, now)}"
        )
    if differences:
        said = "" if recorded else "its analysis is recorded as failed, but runs here; "
        fault = "wrong-verdict", f"{said}with the analysis run again, {some(differences)}"
        return _unless_denied(Reanalysis(numbers, fault), analysis, rows)
    if recorded is None:
        return Reanalysis(numbers, unsettled="the failure of the analysis, which runs here")
    return Reanalysis(numbers)


def _unless_denied(result: Reanalysis, analysis: FrozenAnalysis, rows: AnalysedRows) -> Reanalysis:
    """The result, with any fault made `not-comparable` if the sandbox denied the script."""
    if result.fault and (denials := analysis.denied(rows)):
        detail = f"{result.fault[1]}\n{denials}. {_NO_PROOF}"
        return result._replace(fault=(NOT_COMPARABLE, detail))
    return result


def _in_words(number: float | None) -> str:
    return "undefined" if number is None else repr(number)


def _changed(labels: Labels, others: Labels) -> str:
    return some(
        f"{name} {label}".strip() for name, label in labels.items() if others[name] != label
    )
