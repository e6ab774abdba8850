"""Commands between a keeper of hidden answers and those who submit to them."""

import sys
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option

from idkmesh_ledger.api import reviewer
from idkmesh_ledger.audit.submission_file import has_box
from idkmesh_ledger.cli import options as o
from idkmesh_ledger.cli.output import (
    console,
    did,
    done,
    emit,
    fail,
    failure,
    say,
    suggest,
    suggest_here,
)
from idkmesh_ledger.messages import count, some
from idkmesh_ledger.reports.plain import Figures

if TYPE_CHECKING:
    from idkmesh_ledger.api.ledger import Ledger
    from idkmesh_ledger.write.record.submitting import Submission
    from idkmesh_ledger.write.record.taking import TakenFile


def submit(
    cohort: o.CohortId,
    files: Annotated[list[str], Argument(metavar="FILE...", help="Tables or harness logs.")],
    arm: Annotated[str | None, Option(metavar="NAME", help="Your name on the leaderboard.")] = None,
    output: Annotated[
        str | None, Option("--output", "-o", metavar="FILE", help="To send to the keeper.")
    ] = None,
    send: Annotated[
        bool, Option("--send", help="Also post it to the contest's server, and save the receipt.")
    ] = False,
    model: o.Model = None,
    format: o.Format = None,
    columns: o.Columns = None,
    as_is: o.AsIs = False,
    pins: o.Pins = None,
    place: o.Place = None,
    key: o.Key = None,
    dry_run: o.DryRun = False,
    as_json: o.Json = False,
) -> None:
    """Sign your answers for a keeper's ledger, with a key of your own, so that they stay yours.

    Example: idkmesh-ledger submit quiz/v1 out.csv --arm ours --ledger quiz.zip -o ours.submission
    """
    if send and len(files) == 1 and has_box(files[0]):
        result = reviewer.send_submission(
            files[0], place, cohort=cohort, pins=pins or (), dry_run=dry_run, console=console
        )
    elif arm is None:
        raise BadParameter("give --arm NAME, unless you --send a file that `submit` wrote.")
    elif output is None:
        raise BadParameter("give -o FILE: the signed submission is saved there, even with --send.")
    else:
        result = reviewer.submit(
            cohort,
            files,
            arm=arm,
            output=output,
            place=place,
            model=model,
            format=format,
            columns=o.column_map(columns),
            as_is=as_is,
            pins=pins or (),
            key=key,
            send=send,
            dry_run=dry_run,
            console=console,
        )
    if not emit(vars(result)):
        _say_submitted(result)


def _say_submitted(result: "Submission") -> None:
    arm = f"arm {result.arm} of {result.cohort}"
    if result.outcomes:
        signed = f"{count(result.outcomes, 'outcome')} ({count(result.errors, 'error')})"
        say(f"{did(result.dry_run, 'write', 'wrote')} {result.file}: {signed} as {arm}")
    else:
        say(f"{did(result.dry_run, 'send', 'sent')} {result.file} as {arm}")
    say(f"  signed by {result.submitter}")
    say(f"  it will {'' if result.blind else 'NOT '}count as blind")
    if result.receipt:
        say(f"  the keeper recorded it as entry {result.seq}: {result.entry}")
        say(f"  keep the receipt, which proves that: {result.receipt}")
    elif not result.dry_run:
        say("  send it to the keeper, and keep a copy to find it in their next published ledger")
        suggest("prove", "--submission", result.file, "--ledger", "PLACE")


def append_submission(
    files: Annotated[list[str], Argument(metavar="FILE...", help="What `submit` wrote.")],
    waive: Annotated[
        bool,
        Option("--waive", help="Take it past a contest's deadline or daily quota, with a caution."),
    ] = False,
    secret: o.Secret = None,
    place: o.Place = None,
    key: o.Key = None,
    dry_run: o.DryRun = False,
    as_json: o.Json = False,
) -> int:
    """Take in outsiders' signed answers, each file as a later arm. A refusal stops no other file.

    Example: idkmesh-ledger append submission ours.submission theirs.submission
    """
    with o.open_ledger(place, key, dry_run) as ledger:
        taken = ledger.append_submissions(files, secret=secret, waive=waive)
        receipts = [each.receipt for each in taken if each.receipt]
        then = _after_taking(ledger, str(receipts[-1].cohort)) if receipts else []
    failures = [failure(each.error) for each in taken if each.error]
    findings = [finding._asdict() for found, _ in failures for finding in found]
    # The top level has the last receipt, so one file prints what it always has.
    summary = {**(vars(receipts[-1]) if receipts else {}), "files": list(map(_as_json, taken))}
    if not emit({**summary, "ok": False, "findings": findings} if failures else summary):
        _say_taken(taken, then)
    return max((code for _, code in failures), default=0)


def _after_taking(ledger: "Ledger", cohort: str) -> list[str]:
    is_sealed = ledger.status(cohort)["cohorts"][0]["sealed"]
    return ["append", "standings", cohort] if is_sealed else ["leaderboard", "--cohort", cohort]


def _as_json(taken: "TakenFile") -> dict[str, object]:
    if taken.error:
        findings = [finding._asdict() for finding in failure(taken.error)[0]]
        return {"file": taken.file, "ok": False, "findings": findings}
    return {"file": taken.file, "ok": True, **vars(taken.receipt)}


def _say_taken(taken: list["TakenFile"], then: list[str]) -> None:
    for each in taken:
        if each.error:
            fail(failure(each.error)[0])
        elif receipt := each.receipt:
            headline = f"{did(receipt.dry_run, 'record')} the arm {receipt.arm} of {receipt.cohort}"
            if not receipt.written:
                headline = f"{receipt.cohort} has the arm {receipt.arm}; nothing was written"
            signed = f"{count(receipt.outcomes, 'outcome')} signed by {receipt.submitter}"
            details = [f"{signed}; {'' if receipt.blind else 'not '}blind"]
            done(receipt, f"{each.file}: {headline}" if len(taken) > 1 else headline, details)
    recorded = [each.receipt for each in taken if each.receipt]
    if len(taken) > 1:
        say(f"{len(recorded):,} of {len(taken):,} files taken")
    if recorded and not recorded[-1].dry_run:
        suggest_here(*then)


def append_standings(
    cohort: o.CohortId,
    secret: o.Secret = None,
    skip_unscorable: o.SkipUnscorable = False,
    place: o.Place = None,
    key: o.Key = None,
    dry_run: o.DryRun = False,
    as_json: o.Json = False,
) -> None:
    """Publish each finished arm's score while the key stays sealed. The reveal checks them all.

    Example: idkmesh-ledger append standings quiz/v1
    """
    with o.open_ledger(place, key, dry_run) as ledger:
        receipt = ledger.append_standings(cohort, secret=secret, skip_unscorable=skip_unscorable)
    figure = Figures(standing["score"] for standing in receipt.arms)
    details = [f"{standing['arm']}: {figure(standing['score'])}" for standing in receipt.arms]
    if receipt.waiting:
        details.append(
            f"none yet, since outcomes, retries or scores remain: {some(receipt.waiting)}"
        )
    headline = f"{did(dry_run, 'publish')} the standings of {cohort}"
    if not receipt.written:
        headline = f"{cohort} has no new standing; nothing was written"
    done(receipt, headline, details, ["leaderboard", "--cohort", cohort])


def serve(
    signers: Annotated[
        str | None,
        Option(metavar="FILE", help="The keys that may enter: allowed_signers, or public keys."),
    ] = None,
    is_open: Annotated[bool, Option("--open", help="Let any key enter.")] = False,
    cohort: o.OneCohort = None,
    port: Annotated[
        int, Option(metavar="N", parser=o.whole_number(0, 65535), help="0 takes a free one.")
    ] = 8000,
    host: Annotated[str, Option(metavar="ADDRESS", help="Where to listen.")] = "127.0.0.1",
    secret: o.Secret = None,
    place: o.Place = None,
    key: o.Key = None,
    dry_run: o.DryRun = False,
    as_json: o.Json = False,
) -> None:
    """Run a contest: show its board and its ledger, take submissions, and publish standings.

    Example: idkmesh-ledger serve --signers entrants.txt --port 8000
    """
    from idkmesh_ledger.server import serving

    with serving.serve(
        place,
        signers=signers,
        open=is_open,
        cohort=cohort,
        host=host,
        port=port,
        secret=secret,
        key=key,
        dry_run=dry_run,
        console=console,
    ) as server:
        if not emit({"url": server.url, "cohort": server.cohort, "dry_run": dry_run}):
            where = f" at {server.url}; Ctrl-C stops it" if server.url else ""
            say(f"{did(dry_run, 'serve', 'serving')} {server.cohort}{where}")
        sys.stdout.flush()
        server.wait()
