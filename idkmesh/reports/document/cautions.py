"""Cautions for a reader who knows none of their codes."""

from collections.abc import Callable, Iterable

from idkmesh_ledger.core.claims.fields import Claim, ClaimCaution
from idkmesh_ledger.messages import some
from idkmesh_ledger.reports.document.blocks import Item

# A few words for each code whose sentence does not stand alone, or that can be grave.
LEADS = {
    "contested": "Contested",
    "burned": "Retired by its authors",
    "terms-not-pinned": "Other terms were pinned",
    "draw-not-anchored": "The draw may have been known",
    "redrawn": "More than one draw",
    "lookalike-label": "A misleading label",
    "one-verdict": "Only one verdict was possible",
    "column-chosen-later": "A column was chosen late",
    "runner-changed": "The code that ran may not be the frozen runner",
    "many-tries": "Many tries",
    "errors-decide": "Errors could decide",
    "unanswered-decide": "Blank answers could decide",
    "rescoring-decides": "The script's disagreements decide",
    "verdict-outdated": "The verdict would now differ",
    "after-reveal": "Not blind",
    "same-answers": "Perhaps a copy",
    "bad-box": "Its box is bad",
    "outside-policy": "Taken late, or over quota",
    "revealed-early": "Ended before its deadline",
    "unpaired-difference": "An unpaired comparison",
    "subset-by-outcome": "Items were picked by result",
    "interval-unreliable": "An unreliable interval or test",
    "resampling-noise": "Too close to call",
    "sibling-cohorts": "Other studies of these items",
    "shadowed-module": "Code may be hidden",
    "redacted-evidence": "Evidence was removed",
    "date-disputed": "A date is in dispute",
    "amended": "Amended after results",
    "overdue": "Overdue",
    "other-items": "Answers may be to other items",
    "settings-differ": "Settings differ",
    "rows-left-out": "Rows were left out",
    "superseded": "Replaced",
    "exposure-unknown": "The items may have been run before",
    "exposed": "Items were run before, or declared seen",
    "uncalibrated": "The evaluator is not shown to work",
    "calibration-red": "The evaluator misjudged examples",
    "doubts": "In doubt",
    "examples-retracted": "Examples were withdrawn",
    "freeze-warnings": "The rule asks too little",
    "flagged-files": "Result files were changed",
    "voids-decide": "Voided items decide",
    "disclosed-items-decide": "Disclosed items decide",
    "rank-in-doubt": "The rank is in doubt",
    "confound": "A declared confound",
}


def _exposed_items(claim: Claim) -> list[str]:
    first, more = claim.exposure.items[:5], claim.exposure.count - 5
    return [", ".join(first) + (f" and {more:,} more" if more > 0 else "")]


# What the claim knows of a caution beyond its sentence.
_PARTICULARS: dict[str, Callable[[Claim], Iterable[str]]] = {
    "burned": lambda claim: (f"they say: “{burn['reason']}”" for burn in claim.burns),
    "doubts": lambda claim: claim.calibration.doubts,
    "examples-retracted": lambda claim: [
        some(f"“{each['reason']}”" for each in claim.calibration.retracted)
    ],
    "exposed": _exposed_items,
    "flagged-files": lambda claim: claim.flags,
    "uncalibrated": lambda claim: (
        [f"they say: “{claim.calibration.waiver}”"] if claim.calibration.waiver else []
    ),
}


def lead_of(caution: ClaimCaution) -> str:
    return LEADS.get(caution["code"], "Caution" if caution["grave"] else "")


def caution_item(caution: ClaimCaution, claim: Claim | None = None) -> Item:
    """A caution as a point of a list. Given the claim, it adds details such as a burn's reason."""
    code, text = caution["code"], caution["detail"]
    if claim and code in _PARTICULARS and (found := "; ".join(_PARTICULARS[code](claim))):
        text += f" ({found})"
    return Item(text, lead_of(caution), code)
