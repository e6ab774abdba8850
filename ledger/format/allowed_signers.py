"""Whose keys are whose, by a reader's own list: OpenSSH's `allowed_signers`, or bare public keys.

Each line is blank, a `# comment`, or one of these, as in ssh-keygen(1):

    PRINCIPALS [OPTION,...] TYPE KEY [COMMENT]
    TYPE KEY [COMMENT]                           as a code host lists an account's keys

A line that cannot be read or honoured vouches for no key, and the others still count.
"""

import calendar
import math
import re
import time
from collections.abc import Iterable
from datetime import datetime
from fnmatch import fnmatchcase
from typing import NamedTuple

from idkmesh_ledger.ledger.format.public_keys import parse_public
from idkmesh_ledger.messages import count, shown

NAMESPACE = "idkmesh-ledger"  # what `namespaces=` must allow
MAX_WARNINGS = 10

_KEY = re.compile(r"((?:ssh|ecdsa|sk)-[\w@.-]{1,60})[ \t]+(AAAA[^ \t]*)")
# A quote may open anywhere in the field, and the field ends where the quote closes.
_PRINCIPALS = re.compile(r'([^ \t"]*)(?:"([^"]*)"[ \t]*|[ \t]+)')
_OPTION = re.compile(r',*([A-Za-z0-9-]+)(?:="((?:[^"\\]|\\"|\\(?!"))*)")?(,|[ \t]+)')
_WITH_A_VALUE = ("namespaces", "valid-after", "valid-before")
_CERT_AUTHORITY = "cert-authority"
_TIME = re.compile(r"([0-9]{8}(?:[0-9]{4}|[0-9]{6})?)(Z|UTC)?", re.IGNORECASE)


class Listing(NamedTuple):
    """One line that vouches for a key."""

    key: bytes
    name: str  # its principals. A bare key has the name of its file
    place: str  # the file and the line, for a message
    valid_after: float = -math.inf  # both in seconds since 1970, and both included
    valid_before: float = math.inf

    def is_valid_at(self, moment: datetime) -> bool:
        return self.valid_after <= math.floor(moment.timestamp()) <= self.valid_before


class Signers:
    """The lines that count, and a warning for each that does not."""

    def __init__(self, listings: Iterable[Listing] = (), warnings: Iterable[str] = ()) -> None:
        self.listings, self.warnings = list(listings), list(warnings)
        self._by_key: dict[bytes, list[Listing]] = {}
        for listing in self.listings:
            self._by_key.setdefault(listing.key, []).append(listing)

    def listings_of(self, key: bytes) -> list[Listing]:
        return self._by_key.get(key, [])

    def name_of(self, key: bytes, *moments: datetime) -> str | None:
        """The name on the first line that vouches for the key at all these moments, if any."""
        valid = (each for each in self.listings_of(key) if all(map(each.is_valid_at, moments)))
        return next((listing.name for listing in valid), None)


def parse_signers(text: str, file_name: str) -> Signers:
    """Parse a list of signers, or raise ValueError. No message quotes a line: it may be secret."""
    if "PRIVATE KEY-----" in text:
        raise ValueError("it holds a private key. Give the .pub file instead")
    listings, faults, has_a_key = [], [], False
    for number, whole in enumerate(text.split("\n"), 1):
        line = whole.strip(" \t\r\ufeff")  # files that were joined keep their byte order marks
        if "\r" in line or "\0" in line:
            cause = "a carriage return" if "\r" in line else "a zero byte"
            raise ValueError(f"line {number} has {cause} in it. Save it as text, with LF or CRLF")
        if not line or line.startswith("#"):
            continue
        has_a_key = has_a_key or bool(_KEY.search(line))
        try:
            if listing := _read_line(line, file_name, f"{file_name}, line {number}"):
                listings.append(listing)
        except ValueError as error:
            faults.append((number, error))
    if not has_a_key:
        where = f"line {faults[0][0]} has no public key, nor has any other" if faults else ""
        raise ValueError(f"{where or 'it lists no key'}. A line reads `NAME ssh-ed25519 AAAA...`")
    warnings = [f"{file_name}, line {n} does not count: {why}" for n, why in faults[:MAX_WARNINGS]]
    if more := len(faults[MAX_WARNINGS:]):
        warnings.append(f"{file_name} has {count(more, 'more line')} that cannot count")
    if not listings and not faults:
        warnings.append(f"{file_name} lists no ssh-ed25519 key, and no other type signs a ledger")
    return Signers(listings, warnings)


def _read_line(line: str, file_name: str, place: str) -> Listing | None:
    """The listing on one line. None for a key that is not Ed25519, and so signs no ledger."""
    if not _KEY.search(line):
        raise ValueError("it has no public key. A line reads `NAME ssh-ed25519 AAAA...`")
    # 1. Split it into its fields.
    principals, rest = (None, line) if _KEY.match(line) else _take_principals(line)
    options, rest = ({}, rest) if _KEY.match(rest) else _take_options(rest)
    key = _KEY.match(rest)
    if key is None:
        raise ValueError("its key does not follow its name and options. Join options with commas")
    if _KEY.search(rest, key.end()):
        raise ValueError("it has two keys. Give each a line of its own")
    if key[1] != "ssh-ed25519":
        return None
    # 2. Its options let the key itself sign a ledger.
    if _CERT_AUTHORITY in options:
        raise ValueError("a ledger has no certificates for cert-authority. List the key that signs")
    if not _matches(NAMESPACE, options.get("namespaces", "*")):
        raise ValueError(f"its namespaces leave out {NAMESPACE}")
    start = _seconds(options["valid-after"]) if "valid-after" in options else -math.inf
    end = _seconds(options["valid-before"]) if "valid-before" in options else math.inf
    if end <= start:
        raise ValueError("its valid-before is not later than its valid-after")
    # 3. It names somebody.
    name = file_name if principals is None else _name_in(principals)
    return Listing(parse_public(key[0]), name, place, start, end)


def _take_principals(line: str) -> tuple[str, str]:
    """The first field without its quotes, and the rest of the line."""
    found = _PRINCIPALS.match(line)
    if found is None:
        raise ValueError("a quote is never closed")
    # ssh-keygen would take the option for a name, and so drop the limit that it sets.
    if re.split("[=,]", found[1].lower())[0] in (_CERT_AUTHORITY, *_WITH_A_VALUE):
        raise ValueError("it starts with an option. Put a name before that")
    return found[1] + (found[2] or ""), line[found.end() :]


def _take_options(text: str) -> tuple[dict[str, str], str]:
    """The options by their names in lower case, and the rest of the line."""
    options: dict[str, str] = {}
    at = 0
    while found := _OPTION.match(text, at):
        name, value, at = found[1].lower(), found[2], found.end()
        if name not in ((_CERT_AUTHORITY,) if value is None else _WITH_A_VALUE):
            remedy = "Put a name that has spaces in double quotes"
            raise ValueError(f"{shown(found[1], 30)} is no option that ssh-keygen takes. {remedy}")
        if name in options:
            raise ValueError(f"it has {name} twice")
        options[name] = value or ""
        if found[3] != ",":
            return options, text[at:]
    raise ValueError(
        "what stands between its name and its key is no list of options, such as "
        'valid-after="20260101Z". Put a name that has spaces in double quotes'
    )


def _matches(text: str, pattern_list: str) -> bool:
    """As under PATTERNS in ssh_config(5): `*` and `?` are wild, and a match after `!` vetoes."""
    patterns = pattern_list.replace("[", "[[]").split(",")
    matching = [each for each in patterns if fnmatchcase(text, each.removeprefix("!"))]
    return bool(matching) and not any(each.startswith("!") for each in matching)


def _name_in(principals: str) -> str:
    listed = [each for each in principals.split(",") if each]
    vetoes = ",".join(each[1:] for each in listed if each.startswith("!"))
    names = [each for each in listed if not each.startswith("!") and not _matches(each, vetoes)]
    if not names:
        raise ValueError("its principals allow no name")
    return ", ".join(names)


def _seconds(text: str) -> float:
    """An option's time in seconds since 1970. One without Z is in the reader's own zone."""
    found = _TIME.fullmatch(text)
    try:
        parts = time.strptime(found[1].ljust(14, "0") if found else "", "%Y%m%d%H%M%S")
        seconds = calendar.timegm(parts) if found and found[2] else time.mktime(parts)
    except (ValueError, OverflowError):
        seconds = 0
    if seconds <= 0:
        raise ValueError(f"{shown(text, 30)} is no time. Write YYYYMMDD[HHMM[SS]][Z], after 1970")
    return seconds
