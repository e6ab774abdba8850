"""Names in certificates and tokens: when two are the same, and when one is within constraints.

Only names of directories, hosts and mailboxes can be held against a constraint.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

DIRECTORY, HOST, MAILBOX, OTHER = "directory_name", "dns_name", "rfc822_name", "other_name"

_COMMON_NAME, _EMAIL_ADDRESS = "2.5.4.3", "1.2.840.113549.1.9.1"
_LIKE_A_HOST = re.compile(rb"[\w-]+(\.[\w-]+)+|.*\0.*", re.DOTALL)


class Name(NamedTuple):
    """A name in a certificate or a token, normalised so that equal names compare equal."""

    form: str
    text: bytes = b""  # of any form but a directory's
    parts: tuple[frozenset[tuple[str, bytes]], ...] = ()  # a directory's: OIDs, with their values


class Constraints(NamedTuple):
    permitted: tuple[Name, ...]
    excluded: tuple[Name, ...]

    def allow(self, name: Name) -> bool:
        """Whether the name is allowed. A constrained name that cannot be compared is not."""
        permitted = [base for base in self.permitted if _limits(base, name)]
        excluded = [base for base in self.excluded if _limits(base, name)]
        if not _is_comparable(name):
            return not permitted and not excluded
        if any(_is_within(name, base) for base in excluded):
            return False
        return not permitted or any(_is_within(name, base) for base in permitted)


def read_name(general_name: Any) -> Name:
    """The name in asn1crypto's GeneralName. Its errors pass through, as in the next two."""
    if general_name.name == DIRECTORY:
        return read_directory_name(general_name.chosen)
    return Name(general_name.name, text=bytes(general_name.chosen.contents))


def read_directory_name(name: Any) -> Name:
    parts = (
        frozenset((each["type"].dotted, _comparable(each["value"])) for each in part)
        for part in name.chosen
    )
    return Name(DIRECTORY, parts=tuple(parts))


def read_constraints(extension: Any) -> Constraints:
    return Constraints(
        tuple(map(_base_of, extension["permitted_subtrees"])),
        tuple(map(_base_of, extension["excluded_subtrees"])),
    )


def _base_of(subtree: Any) -> Name:
    if subtree["minimum"].native or subtree["maximum"].native is not None:
        raise ValueError("RFC 5280 allows a name constraint no minimum or maximum")
    return read_name(subtree["base"])


def _comparable(value: Any) -> bytes:
    """A value as OpenSSL compares it: without its string type, ASCII case or extra spaces."""
    text = value.native
    return b" ".join(text.encode().lower().split()) if isinstance(text, str) else value.dump()


def mailboxes_in(subject: Any) -> Iterator[Name]:
    """The email addresses in asn1crypto's Name, read apart from it since their case counts."""
    for each in (each for part in subject.chosen for each in part):
        if each["type"].dotted == _EMAIL_ADDRESS:
            yield Name(MAILBOX, bytes(each["value"].contents))


def implied_hosts(names: Sequence[Name]) -> list[Name]:
    """The common names that stand for a host, in a certificate that names none outright.

    `names` begins with its subject.
    """
    if any(name.form == HOST for name in names):
        return []
    common = [value for part in names[0].parts for oid, value in part if oid == _COMMON_NAME]
    return [Name(HOST, value) for value in common if _LIKE_A_HOST.fullmatch(value)]


def _limits(base: Name, name: Name) -> bool:
    if name.form == DIRECTORY and not name.parts:  # an empty subject names nothing
        return False
    # An "other name" may be a mailbox in another script (RFC 8398).
    return base.form == name.form or (base.form, name.form) == (MAILBOX, OTHER)


def _is_comparable(name: Name) -> bool:
    if b"\0" in name.text:
        return False
    return name.form in (DIRECTORY, HOST) or (name.form == MAILBOX and b"@" in name.text)


def _is_within(name: Name, base: Name) -> bool:
    """Whether the name falls under a constraint's base (RFC 5280, section 4.2.1.10)."""
    if name.form == DIRECTORY:
        return name.parts[: len(base.parts)] == base.parts
    user, _, host = name.text.rpartition(b"@") if name.form == MAILBOX else (b"", b"", name.text)
    base_user, _, base_host = base.text.rpartition(b"@")
    host, base_host = host.lower(), base_host.lower()
    if base_user and user != base_user:
        return False
    if base_host.startswith(b"."):  # any host below this one
        return host.endswith(base_host)
    takes_subdomains = name.form == HOST
    is_below = not base_host or host.endswith(b"." + base_host)
    return host == base_host or (takes_subdomains and is_below)
