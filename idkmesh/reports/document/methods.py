"""A cohort's protocol, runner and analysis, in words."""

import shlex
from collections.abc import Iterator

from idkmesh_ledger.core.claims.analysis import FAILED, NOT_RUN, RECOMPUTED, REPORTED
from idkmesh_ledger.core.claims.fields import AnalysisClaim
from idkmesh_ledger.messages import count, some
from idkmesh_ledger.reports.document.blocks import Block, Fact, Item, Listing, Paragraph, Tone
from idkmesh_ledger.reports.document.shown import Shown
from idkmesh_ledger.reports.plain import setting

_STATUSES: dict[str, tuple[str, str, Tone]] = {
    NOT_RUN: ("Not run", "It runs at the verdict, and only if no outcome is missing.", "limited"),
    FAILED: ("Failed, the authors say", "It gave no numbers.", "weak"),
    REPORTED: ("Reported", "Its numbers are as the authors' own run gave them.", "limited"),
    RECOMPUTED: ("Recomputed", "It ran again here, and gave the recorded numbers.", "strong"),
}


def analysis_fact(analysis: AnalysisClaim) -> Fact:
    """What the analysis is, and who vouches for its numbers."""
    word, text, tone = _STATUSES[analysis["status"]]
    command, gives = shlex.join(analysis["command"]), some(analysis["gives"], 10)
    tolerance = setting(analysis["tolerance"])
    items = [Item(f"the command {command} gives {gives}, each to within {tolerance}")]
    if wheels := analysis["wheels"]:
        items.append(Item(f"its only libraries are {some(wheels, 10)}"))
    return Fact("Analysis", word, text, tone, items, analysis["status"])


def analysis(shown: Shown) -> Iterator[Fact]:
    if shown.claim.analysis:
        yield analysis_fact(shown.claim.analysis)


def amendable_files(shown: Shown) -> Iterator[Fact]:
    claim = shown.claim
    if claim.protocol:
        yield Fact("Protocol", text=f"{claim.protocol['path']}, {claim.protocol['object']}")
    if claim.runner:
        loose = claim.coverage.without_run
        items = [Item(f"nothing ties it to {count(loose, 'outcome')} with no run")] if loose else []
        yield Fact("Runner", text=f"{claim.runner['path']}, {claim.runner['object']}", items=items)


def listings(shown: Shown) -> Iterator[Block]:
    """The text of the protocol and of the runner, each in the version that governs."""
    for name, file in shown.evidence.amendable_files.items() if shown.evidence else ():
        is_amended = any(
            name in each["changed"] and not each["before_outcomes"]
            for each in shown.cohort.amendments
        )
        later = " What was changed later is under Amendments." if is_amended else ""
        yield Paragraph(f"The {name}, as it was fixed.{later}", is_aside=True)
        yield Listing(file)
