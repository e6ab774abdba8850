"""A claim at a glance, and as a paragraph for a paper. Neither says more than its lines do."""

from typing import NamedTuple

from idkmesh_ledger.audit.verification import Verification
from idkmesh_ledger.core.claims.fields import Claim
from idkmesh_ledger.reports.lines import Tone
from idkmesh_ledger.reports.results import caution_notes
from idkmesh_ledger.store.text import count


class Headline(NamedTuple):
    word: str
    gloss: str
    tone: Tone


_ORDERS = {
    "anchored": Headline(
        "anchored",
        "This freeze was stamped before these outcomes were entered.",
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


def paragraph(claim: Claim, result: Verification) -> str:
    weighed = caution_notes(claim.cautions)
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
            "before any run or outcome was entered for it."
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
