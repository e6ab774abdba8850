"""`run`, and how it and `gate` start the user's command."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from typer import Argument, Option

from idkmesh_ledger.cli import options as o
from idkmesh_ledger.cli.output import console, emit, fail, say, suggest_here
from idkmesh_ledger.cli.summaries import after_outcomes, outcome_lines
from idkmesh_ledger.cli.work import Work
from idkmesh_ledger.ledger.format.findings import Finding, refuse
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.write.record.commands import required_program
from idkmesh_ledger.write.record.work_environment import inherited_environment


@contextmanager
def stops_as_interrupts() -> Iterator[None]:
    """Raise KeyboardInterrupt on a signal to stop, so that the run records its end.

    A signal that is ignored, as under `nohup`, stays ignored.
    """
    names = ("SIGTERM", "SIGHUP", "SIGBREAK")
    stops = [getattr(signal, name) for name in names if hasattr(signal, name)]
    heeded = [stop for stop in stops if signal.getsignal(stop) != signal.SIG_IGN]
    handlers = {stop: signal.signal(stop, signal.default_int_handler) for stop in heeded}
    try:
        yield
    finally:
        for stop, handler in handlers.items():
            signal.signal(stop, handler)


def execute(program: str, command: list[str], environment: dict[str, str]) -> int:
    """The exit code. KeyboardInterrupt if we are told to stop."""
    inherited = inherited_environment()
    stdout = 2 if console.as_json else None  # to stderr, since stdout is for the JSON alone
    sys.stdout.flush()
    try:
        return Work().run([program, *command[1:]], {**inherited, **environment}, stdout)
    except OSError as error:
        raise InputError(f"cannot start {command[0]}: {error.strerror}") from None
    except KeyboardInterrupt:
        fail([Finding("interrupted", None, f"{command[0]} was stopped; the run is on the record")])
        raise


def run(
    cohort: o.CohortId,
    command: Annotated[list[str], Argument(metavar="-- COMMAND...", help="What does the work.")],
    collect: Annotated[
        list[str] | None,
        Option(metavar="GLOB", help="Result files to record, if this run wrote them."),
    ] = None,
    arm: o.Arm = None,
    item: o.Item = None,
    repeat: o.Repeat = None,
    format: o.Format = None,
    columns: o.Columns = None,
    detach: o.Detach = False,
    clock_skew: o.ClockSkew = None,
    only_missing: o.OnlyMissing = False,
    only_known: o.OnlyKnown = False,
    any_line_endings: Annotated[
        bool,
        Option("--any-line-endings", help="Run on files whose line ends differ, on the record."),
    ] = False,
    as_is: o.AsIs = False,
    root: o.Root = None,
    place: o.Place = None,
    key: o.Key = None,
    dry_run: o.DryRun = False,
    as_json: o.Json = False,
) -> int:
    """Announce a run, start the command, record its results and how it ended.

    It gets IDKMESH_COHORT, IDKMESH_FREEZE, IDKMESH_RUN, IDKMESH_ARM and IDKMESH_SEED, and after a
    draw IDKMESH_RANDOMNESS. Exits 1 if the command failed and left no results.

    Example: idkmesh-ledger run tests/v1 --collect out.xml -- pytest --junitxml out.xml
    """
    program = required_program(command)
    with (
        stops_as_interrupts(),
        o.open_ledger(place, key, dry_run) as ledger,
        ledger.run(
            cohort,
            arm=arm,
            collect=collect or (),
            command=command,
            root=root,
            item=item,
            repeat=repeat,
            format=format,
            columns=o.column_map(columns),
            detach=detach,
            clock_skew=clock_skew,
            only_missing=only_missing,
            only_known=only_known,
            any_line_endings=any_line_endings,
            as_is=as_is,
        ) as active,
    ):
        if not dry_run:
            active.exit_code = execute(program, command, active.environment)
            if active.exit_code < 0:  # its files may end in the middle of a row
                killed = f"{command[0]} was killed by signal {-active.exit_code}"
                raise refuse("run-failed", f"{killed}; the run is on the record")
    assert active.end
    outcomes = active.outcomes[0] if active.outcomes else None
    ok = not active.exit_code or outcomes is not None
    facts = {
        "run": active.id,
        "seed": active.seed,
        "status": active.status,
        "exit_code": active.exit_code,
    }
    if not emit({**vars(active.end), **facts, "outcomes": outcomes, "ok": ok}):
        if dry_run:
            say("dry run, nothing started or written: the working files are the frozen ones")
            return 0
        say(f"run {active.id} {active.status} (exit code {active.exit_code})")
        lines = outcome_lines(outcomes) if outcomes else ["no results were collected"]
        for line in lines:
            say(f"  {line}")
        with o.open_ledger(place) as ledger:
            then = after_outcomes(ledger, outcomes) if outcomes else ["status", cohort]
            suggest_here(*then)
    return 0 if ok else 1
