"""Commands that bring in, or hand out, other people's evidence."""

from typing import Annotated

from typer import Argument, Option

from idkmesh_ledger.api import reviewer
from idkmesh_ledger.cli import options as o
from idkmesh_ledger.cli.output import console, did, done, emit, say, suggest
from idkmesh_ledger.messages import count
from idkmesh_ledger.user.places import FOLDER


def anchor(
    tsa: Annotated[
        str | None,
        Option(metavar="NAME|URL", help="sigstore, digicert, freetsa, or any RFC 3161 authority."),
    ] = None,
    policy: Annotated[
        str | None, Option(metavar="FILE", help="Witnesses with their addresses, and a quorum.")
    ] = None,
    request: Annotated[
        str | None,
        Option(metavar="FILE", help="Write a timestamp request, to send from elsewhere."),
    ] = None,
    response: Annotated[
        str | None, Option(metavar="FILE", help="Record the authority's response to it.")
    ] = None,
    cosignature: Annotated[
        list[str] | None,
        Option(metavar="FILE", help="Record a colleague's `cosign`; --policy checks it first."),
    ] = None,
    forget: Annotated[
        bool, Option("--forget", help="Stop asking the authority and witnesses named before.")
    ] = False,
    place: o.Place = None,
    key: o.Key = None,
    dry_run: o.DryRun = False,
    as_json: o.Json = False,
) -> None:
    """Have an outside party attest the ledger as it stands.

    From then on `freeze` and `verdict` ask the same parties by themselves.

    Example: idkmesh-ledger anchor --tsa sigstore
    """
    with o.open_ledger(place, key, dry_run) as ledger:
        receipt = ledger.anchor(
            tsa=tsa,
            policy=policy,
            request=request,
            response=response,
            cosignatures=cosignature or (),
            forget=forget,
        )
        steps = [cohort["next"] for cohort in ledger.status()["cohorts"]]
    if request:
        sending = "POST it to an authority as application/timestamp-query, before any run"
        done(
            receipt,
            f"{did(dry_run, 'write', 'wrote')} the request {request}",
            [sending],
            ["anchor", "--response", "REPLY.tsr"],
        )
    elif forget:
        would = "would " if dry_run else ""
        done(receipt, f"freeze and verdict {would}no longer anchor by themselves")
    else:
        headline = f"{did(dry_run, 'record')} {count(receipt.written, 'anchor')}"
        trust = ["--policy", policy or "FILE"] if policy or cosignature else ["--trust", "public"]
        has_work_left = steps and steps[-1] != ["verify-chain"]
        then = steps[-1] if has_work_left else ["verify-chain", *trust]
        done(receipt, headline if receipt.written else "no new anchor", (), then)


def cosign(
    copy: o.Copy = None,
    output: Annotated[
        str, Option("--output", "-o", metavar="FILE", help="The file to send back.")
    ] = "cosigned.checkpoint",
    name: Annotated[
        str | None, Option("--name", metavar="NAME", help="Your name as a witness, with no spaces.")
    ] = None,
    place: o.Place = None,
    key: o.Key = None,
    dry_run: o.DryRun = False,
    as_json: o.Json = False,
) -> None:
    """Verify a colleague's ledger and cosign it. Refuses a fork of what you cosigned before.

    Example: idkmesh-ledger cosign their-ledger.zip --name example.org/reviewer
    """
    result = reviewer.cosign(
        o.one_place(copy, place), output, name=name, key=key, dry_run=dry_run, console=console
    )
    if not emit({**vars(result), "dry_run": dry_run}):
        verb = "dry run: would cosign" if dry_run else "cosigned"
        say(f"{verb} {count(result.size, 'entry', 'entries')} of {result.origin} in {result.file}")
        say("a reader who trusts you puts these lines in a policy file:")
        say(f"  witness colleague {result.verifier_key}")
        say("  quorum colleague")
        if not dry_run:
            say("send the file to the ledger's author, whose step is")
            suggest("anchor", "--cosignature", result.file)


def export(
    file: Annotated[str, Argument(metavar="FILE.zip", help="The zip to write.")],
    place: o.Place = None,
    as_json: o.Json = False,
) -> None:
    """Verify, and write the ledger as one reproducible zip.

    Example: idkmesh-ledger export claim.zip
    """
    result = reviewer.export(file, place, console=console)
    if not emit(vars(result)):
        say(f"wrote {result.place} with {count(result.size, 'entry', 'entries')}")
        suggest("verify-chain", result.place)


def clone(
    source: Annotated[str, Argument(metavar="SOURCE", help="A folder, zip or address.")],
    target: Annotated[
        str | None,
        Argument(
            metavar="[TARGET]", help="A folder, zip, git+ or s3:// address. Default: idkmesh.ledger"
        ),
    ] = None,
    pins: o.Pins = None,
    place: o.Place = None,
    dry_run: o.DryRun = False,
    as_json: o.Json = False,
) -> None:
    """Verify and copy a ledger, or catch an earlier copy up.

    Example: idkmesh-ledger clone s3://lab/ledger idkmesh.ledger
    """
    result = reviewer.clone(
        source,
        o.one_place(target, place) or FOLDER,
        pins=pins or (),
        dry_run=dry_run,
        console=console,
    )
    if not emit({**vars(result), "dry_run": dry_run}):
        verb = "dry run: would copy" if dry_run else "copied"
        has = "would have" if dry_run else "has"
        copied = count(result.copied, "entry", "entries")
        say(f"{verb} {copied}; {result.place} {has} {result.size:,}")
        say(f"  head: {result.head}")
        if not pins:
            say(
                "  no --pin was given, so the source could have rewritten or shortened this history"
            )
        if not dry_run:
            suggest("verify-chain", result.place)


def rejoin(
    other: Annotated[
        str | None,
        Argument(
            metavar="[PLACE]", help="The other copy. Default: the branch that git is merging."
        ),
    ] = None,
    place: o.Place = None,
    key: o.Key = None,
    dry_run: o.DryRun = False,
    as_json: o.Json = False,
) -> None:
    """Keep the entries of a copy that forked. No entry is lost, and no claim gets better.

    Example: git merge colleague; idkmesh-ledger rejoin; git commit
    """
    with o.open_ledger(place, key, dry_run) as ledger:
        receipt = ledger.rejoin(other)
    kept = count(receipt.kept, "entry", "entries")
    if receipt.fork_at is None:
        how = "that continue this ledger"
    else:
        how = f"of a branch that forked at entry {receipt.fork_at}"
    details = [
        f"in conflict ({conflict['code']}): {conflict['kind']} {conflict['entry']}"
        for conflict in receipt.conflicts
    ]
    if other is None and not dry_run:
        details.append("the ledger is staged; finish the merge or rebase")
    done(receipt, f"{did(dry_run, 'keep', 'kept')} {kept} {how}", details, ["verify-chain"])
