"""`verdict`."""

from typing import Annotated

from typer import Option

from idkmesh_ledger.cli import options as o
from idkmesh_ledger.cli.output import (
    done,
    emit,
    exit_code,
    fail,
    painted,
    say_rendered,
    suggest_here,
)
from idkmesh_ledger.core.claims.fields import Result
from idkmesh_ledger.ledger.format.findings import Finding
from idkmesh_ledger.reports.document.receipt import receipt_blocks
from idkmesh_ledger.reports.terminal import block_lines


def verdict(
    cohort: o.CohortId,
    incomplete: Annotated[
        str | None,
        Option(
            metavar="REASON", help="Conclude although outcomes are missing, or the analysis fails."
        ),
    ] = None,
    expect: Annotated[
        str | None,
        Option(metavar="LABEL", help="Record the verdict, then exit 1 if it is another."),
    ] = None,
    arm: Annotated[
        str | None, Option(metavar="NAME", help="Conclude this later arm, and not the cohort.")
    ] = None,
    place: o.Place = None,
    key: o.Key = None,
    dry_run: o.DryRun = False,
    as_json: o.Json = False,
) -> int:
    """Compute the verdict under the frozen criterion, and close the cohort. A FAIL exits 0 too.

    Example: idkmesh-ledger verdict rewrites/v1 --dry-run
    """
    with o.open_ledger(place, key, dry_run) as ledger:
        receipt = ledger.verdict(cohort, incomplete=incomplete, arm=arm)
    judged = cohort if arm is None else f"arm {arm} of {cohort}"
    findings = []
    if expect not in (None, receipt.verdict):
        detail = f"the verdict of {judged} is {receipt.verdict!a}, and --expect asks for {expect!a}"
        findings.append(Finding("unmet-requirement", receipt.seq, detail))
    elif expect is not None and arm is not None and receipt.order == "retrospective":
        detail = f"{judged} joined after its results existed, so it meets no --expect"
        remedy = "Announce an arm with `append arm`, and then run it"
        findings.append(Finding("unmet-requirement", receipt.seq, f"{detail}. {remedy}"))
    fields = dict(vars(receipt))
    if findings:
        fields.update(ok=False, findings=[finding._asdict() for finding in findings])
    if emit(fields):
        return exit_code(findings)
    details = [f"order: {receipt.order}"]
    if receipt.anchor:
        details.append(f"anchor: {receipt.anchor}")
    would = "would be " if dry_run and receipt.written else ""
    done(receipt, f"{judged}: {would}{receipt.verdict}", details)
    result = Result(**receipt.result)
    blocks = receipt_blocks(
        result, arm, receipt.cautions, receipt.amendments, receipt.baseline, receipt.analysis
    )
    say_rendered(block_lines(blocks, painted))
    if not dry_run:
        suggest_here("verify-chain")
    fail(findings)
    return exit_code(findings)
