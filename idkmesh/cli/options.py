"""Options that several commands take."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option

from idkmesh_ledger.cli.output import console
from idkmesh_ledger.messages import shown
from idkmesh_ledger.store.errors import InputError

if TYPE_CHECKING:
    from idkmesh_ledger.api.ledger import Ledger

_COMMON = "Common options"


def whole_number(least: int, most: int) -> Callable[[str], int]:
    """An option's parser. Typer's own takes other spellings, in other words, by its version."""

    def parse(word: str) -> int:
        refusal = BadParameter(f"{shown(word)} is not a whole number from {least} to {most}.")
        try:
            number = int(word)
        except ValueError:
            raise refusal from None
        if not least <= number <= most:
            raise refusal
        return number

    return parse


Json = Annotated[bool, Option("--json", help="Print one JSON object.", rich_help_panel=_COMMON)]
Place = Annotated[
    str | None,
    Option(
        "--ledger",
        metavar="PLACE",
        help="A folder, a zip, git+URL#BRANCH, or an s3:// or https:// address. Default: "
        "IDKMESH_LEDGER, or else the nearest idkmesh.ledger/.",
        rich_help_panel=_COMMON,
    ),
]
Key = Annotated[
    str | None,
    Option(
        "--key",
        metavar="FILE",
        help="An OpenSSH Ed25519 key, or its .pub if ssh-agent holds it. Default: IDKMESH_KEY (a "
        "file, or the key's text), or else the key that `init` made.",
        rich_help_panel=_COMMON,
    ),
]
DryRun = Annotated[
    bool, Option("--dry-run", help="Run every check and write nothing.", rich_help_panel=_COMMON)
]

CohortId = Annotated[str, Argument(metavar="COHORT", help="The cohort's id.")]
Reason = Annotated[str, Option(metavar="TEXT", help="Why; it goes on the record.")]
Root = Annotated[
    str | None,
    Option(metavar="DIR", help="The folder that the cohort's paths start from and must stay in."),
]
Arm = Annotated[str | None, Option(metavar="NAME", help="The arm, where the file does not say.")]
Model = Annotated[
    str | None,
    Option("--model", metavar="MODEL", help="The model, which a harness's files must name."),
]
Baseline = Annotated[
    str | None,
    Option(metavar="ARM", help="What the rule reads as `base`. Default: the first frozen arm."),
]
ArmFiles = Annotated[
    list[str] | None,
    Option("--file", metavar="PATH", help="A file or folder to freeze with it; may be repeated."),
]
Item = Annotated[str | None, Option(metavar="ID", help="The item, where the file does not say.")]
Repeat = Annotated[
    int | None,
    Option(
        metavar="N",
        parser=whole_number(1, 10**6),
        help="The repeat, from 1, where the file does not say.",
    ),
]
Format = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="csv, tsv, json, jsonl, parquet, xlsx, inspect, lm-eval, swe-bench, promptfoo or "
        "junit. Default: told from the content.",
    ),
]
Columns = Annotated[
    list[str] | None,
    Option(
        "--map",
        metavar="NAME=COLUMN",
        help="Read a field from another column, or a JMESPath: item=claim.",
    ),
]
AsIs = Annotated[
    bool, Option("--as-is", help="Record answers even if none resembles any in the key.")
]
OnlyMissing = Annotated[
    bool,
    Option("--only-missing", help="Leave out rows whose slot has another outcome, on the record."),
]
OnlyKnown = Annotated[
    bool, Option("--only-known", help="Leave out rows whose item was not frozen, and count them.")
]
Detach = Annotated[
    bool, Option("--detach", help="Keep candidates in objects, so that they can be redacted.")
]

ClockSkew = Annotated[
    str | None,
    Option(metavar="REASON", help="Keep the order of a file that looks older, with a caution."),
]
Secret = Annotated[
    str | None, Option(metavar="FILE", help="The secret's backup, on another machine.")
]
SkipUnscorable = Annotated[
    bool, Option("--skip-unscorable", help="Count a candidate that the script fails on as missing.")
]
Copy = Annotated[str | None, Argument(metavar="[PLACE]", help="A folder, zip or address.")]
Pins = Annotated[
    list[str] | None,
    Option("--pin", metavar="ID|FILE", help="An entry id or a checkpoint that you got elsewhere."),
]
Certificates = Annotated[
    list[str] | None,
    Option(
        "--tsa-cert",
        metavar="FILE",
        help="A timestamp authority's root, or Sigstore's trusted root.",
    ),
]
Trust = Annotated[
    str | None,
    Option(
        metavar="public",
        help="Trust any timestamp service below the roots of Sigstore, DigiCert and FreeTSA, "
        "whoever runs it.",
    ),
]
Policy = Annotated[
    str | None, Option(metavar="FILE", help="The witnesses that you trust, and their quorum.")
]
Signers = Annotated[
    list[str] | None,
    Option(
        metavar="FILE",
        help="Whose keys are whose: OpenSSH's allowed_signers, or bare public keys, that you got "
        "elsewhere.",
    ),
]
OneArm = Annotated[
    str | None,
    Option("--arm", metavar="NAME", help="The claim of this later arm, and not of its cohort."),
]
OneCohort = Annotated[str | None, Option("--cohort", metavar="ID", help="Only this cohort.")]


def open_ledger(place: str | None, key: str | None = None, dry_run: bool = False) -> "Ledger":
    """Open a ledger that talks to the user through the terminal."""
    from idkmesh_ledger.api.ledger import Ledger  # a reviewer's commands load no writer

    return Ledger(place, key=key, dry_run=dry_run, console=console)


def one_place(argument: str | None, option: str | None) -> str | None:
    """The place that the argument or --ledger gives. Refuses two different ones."""
    if None not in (argument, option) and argument != option:
        raise InputError(f"both {argument} and --ledger {option} are named; give one")
    return option if argument is None else argument


def named_values(pairs: list[str] | None, option: str, form: str) -> dict[str, str]:
    """The NAME=VALUE pairs of a repeated option. `form` shows the user how to write one."""
    values: dict[str, str] = {}
    for pair in pairs or ():
        name, _, value = pair.partition("=")
        if not name or not value:
            raise InputError(f"{option} {pair!r} must read {form}")
        if values.setdefault(name, value) != value:
            raise InputError(f"{option} gives {name} both {values[name]!r} and {value!r}; keep one")
    return values


def column_map(pairs: list[str] | None) -> dict[str, str]:
    """The pairs of --map: for each field, the column to read it from."""
    return named_values(pairs, "--map", "NAME=COLUMN, such as item=claim")
