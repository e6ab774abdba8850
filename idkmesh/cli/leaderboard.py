"""`leaderboard`."""

from typing import Annotated

from typer import Option

from idkmesh_ledger.cli import options as o
from idkmesh_ledger.cli.output import console, emit, say, say_table
from idkmesh_ledger.reports.leaderboard import board as words
from idkmesh_ledger.reports.leaderboard import writing


def leaderboard(
    copy: o.Copy = None,
    cohort: o.OneCohort = None,
    output: Annotated[
        str | None,
        Option("--output", "-o", metavar="FILE", help="Also write it: .html, .md, .csv or .tex."),
    ] = None,
    pins: o.Pins = None,
    tsa_certs: o.Certificates = None,
    trust: o.Trust = None,
    policy: o.Policy = None,
    place: o.Place = None,
    as_json: o.Json = False,
) -> None:
    """Verify, and rank every arm of a cohort, later and abandoned ones too.

    Example: idkmesh-ledger leaderboard claim.zip --cohort quiz/v1 -o board.html
    """
    board = writing.leaderboard(
        o.one_place(copy, place),
        cohort=cohort,
        output=output,
        pins=pins or (),
        tsa_certs=tsa_certs or (),
        trust=trust,
        policy=policy,
        console=console,
    )
    if emit({"file": output, **board.to_json()}):
        return
    say(words.heading(board))
    say(words.subject(board))
    say_table(words.table(board))
    for note in [*words.notes(board), *words.cohort_notes(board)]:
        say(note)
    say("not proven:")
    for statement in board.not_proven:
        say(f"  - {statement}")
    if output:
        say(f"wrote {output}")
