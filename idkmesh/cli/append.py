"""`append` and its kinds."""

from typing import Annotated

from typer import Argument, Option

from idkmesh_ledger.cli import options as o
from idkmesh_ledger.cli.output import did, done
from idkmesh_ledger.cli.summaries import (
    after_outcomes,
    cohort_done,
    draw_lines,
    next_step,
    outcome_lines,
)
from idkmesh_ledger.write.receipts import Receipt


def _did(receipt: Receipt, verb: str, past: str = "") -> str:
    return did(receipt.dry_run and receipt.written > 0, verb, past)


def _done(receipt: Receipt, headline: str, *then: str) -> None:
    if not receipt.written:
        headline = f"already so, nothing written: {headline}"
    done(receipt, headline, then=then)


def append_cohort(
    file: Annotated[
        str, Argument(metavar="FILE", help="A cohort file, or an IDKMesh cohort.json.")
    ],
    root: o.Root = None,
    place: o.Place = None,
    key: o.Key = None,
    dry_run: o.DryRun = False,
    as_json: o.Json = False,
) -> None:
    """Record a draft. An IDKMesh cohort that is burned or has attempts comes in as retrospective.

    Example: idkmesh-ledger append cohort benchmarks/first-five/cohort.json
    """
    with o.open_ledger(place, key, dry_run) as ledger:
        receipt = ledger.append_cohort(file, root=root)
        then = next_step(ledger, receipt)
    cohort_done(receipt, then)


def append_plan(
    file: Annotated[str, Argument(metavar="FILE", help="An IDKMesh EvaluatorPlan.")],
    cohort: Annotated[
        str | None, Option(metavar="ID", help="Its cohort. Default: the one that names it.")
    ] = None,
    place: o.Place = None,
    key: o.Key = None,
    dry_run: o.DryRun = False,
    as_json: o.Json = False,
) -> None:
    """Record an evaluator plan. That makes a hidden plan public.

    Example: idkmesh-ledger append plan task-001.evaluator-plan.json
    """
    with o.open_ledger(place, key, dry_run) as ledger:
        receipt = ledger.append_plan(file, cohort=cohort)
    owner = receipt.cohort or "no cohort yet"
    _done(receipt, f"{_did(receipt, 'record')} the plan of {owner}", "status")


def append_amendment(
    cohort: o.CohortId,
    reason: o.Reason,
    file: Annotated[
        str | None,
        Argument(
            metavar="[FILE]", help="The edited cohort file. Default: the one that was frozen."
        ),
    ] = None,
    root: o.Root = None,
    place: o.Place = None,
    key: o.Key = None,
    dry_run: o.DryRun = False,
    as_json: o.Json = False,
) -> None:
    """Amend a frozen cohort. After a run or an outcome, that no longer changes its verdict.

    Example: idkmesh-ledger append amendment rewrites/v1 --reason "three gold answers were wrong"
    """
    with o.open_ledger(place, key, dry_run) as ledger:
        receipt = ledger.append_amendment(cohort, file, reason=reason, root=root)
        then = next_step(ledger, receipt)
    if not receipt.before_outcomes:
        first = "the draw" if receipt.draw and receipt.draw["randomness"] else "results"
        details = [f"{first} came first, so the frozen terms still give the verdict"]
        if receipt.verdict and receipt.changed != list(receipt.diffs):
            details.append(f"post hoc, these terms give {receipt.verdict}")
    elif receipt.written and not dry_run:
        details = [f"it governs; pin to publish now, in place of the freeze's: {receipt.entry}"]
    else:
        details = ["it comes before any result, so it governs"]
    details += [line.expandtabs() for diff in receipt.diffs.values() for line in diff]
    details += draw_lines(receipt.draw)
    headline = f"{_did(receipt, 'amend')} {cohort}: {', '.join(receipt.changed) or 'its key file'}"
    done(receipt, headline if receipt.written else f"already so: {headline}", details, then)


def append_arm(
    cohort: o.CohortId,
    name: Annotated[str, Argument(metavar="NAME", help="One that the cohort does not have yet.")],
    model: o.Model = None,
    files: o.ArmFiles = None,
    baseline: o.Baseline = None,
    root: o.Root = None,
    place: o.Place = None,
    key: o.Key = None,
    dry_run: o.DryRun = False,
    as_json: o.Json = False,
) -> None:
    """Announce an arm that joins a frozen cohort, before you run it. It has a verdict of its own.

    Example: idkmesh-ledger append arm rewrites/v1 C --model gpt-5 --file prompts/c.txt
    """
    with o.open_ledger(place, key, dry_run) as ledger:
        receipt = ledger.append_arm(
            cohort, name, model=model, files=files or (), root=root, baseline=baseline
        )
    headline = f"{_did(receipt, 'announce')} the arm {name} of {cohort}"
    anchored = f", and anchored it: {receipt.anchor}" if receipt.anchor else ""
    _done(receipt, headline + anchored, "append", "outcome", cohort, "RESULTS", "--arm", name)


def append_withdrawal(
    cohort: o.CohortId,
    arm: Annotated[str, Argument(metavar="ARM", help="A later arm that has no outcome.")],
    reason: o.Reason,
    place: o.Place = None,
    key: o.Key = None,
    dry_run: o.DryRun = False,
    as_json: o.Json = False,
) -> None:
    """Mark a later arm as withdrawn. It stays listed, and its name stays taken.

    Example: idkmesh-ledger append withdrawal rewrites/v1 gtp-5 --reason "mistyped"
    """
    with o.open_ledger(place, key, dry_run) as ledger:
        receipt = ledger.append_withdrawal(cohort, arm, reason=reason)
    _done(receipt, f"{_did(receipt, 'withdraw', 'withdrew')} the arm {arm} of {cohort}")


def append_outcome(
    cohort: o.CohortId,
    files: Annotated[
        list[str],
        Argument(metavar="FILE...", help="Tables, harness logs, ResultManifests or patches."),
    ],
    arm: o.Arm = None,
    item: o.Item = None,
    repeat: o.Repeat = None,
    format: o.Format = None,
    columns: o.Columns = None,
    detach: o.Detach = False,
    clock_skew: o.ClockSkew = None,
    only_missing: o.OnlyMissing = False,
    only_known: o.OnlyKnown = False,
    as_is: o.AsIs = False,
    place: o.Place = None,
    key: o.Key = None,
    dry_run: o.DryRun = False,
    as_json: o.Json = False,
) -> None:
    """Record every outcome in these files, or none. Running it again is safe.

    Example: idkmesh-ledger append outcome rewrites/v1 results.csv --arm B --map item=claim
    """
    with o.open_ledger(place, key, dry_run) as ledger:
        receipt = ledger.append_outcome(
            cohort,
            files,
            arm=arm,
            item=item,
            repeat=repeat,
            format=format,
            columns=o.column_map(columns),
            detach=detach,
            clock_skew=clock_skew,
            only_missing=only_missing,
            only_known=only_known,
            as_is=as_is,
        )
        then = after_outcomes(ledger, receipt)
    headline, *details = outcome_lines(receipt)
    done(receipt, headline, details, then)


def append_reveal(
    cohort: o.CohortId,
    secret: o.Secret = None,
    skip_unscorable: o.SkipUnscorable = False,
    place: o.Place = None,
    key: o.Key = None,
    dry_run: o.DryRun = False,
    as_json: o.Json = False,
) -> None:
    """Open what was sealed and score the outcomes. The cohort then takes no more.

    Example: idkmesh-ledger append reveal rewrites/v1
    """
    with o.open_ledger(place, key, dry_run) as ledger:
        receipt = ledger.append_reveal(cohort, secret=secret, skip_unscorable=skip_unscorable)
        then = next_step(ledger, receipt)
    _done(receipt, f"{_did(receipt, 'reveal')} {cohort}", *then)


def append_disclosure(
    cohort: o.CohortId,
    text: Annotated[str, Option("--text", metavar="TEXT", help="What a reader should know.")],
    item: Annotated[
        list[str] | None, Option(metavar="ID", help="An item that it is about; may be repeated.")
    ] = None,
    void: Annotated[
        bool, Option("--void", help="Take the item out, if the criterion froze voids = true.")
    ] = False,
    place: o.Place = None,
    key: o.Key = None,
    dry_run: o.DryRun = False,
    as_json: o.Json = False,
) -> None:
    """Put a defect on the record. The verdict without its item is shown beside the verdict.

    Example: idkmesh-ledger append disclosure rewrites/v1 --item I3 --text "source equals target"
    """
    with o.open_ledger(place, key, dry_run) as ledger:
        receipt = ledger.append_disclosure(cohort, text, item=item, void=void)
    if void:
        headline = f"{_did(receipt, 'void')} {', '.join(item or ())} of {cohort}"
    else:
        headline = f"{_did(receipt, 'disclose')} for {cohort}"
    _done(receipt, headline, "verify-chain")


def append_burn(
    cohort: o.CohortId,
    cause: Annotated[
        str,
        Option(
            "--cause",
            metavar="CAUSE",
            help="evaluator-defect, contamination, no-headroom, no-positive-class or other.",
        ),
    ],
    reason: o.Reason,
    place: o.Place = None,
    key: o.Key = None,
    dry_run: o.DryRun = False,
    as_json: o.Json = False,
) -> None:
    """Retire a frozen cohort for good. Its outcomes stay.

    Example: idkmesh-ledger append burn fixes/v1 --cause evaluator-defect --reason "exact lines"
    """
    with o.open_ledger(place, key, dry_run) as ledger:
        receipt = ledger.append_burn(cohort, cause=cause, reason=reason)
    headline = f"{_did(receipt, 'burn')} {cohort}; its outcomes stay"
    _done(receipt, headline, "freeze", "SUCCESSOR", "--supersedes", cohort)


def append_supersession(
    old: Annotated[str, Argument(metavar="OLD", help="The frozen cohort that is replaced.")],
    new: Annotated[str, Argument(metavar="NEW", help="Its successor.")],
    reason: o.Reason,
    place: o.Place = None,
    key: o.Key = None,
    dry_run: o.DryRun = False,
    as_json: o.Json = False,
) -> None:
    """Say that one cohort replaces another.

    Example: idkmesh-ledger append supersession fixes/v1 fixes/v2 --reason "substring matching"
    """
    with o.open_ledger(place, key, dry_run) as ledger:
        receipt = ledger.append_supersession(old, new, reason=reason)
    _done(receipt, f"{new} {_did(receipt, 'supersede', 'supersedes')} {old}", "status", new)


def append_redaction(
    digest: Annotated[
        str,
        Argument(
            metavar="OBJECT", help="Its digest, as `show` lists it, or your own copy of the file."
        ),
    ],
    reason: o.Reason,
    with_detached: Annotated[
        bool, Option("--with-detached", help="Also the detached candidates of a file's rows.")
    ] = False,
    place: o.Place = None,
    key: o.Key = None,
    dry_run: o.DryRun = False,
    as_json: o.Json = False,
) -> None:
    """Delete an object that no rule reads, such as a log with a leaked token. Readers are told.

    A result file and the unread fields of its rows go together. Warnings say what stays.

    Example: idkmesh-ledger append redaction b3:5d41c2f0 --reason "held an API token"
    """
    with o.open_ledger(place, key, dry_run) as ledger:
        receipt = ledger.append_redaction(digest, reason=reason, with_detached=with_detached)
    _done(receipt, f"{_did(receipt, 'redact')} {digest}", "verify-chain")


def append_upgrade(
    place: o.Place = None,
    key: o.Key = None,
    dry_run: o.DryRun = False,
    as_json: o.Json = False,
) -> None:
    """Move the ledger to this release's newest rules. Earlier entries keep theirs.

    Example: idkmesh-ledger append upgrade
    """
    with o.open_ledger(place, key, dry_run) as ledger:
        receipt = ledger.append_upgrade()
    _done(receipt, f"the ledger {_did(receipt, 'be', 'is')} under the newest rules", "verify-chain")
