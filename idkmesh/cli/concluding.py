"""`verdict`."""

from typing import Annotated

from typer import Option

from idkmesh_ledger.cli import options as o
from idkmesh_ledger.cli.output import done, say_table, suggest
from idkmesh_ledger.reports.results import arm_table, cost_table, value_table, verdict_notes


def verdict(
    cohort: o.CohortId,
    incomplete: Annotated[
        str | None, Option(metavar="REASON", help="Conclude although outcomes are missing.")
    ] = None,
    place: o.Place = None,
    key: o.Key = None,
    dry_run: o.DryRun = False,
    as_json: o.Json = False,
) -> None:
    """Compute the verdict under the frozen criterion, and close the cohort. A FAIL exits 0 too.

    Example: idkmesh-ledger verdict rewrites/v1 --dry-run
    """
    with o.open_ledger(place, key, dry_run) as ledger:
        receipt = ledger.verdict(cohort, incomplete=incomplete)
    details = [*verdict_notes(receipt.result, receipt.confounds), f"order: {receipt.order}"]
    if receipt.anchor:
        details.append(f"anchor: {receipt.anchor}")
    would = "would be " if dry_run and receipt.written else ""
    if done(receipt, f"{cohort}: {would}{receipt.verdict}", details):
        say_table(arm_table(receipt.result))
        say_table(value_table(receipt.result))
        say_table(cost_table(receipt.result))
        if not dry_run:
            suggest("verify-chain")
