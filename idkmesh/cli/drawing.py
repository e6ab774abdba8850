"""`append draw`."""

from typing import Annotated

from typer import Option

from idkmesh_ledger.cli import options as o
from idkmesh_ledger.cli.output import did, done
from idkmesh_ledger.cli.summaries import next_step
from idkmesh_ledger.messages import count, some


def append_draw(
    cohort: o.CohortId,
    relay: Annotated[
        list[str] | None,
        Option(metavar="URL|drand", help="A relay to ask, or the public ones; may be repeated."),
    ] = None,
    signature: Annotated[
        str | None, Option(metavar="HEX", help="The round's signature, if you have it already.")
    ] = None,
    timeout: Annotated[
        int,
        Option(
            metavar="SECONDS",
            parser=o.whole_number(0, 10**8),
            help="How long to wait for the round.",
        ),
    ] = 900,
    output: Annotated[
        str | None,
        Option("--output", "-o", metavar="FILE", help="Write the items (.jsonl) or ids (.txt)."),
    ] = None,
    place: o.Place = None,
    key: o.Key = None,
    dry_run: o.DryRun = False,
    as_json: o.Json = False,
) -> None:
    """Record the beacon's round that the freeze named. It picks the sample and the seed.

    Example: idkmesh-ledger append draw rewrites/v1 --relay drand -o drawn.jsonl
    """
    with o.open_ledger(place, key, dry_run) as ledger:
        receipt = ledger.append_draw(
            cohort, relay=relay or (), signature=signature, timeout=timeout, output=output
        )
        then = next_step(ledger, receipt)
    draw = receipt.draw
    what = count(draw["items"], "item") if draw["items"] else "the seed"
    headline = f"{did(dry_run, 'draw', 'drew')} {what} of {cohort} from round {draw['round']}"
    if draw["randomness"] and not receipt.written:
        headline = f"already so, nothing written: round {draw['round']} drew {what} of {cohort}"
    details = []
    if draw["randomness"]:
        details += [f"randomness: {draw['randomness']}", f"seed: {receipt.seed}"]
    if draw["items"] and receipt.drawn:
        details.append(f"items: {some(receipt.drawn)}")
    if receipt.file:
        details.append(f"wrote {receipt.file}")
    elif draw["items"] and not dry_run:
        details.append("for a file of them, run this again with -o drawn.jsonl")
    done(receipt, headline, details, then)
