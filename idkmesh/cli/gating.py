"""`gate`, and its summary for GitHub Actions."""

import os
from collections.abc import Iterator
from typing import Annotated

from typer import Argument, Option

from idkmesh_ledger.cli import options as o
from idkmesh_ledger.cli.output import console, emit, fail, painted, say, say_rendered
from idkmesh_ledger.cli.running import execute, stops_as_interrupts
from idkmesh_ledger.core.claims.fields import Result
from idkmesh_ledger.ledger.format.findings import Finding
from idkmesh_ledger.messages import count, visible
from idkmesh_ledger.reports.document.receipt import receipt_blocks
from idkmesh_ledger.reports.terminal import Paint, block_lines
from idkmesh_ledger.write.receipts import GateReceipt
from idkmesh_ledger.write.record.commands import required_program


def _facts(receipt: GateReceipt) -> Iterator[str]:
    """Where the arm stands, for the terminal and the summary alike."""
    yield f"arm {receipt.arm} of {receipt.cohort}: {receipt.verdict or 'no verdict yet'}"
    if receipt.waiting_for:
        yield f"waiting for: {receipt.waiting_for}"
    if receipt.baseline:
        yield f"baseline: {receipt.baseline}"
    if receipt.commit:
        yield f"commit: {receipt.commit}"
    yield f"attempts: {receipt.attempts:,}, on one of {count(receipt.tried, 'later arm')}"
    if receipt.run is None:
        yield "this call did not run the command"
    yield f"order: {receipt.order}"
    yield f"ledger: {count(receipt.size, 'entry', 'entries')}, head {receipt.head}"


def _figures(receipt: GateReceipt, paint: Paint) -> Iterator[str]:
    """The rule, its numbers and the cautions, once there is a verdict."""
    if receipt.result:
        result = Result(**receipt.result)
        blocks = receipt_blocks(result, receipt.arm, receipt.cautions, (), receipt.baseline, None)
        yield from block_lines(blocks, paint)


def _write_summary(receipt: GateReceipt) -> None:
    path = os.environ.get("GITHUB_STEP_SUMMARY")
    if not path:
        return
    heading = "no verdict yet"
    if receipt.verdict:
        heading = "passed" if receipt.passed else "not passed"
    # In an indented block of code, no text of the user's is Markdown or HTML.
    lines = [*map(visible, _facts(receipt)), *_figures(receipt, lambda text, tone: text)]
    block = "".join(f"    {line}\n" for line in lines)
    try:
        with open(path, "a", encoding="utf-8") as summary:
            summary.write(f"\n### Gate: {heading}\n\n{block}\n")
    except OSError as error:
        console.warn(f"cannot write the summary to GITHUB_STEP_SUMMARY: {error.strerror}")


def _ending(receipt: GateReceipt) -> tuple[list[Finding], int]:
    """The findings and the exit code."""
    judged = f"arm {receipt.arm} of {receipt.cohort}"
    if receipt.passed or (receipt.dry_run and receipt.verdict is None):
        return [], 0
    if receipt.verdict is None:
        failure = f"the command ended with {receipt.exit_code}, and " if receipt.exit_code else ""
        detail = f"{failure}{judged} has {receipt.waiting_for}. Call the same gate again to go on"
        return [Finding("undecided", None, detail)], 3
    detail = f"the verdict of {judged} is {receipt.verdict!a}"
    if receipt.order == "retrospective":
        detail += ", on results that are older than its announcement"
    return [Finding("unmet-requirement", receipt.seq, detail)], 1


def gate(
    cohort: o.CohortId,
    command: Annotated[list[str], Argument(metavar="-- COMMAND...", help="What does the work.")],
    arm: Annotated[str, Option(metavar="NAME", help="A name for this trial, such as its commit.")],
    collect: Annotated[list[str], Option(metavar="GLOB", help="The result files that it writes.")],
    baseline: o.Baseline = None,
    model: o.Model = None,
    files: o.ArmFiles = None,
    format: o.Format = None,
    columns: o.Columns = None,
    detach: o.Detach = False,
    as_is: o.AsIs = False,
    root: o.Root = None,
    place: o.Place = None,
    key: o.Key = None,
    dry_run: o.DryRun = False,
    as_json: o.Json = False,
) -> int:
    """Announce a later arm, run it, record it and conclude it. Call it again to go on.

    Exits 0 on PASS, 1 on another verdict, and 3 while another call could change the verdict.
    The command gets what `run` gives, and IDKMESH_OPEN_SLOTS.

    Example: idkmesh-ledger gate quiz/v1 --arm pr-12 --collect out.csv -- python evaluate.py
    """
    program = required_program(command)
    with stops_as_interrupts(), o.open_ledger(place, key, dry_run) as ledger:
        receipt = ledger.gate(
            cohort,
            arm=arm,
            command=command,
            collect=collect,
            baseline=baseline,
            model=model,
            files=files or (),
            root=root,
            format=format,
            columns=o.column_map(columns),
            detach=detach,
            as_is=as_is,
            work=lambda run: execute(program, command, run.environment),
        )
    findings, code = _ending(receipt)
    if not dry_run:
        _write_summary(receipt)
    if emit({**vars(receipt), "ok": not code, "findings": [f._asdict() for f in findings]}):
        return code
    if dry_run:
        say("dry run, nothing started or written:")
    headline, *details = _facts(receipt)
    say(headline)
    for detail in details:
        say(f"  {detail}")
    say_rendered(_figures(receipt, painted))
    fail(findings)
    return code
