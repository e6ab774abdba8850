"""A claim at a glance, and as a paragraph for a paper. Neither says more than its lines do."""

from collections.abc import Iterator
from typing import NamedTuple

from idkmesh_ledger.audit.verification import Verification
from idkmesh_ledger.core.claims.fields import Claim
from idkmesh_ledger.reports.lines import Tone
from idkmesh_ledger.reports.plain import count
from idkmesh_ledger.store.text import some


class Headline(NamedTuple):
    word: str
    gloss: str
    tone: Tone


_ORDERS = {
    "anchored": Headline(
        "anchored",
        "A party that this report's maker trusts attested the freeze before any recorded run.",
        "strong",
    ),
    "chain-order": Headline(
        "chain-order",
        "The freeze comes first in this chain. No trusted anchor confirms that.",
        "limited",
    ),
    "retrospective": Headline(
        "retrospective", "Recorded after results existed. It proves nothing about order.", "weak"
    ),
    "not-frozen": Headline("not-frozen", "A draft, which can still change.", "weak"),
}


def order_headline(claim: Claim) -> Headline:
    return _ORDERS[claim.order]


def verdict_headline(claim: Claim) -> Headline:
    """The criterion's label stands alone only where nothing takes it back."""
    if claim.conflicts:
        return Headline("contested", "A forked branch contradicts this one.", "weak")
    if claim.burns:
        was = f"Its verdict was {claim.verdict}." if claim.verdict else "It has no verdict."
        return Headline("burned", f"Its authors retired this cohort. {was}", "weak")
    if claim.verdict is None:
        return Headline("no verdict", "This cohort has not been concluded.", "weak")
    if claim.order == "retrospective":
        gloss = "The criterion may have been chosen with the results in view."
        return Headline(f"{claim.verdict}, after the fact", gloss, "weak")
    if claim.verdict == "INCOMPLETE":
        return Headline(claim.verdict, "The recorded outcomes do not settle it.", "weak")
    return Headline(claim.verdict, "Recomputed under the frozen criterion.", "plain")


def cautions(claim: Claim, result: Verification) -> list[str]:
    """What a reviewer must weigh beside the verdict and the order, as short clauses."""
    return [*_on_design(claim), *_on_results(claim), *_on_ledger(result)]


def _counted(*tallies: tuple[int, str, str]) -> Iterator[str]:
    return (f"{count(number, noun)} {what}" for number, noun, what in tallies if number)


def _on_design(claim: Claim) -> Iterator[str]:
    exposure, calibration = claim.exposure, claim.calibration
    if claim.superseded_by:
        yield f"superseded by {some(claim.superseded_by)}"
    if claim.supersedes:
        yield f"supersedes {some(claim.supersedes)}"
    yield from _counted((exposure.count, "item", "exposed"))
    if exposure.status == "unknown":
        yield "exposure unknown"
    if calibration.status not in ("green", "not-applicable"):
        yield f"calibration {calibration.status}"
    if calibration.later == "red":
        yield "a later calibration is red"
    yield from _counted(
        (len(calibration.doubts), "doubt", "about its evaluator or lineage"),
        (len(calibration.retracted), "calibration example", "retracted"),
        (len(claim.confounds), "confound", "declared"),
        (len(claim.freeze_warnings), "warning", "at the freeze"),
    )


def _on_results(claim: Claim) -> Iterator[str]:
    coverage, result = claim.coverage, claim.result
    if result is None:
        return
    yield from _counted(
        (coverage.missing, "outcome", "missing"),
        (coverage.errored, "outcome", "errored"),
        (coverage.retried, "error", "retried"),
        (coverage.unused_retries, "error", "left unretried"),
        (coverage.unfinished_runs, "run", "never finished"),
        (coverage.failed_runs, "run", "failed or interrupted"),
        (len(claim.flags), "flag", "on result files"),
        (len(claim.disclosures), "disclosure", "on record"),
    )
    if result.without_voids not in (None, result.computed):
        yield f"{result.without_voids} with the voided items left in"
    if result.without_disclosed not in (None, result.computed):
        yield f"{result.without_disclosed} without the disclosed items"
    if claim.outcomes and claim.scores != "recomputed":
        yield "scores still sealed" if claim.sealed else "scores asserted, not recomputed"


def _on_ledger(result: Verification) -> Iterator[str]:
    return _counted(
        (len(result.redactions), "object", "redacted from the ledger"),
        (len(result.forks), "fork", "rejoined in the ledger"),
    )


def paragraph(claim: Claim, result: Verification) -> str:
    weighed = cautions(claim, result)
    return " ".join(
        [
            _order_sentences(claim, f"the ledger {result.origin}"),
            _verdict_sentence(claim),
            *([f"To weigh with it: {'; '.join(weighed)}."] if weighed else []),
            "The ledger cannot show that no experiment was run outside it.",
            f"Its first {count(result.size, 'entry', 'entries')} can be checked with "
            f"idkmesh-ledger; the last has the id {result.head}.",
        ]
    )


def _order_sentences(claim: Claim, ledger: str) -> str:
    subject = f"The benchmark {claim.id}"
    if claim.order == "not-frozen":
        return f"{subject} is a draft in {ledger}: it is not frozen, and can still change."
    if claim.order == "retrospective":
        return (
            f"{subject} was recorded in {ledger} after results existed, so the ledger does not "
            "show that its design came first."
        )
    frozen = f"{subject} was frozen at entry {claim.freeze_seq} of {ledger}."
    if claim.order == "anchored":
        return (
            f"{frozen} {', '.join(claim.anchored_by)} attested that freeze at {claim.anchored_at}, "
            "and the attestation precedes every run and outcome recorded for it."
        )
    return (
        f"{frozen} That entry precedes every outcome recorded for it, in a chain signed by the "
        "ledger's own key holders; no trusted anchor confirms this order."
    )


def _verdict_sentence(claim: Claim) -> str:
    said = []
    if claim.conflicts:
        said.append("It is contested by a forked branch of the ledger, so no verdict stands.")
    elif claim.verdict is None:
        said.append("It has not been concluded, and has no verdict.")
    else:
        outcomes, gives = count(claim.outcomes, "outcome"), "gave" if claim.burns else "gives"
        said.append(f"On {outcomes}, its criterion {gives} the verdict {claim.verdict}.")
    if claim.burns:
        causes = ", ".join(dict.fromkeys(burn["cause"] for burn in claim.burns))
        said.append(f"Its authors retired it as burned (declared cause: {causes}).")
    return " ".join(said)
