"""Commands that show what is recorded, without verifying it."""

import base64
import json
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from idkmesh_ledger.cli import options as o
from idkmesh_ledger.cli.output import console, emit, say, suggest_here
from idkmesh_ledger.cli.systems import is_terminal
from idkmesh_ledger.ledger.format.compression import MAGIC, decompress_stream
from idkmesh_ledger.ledger.format.encoding import decode_records
from idkmesh_ledger.messages import count
from idkmesh_ledger.store.errors import InputError

if TYPE_CHECKING:
    from idkmesh_ledger.write.status import CohortStatus


def _say_cohort(cohort: "CohortStatus") -> None:
    facts = [cohort["state"], cohort["order"], f"calibration {cohort['calibration']}"]
    if cohort["sealed"]:
        facts.append("sealed")
    if cohort["verdict"]:
        facts.append(f"verdict {cohort['verdict']} (`verify-chain` gives its cautions)")
    say(f"{cohort['id']}: {', '.join(facts)}")
    items, draw = count(cohort["items"], "item"), cohort["draw"]
    if draw:
        state = "recorded" if draw["randomness"] else f"due at {draw['time']}, not recorded yet"
        say(f"  draw: round {draw['round']}, {state}")
        items = f"{draw['items']:,} of {items}" if draw["items"] else items
    say(
        f"  {items}, {count(len(cohort['arms']), 'arm')}: "
        f"{count(cohort['outcomes'], 'outcome')}, {cohort['errored']:,} errored, "
        f"{cohort['missing']:,} missing, {count(cohort['unfinished_runs'], 'unfinished run')}"
    )
    for arm in cohort["later_arms"]:
        ended = f", verdict {arm['verdict']}" if arm["verdict"] else ""
        ended += ", withdrawn" if arm["state"] == "withdrawn" else ""
        say(
            f"  later arm {arm['arm']}: {arm['order']}, {count(arm['outcomes'], 'outcome')}, "
            f"{arm['missing']:,} missing{ended}"
        )
    open_slots = cohort.get("open_slots", [])
    for slot in open_slots:
        again = f", try {slot['try']} after an error" if slot["try"] > 1 else ""
        say(f"  open: item {slot['item']}, arm {slot['arm']}, repeat {slot['repeat']}{again}")
    unlisted = cohort["missing"] - len(open_slots)
    if open_slots and unlisted > 0:
        say(f"  and at least {unlisted:,} more")
    if open_slots and not cohort["missing"]:
        say("  try those again first: a verdict or a reveal ends their retries")


def status(
    cohort: Annotated[str | None, Argument(metavar="[COHORT]", help="Only this cohort.")] = None,
    missing: Annotated[
        bool, Option("--missing", help="List the slots that can still take an outcome.")
    ] = False,
    place: o.Place = None,
    as_json: o.Json = False,
) -> None:
    """Show where each cohort stands. Quick, and no verification.

    Example: idkmesh-ledger status
    """
    with o.open_ledger(place) as ledger:
        result = ledger.status(cohort, missing=missing)
    if emit(result):
        return
    say(
        f"ledger {result['origin']}, {count(result['size'], 'entry', 'entries')}, "
        f"head {result['head']}"
    )
    for cohort_status in result["cohorts"]:
        _say_cohort(cohort_status)
    then = result["cohorts"][-1]["next"] if result["cohorts"] else ["new", "ITEMS"]
    suggest_here(*then)


def log(
    cohort: o.OneCohort = None,
    kind: Annotated[
        str | None, Option("--kind", metavar="KIND", help="Only entries of this kind.")
    ] = None,
    last: Annotated[
        int,
        Option(
            "--last",
            "-n",
            metavar="N",
            parser=o.whole_number(0, 2**31),
            help="How many; 0 for all.",
        ),
    ] = 100,
    place: o.Place = None,
    as_json: o.Json = False,
) -> None:
    """List the latest entries. Their times are the signers' claims.

    Example: idkmesh-ledger log --cohort rewrites/v1 --kind outcome -n 0
    """
    with o.open_ledger(place) as ledger:
        entries = ledger.log(cohort=cohort, kind=kind, last=last + 1 if last else None)
    more = 0 < last < len(entries)
    entries = entries[-last:]
    if not emit({"entries": entries, "more": more}):
        if more:
            say("(earlier entries are left out; -n 0 lists all)")
        for entry in entries:
            seq = entry["seq"] if entry["kept_by"] is None else "kept"
            short_id = entry["id"][:15]
            say(f"{seq:>5}  {short_id}  {entry['time']}  {entry['kind']:12}  {entry['summary']}")


def show(
    entry: Annotated[
        str,
        Argument(metavar="ENTRY", help="A seq, an id or its start, or a cohort for its freeze."),
    ],
    place: o.Place = None,
    as_json: o.Json = False,
) -> None:
    """Print one entry, with the files that it stores.

    Example: idkmesh-ledger show 7
    """
    with o.open_ledger(place) as ledger:
        result = ledger.show(entry)
    if emit(result):
        return
    rows = result.pop("rows", [])
    for line in json.dumps(result, indent=2, ensure_ascii=False).split("\n"):
        say(line)
    for number, row in enumerate(rows):
        own = {name: value for name, value in row.items() if name not in result["body"]}
        say(f"row {number}: {json.dumps(own, ensure_ascii=False)}")


def _unpacked(stored: bytes) -> Iterable[bytes]:
    return decompress_stream([stored]) if stored.startswith(MAGIC) else [stored]


def cat(
    name: Annotated[
        str, Argument(metavar="OBJECT|COHORT", help="A digest or its start, or a cohort.")
    ],
    path: Annotated[
        str | None, Argument(metavar="[PATH]", help="After a cohort: one of its frozen files.")
    ] = None,
    manifest: Annotated[
        bool, Option("--manifest", help="Print a manifest object as JSON, a value a line.")
    ] = False,
    place: o.Place = None,
    as_json: o.Json = False,
) -> None:
    """Print a stored file byte for byte. On a terminal, control characters are escaped.

    Example: idkmesh-ledger cat rewrites/v1 checker.py
    """
    with o.open_ledger(place) as ledger:
        chunks = ledger.cat(name, path)
        if manifest:
            try:
                values = list(decode_records(_unpacked(b"".join(chunks))))
            except ValueError:
                raise InputError(f"{name} is no manifest; leave out --manifest") from None
            if not emit({"values": values}):
                for value in values:
                    say(json.dumps(value))
        elif console.as_json:
            emit({"base64": base64.b64encode(b"".join(chunks)).decode()})
        elif is_terminal(sys.stdout):
            for line in b"".join(chunks).decode(errors="backslashreplace").splitlines():
                say(line.expandtabs())
        else:
            sys.stdout.buffer.writelines(chunks)
