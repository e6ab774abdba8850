"""Cautions about how the outcomes came to be recorded: runs, errors, gaps, files and remarks."""

from collections.abc import Callable, Iterator, Mapping

from idkmesh_ledger.core.claims.analysis import FAILED, REPORTED
from idkmesh_ledger.core.claims.subject import Subject
from idkmesh_ledger.core.criteria.language import reads
from idkmesh_ledger.core.criteria.shape import SCORE
from idkmesh_ledger.core.evaluators.registry import evaluator_of
from idkmesh_ledger.messages import count, some

_ARMS_LISTED = 10


def noted(code: str) -> Callable[[Subject], Iterator[str]]:
    """The function for a caution that a rule notes, when it judges the entry that causes it."""

    def find(subject: Subject) -> Iterator[str]:
        cautions = subject.track.state.cautions
        return (caution["detail"] for caution in cautions if caution["code"] == code)

    return find


def _counted(number: int, noun: str, what: str) -> Iterator[str]:
    if number:
        yield f"{count(number, noun)} {what}"


def missing_outcomes(subject: Subject) -> Iterator[str]:
    """Slots are empty."""
    return _counted(subject.claim.missing, "outcome", "missing")


def counts_by_arm(counts: Mapping[str, int]) -> str:
    """A count for each arm, in words. Of many arms, those with the highest."""
    arms = list(counts)
    if len(arms) > _ARMS_LISTED:
        arms = sorted(filter(counts.__getitem__, arms), key=counts.__getitem__, reverse=True)
    return some((f"{arm}: {counts[arm]:,}" for arm in arms), _ARMS_LISTED)


def errors(subject: Subject) -> Iterator[str]:
    """Slots have an error as their last try."""
    coverage = subject.claim.coverage
    by_arm = counts_by_arm(coverage.errored_by_arm)
    return _counted(coverage.errored, "outcome", f"errored ({by_arm})")


def errors_retried(subject: Subject) -> Iterator[str]:
    """Errors were tried again."""
    return _counted(subject.claim.coverage.retried, "error", "retried")


def errors_unretried(subject: Subject) -> Iterator[str]:
    """Errors could have been tried again, and were not."""
    return _counted(subject.claim.coverage.unused_retries, "error", "left unretried")


def empty_runs(subject: Subject) -> Iterator[str]:
    """A run ended, and recorded nothing."""
    runs = subject.track.runs.read().values()
    empty = sum(run.status is not None and not run.has_recorded for run in runs)
    return _counted(empty, "run", "ended and recorded nothing")


def unfinished_runs(subject: Subject) -> Iterator[str]:
    """A run never ended."""
    return _counted(subject.claim.coverage.unfinished_runs, "run", "never finished")


def failed_runs(subject: Subject) -> Iterator[str]:
    """A run failed, or was interrupted."""
    return _counted(subject.claim.coverage.failed_runs, "run", "failed or interrupted")


def flagged_files(subject: Subject) -> Iterator[str]:
    """A harness's result file says that it was edited or rescored."""
    return _counted(len(subject.claim.flags), "flag", "on result files")


def disclosures(subject: Subject) -> Iterator[str]:
    """Somebody put a remark on the record."""
    return _counted(len(subject.claim.disclosures), "disclosure", "on record")


def redacted_evidence(subject: Subject) -> Iterator[str]:
    """A redaction took a candidate that a script read, or the file of a reported score."""
    tracks = {subject.track.number}
    if "against" in subject.cohort.plan:  # a later arm's scores rest on the baseline too
        tracks.add(subject.cohort.number)
    if redacted := sum(subject.ledger.redacted_evidence[number] for number in tracks):
        what = "scores or numbers" if subject.claim.analysis else "scores"
        yield f"{what} rest on {count(redacted, 'redacted object')}, and cannot be got again"


def _are_scores_unchecked(subject: Subject) -> bool:
    claim = subject.claim
    return bool(claim.outcomes) and claim.scores != "recomputed" and not claim.rerun


def _read_on_trust(subject: Subject) -> set[str]:
    """The score, metrics and values that a rule reads, and that nobody has computed again."""
    names = reads.names_trusted(subject.criterion) if subject.claim.outcomes else set()
    if subject.claim.script and subject.claim.rerun:
        names -= subject.cohort.definition.values.keys()
    # Under a seal, nobody has stated a score yet.
    awaits_reveal = evaluator_of(subject.cohort).awaits_reveal(subject.cohort)
    return names if _are_scores_unchecked(subject) and not awaits_reveal else names - {SCORE}


def asserted_values(subject: Subject) -> Iterator[str]:
    """A rule reads a score, a metric or a value that rests on the signer's word.

    The same holds for an analysis's numbers, until the reader has recomputed them.
    """
    analysis = subject.claim.analysis
    if names := _read_on_trust(subject):
        reading = "may read" if analysis and analysis["decides"] else "reads"
        yield f"the verdict {reading} {some(sorted(names), 10)}, taken on the signer's word"
    if analysis and analysis["status"] == REPORTED:
        numbers = some(analysis["gives"], 10)
        yield f"what the analysis gave ({numbers}) is as reported, and was not recomputed"
    elif analysis and analysis["status"] == FAILED:
        yield "the analysis failed and gave no numbers, on the signer's word"


def asserted_scores(subject: Subject) -> Iterator[str]:
    """The scores rest on the signer's word, though no rule reads them."""
    has_scores = evaluator_of(subject.cohort).gives_scores and not subject.claim.sealed
    if has_scores and _are_scores_unchecked(subject) and SCORE not in _read_on_trust(subject):
        yield "scores asserted, not recomputed"


def still_sealed(subject: Subject) -> Iterator[str]:
    """The scores await the reveal."""
    if subject.track.is_boxed:
        yield "its answers are in a sealed box, which nobody else can check until the reveal"
    elif subject.claim.sealed and _are_scores_unchecked(subject):
        yield "scores still sealed"
