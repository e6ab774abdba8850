"""The form's fields, as a request. What is wrong with one is said under that field's name."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypedDict

from idkmesh_ledger.audit.signers import read_signers
from idkmesh_ledger.audit.trust import read_pin, read_policy, read_trust
from idkmesh_ledger.audit.verification import Request
from idkmesh_ledger.messages import count, shown
from idkmesh_ledger.store.errors import InputError

_ID = re.compile(r"(?:b3:)?[0-9a-f]{64}", re.IGNORECASE)
_PART_OF_AN_ID = re.compile(r"(?:b3:)?([0-9a-f]+)", re.IGNORECASE)
_AROUND_AN_ID = "\"'`<>()[].,;…"


class Scope(TypedDict):
    """One cohort, or one later arm of it."""

    cohort: str
    arm: str | None


class Given(TypedDict):
    ledger: str  # the path of the zip or the folder
    inside: int | None  # which of several ledgers in it
    scope: Scope | None
    pin: str
    certificates: list[str]  # paths, each ending in the reader's own name for the file
    policy: list[str]
    signers: list[str]
    require: list[str]
    trustPublic: bool
    patience: int  # multiplies the work that is allowed


class FieldError(InputError):
    """What the reader gave in one field is unusable."""

    def __init__(self, field: str, cause: str) -> None:
        super().__init__(f"{field.capitalize()}: {cause}")
        self.field = field


def request_of(given: Given) -> Request:
    """All but the place. Each field is read here first, so that its fault can be named."""
    pins = _pins(given["pin"].strip())
    for file in given["certificates"]:
        with _reading("certificates", file):
            read_trust([file], None, None)
    for file in given["policy"]:
        with _reading("policy", file):
            read_policy(file)
    for file in given["signers"]:
        with _reading("signers", file):
            read_signers(file)
    if "verdict=" in given["require"]:
        raise FieldError("requirements", "type the verdict that you require, such as PASS")
    scope = given["scope"]
    return Request(
        pins=pins,
        tsa_certs=given["certificates"],
        policy=next(iter(given["policy"]), None),
        signers=given["signers"],
        require=given["require"],
        trust="public" if given["trustPublic"] else None,
        cohort=scope["cohort"] if scope else None,
        arm=scope["arm"] if scope else None,
        patience=given["patience"],
    )


@contextmanager
def _reading(field: str, path: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise FieldError(field, str(error).replace(path, Path(path).name)) from None


def _pins(text: str) -> list[str]:
    """Entry ids, or one checkpoint. Never a file's name, which the command line would also take."""
    words = [word.strip(_AROUND_AN_ID) for word in text.split()]
    if all(map(_ID.fullmatch, words)):
        return words
    unbroken = "".join(words)  # a PDF breaks an id across lines
    if _ID.fullmatch(unbroken):
        return [unbroken]
    if part := _PART_OF_AN_ID.fullmatch(unbroken):
        digits = count(len(part[1]), "digit")
        raise FieldError("pin", f"this has {digits}, and a whole entry id has 64. Copy it again")
    if "\n" in text:
        try:
            read_pin(text)
            return [text]
        except InputError:
            pass
    raise FieldError(
        "pin",
        f"{shown(text, 80)} is neither an entry id, which is b3: and 64 digits from 0 to 9 and "
        "a to f, nor the lines of a checkpoint",
    )
