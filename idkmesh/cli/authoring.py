"""Commands that define a cohort."""

from typing import Annotated

from typer import Argument, Option

from idkmesh_ledger.api import ledger as api
from idkmesh_ledger.cli import options as o
from idkmesh_ledger.cli.output import console, did, done, emit, say, say_table, suggest_here
from idkmesh_ledger.cli.summaries import cohort_done, next_step
from idkmesh_ledger.cli.systems import quoted
from idkmesh_ledger.messages import count, without_logins
from idkmesh_ledger.user.places import FOLDER, named_place, nearest_place
from idkmesh_ledger.write.receipts import CalibrationReceipt
from idkmesh_ledger.write.session import default_key, named_key


def _init_lines(place: str | None, key: str | None, dry_run: bool) -> list[str]:
    lines = [f"{did(dry_run, 'start')} a ledger in {without_logins(named_place(place) or FOLDER)}"]
    if not named_key(key) and not dry_run:
        lines.append(f"your key, to back up: {default_key()}")
    return lines


def init(
    origin: Annotated[
        str | None, Option(metavar="NAME", help="The ledger's public name. Default: a unique one.")
    ] = None,
    place: o.Place = None,
    key: o.Key = None,
    dry_run: o.DryRun = False,
    as_json: o.Json = False,
) -> None:
    """Start a ledger, and make your key if you have none.

    Example: idkmesh-ledger init --origin example.org/lab/benchmarks
    """
    receipt = api.init(place, origin=origin, key=key, dry_run=dry_run, console=console)
    headline, *details = _init_lines(place, key, dry_run)
    done(receipt, headline, details, ["new", "ITEMS"])


def new(
    items: Annotated[
        str,
        Argument(metavar="ITEMS", help="CSV, JSON, JSON Lines, Parquet, xlsx or one id a line."),
    ],
    arm: Annotated[
        list[str] | None, Option(metavar="NAME", help="An arm; the first is the control.")
    ] = None,
    answers: Annotated[
        str | None,
        Option(metavar="FILE", help="The answer key, unless ITEMS has an answer column."),
    ] = None,
    pass_if: Annotated[
        str | None, Option(metavar="RULE", help="Such as: accuracy('main') >= 0.8")
    ] = None,
    read: Annotated[
        list[str] | None,
        Option(
            metavar="NAME=VALUE",
            help="How to read ITEMS: sheet, encoding, rows, columns, separator or quoting.",
        ),
    ] = None,
    cohort: Annotated[str | None, Option("--id", metavar="ID", help="The cohort's id.")] = None,
    output: Annotated[
        str, Option("--output", "-o", metavar="FILE", help="The file to write.")
    ] = "cohort.toml",
    place: o.Place = None,
    key: o.Key = None,
    dry_run: o.DryRun = False,
    as_json: o.Json = False,
) -> None:
    """Write a commented cohort file for your items, and start a ledger if there is none.

    Example: idkmesh-ledger new items.csv --arm A --arm B
    """
    from idkmesh_ledger.write.define import starter

    if key is not None:
        starter.require_signing_key(key)
    ledger_place = named_place(place) or nearest_place() or FOLDER
    read_as = o.named_values(read, "--read", "NAME=VALUE, such as sheet=test")
    draft = starter.draft_starter(
        items, output, cohort, arm or (), answers, pass_if, read_as, starter.rules_at(ledger_place)
    )
    starter.write_starter(draft, dry_run=True)  # bad input must not leave a ledger behind
    lines = []
    genesis = None
    if not starter.has_ledger(ledger_place):
        receipt = api.init(ledger_place, key=key, dry_run=dry_run, console=console)
        lines = _init_lines(ledger_place, key, dry_run)
        genesis = receipt.entry
    starter.write_starter(draft, dry_run)
    for warning in draft.warnings:
        console.warn(warning)
    fields = {
        "file": output,
        "cohort": draft.id,
        "genesis": genesis,
        "dry_run": dry_run,
        "understood": draft.understood,
        "warnings": draft.warnings,
    }
    if emit(fields):
        return
    lines += [draft.understood[0], *(f"  {line}" for line in draft.understood[1:])]
    if dry_run:
        lines = ["dry run, nothing written:", *lines, f"would write {output} for {draft.id}"]
    else:
        lines.append(f"wrote {output} for {draft.id}; read its criterion before you freeze")
    for line in lines:
        say(line)
    if not dry_run:
        suggest_here("freeze", output)


def _say_examples(receipt: CalibrationReceipt) -> None:
    rows = [
        [
            example["id"][:12],
            example["item"] or "(sealed)",
            example["class"],
            example["expect"],
            f"{example['score']:g}",
            "MISJUDGED" if example["misjudged"] else "",
        ]
        for example in receipt.examples
    ]
    if rows:
        say_table([["example", "item", "class", "expect", "score", ""], *rows])


def calibrate(
    cohort: o.CohortId,
    examples: Annotated[
        str | None,
        Argument(
            metavar="[EXAMPLES]",
            help="A table of item, expect, class, and file or the candidate's fields.",
        ),
    ] = None,
    retract: Annotated[
        list[str] | None, Option(metavar="ID", help="Withdraw an earlier example; needs --reason.")
    ] = None,
    reason: o.Reason = "",
    place: o.Place = None,
    key: o.Key = None,
    dry_run: o.DryRun = False,
    as_json: o.Json = False,
) -> None:
    """Run the evaluator on examples that it must accept or reject. A red result is recorded too.

    Example: idkmesh-ledger calibrate rewrites/v1 examples.csv
    """
    with o.open_ledger(place, key, dry_run) as ledger:
        receipt = ledger.calibrate(cohort, examples, retract=dict.fromkeys(retract or (), reason))
        then = next_step(ledger, receipt)
    lacking = [f"{plan}: {status}" for plan, status in receipt.plans.items() if status != "green"]
    headline = f"the calibration of {cohort} {did(dry_run, 'be', 'is')} {receipt.status}"
    if done(receipt, headline, lacking):
        _say_examples(receipt)
        if receipt.status == "green":
            if then:
                suggest_here(*then)
        elif receipt.status == "red" and then[:1] not in ([], ["calibrate"]):
            say("next: the plan is frozen; burn the cohort, or --retract a mistaken example")
        elif receipt.status == "red":
            say("next: fix the plan and append the cohort again, or --retract a mistaken example")
        else:
            say("next: give each plan an example to accept and one to reject")


def freeze(
    cohort: Annotated[str, Argument(metavar="COHORT|FILE", help="A draft's id, or a cohort file.")],
    supersedes: Annotated[
        list[str] | None, Option(metavar="OLD", help="A cohort that this one replaces.")
    ] = None,
    seen: Annotated[
        list[str] | None, Option(metavar="ID|all", help="An item whose outcome you have seen.")
    ] = None,
    uncalibrated: Annotated[
        str | None, Option(metavar="REASON", help="Waive a missing calibration, on the record.")
    ] = None,
    retrospective: Annotated[
        bool, Option("--retrospective", help="Declare that results already exist.")
    ] = False,
    root: o.Root = None,
    place: o.Place = None,
    key: o.Key = None,
    dry_run: o.DryRun = False,
    as_json: o.Json = False,
) -> None:
    """Fix a cohort for good. Given a file: append, calibrate and freeze it in one step.

    Example: idkmesh-ledger freeze cohort.toml --dry-run
    """
    with o.open_ledger(place, key, dry_run) as ledger:
        receipt = ledger.freeze(
            cohort,
            root=root,
            supersedes=supersedes or (),
            seen=seen or (),
            uncalibrated=uncalibrated,
            retrospective=retrospective,
        )
        then = next_step(ledger, receipt)
    cohort_done(receipt, then)


def check(
    cohort: o.CohortId,
    root: o.Root = None,
    place: o.Place = None,
    as_json: o.Json = False,
) -> int:
    """Do the working files still equal the frozen ones? Exits 1 if not.

    Example: idkmesh-ledger check rewrites/v1
    """
    with o.open_ledger(place) as ledger:
        result = ledger.check(cohort, root=root)
    if not emit(vars(result)):
        for difference in result.differences:
            ends_only = difference.kind == "line-endings"
            how = "differs only in its line endings" if ends_only else difference.kind
            say(f"{difference.path}: {how}")
            for line in difference.diff:
                say(f"  {line.expandtabs()}")
        for path in result.unchecked:
            say(f"{path}: sealed, and not checked on this machine")
        differing = f"; {len(result.differences):,} not" if result.differences else ""
        say(f"{count(result.same, 'file')} under {result.root} as frozen{differing}")
        if not result.ok:
            say(f"`idkmesh-ledger cat {quoted(cohort)} PATH` prints a frozen file")
    return 0 if result.ok else 1
