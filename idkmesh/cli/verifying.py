"""Commands of a reader who trusts nobody."""

import os
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from idkmesh_ledger.api import reviewer
from idkmesh_ledger.audit.verification import Verification
from idkmesh_ledger.cli import options as o
from idkmesh_ledger.cli.output import (
    console,
    emit,
    exit_code,
    painted,
    say,
    say_rendered,
    say_status,
    suggest,
    suggest_here,
)
from idkmesh_ledger.messages import count, some
from idkmesh_ledger.reports.document.blocks import Tone
from idkmesh_ledger.reports.document.outline import document_of
from idkmesh_ledger.reports.terminal import terminal
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.user.places import find_place

if TYPE_CHECKING:
    from idkmesh_ledger.audit.reproducer import Rerun
    from idkmesh_ledger.audit.reproduction import Reproduction

Require = Annotated[
    list[str] | None,
    Option(
        metavar="LEVEL",
        help="Fail unless each cohort has outcomes and is: sound (no grave caution), "
        "preregistered, chain-order, anchored, fresh, concluded, complete, recomputed, witnessed, "
        "signed (by one of --signers), clean (no note either), or verdict=LABEL.",
    ),
]
Allow = Annotated[
    list[str] | None, Option(metavar="CODE", help="A caution that `sound` and `clean` let pass.")
]


def _say_claims(result: Verification) -> None:
    if result.integrity:
        say_rendered(terminal(document_of(result), painted))
        return
    status = "UNKNOWN" if exit_code(result.findings) == 3 else "FAILED"
    say_status("  integrity   ", status, "weak", ": no claim can be read")
    for warning in result.warnings:
        say(f"note: {warning}")


def _say_findings(result: Verification) -> int:
    for finding in result.findings:
        say_status("", finding.code, "weak", f": {finding.detail}")
    return exit_code(result.findings)


def verify_chain(
    copy: o.Copy = None,
    pins: o.Pins = None,
    tsa_certs: o.Certificates = None,
    trust: o.Trust = None,
    policy: o.Policy = None,
    signers: o.Signers = None,
    cohort: o.OneCohort = None,
    arm: o.OneArm = None,
    require: Require = None,
    allow: Allow = None,
    against: Annotated[
        str | None,
        Option(metavar="PLACE", help="Another copy: fail, and show where, if they fork."),
    ] = None,
    skip_verified: Annotated[
        bool,
        Option(
            "--skip-verified", help="Skip the signatures up to a --pin that you verified before."
        ),
    ] = False,
    place: o.Place = None,
    as_json: o.Json = False,
) -> int:
    """Check every entry, object and rule, and say what that proves for each cohort.

    Example: idkmesh-ledger verify-chain claim.zip --pin ID --require preregistered --require sound
    """
    result = reviewer.verify_chain(
        o.one_place(copy, place),
        pins=pins or (),
        tsa_certs=tsa_certs or (),
        trust=trust,
        policy=policy,
        signers=signers or (),
        cohort=cohort,
        arm=arm,
        require=require or (),
        allow=allow or (),
        against=against,
        skip_verified=skip_verified,
        console=console,
    )
    if emit(result.to_json()):
        return exit_code(result.findings)
    _say_claims(result)
    return _say_findings(result)


def reproduce(
    copy: o.Copy = None,
    allow_exec: Annotated[
        bool,
        Option(
            "--allow-exec",
            help="Run the ledger's scripts. Read them first: command@1 runs as you, and later "
            "ones are confined only where there is a sandbox, with the network if they ask.",
        ),
    ] = False,
    sandbox: Annotated[
        bool,
        Option("--sandbox", help="Run them with no network and none of your files, or exit 3."),
    ] = False,
    env: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Pass on this variable, to a script whose plan names it."),
    ] = None,
    pins: o.Pins = None,
    tsa_certs: o.Certificates = None,
    trust: o.Trust = None,
    policy: o.Policy = None,
    signers: o.Signers = None,
    cohort: o.OneCohort = None,
    arm: o.OneArm = None,
    require: Require = None,
    allow: Allow = None,
    place: o.Place = None,
    as_json: o.Json = False,
) -> int:
    """Verify, then redo every calibration, score and verdict from the ledger alone.

    Example: idkmesh-ledger reproduce claim.zip --sandbox
    """
    result = reviewer.reproduce(
        o.one_place(copy, place),
        allow_exec=allow_exec,
        sandbox=sandbox,
        env=env or (),
        pins=pins or (),
        tsa_certs=tsa_certs or (),
        trust=trust,
        policy=policy,
        signers=signers or (),
        cohort=cohort,
        arm=arm,
        require=require or (),
        allow=allow or (),
        console=console,
    )
    if emit(result.to_json()):
        return exit_code(result.findings)
    _say_claims(result)
    for rerun in result.reproduced:
        say()
        _say_rerun(rerun)
    say_status("reproduction: ", *_reproduction_status(result))
    return _say_findings(result)


def _say_rerun(rerun: "Rerun") -> None:
    track = f"{rerun.cohort}, arm {rerun.arm}" if rerun.arm else rerun.cohort
    redone = [
        count(rerun.examples, "example"),
        count(rerun.scores, "score"),
        count(rerun.files, "file"),
    ]
    if rerun.analysis is not None:
        redone.append("the analysis")
    if rerun.verdict:
        redone.append("the verdict")
    say(f"done again for {track}: {', '.join(redone)}")
    for limit in rerun.sandbox:
        say(f"  enforced: {limit}")
    if rerun.differing:
        say(f"  came out otherwise: {rerun.differing:,} of {rerun.examples + rerun.scores:,}")
    for skipped in rerun.not_rerun:
        say(f"  not rerun: {skipped}")


def _reproduction_status(result: "Reproduction") -> tuple[str, Tone, str]:
    """The word that sums up a reproduction, its tone, and the text that follows it."""
    if result.complete:
        return "agrees", "strong", ""
    if exit_code(result.findings) == 3:
        return "could not tell", "weak", ""
    if not result.ok:
        return "FAILED", "weak", ""
    if any(rerun.differing for rerun in result.reproduced):
        cause = "scores differ, within the frozen `agreement`"
        return "partial", "limited", f"; {cause}. The verdict is of the recorded ones"
    redacted = [
        claim.id
        for claim in result.cohorts
        if any(caution["code"] == "redacted-evidence" for caution in claim.cautions)
    ]
    if redacted:
        cause = f"a redaction keeps scores of {some(redacted)} from being checked"
        return "partial", "weak", f"; {cause}"
    return "partial", "limited", "; what was done again agrees"


def report(
    copy: o.Copy = None,
    output: Annotated[
        str,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help="A page (.html), Markdown (.md), a badge (.svg), BibTeX (.bib) or LaTeX (.tex).",
        ),
    ] = "report.html",
    pins: o.Pins = None,
    tsa_certs: o.Certificates = None,
    trust: o.Trust = None,
    policy: o.Policy = None,
    signers: o.Signers = None,
    cohort: o.OneCohort = None,
    arm: o.OneArm = None,
    place: o.Place = None,
    as_json: o.Json = False,
) -> None:
    """Verify, and write the claim as one self-contained page. It is a view, not a proof.

    Example: idkmesh-ledger report --cohort rewrites/v1 -o claim.md
    """
    from idkmesh_ledger.reports import writing

    place = o.one_place(copy, place)
    result = writing.report(
        output,
        place,
        pins=pins or (),
        tsa_certs=tsa_certs or (),
        trust=trust,
        policy=policy,
        signers=signers or (),
        cohort=cohort,
        arm=arm,
        console=console,
    )
    for warning in result.warnings:
        console.warn(warning)
    written = {"file": output, "size": result.size, "head": result.head}
    if not emit({**written, "warnings": result.warnings}):
        say(f"wrote {output}, a view of entries 0 to {result.size - 1}, head {result.head}")
        found = find_place(place)
        if os.path.isfile(found):
            say(f"a reader needs {found} to check it")
        else:
            say("a reader needs the ledger to check it")
            suggest_here("export", "claim.zip")


def prove(
    entry: Annotated[
        str,
        Argument(
            metavar="ENTRY|FILE",
            help="A seq, an id, a cohort for its freeze; with --check, a proof.",
        ),
    ],
    output: Annotated[
        str | None, Option("--output", "-o", metavar="FILE", help="Default: entry-SEQ.tlog-proof.")
    ] = None,
    check: Annotated[bool, Option("--check", help="Check a proof; no ledger is needed.")] = False,
    submission: Annotated[
        bool, Option("--submission", help="FILE is a submission: exit 1 if the ledger lacks it.")
    ] = False,
    log_key: Annotated[
        str | None, Option(metavar="VKEY", help="With --check: the ledger's verifier key.")
    ] = None,
    pins: o.Pins = None,
    policy: o.Policy = None,
    signers: o.Signers = None,
    place: o.Place = None,
    as_json: o.Json = False,
) -> None:
    """Write one entry with its inclusion proof, or check such a file.

    Example: idkmesh-ledger prove rewrites/v1 -o freeze.tlog-proof

    Example: idkmesh-ledger prove --check freeze.tlog-proof --policy witnesses.txt
    """
    if check and submission:
        raise InputError("give one of --check and --submission")
    if check:
        result = reviewer.verify_proof(
            entry, log_key=log_key, pins=pins or (), policy=policy, signers=signers or ()
        )
    elif log_key or pins or policy or signers:
        raise InputError("--log-key, --pin, --policy and --signers go with --check")
    else:
        proving = reviewer.prove_submission if submission else reviewer.prove
        result = proving(entry, output, place, console=console)
    for warning in result.warnings:
        console.warn(warning)
    if emit(vars(result)):
        return
    proven = result.entry
    say(f"entry {proven['seq']} ({proven['kind']}: {proven['summary']}), {proven['id']}")
    say(f"  is among the first {result.size:,} entries of {result.origin}")
    if not check:
        say(f"wrote {result.file}")
        suggest("prove", "--check", result.file, "--log-key", str(result.log_key))
        return
    if result.vouched_by:
        say_status("  vouched for by ", ", ".join(result.vouched_by), "strong", "")
    else:
        remedy = ": anyone can make such a file; give --log-key, --pin, --policy or --signers"
        say_status("  ", "unchecked", "weak", remedy)
    say("not proven: that the entry obeys the rules, or what precedes it; that takes the ledger")
