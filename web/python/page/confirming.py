"""The requirements that a reader can choose, and what those and their pin came to."""

from collections.abc import Iterator, Mapping
from typing import TypedDict

from idkmesh_ledger.audit import requirements
from idkmesh_ledger.audit.verification import (
    Request,
    Verification,
    chosen_cohorts,
    judged_claims,
)
from idkmesh_ledger.core.claims.fields import Claim
from idkmesh_ledger.ledger.verify.audit import Audit
from idkmesh_ledger.messages import count, visible
from idkmesh_ledger.user.arguments import several
from page.wording import for_reader

_VERDICT = "verdict="
_MOST_CAUSES = 5  # for one requirement


class Choice(TypedDict):
    name: str  # as the command line has it. One that ends in = takes a label
    title: str
    meaning: str
    isRecommended: bool


class Confirmation(TypedDict):
    holds: bool
    title: str
    detail: str


def _choice(name: str, title: str, meaning: str, *, recommended: bool = False) -> Choice:
    return Choice(name=name, title=title, meaning=meaning, isRecommended=recommended)


CHOICES = [
    _choice("sound", "Sound", "No grave caution puts the verdict in doubt.", recommended=True),
    _choice(
        "preregistered",
        "Preregistered",
        "Your pin, or a timestamp or witness that you trust, covers the terms from before the "
        "first result.",
        recommended=True,
    ),
    _choice("chain-order", "In order", "The ledger has the terms before every result."),
    _choice("anchored", "Anchored", "A party that you trust stamped the terms before the results."),
    _choice("witnessed", "Witnessed", "Your policy's witnesses signed the terms and the verdict."),
    _choice("signed", "Signed", "A key on your list of signers signed the terms."),
    _choice("fresh", "Fresh", "No item had been run before in this ledger."),
    _choice("concluded", "Concluded", "It has a verdict, and is neither burned nor contested."),
    _choice("complete", "Complete", "No answer is missing, and no score is still sealed."),
    _choice("recomputed", "Recomputed", "Every score was computed here. A script's never is."),
    _choice("clean", "Clean", "It has no caution, nor most kinds of note. Honest work often has."),
    _choice(_VERDICT, "Verdict", "It is concluded with exactly the verdict that you type."),
]
_TITLES = {choice["name"]: choice["title"] for choice in CHOICES}


def confirmations(result: Verification, audit: Audit, request: Request) -> Iterator[Confirmation]:
    """For a ledger that is intact: one for the pins, and one for each requirement."""
    if audit.pins:
        title = "Your pin matches" if len(audit.pins) == 1 else "Your pins match"
        fixed = f"the first {max(audit.pins) + 1:,} of {count(result.size, 'entry', 'entries')}"
        yield Confirmation(holds=True, title=title, detail=f"That fixes {fixed}.")
    claims = judged_claims(result, chosen_cohorts(audit.chain, request))
    for requirement in dict.fromkeys(several(request.require)):
        yield _of_requirement(requirement, claims)


def _of_requirement(requirement: str, claims: Mapping[str, Claim]) -> Confirmation:
    title = _TITLES.get(requirement) or f"Verdict “{visible(requirement.removeprefix(_VERDICT))}”"
    if not any(requirements.unmet(claims, [requirement], ())):
        said = [f"All {len(claims):,} cohorts meet it."] if len(claims) > 1 else []
        arms = (arm for claim in claims.values() for arm in requirements.ranked_arms(claim))
        orders = [claim.order for claim in claims.values()] + [arm.order for arm in arms]
        rests_on_a_pin = any(order != "anchored" for order in orders)
        if requirement == "preregistered" and rests_on_a_pin:  # a pin has no time
            said.append("That holds only if you had your pin before the results.")
        return Confirmation(holds=True, title=f"{title}: met", detail=" ".join(said))
    causes = [
        f"{visible(name)}: {cause}."
        for name, claim in claims.items()
        if (cause := _cause(claim, requirement))
    ]
    if len(causes) > _MOST_CAUSES:
        causes[_MOST_CAUSES:] = [f"And {len(causes) - _MOST_CAUSES:,} more."]
    detail = " ".join(causes) or "There is no cohort that could meet it."
    return Confirmation(holds=False, title=f"{title}: not met", detail=detail)


def _cause(claim: Claim, requirement: str) -> str | None:
    cause = requirements.shortfall(claim, requirement, ())
    is_only_its_own = claim.outcomes and not requirements.ranked_arms(claim)
    if cause and is_only_its_own and requirement in ("sound", "clean"):
        # The claim words its cautions just below, so they are not said twice.
        grave = sum(caution["grave"] for caution in claim.cautions)
        return f"see its {count(grave, 'grave caution') if grave else 'notes'} below"
    return cause and for_reader(cause.removeprefix("asserted-values: "))
