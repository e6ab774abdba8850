"""Adds to a message that names a flag, such as --as-is, the Python argument for that flag.

A message is only added to. It may hold a user's text, which nothing here could tell from ours.
"""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import TypeVar, get_args

from idkmesh_ledger.ledger.format.findings import RefusedError
from idkmesh_ledger.store.errors import LedgerError

T = TypeVar("T")

_on_command_line = ContextVar("on_command_line", default=False)
# Each argument of the public functions, with its annotation. Others' flags are left alone.
_ARGUMENTS: dict[str, object] = {}
# Any other flag has its argument's name.
_RENAMED = {
    "ledger": "place",
    "map": "columns",
    "pin": "pins",
    "tsa-cert": "tsa_certs",
    "file": "files",
    "cosignature": "cosignatures",
}
_PAIRED = ("columns", "read")  # a flag's NAME=VALUE is a dict's entry
_IN_PYTHON = " In Python: "

# A plain word counts as a flag's value only as in "use --arm B.": after a lead, ending the clause.
_CLAUSE_END = r"(?=[.,;:]?$|[.,;:] | or | and | if )"
_PARTS = re.compile(
    # Passed over: text in quotes, a whole command, and the indented lines of a script's output.
    r"""(?<!\w)'[^'\n]*'|(?<!\w)"[^"\n]*"|`[^`\n]*`|idkmesh-ledger .*|^  .*"""
    # A flag, perhaps after a lead.
    r"|(?P<lead>\b(?:[Pp]ass|use|with|or) )?(?<![^\s(/])--(?P<flag>[a-z]+(?:-[a-z]+)*)(?![\w=-])"
    # Then perhaps its value: NAME=VALUE, a placeholder in capitals, or a plain word.
    rf"""(?: (?P<pair>[\w-]+)=(?P<paired>"[^"\n]*"|[^\s,;]*[^\s,;.])"""
    rf"| (?P<placeholder>[A-Z]{{2,}}\b)"
    rf"|(?(lead) (?P<value>'[^'\n]*'|[^\s,;]*[^\s,;.:]){_CLAUSE_END}|(?!)))?",
    re.MULTILINE,
)


def note_arguments(annotations: Mapping[str, object]) -> None:
    """Learn the arguments of a public function."""
    _ARGUMENTS.update(annotations)


@contextmanager
def on_command_line() -> Iterator[None]:
    """Within this block, messages get no hints for Python."""
    token = _on_command_line.set(True)
    try:
        yield
    finally:
        _on_command_line.reset(token)


def with_arguments(message: str) -> str:
    """The message, with a hint that gives `as_is=True` for --as-is, and the like."""
    arguments = dict.fromkeys(filter(None, map(_as_argument, _PARTS.finditer(message))))
    return with_hint(message, ", ".join(arguments)) if arguments else message


def with_hint(message: str, hint: str) -> str:
    """The message with "In Python: hint", unless it has one or this is the command line."""
    if _on_command_line.get() or _IN_PYTHON in message:
        return message
    stop = "" if message.endswith((".", "?")) else "."
    return f"{message}{stop}{_IN_PYTHON}{hint}."


def _as_argument(part: re.Match[str]) -> str | None:
    """A flag and its value as a keyword argument. None unless the part is a flag of ours."""
    flag = part["flag"] or ""
    name = _RENAMED.get(flag, flag.replace("-", "_"))
    if name not in _ARGUMENTS:
        return None
    wanted = _ARGUMENTS[name]
    word = part["placeholder"] or part["value"] or ""
    if wanted is bool:
        value = "True"
    elif part["pair"] and name in _PAIRED:
        value = json.dumps({part["pair"]: part["paired"].strip('"')}, ensure_ascii=False)
    elif not word or int in (wanted, *get_args(wanted)):
        value = word
    else:
        value = json.dumps(word.strip("'"), ensure_ascii=False)
    return f"`{name}={value}`"


def name_arguments(error: LedgerError) -> None:
    """Name the arguments in an error that is about to reach a program."""
    if isinstance(error, RefusedError):
        error.findings = tuple(
            finding._replace(detail=with_arguments(finding.detail)) for finding in error.findings
        )
        error.args = (error.findings,)
    elif error.args and isinstance(error.args[0], str):
        error.args = (with_arguments(error.args[0]), *error.args[1:])


@contextmanager
def naming_arguments_in(block: AbstractContextManager[T]) -> Iterator[T]:
    """Wraps a context manager, so that errors that leave it name the Python arguments."""
    try:
        with block as entered:
            yield entered
    except LedgerError as error:
        name_arguments(error)
        raise
