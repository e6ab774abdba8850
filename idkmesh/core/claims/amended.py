"""What a claim says of amendments and of a due date."""

from collections.abc import Iterator
from datetime import date
from typing import Any

from idkmesh_ledger.core.claims.fields import Claim
from idkmesh_ledger.core.rules.amendments import as_amended
from idkmesh_ledger.core.rules.deciding import decision_of
from idkmesh_ledger.core.state.cohort import Cohort

_SHOWN_TERMS = ("title", "confounds", "due", "results", "criterion", "key")


def amendments_of(cohort: Cohort) -> list[dict[str, Any]]:
    """A late one's verdict is what its terms would give. One that governs has the cohort's own."""
    listed, before = [], cohort.amendments[0]["governed"] if cohort.amendments else {}
    governing = sum(each["before_outcomes"] for each in cohort.amendments) - 1
    for number, each in enumerate(cohort.amendments):
        verdict, hypotheses = None, {}
        if cohort.verdict and number == governing:
            verdict, hypotheses = cohort.verdict, cohort.hypotheses
        elif cohort.verdict and not each["before_outcomes"]:
            decision = decision_of(as_amended(cohort, number))
            verdict, hypotheses = decision.verdict, decision.hypotheses
        changed = [name for name in _SHOWN_TERMS if each["terms"].get(name) != before.get(name)]
        said = {name: each[name] for name in ("seq", "reason", "before_outcomes")}
        listed.append({**said, "changed": changed, "verdict": verdict, "hypotheses": hypotheses})
        before = each["terms"]
    return listed


def due_date(cohort: Cohort) -> str | None:
    terms = cohort.amendments[-1]["terms"] if cohort.amendments else cohort.definition["body"]
    due: str | None = terms.get("due")
    return due


def confounds_of(cohort: Cohort) -> list[str]:
    """A late amendment can add one, and take none away."""
    late = (each["terms"] for each in cohort.amendments if not each["before_outcomes"])
    listed = list(cohort.definition["body"].get("confounds", ()))
    return listed + list(dict.fromkeys(c for t in late for c in t["confounds"] if c not in listed))


def cautions(claim: Claim, today: date | None) -> Iterator[tuple[str, str]]:
    for each in claim.amendments:
        given = each["verdict"], each["hypotheses"]
        if each["verdict"] and given != (claim.verdict, claim.hypotheses):
            named = "".join(f", {name} {label}" for name, label in each["hypotheses"].items())
            yield (
                "amended",
                f"post hoc, the amendment at entry {each['seq']} gives {given[0]}{named}",
            )
    if today and claim.due and claim.due < today.isoformat() and not (claim.verdict or claim.burns):
        yield "overdue", f"it was due on {claim.due}, and has no verdict"
