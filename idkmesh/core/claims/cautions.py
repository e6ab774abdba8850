"""Every caution: its stable code, its weight, and the function that finds it.

A caution is *grave* if the record could give another verdict or rank, or if the test is not what it
seems. The rest are *notes*. None changes a verdict.
"""

from collections.abc import Callable, Iterator
from enum import Enum, auto
from typing import NamedTuple

from idkmesh_ledger.core.claims.concerns import (
    columns,
    design,
    draw,
    pinned_terms,
    rank,
    record,
    rescoring,
    runner,
    standing,
    statistics,
    verdict,
)
from idkmesh_ledger.core.claims.fields import ClaimCaution
from idkmesh_ledger.core.claims.subject import Note, Subject

CONFOUND = "confound"


class About(Enum):
    """What a caution is about, which decides the tracks that can have it."""

    COHORT = auto()  # the cohort's terms or evaluator. Later arms inherit these
    FROZEN_ARMS = auto()  # the frozen arms' verdict alone. Later arms inherit these as notes
    OUTCOMES = auto()  # any track's outcomes. Later arms inherit the frozen arms' grave ones
    VERDICT = auto()  # any track's own verdict. Never inherited


class Concern(NamedTuple):
    about: About
    find: Callable[[Subject], Iterator[str]]  # gives a sentence for each time that it holds
    is_grave: bool = True  # unless `find` gives a Note
    of_drafts: bool = False  # a draft can have it too
    is_new: bool = False  # release 2 did not know it

    @property
    def passes_to_later_arms(self) -> bool:
        """Whether a later arm is in doubt too, when the frozen arms have this caution."""
        return self.about is About.COHORT or (self.about is About.OUTCOMES and self.is_grave)


COHORT, FROZEN_ARMS, OUTCOMES, VERDICT = About

# In the order in which they are listed.
CONCERNS = {
    "contested": Concern(OUTCOMES, standing.contested, of_drafts=True),
    "burned": Concern(OUTCOMES, standing.burned),
    "terms-not-pinned": Concern(VERDICT, pinned_terms.terms_not_pinned, is_new=True),
    "draw-not-anchored": Concern(COHORT, draw.draw_not_anchored, is_new=True),
    "redrawn": Concern(OUTCOMES, draw.redrawn, is_new=True),
    "lookalike-label": Concern(VERDICT, design.lookalike_label),
    "one-verdict": Concern(VERDICT, design.one_verdict),
    "column-chosen-later": Concern(OUTCOMES, columns.column_chosen_later),
    "runner-changed": Concern(OUTCOMES, runner.runner_changed, is_new=True),
    "many-tries": Concern(VERDICT, verdict.many_tries, is_new=True),
    "errors-decide": Concern(VERDICT, verdict.errors_decide),
    "unanswered-decide": Concern(VERDICT, verdict.unanswered_decide, is_new=True),
    "rescoring-decides": Concern(VERDICT, rescoring.rescoring_decides, is_new=True),
    "verdict-outdated": Concern(VERDICT, standing.verdict_outdated),
    "after-reveal": Concern(VERDICT, standing.after_reveal),
    "sample-public": Concern(VERDICT, draw.sample_public, is_grave=False, is_new=True),
    "same-answers": Concern(OUTCOMES, record.noted("same-answers")),
    "bad-box": Concern(OUTCOMES, record.noted("bad-box"), is_new=True),
    "outside-policy": Concern(OUTCOMES, standing.outside_policy, is_new=True),
    "revealed-early": Concern(COHORT, standing.revealed_early, is_new=True),
    "unpaired-difference": Concern(VERDICT, verdict.unpaired_difference),
    "subset-by-outcome": Concern(VERDICT, statistics.subset_by_outcome, is_new=True),
    "interval-unreliable": Concern(VERDICT, statistics.interval_unreliable, is_new=True),
    "resampling-noise": Concern(VERDICT, verdict.resampling_noise),
    "sibling-cohorts": Concern(FROZEN_ARMS, standing.sibling_cohorts, of_drafts=True),
    "shadowed-module": Concern(OUTCOMES, design.shadowed_module),
    "redacted-evidence": Concern(OUTCOMES, record.redacted_evidence),
    "date-disputed": Concern(OUTCOMES, record.noted("date-disputed")),
    "amended": Concern(VERDICT, standing.amended_late),
    "overdue": Concern(FROZEN_ARMS, standing.overdue),
    "other-items": Concern(OUTCOMES, record.noted("other-items")),
    "settings-differ": Concern(OUTCOMES, record.noted("settings-differ")),
    "rows-left-out": Concern(OUTCOMES, record.noted("rows-left-out")),
    "recorded-as-is": Concern(
        OUTCOMES, record.noted("recorded-as-is"), is_grave=False, is_new=True
    ),
    "empty-runs": Concern(OUTCOMES, record.empty_runs, is_grave=False),
    "asserted-values": Concern(VERDICT, record.asserted_values, is_grave=False),
    "asserted-scores": Concern(OUTCOMES, record.asserted_scores, is_grave=False),
    "still-sealed": Concern(OUTCOMES, record.still_sealed, is_grave=False),
    "superseded": Concern(COHORT, standing.superseded),
    "supersedes": Concern(COHORT, standing.supersedes, is_grave=False, of_drafts=True),
    "exposed": Concern(OUTCOMES, standing.exposed, is_grave=False, of_drafts=True),
    "exposure-unknown": Concern(OUTCOMES, standing.exposure_unknown, of_drafts=True),
    "uncalibrated": Concern(COHORT, design.uncalibrated, of_drafts=True),
    "calibration-red": Concern(COHORT, design.calibration_red),
    "doubts": Concern(COHORT, design.doubts),
    "examples-retracted": Concern(COHORT, design.examples_retracted, of_drafts=True),
    "freeze-warnings": Concern(VERDICT, design.freeze_warnings),
    "missing-outcomes": Concern(OUTCOMES, record.missing_outcomes, is_grave=False),
    "errors": Concern(OUTCOMES, record.errors, is_grave=False),
    "errors-retried": Concern(OUTCOMES, record.errors_retried, is_grave=False),
    "errors-unretried": Concern(OUTCOMES, record.errors_unretried, is_grave=False),
    "unfinished-runs": Concern(OUTCOMES, record.unfinished_runs, is_grave=False),
    "failed-runs": Concern(OUTCOMES, record.failed_runs, is_grave=False),
    "flagged-files": Concern(OUTCOMES, record.flagged_files),
    "voids-decide": Concern(VERDICT, verdict.voids_decide),
    "disclosed-items-decide": Concern(VERDICT, verdict.disclosed_items_decide),
    "rank-in-doubt": Concern(VERDICT, rank.rank_in_doubt, is_new=True),
    "disclosures": Concern(OUTCOMES, record.disclosures, is_grave=False),
    CONFOUND: Concern(COHORT, design.confound, is_grave=False, of_drafts=True),
}
CODES = tuple(CONCERNS)


def cautions_of(subject: Subject, only: About | None = None) -> list[ClaimCaution]:
    """Every caution that the track has, or `only` those about one thing, in the table's order."""
    cautions = []
    for code, concern in CONCERNS.items():
        if only not in (None, concern.about):
            continue
        if subject.track.joining and concern.about in (COHORT, FROZEN_ARMS):
            continue
        if not subject.cohort.is_frozen and not concern.of_drafts:
            continue
        for detail in concern.find(subject):
            is_grave = concern.is_grave and not isinstance(detail, Note)
            cautions.append(ClaimCaution(code=code, detail=str(detail), grave=is_grave))
    return cautions
