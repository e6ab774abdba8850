"""What a claim says of an analysis script."""

from idkmesh_ledger.core.claims.fields import AnalysisClaim
from idkmesh_ledger.core.claims.reader import Reader
from idkmesh_ledger.core.criteria.language import reads
from idkmesh_ledger.core.evaluators.command import files_in
from idkmesh_ledger.core.model.analysis import analysis_of, recorded_numbers
from idkmesh_ledger.core.model.track import Track
from idkmesh_ledger.core.verdicts.compiling import criterion_of
from idkmesh_ledger.core.verdicts.deciding import outcomes_missing

NOT_RUN, FAILED, REPORTED, RECOMPUTED = "not-run", "failed", "reported", "recomputed"


def analysis_claim(track: Track, reader: Reader) -> AnalysisClaim | None:
    """The claim about a track's analysis script. None if the track has no analysis."""
    analysis, definition = analysis_of(track), track.cohort.definition
    if analysis is None:
        return None
    return AnalysisClaim(
        command=list(analysis["command"]),
        wheels=files_in(analysis.get("wheels"), definition.paths),
        gives=list(analysis["gives"]),
        tolerance=analysis["tolerance"],
        status=RECOMPUTED if track.number in reader.reanalysed else recorded_status(track),
        numbers=recorded_numbers(track),
        decides=bool(reads.given_read(criterion_of(track))),
    )


def recorded_status(track: Track) -> str:
    """What the ledger says became of a track's analysis: NOT_RUN, FAILED or REPORTED."""
    if recorded_numbers(track) is not None:
        return REPORTED
    return FAILED if track.state.verdict and not outcomes_missing(track) else NOT_RUN
