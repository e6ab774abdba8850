"""A reader's trust policy (c2sp.org/tlog-policy): which logs and witnesses count, and how many.

log <vkey> [url]
witness <name> <vkey> [url]
group <name> <k|any|all> <member>...
quorum <name|none>
"""

import re
from itertools import takewhile
from typing import NamedTuple

from idkmesh_ledger.ledger.format.note import (
    COSIGNATURE,
    ED25519,
    Note,
    VerifierKey,
    cosigned_at,
    is_signed_by,
)
from idkmesh_ledger.ledger.format.textfields import parse_decimal
from idkmesh_ledger.messages import shown
from idkmesh_ledger.store.text import to_text

MAX_POLICY_BYTES = 1024 * 1024
MAX_ITEMS = 1000

_NOBODY = "none"
_FIELD = re.compile(r"[^ \t]+")
_NOT_IN_FIELD = re.compile(r"[\x00-\x1f\x7f-\x9f\ufffd]")


class Log(NamedTuple):
    key: VerifierKey
    url: str | None


class Witness(NamedTuple):
    name: str
    key: VerifierKey
    url: str | None


class Group(NamedTuple):
    name: str
    threshold: int
    members: tuple[str, ...]


class Policy(NamedTuple):
    """A parsed policy. Each group comes after its members. `quorum none` gives None."""

    logs: tuple[Log, ...]
    witnesses: tuple[Witness, ...]
    groups: tuple[Group, ...]
    quorum: str | None


class Attestation(NamedTuple):
    """The earliest Unix time at which the quorum was met, and the witnesses who met it by then."""

    witnesses: tuple[str, ...]
    time: int


def parse_policy(data: bytes) -> Policy:
    if len(data) > MAX_POLICY_BYTES:
        raise ValueError(f"the policy is longer than {MAX_POLICY_BYTES} bytes")
    # A comment may be in any encoding; elsewhere the replacement character is refused.
    text = to_text(data, "replace")
    reader = _Reader()
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        fields = list(takewhile(lambda field: not field.startswith("#"), _FIELD.findall(line)))
        try:
            if fields:
                reader.read(fields)
        except ValueError as error:
            raise ValueError(f"line {number}: {error}") from None
    return reader.finish()


def attestation(policy: Policy, note: Note) -> Attestation | None:
    """Who attested this checkpoint, or None if the policy is not met or asks for nobody.

    Raises ValueError on a bad signature from any listed key.
    """
    origin = note.text.partition("\n")[0]
    signed_as = [log.key.name for log in policy.logs if is_signed_by(note, log.key)]
    met = {
        witness.name: Attestation((witness.name,), time)
        for witness in policy.witnesses
        if (time := cosigned_at(note, witness.key)) is not None
    }
    # A log's key speaks only for the origin that it is named after.
    if policy.quorum is None or (policy.logs and origin not in signed_as):
        return None
    for group in policy.groups:
        members = sorted((met[name] for name in group.members if name in met), key=lambda m: m.time)
        if len(members) >= group.threshold:
            time = members[group.threshold - 1].time
            names = (name for member in members if member.time <= time for name in member.witnesses)
            met[group.name] = Attestation(tuple(sorted(names)), time)
    return met.get(policy.quorum)


class _Reader:
    def __init__(self) -> None:
        self._logs: list[Log] = []
        self._witnesses: list[Witness] = []
        self._groups: list[Group] = []
        self._quorum: str | None = None
        self._keys: set[bytes] = set()
        self._names: set[str] = set()
        self._grouped: set[str] = set()

    def read(self, fields: list[str]) -> None:
        if any(_NOT_IN_FIELD.search(field) for field in fields):
            raise ValueError("it holds a control character, or bytes that are not UTF-8")
        match fields:
            case ["log", key, *url] if len(url) <= 1:
                self._logs.append(Log(self._new_key(key, ED25519), url[0] if url else None))
            case ["witness", name, key, *url] if len(url) <= 1:
                self._define(name)
                cosigner = self._new_key(key, COSIGNATURE)
                self._witnesses.append(Witness(name, cosigner, url[0] if url else None))
            case ["group", name, threshold, *members] if members:
                self._add_group(name, threshold, members)
            case ["quorum", name]:
                self._set_quorum(name)
            case _:
                raise ValueError(
                    "expected `log VKEY [URL]`, `witness NAME VKEY [URL]`, "
                    "`group NAME K|any|all MEMBER...` or `quorum NAME|none`"
                )
        if len(self._logs) + len(self._names) > MAX_ITEMS:
            raise ValueError(f"a policy has at most {MAX_ITEMS} logs, witnesses and groups")

    def finish(self) -> Policy:
        if self._quorum is None:
            raise ValueError("the policy has no `quorum` line; add one below the witnesses")
        quorum = None if self._quorum == _NOBODY else self._quorum
        return Policy(tuple(self._logs), tuple(self._witnesses), tuple(self._groups), quorum)

    def _new_key(self, text: str, kind: int) -> VerifierKey:
        key = VerifierKey.parse(text)
        if key.is_checkable and key.kind != kind:
            raise ValueError(f"the key has type {key.kind:#04x}; this line needs type {kind:#04x}")
        if key.public in self._keys:
            raise ValueError("this public key is already listed above")
        self._keys.add(key.public)
        return key

    def _define(self, name: str) -> None:
        if name == _NOBODY or name in self._names:
            raise ValueError(f"the name {shown(name)} is already taken")
        self._names.add(name)

    def _require(self, name: str) -> None:
        if name not in self._names:
            raise ValueError(f"no witness or group above this line is named {shown(name)}")

    def _add_group(self, name: str, threshold: str, members: list[str]) -> None:
        for member in members:
            self._require(member)
            if member in self._grouped:
                raise ValueError(f"{shown(member)} is already in a group, and may count only once")
            self._grouped.add(member)
        words = {"any": 1, "all": len(members)}
        needed = words.get(threshold) or parse_decimal(threshold, "the threshold")
        if not 1 <= needed <= len(members):
            raise ValueError(f"the threshold must be from 1 to {len(members)}")
        self._define(name)
        self._groups.append(Group(name, needed, tuple(members)))

    def _set_quorum(self, name: str) -> None:
        if self._quorum is not None:
            raise ValueError("there is already a `quorum` line")
        if name != _NOBODY:
            self._require(name)
        self._quorum = name
