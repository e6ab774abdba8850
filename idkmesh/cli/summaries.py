"""Receipts that more than one command prints."""

from collections.abc import Iterator

from idkmesh_ledger.api.receipts import CohortReceipt, OutcomeReceipt
from idkmesh_ledger.cli.output import done
from idkmesh_ledger.reports.plain import count


def cohort_done(receipt: CohortReceipt) -> None:
    name = str(receipt.cohort)
    details = [
        f"{count(receipt.items, 'item')}; arms: {', '.join(receipt.arms)}",
        f"definition: {receipt.definition_digest}",
    ]
    if receipt.supersedes:
        details.append(f"supersedes: {', '.join(receipt.supersedes)}")
    if receipt.secret:
        details.append(f"secret: {receipt.secret}")
        details.append("BACK UP that file: without it, what is sealed can never be revealed")
    if receipt.freeze and not receipt.dry_run:
        details.append(f"order: {receipt.order}")
        details.append(f"pin to publish now, where you cannot edit it: {receipt.freeze}")
    if receipt.anchor:
        details.append(f"anchor: {receipt.anchor}")
    then = {"draft": ["freeze", name], "frozen": ["append", "outcome", name, "RESULTS"]}
    state = "a draft" if receipt.state == "draft" else receipt.state
    headline = f"{name} is {state}" + ("" if receipt.written else " already; nothing was written")
    done(receipt, headline, details, then.get(receipt.state, ["verify-chain"]))


def outcome_lines(receipt: OutcomeReceipt) -> Iterator[str]:
    headline = f"recorded {count(receipt.recorded, 'outcome')} for {receipt.cohort}"
    if receipt.errors:
        headline += f" ({count(receipt.errors, 'error')})"
    yield headline + (f"; {receipt.repeated:,} were there already" if receipt.repeated else "")
    for each in receipt.judgements:
        word = {1.0: "accepted", 0.0: "rejected"}.get(each["score"], "undecided")
        basis = {"bare-patch": "a bare patch, judged on content and scope alone"}
        yield f"{each['item']}, {each['arm']}: {word} ({basis.get(each['basis'], each['basis'])})"
        yield from (f"  {finding}" for finding in each["findings"])
    yield f"still missing: {receipt.missing:,}; order: {receipt.order}"


def after_outcomes(receipt: OutcomeReceipt) -> list[str]:
    return ["status" if receipt.missing else "verdict", str(receipt.cohort)]
