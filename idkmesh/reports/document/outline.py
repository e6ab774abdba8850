"""The document's sections, in order. This is the only place that chooses them.

To say something new, add a function to `_SECTIONS`, or to the list that ends `opening.py`,
`answers.py` or `notes.py`. Every view then has it. A section with no blocks is left out.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping

from idkmesh_ledger.audit.verification import Verification
from idkmesh_ledger.messages import count
from idkmesh_ledger.reports.document import ledger, records, results, terms
from idkmesh_ledger.reports.document.blocks import (
    Block,
    Bullets,
    Chapter,
    Document,
    Item,
    Quotation,
    Section,
)
from idkmesh_ledger.reports.document.later_arms import later_arms
from idkmesh_ledger.reports.document.notes import notes_of
from idkmesh_ledger.reports.document.opening import opening_of
from idkmesh_ledger.reports.document.shown import Shown, figures_of
from idkmesh_ledger.reports.document.summary import summary_of
from idkmesh_ledger.reports.evidence import Evidence

NO_PROOF = "This report is a view, not a proof: anyone can edit it."
HOW_TO_CHECK = "check"  # the anchor of that section


def _notes(shown: Shown) -> Iterator[Block]:
    if notes := notes_of(shown):
        yield Bullets(notes)


# They follow the section on later arms, whose title depends on the cohort.
_SECTIONS: dict[str, Callable[[Shown], Iterable[Block]]] = {
    "Results": results.results,
    "Each comparison in the rules": results.comparisons,
    "Terms": terms.terms,
    "Amendments": terms.amendments,
    "Runs": results.runs,
    "Notes": _notes,
    "Timeline": records.timeline,
    "Calibration": records.calibration,
    "Items by arm": records.items_by_arm,
}


def document_of(
    result: Verification, evidence: Mapping[str, Evidence] | None = None, cohort: str | None = None
) -> Document:
    """The document for a ledger whose integrity holds.

    With the `evidence` of each cohort it is a report, to be handed on. `cohort` is the one that its
    maker asked for. Without, it has what the claims say and no more.
    """
    is_report, is_pinned = evidence is not None, result.pinned_through is not None
    chapters = []
    for claim in result.cohorts:
        arm = None if result.arm is None else claim.later_arms[0]
        gathered = evidence[claim.id] if evidence else None
        shown = Shown(claim, arm, figures_of(claim), is_pinned, gathered, bool(result.signers))
        chapters.append(_chapter(shown, result))
    ending = [
        Section("The ledger", list(ledger.ledger_facts(result, is_report))),
        Section("Not proven", [Bullets(list(map(Item, result.not_proven)))]),
    ]
    if is_report:
        how = list(ledger.how_to_check(result, cohort))
        ending.append(Section("Check it yourself", how, HOW_TO_CHECK))
    source = f"{count(result.size, 'entry', 'entries')} of {result.origin}, up to {result.head}"
    return Document(
        f"Ledger {result.origin}", chapters, ledger.other_cohorts(result), ending, source
    )


def _chapter(shown: Shown, result: Verification) -> Chapter:
    summary = summary_of(shown, result)
    sections = [Section(f"{shown.later_noun.capitalize()}s", list(later_arms(shown)))]
    sections += [Section(title, list(blocks(shown))) for title, blocks in _SECTIONS.items()]
    if shown.evidence:
        sections.append(Section("For a paper", [Quotation(summary.paragraph)]))
    return Chapter(opening_of(shown), [each for each in sections if each.blocks], summary)
