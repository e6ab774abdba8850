"""Everything that the command line prints. Users' text passes through `visible` on its way."""

import json
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TextIO

from idkmesh_ledger.cli.systems import is_terminal, notice_closing, quoted, shows_colour
from idkmesh_ledger.ledger.format.findings import NOT_COMPARABLE, UNSUPPORTED, Finding, RefusedError
from idkmesh_ledger.messages import count, visible, without_credentials
from idkmesh_ledger.reports.columns import aligned
from idkmesh_ledger.store.errors import DamagedError, InputError, LedgerError
from idkmesh_ledger.user.console import Console

if TYPE_CHECKING:
    from idkmesh_ledger.write.receipts import Receipt

_COLOURS = {"strong": "32", "limited": "33", "weak": "31", "plain": "1"}
_TAKE_NO_KEY = ("status", "verify-chain", "leaderboard", "export", "key")  # of those suggested


class Terminal(Console):
    """The console of the command line: it warns on stderr, and asks only a person."""

    def __init__(self) -> None:
        self.as_json = False
        self.given_place: str | None = None  # as this command names them, for `suggest_here`
        self.given_key: str | None = None
        self._progress_width = 0

    def warn(self, message: str) -> None:
        say(f"warning: {message}", sys.stderr)

    def note(self, message: str) -> None:
        say(message, sys.stderr if self.as_json else sys.stdout)
        sys.stdout.flush()

    def _is_interactive(self) -> bool:
        return bool(sys.stdin) and is_terminal(sys.stdin) and is_terminal(sys.stderr)

    def _asks(self) -> bool:
        return not self.as_json and self._is_interactive()

    def confirm(self, question: str) -> bool:
        if not self._asks():
            return True
        print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
        return sys.stdin.readline().strip().lower() in ("y", "yes")

    def progress(self, activity: str, done: int, total: int) -> None:
        if is_terminal(sys.stderr):
            line = f"{activity}: {done:,} of {max(total, done):,}"
            print("\r" + line.ljust(self._progress_width), end="", file=sys.stderr, flush=True)
            self._progress_width = len(line)

    def end_progress(self) -> None:
        """Erase the progress line, if one is showing."""
        if self._progress_width:
            print("\r" + " " * self._progress_width + "\r", end="", file=sys.stderr, flush=True)
            self._progress_width = 0

    def passphrase(self) -> str:
        from getpass import getpass

        return getpass("Passphrase for the key: ") if self._is_interactive() else ""


console = Terminal()


def begin(as_json: bool) -> None:
    """Prepare stdout and stderr for one command."""
    console.as_json = as_json
    notice_closing(sys.stdout)
    notice_closing(sys.stderr)
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")


def say(line: str = "", stream: TextIO | None = None) -> None:
    """Print a line, with its control characters escaped."""
    console.end_progress()
    print(visible(line), file=stream or sys.stdout)


def painted(text: str, tone: str) -> str:
    """Text that is already safe to print, in the colour of a tone."""
    is_wanted = shows_colour(sys.stdout) and not os.environ.get("NO_COLOR")
    return f"\x1b[{_COLOURS[tone]}m{text}\x1b[0m" if is_wanted else text


def say_rendered(lines: Iterable[str]) -> None:
    """Print lines that `reports.terminal` has made safe."""
    console.end_progress()
    for line in lines:
        print(line)


def say_status(before: str, status: str, tone: str, after: str) -> None:
    """Print a line in which `status` has the colour of its `tone`."""
    say_rendered([visible(before) + painted(visible(status), tone) + visible(after)])


def say_table(rows: Sequence[Sequence[str]], indent: str = "  ") -> None:
    """Print rows in aligned columns."""
    say_rendered(indent + line for line in aligned(rows))


def emit(data: Mapping[str, Any]) -> bool:
    """Print the one JSON object if --json was given. Returns whether it was."""
    if console.as_json:
        console.end_progress()
        print(json.dumps({"ok": True, **data}, default=vars))
    return console.as_json


def suggest(*words: str) -> None:
    """Print the command to run next."""
    say("next: idkmesh-ledger " + " ".join(map(quoted, words)))


def suggest_here(*words: str) -> None:
    """As `suggest`, with the ledger and the key that this command was given, but no secret."""
    place, key = console.given_place, console.given_key
    options = ["--ledger", without_credentials(place)] if place else []
    if key and os.path.isfile(key) and words[0] not in _TAKE_NO_KEY:  # never a key's own text
        options += ["--key", key]
    end = words.index("--") if "--" in words else len(words)  # what follows is the user's
    suggest(*words[:end], *options, *words[end:])


def did(dry_run: bool, verb: str, past: str = "") -> str:
    """A verb for what happened, or for what would have."""
    if dry_run:
        return f"would {verb}"
    return past or verb.removesuffix("e") + "ed"


def done(
    receipt: "Receipt", headline: str, details: Iterable[str] = (), then: Sequence[str] = ()
) -> bool:
    """Report a writing command. False if it went out as JSON."""
    if emit(vars(receipt)):
        return False
    if receipt.dry_run:
        say(f"dry run, nothing written ({count(receipt.written, 'entry', 'entries')} would be):")
    say(headline)
    for detail in details:
        say(f"  {detail}")
    if receipt.entry and not receipt.dry_run:
        say(f"  entry {receipt.seq}: {receipt.entry}")
    if then and not receipt.dry_run:
        suggest_here(*then)
    return True


def exit_code(findings: Sequence[Finding]) -> int:
    """0 for no findings, 3 if all of them say "could not tell", and 1 for any known failure."""
    if not findings:
        return 0
    return 3 if all(finding.code in (UNSUPPORTED, NOT_COMPARABLE) for finding in findings) else 1


def failure(error: Exception) -> tuple[Sequence[Finding], int]:
    """The findings and the exit code for an error. One that we do not expect is raised again."""
    if isinstance(error, RefusedError):
        return error.findings, exit_code(error.findings)
    if isinstance(error, DamagedError):
        return [Finding(error.code, None, str(error))], 1
    if isinstance(error, InputError):
        return [Finding("bad-input", None, str(error))], 2
    if isinstance(error, UnicodeError):
        return [Finding("bad-input", None, "an argument or a file's name is not valid text")], 2
    if isinstance(error, LedgerError | OSError | MemoryError):
        return [Finding("unavailable", None, str(error) or "out of memory")], 3
    # Usage errors belong to typer's private copy of click, and are known by what they can do.
    if not hasattr(error, "format_message"):
        raise error
    context = getattr(error, "ctx", None)
    hint = f" See `{context.command_path} --help`." if context else ""
    return [Finding("bad-usage", None, error.format_message() + hint)], 2


def fail(findings: Sequence[Finding]) -> None:
    """Print the findings that made a command fail."""
    # A usage error may repeat any argument, and so a ledger's address.
    findings = [found._replace(detail=without_credentials(found.detail)) for found in findings]
    if not emit({"ok": False, "findings": [finding._asdict() for finding in findings]}):
        for finding in findings:
            first, *more = finding.detail.split("\n")
            say(f"error ({finding.code}): {first}", sys.stderr)
            for line in more:
                say(f"  | {line}", sys.stderr)
