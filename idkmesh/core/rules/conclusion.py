"""Rules for `verdict` and `disclosure`: nobody types a verdict in, and no remark changes one."""

from collections.abc import Mapping
from typing import Any

from idkmesh_ledger.core.state.cohort import CONCLUDED, FROZEN, Cohort, frozen_cohort, get_cohort
from idkmesh_ledger.core.state.later_arms import get_part
from idkmesh_ledger.ledger.format.entry import Entry
from idkmesh_ledger.ledger.format.findings import refuse
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.ledger.verify.roster import AUTHOR


def require_concludable(cohort: Cohort) -> None:
    from idkmesh_ledger.core.rules.deciding import reads_sealed

    if cohort.state != FROZEN:
        detail = f"{cohort.label} is {cohort.state} and takes no verdict"
        raise refuse("closed", f"{detail}; `verify-chain` shows its result")
    if cohort.is_sealed and cohort.tally["unscored"]:
        detail = (
            f"the outcomes of {cohort.id} are unscored; `append reveal {cohort.id}` comes first"
        )
        raise refuse("still-sealed", detail)
    if reads_sealed(cohort):
        detail = f"its criterion reads what is sealed; `append reveal {cohort.id}` comes first"
        raise refuse("still-sealed", detail)


def require_computed(cohort: Cohort, body: Mapping[str, Any]) -> None:
    """Refuses a verdict entry that the criterion does not give."""
    from idkmesh_ledger.core.rules.deciding import decision_of

    decision = decision_of(cohort)
    if (body["verdict"], body["values"]) != (decision.verdict, decision.values):
        raise refuse(
            "wrong-verdict",
            f"it states {body['verdict']} with {body['values']}, but the frozen criterion gives "
            f"{decision.verdict} with {decision.values}",
        )
    if (stated := body.get("hypotheses", {})) != decision.hypotheses:
        detail = f"it states {stated}, but the frozen hypotheses give {decision.hypotheses}"
        raise refuse("wrong-verdict", detail)
    if decision.missing and "incomplete" not in body:
        remedy = "Conclude" if cohort.record["revealed"] else "Record them, or conclude"
        raise refuse(
            "incomplete",
            f"outcomes missing from {cohort.label}: {decision.missing:,}; as it stands the verdict "
            f"is {decision.verdict}. {remedy} with --incomplete REASON",
        )


def verdict(chain: Chain, entry: Entry) -> None:
    body = entry.body
    cohort = get_part(frozen_cohort(chain, entry), body.get("arm"))
    require_concludable(cohort)
    # No later rule rests on what a verdict says, so a writer need not resample to catch up.
    if cohort.definition["criterion"]["version"] == 1 or not chain.may_take_verdicts_as_stated:
        require_computed(cohort, body)
    record = cohort.edit()
    record["state"] = CONCLUDED
    record["verdict"] = {**body, "id": entry.id, "seq": entry.seq}


def says_the_same(cohort: Cohort, body: dict[str, Any]) -> bool:
    """Whether another branch's verdict has the labels of this one's, whatever its numbers."""
    from idkmesh_ledger.core.rules.deciding import decision_of

    here = cohort.record["verdict"] or decision_of(cohort)._asdict()
    return all((here.get(name) or None) == body.get(name) for name in ("verdict", "hypotheses"))


def disclosure(chain: Chain, entry: Entry) -> None:
    body = entry.body
    cohort = get_part(get_cohort(chain, body["cohort"]), body.get("arm"))
    if "arm" in body and ("item" in body or "void" in body):
        raise refuse("malformed", "an item is disclosed for the whole cohort, not for one arm")
    if "item" in body:
        cohort.position(body["item"])
    if "void" in body:
        chain.roster.require(entry.signer, AUTHOR, "voiding an item")
        frozen_at = cohort.freeze["seq"]
        if "item" not in body:
            raise refuse("malformed", "a void must name its item; give --item")
        if not cohort.definition["criterion"]["voids"]:
            raise refuse(
                "already-frozen",
                f"the criterion frozen at entry {frozen_at} allows no voids. Disclose the item "
                "without --void: the verdict without it is then shown beside the verdict",
            )
        if cohort.state != FROZEN:
            raise refuse("closed", f"{cohort.id} is {cohort.state}; disclose without --void")
    chain.pages.edit(f"disclosures/{cohort.number}", list).append({**body, "seq": entry.seq})
